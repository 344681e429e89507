"""From faces to one region of each."""

from typing import Any, Self

import numpy as np

from .._core.base import StatelessImageTransformer
from .._core.records import Face, full_mask
from .._core.validation import as_output, as_records, check_choice
from .._landmarks.layouts import LAYOUTS, outline

# The width and height of each window, in face heights.
_WINDOWS = {"eyes": (0.75, 0.3125), "mouth": (0.5, 0.5)}


class FaceRegionTransformer(StatelessImageTransformer):
    """Cut one region out of each face, so that its blocks follow the landmarks.

    Parameters
    ----------
    region : {"face", "head", "eyes", "mouth"}, default="face"
        "face" is the box around the outline. "eyes" and "mouth" are windows centred
        on their landmarks. These keep the mask. "head" is the whole crop with no
        mask, so with a ``margin`` on :class:`FaceMaskTransformer` it shows the hair,
        the outline and some background.

    See Also
    --------
    FaceMaskTransformer : Gives the faces.

    Examples
    --------
    >>> from skimage.data import astronaut
    >>> from sklearn_blbp import FaceMaskTransformer
    >>> faces = FaceMaskTransformer().fit_transform([astronaut()])
    >>> FaceRegionTransformer("eyes").fit_transform(faces)[0].pixels.shape
    (40, 96, 3)
    """

    _record_name = "face"
    _format_1_ = False  # True from loading that format until the next fit.

    def __init__(self, region: str = "face") -> None:
        self.region = region

    def fit(self, X: Any, y: Any = None) -> Self:
        self._format_1_ = False
        return super().fit(X, y)

    def transform(self, X: Any) -> np.ndarray:
        """Return the region of each face.

        Parameters
        ----------
        X : sequence of Face, of shape (n_samples,)
            The output of :class:`FaceMaskTransformer`.

        Returns
        -------
        regions : array of Face, of shape (n_samples,)
        """
        self._check_fitted()
        self._check_parameters()
        faces = as_records(X, Face, "FaceMaskTransformer")
        return as_output([face and self._keyed_cut(face) for face in faces], X)

    def _check_parameters(self) -> None:
        check_choice("region", self.region, ("face", "head", *_WINDOWS))

    def _keyed_cut(self, face: Face) -> Face:
        """Name the region in the cache, so that its features are kept too."""
        return self._cut(face)._keyed(
            face._key and (face._key, self.region, self._format_1_), face._folder
        )

    def _cut(self, face: Face) -> Face:
        if self.region == "head":
            return Face(
                face.pixels, full_mask(face.mask.shape), face.landmarks, face.to_photo
            )
        rim = outline(face.landmarks, own_top=self._format_1_)
        low, high = rim.min(axis=0), rim.max(axis=0)
        centre, size = (low + high) / 2, high - low
        if self.region in _WINDOWS:
            layout = LAYOUTS[len(face.landmarks)]
            anchors = (
                layout.mouth
                if self.region == "mouth"
                else layout.left_eye + layout.right_eye
            )
            centre, size = (
                face.landmarks[anchors].mean(axis=0),
                size[1] * np.array(_WINDOWS[self.region]),
            )
        size = np.rint(size).astype(int)
        corner = np.rint(centre - (size - 1) / 2).astype(int)
        left, top = corner.clip(0).tolist()
        right, bottom = (corner + size).tolist()
        window = np.s_[top:bottom, left:right]
        to_photo = face.to_photo @ [[1, 0, left], [0, 1, top], [0, 0, 1]]
        return Face(
            face.pixels[window],
            face.mask[window],
            face.landmarks - np.array((left, top), np.float32),
            to_photo,
        )
