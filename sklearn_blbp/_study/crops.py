"""Find the faces that were cut from one photo, by laying one exactly over the other.

This needs no variety among the faces, so it also serves a set that shows only a few
people, in which the landmarks' jitter is as large as the differences between photos.
"""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from .._core.opencv import cv2
from .._core.records import Face

_SIZE, _ROUGH_SIZE, _BORDER = (56, 64), (6, 6), 4
_N_CANDIDATES = 8
_MOST_ROUGH_DIFFERENCE = 8  # In 8-bit levels. Crops differ by about 2.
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
    rough = np.array(
        [cv2.resize(f, _ROUGH_SIZE, interpolation=cv2.INTER_AREA) for f in faces]
    )
    search = NearestNeighbors(n_neighbors=min(_N_CANDIDATES, len(faces) - 1))
    distances, others = search.fit(rough.reshape(len(faces), -1) / 1.0).kneighbors()
    rows, ranks = np.nonzero(
        distances < _MOST_ROUGH_DIFFERENCE * np.sqrt(rough[0].size)
    )
    pairs = {
        (min(pair), max(pair)) for pair in np.c_[rows, others[rows, ranks]].tolist()
    }
    return [(a, b) for a, b in pairs if _correlation(faces[a], faces[b]) > _SAME_PHOTO]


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
