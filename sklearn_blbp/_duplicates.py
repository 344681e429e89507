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

from ._layouts import Box
from ._opencv import cv2
from ._photo import Photo
from ._resampling import sample, view_to_photo

_SIDE, _FACE_SIDE, _SIGNATURE_SIDE = 32, 16, 12
_TILE = 2048  # Signatures are compared in squares of this side, to bound the memory.
# Copies of SCUT-FBP5500 and London photos scored over 0.993; two people, under 0.93.
_SAME_PHOTO = 0.99
_SAME_SIGNATURE = 0.98
# Lower, because landmarks shift a little between copies.
_SAME_FACE = 0.91
_SMALL_FACE = 1 / 5  # Of the photo's long side.


class Thumbnail(NamedTuple):
    """What is kept of a photo. ``face`` is set if it is lost in ``whole``."""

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
        for copy in _copies_among(apart, row, distinct):
            first, second = sorted(leaders[[row, copy]])
            if first != second:
                leaders[leaders == second] = first
    return np.unique(leaders, return_inverse=True)[1]


def _candidates(thumbnails: dict[int, Thumbnail]) -> Iterator[tuple[int, np.ndarray]]:
    """Pair rows with some of the earlier rows whose signatures are like theirs."""
    if not thumbnails:
        return
    rows = np.array(list(thumbnails))
    tiles = [
        (rows[tile], _signatures(np.array([thumbnails[r].whole for r in rows[tile]])))
        for tile in gen_batches(len(rows), _TILE)
    ]
    for n_seen, (later, signatures) in enumerate(tiles, 1):
        for earlier, others in tiles[:n_seen]:
            alike = signatures @ others.T >= _SAME_SIGNATURE
            for i in np.flatnonzero(alike.any(axis=1)):
                yield later[i], earlier[alike[i] & (earlier < later[i])]


def _copies_among(
    candidates: np.ndarray, row: int, thumbnails: dict[int, Thumbnail]
) -> list[int]:
    if not len(candidates):
        return []
    _, whole, face = thumbnails[row]
    wholes = [thumbnails[other].whole for other in candidates]
    copies = candidates[_likeness(whole, wholes) >= _SAME_PHOTO]
    # Two people, small against one backdrop, differ only in close-up.
    faces = {c: other for c in copies if (other := thumbnails[c].face) is not None}
    if face is None or not faces:
        return list(copies)
    differs = _likeness(face, list(faces.values())) < _SAME_FACE
    return list(np.setdiff1d(copies, np.array(list(faces))[differs]))


def _likeness(image: np.ndarray, others: list[np.ndarray]) -> np.ndarray:
    """Correlate edges with each other image, in the best of eight orientations."""
    turned = [np.rot90(side, turn) for side in (image, image.T) for turn in range(4)]
    ours, theirs = (_unit(_edges(np.array(images))) for images in (turned, others))
    return (ours @ theirs.T).max(axis=0)


def _signatures(images: np.ndarray) -> np.ndarray:
    """Keep what no turn changes: it only negates and transposes cosine terms."""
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
    """Flatten each image's terms to length 1. A blank image stays 0, like no other."""
    rows = terms.reshape(len(terms), -1)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-6)
