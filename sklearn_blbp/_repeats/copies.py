"""Group the photos that are copies of one another.

Photos are compared by the edges in small grey thumbnails, which resizing and encoding
leave alone. A short signature, the same for every turn and mirror image, picks the few
pairs that are worth comparing in full.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.fft import dctn
from sklearn.utils import gen_batches

from .._core.opencv import cv2
from .._landmarks.layouts import Box
from .._photo.photo import Photo
from .._photo.resampling import sample, view_to_photo

_SIDE, _FACE_SIDE, _SIGNATURE_SIDE = 32, 16, 12
_TILE = 512  # The photos that are compared with all the others at once.
# Copies of SCUT-FBP5500 and London photos scored over 0.993; two people, under 0.93.
_SAME_PHOTO = 0.99
_SAME_SIGNATURE = 0.98
# Landmarks shift a little between copies. Two London faces scored about 0.91 at most.
_SAME_FACE = 0.93
_SMALL_FACE = 1 / 5  # Of the photo's long side.


class Thumbnail(NamedTuple):
    """What is kept of a photo. ``face`` is a close-up, if the face is small in it."""

    digest: bytes
    whole: np.ndarray
    face: np.ndarray | None


def make_thumbnail(photo: Photo, box: Box | None) -> Thumbnail:
    """Reduce a photo, whose face is in ``box``, to about a kilobyte."""
    grey = cv2.cvtColor(photo.pixels(reduction=8), cv2.COLOR_RGB2GRAY)
    whole = cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    if box is None or box.height >= _SMALL_FACE * max(photo.size):
        return Thumbnail(photo.digest, whole, None)
    size = _FACE_SIDE, _FACE_SIDE
    to_photo = view_to_photo(box.centre, box.angle, box.height / _FACE_SIDE, size)
    face = cv2.cvtColor(sample(photo, to_photo, size), cv2.COLOR_RGB2GRAY)
    return Thumbnail(photo.digest, whole, face)


def group_copies(thumbnails: Sequence[Thumbnail | None]) -> np.ndarray:
    """Number the groups from 0, in order of appearance. Each None stands alone."""
    leaders = np.arange(len(thumbnails))  # The first row of each photo's group.
    distinct: dict[int, Thumbnail] = {}
    first_with: dict[bytes, int] = {}
    for row, thumbnail in enumerate(thumbnails):
        if thumbnail:
            leaders[row] = first = first_with.setdefault(thumbnail.digest, row)
            distinct.setdefault(first, thumbnail)

    for row, candidates in _candidates(distinct):
        apart = candidates[leaders[candidates] != leaders[row]]
        if not len(apart):
            continue
        others = [distinct[other].whole for other in apart]
        copies = apart[_likeness(distinct[row].whole, others) >= _SAME_PHOTO]
        if len(copies):
            joined = leaders[[row, *copies]]
            leaders[np.isin(leaders, joined)] = joined.min()
    return np.unique(leaders, return_inverse=True)[1]


def _candidates(thumbnails: dict[int, Thumbnail]) -> Iterator[tuple[int, np.ndarray]]:
    """Pair each row with the earlier rows that may be copies of it."""
    if not thumbnails:
        return
    rows = np.array(list(thumbnails))
    _, wholes, faces = zip(*thumbnails.values(), strict=True)
    signatures = _signatures(np.array(wholes))
    # NaN is below no threshold, so a photo without a close-up rules out no pair.
    unknown = np.full((_FACE_SIDE, _FACE_SIDE), np.nan, np.float32)
    close_ups = np.array([unknown if face is None else face for face in faces])
    plain, mirrored = _unit(_edges(close_ups)), _unit(_edges(close_ups[..., ::-1]))
    for tile in gen_batches(len(rows), _TILE):
        alike = signatures[tile] @ signatures[: tile.stop].T >= _SAME_SIGNATURE
        alike = np.tril(alike, tile.start - 1)
        for hit in np.flatnonzero(alike.any(axis=1)):
            others, own = np.flatnonzero(alike[hit]), plain[tile.start + hit]
            # Two people who are small against one backdrop differ only in close-up.
            likeness = np.maximum(plain[others] @ own, mirrored[others] @ own)
            yield rows[tile.start + hit], rows[others[~(likeness < _SAME_FACE)]]


def _likeness(image: np.ndarray, others: list[np.ndarray]) -> np.ndarray:
    """Correlate edges with each other image, in the best of eight orientations."""
    turned = [np.rot90(side, turn) for side in (image, image.T) for turn in range(4)]
    ours, theirs = (_unit(_edges(np.array(images))) for images in (turned, others))
    return (ours @ theirs.T).max(axis=0)


def _signatures(images: np.ndarray) -> np.ndarray:
    """Describe images in a way that turning or mirroring them does not change.

    A quarter turn or a mirror image only negates and transposes the cosine terms.
    """
    terms = np.abs(_edges(images)[:, :_SIGNATURE_SIDE, :_SIGNATURE_SIDE])
    transposed = terms.swapaxes(1, 2)
    larger, smaller = np.maximum(terms, transposed), np.minimum(terms, transposed)
    return _unit(np.triu(larger) + np.tril(smaller, -1))


def _edges(images: np.ndarray) -> np.ndarray:
    """Weight each cosine term by its frequency, so that detail counts over layout."""
    centred = images - images.mean(axis=(1, 2), keepdims=True, dtype=np.float32)
    frequency = np.hypot(*np.indices(images.shape[1:], np.float32))
    return dctn(centred, axes=(1, 2), norm="ortho") * frequency


def _unit(terms: np.ndarray) -> np.ndarray:
    """Scale each image's terms to length 1. A blank image stays 0, and matches none."""
    rows = terms.reshape(len(terms), -1)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-6)
