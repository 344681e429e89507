"""Find the faces that were cut from the same photo.

A face's fingerprint, its brightness on a coarse grid, picks the likely pairs. Within a
set of photos, each pair is then confirmed by laying one face exactly over the other.
That works even if the set shows only a few people, whose photos all look alike. A
fitted model keeps no faces, so its training photos are known by fingerprint alone.
"""

from collections.abc import Iterable

import numpy as np
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale

from .._core.opencv import cv2
from .._core.records import Face, fingerprint

_SIZE, _BORDER = (56, 64), 4
_N_CANDIDATES = 8
# The root mean square difference of two fingerprints, in 8-bit levels. Resized copies
# differ by about 2, and the nearest stranger among hundreds by 10 or more.
_MOST_DIFFERENCE = 8
# In a set of similar faces, a copy must also be much nearer than the usual neighbour.
_SHARE_OF_USUAL = 1 / 3
_USUAL_CONTRAST = 40  # The standard deviation of a fingerprint, in 8-bit levels.
_SAME_PHOTO = 0.996  # The correlation, once aligned.
_STOP = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 1e-5


def small_face(face: Face) -> np.ndarray:
    """Reduce a face to the few kilobytes that ``find_crops`` needs."""
    grey = cv2.cvtColor(face.pixels, cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, _SIZE, interpolation=cv2.INTER_AREA)


def find_crops(faces: list[np.ndarray]) -> list[tuple[int, int]]:
    """List the pairs of small faces that are the same but for their framing."""
    if len(faces) < 2:
        return []
    prints = np.array([fingerprint(face) for face in faces])
    differences, others = _nearest(prints, None, _N_CANDIDATES)
    rows, ranks = np.nonzero(differences < _MOST_DIFFERENCE)
    pairs = np.unique(np.sort(np.c_[rows, others[rows, ranks]]), axis=0).tolist()
    return [(a, b) for a, b in pairs if _correlation(faces[a], faces[b]) > _SAME_PHOTO]


def have_copies(faces: Iterable[Face | None], known: np.ndarray) -> np.ndarray:
    """Mark the faces that come from the same photo as one of the known fingerprints.

    A copy may be mirrored, and may have another brightness or contrast.
    """
    nothing = np.full(known.shape[1], -255)
    prints = np.array([face._fingerprint if face else nothing for face in faces])
    known = np.unique(known, axis=0)  # Or a photo's usual neighbour could be itself.
    # Standardising hides an edit, but it also brings the faces of a uniform set closer
    # together. So the fingerprints are compared both with it and without it.
    standardised = (_USUAL_CONTRAST * scale(p, axis=1) for p in (prints, known))
    return _are_near(prints, known) | _are_near(*standardised)


def _are_near(prints: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Mark the fingerprints that match a known one, or its mirror image."""
    usual = np.median(_nearest(known, None, 1)[0]) if len(known) > 1 else np.inf
    limit = np.minimum(_MOST_DIFFERENCE, _SHARE_OF_USUAL * usual)
    mirrored = known.reshape(-1, 8, 8)[..., ::-1].reshape(known.shape)
    return _nearest(np.vstack([known, mirrored]), prints, 1)[0][:, 0] <= limit


def _nearest(
    known: np.ndarray, prints: np.ndarray | None, n_nearest: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the differences from the nearest known fingerprints, and their rows."""
    n_nearest = min(n_nearest, len(known) - (prints is None))
    search = NearestNeighbors(n_neighbors=n_nearest).fit(known.astype(float))
    distances, rows = search.kneighbors(prints)
    return distances / np.sqrt(known.shape[1]), rows


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    inner = first[_BORDER:-_BORDER, _BORDER:-_BORDER]
    start = np.array([[1, 0, _BORDER], [0, 1, _BORDER]], np.float32)
    everywhere = np.ones_like(second)
    try:
        return cv2.findTransformECC(
            inner, second, start, cv2.MOTION_AFFINE, _STOP, everywhere, 3
        )[0]
    except cv2.error:  # It did not converge, so they differ.
        return 0
