"""From faces to one region of each."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._core.base import StatelessImageTransformer, Work
from .._core.records import Face, derived_key, full_mask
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
    _work = Work.PER_IMAGE
    _format_1_ = False  # True in a model loaded from format 1, until it is refitted.

    def __init__(self, region: str = "face") -> None:
        self.region = region

    def _fit(self, X: Any) -> None:
        self._check_input(X)
        self._format_1_ = False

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
        faces = self._check_input(X)
        return as_output([face and self._keyed_cut(face) for face in faces], X)

    def _check_input(self, X: Any) -> list[Any]:
        check_choice("region", self.region, ("face", "head", *_WINDOWS))
        return as_records(X, Face, "FaceMaskTransformer")

    def _keyed_cut(self, face: Face) -> Face:
        """Give the region a cache key, so that its features are cached too."""
        return self._cut(face)._keyed(derived_key(face, self.region, self._format_1_))

    def _cut(self, face: Face) -> Face:
        if self.region == "head":
            return replace(face, mask=full_mask(face.mask.shape))
        rim = outline(face.landmarks, own_top=self._format_1_)
        low, high = rim.min(axis=0), rim.max(axis=0)
        centre, size = (low + high) / 2, high - low
        if self.region in _WINDOWS:
            layout = LAYOUTS[len(face.landmarks)]
            eyes = layout.left_eye + layout.right_eye
            anchors = layout.mouth if self.region == "mouth" else eyes
            centre = face.landmarks[anchors].mean(axis=0)
            size = size[1] * np.array(_WINDOWS[self.region])
        size = np.rint(size).astype(int)
        corner = np.rint(centre - (size - 1) / 2).astype(int)
        left, top = corner.clip(0).tolist()
        right, bottom = (corner + size).tolist()
        window = np.s_[top:bottom, left:right]
        to_photo = face.to_photo @ [[1, 0, left], [0, 1, top], [0, 0, 1]]
        landmarks = face.landmarks - np.array((left, top), np.float32)
        return Face(face.pixels[window], face.mask[window], landmarks, to_photo)
