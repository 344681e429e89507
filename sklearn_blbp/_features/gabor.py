"""From faces or plain images to Gabor features, by block or at feature points."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.base import BlockTransformer, Work
from .._core.cache import map_cached
from .._core.opencv import cv2
from .._core.records import Face
from .._core.validation import (
    as_records,
    as_samples,
    check_flags,
    check_grid,
    check_integer,
    check_number,
    first_record,
)
from .._landmarks.layouts import feature_points
from .._photo.decoding import array_to_rgb
from .block_layout import BlockLayout
from .gabor_kernel import block_moments, gabor_magnitudes
from .levels import image_mask, image_pixels

_FACE_FREQUENCIES = tuple(0.25 / 2 ** (step / 2) for step in range(5))


class GaborTransformer(BlockTransformer):
    """Describe each image by the magnitudes of a bank of Gabor filters.

    The image is taken as 8-bit grey, scaled to 0..1. The magnitudes are those of
    :func:`skimage.filters.gabor` with its defaults: a bandwidth of one octave, and
    the image mirrored beyond its edge. Filters are ordered by frequency, then by
    orientation.

    Each block holds every filter's mean and standard deviation, in pairs, over its
    pixels inside the mask. A block with no such pixel holds zeros.

    Parameters
    ----------
    n_blocks : int or (int, int), default=8
        The blocks per side, or (rows, columns), as in
        :class:`BlockHistogramTransformer`.
    flatten : bool, default=False
        Whether to return a 2-D matrix with feature names, for other scikit-learn
        estimators, in place of the 3-D array of the per-block lookup.
    frequencies : float or sequence of floats, default=None
        In cycles per pixel, from 0.01 to 0.5. None is the usual five for faces:
        1/4 to 1/16, half an octave apart.
    n_orientations : int, default=8
        The number of directions, from 1 to 64, in equal steps over half a turn.
    at_points : bool, default=False
        Whether to return, in place of blocks, each filter's magnitude at the pixel
        nearest each feature point. These are all of a face's own landmarks, or 46 of
        MediaPipe's. X must then hold faces, and ``n_blocks`` has no effect.

    Attributes
    ----------
    grid_ : (int, int)
        The rows and columns of blocks. With ``at_points``, one row with a column for
        each point.
    n_bins_ : int
        The numbers for each block or point: two or one for each filter.

    Examples
    --------
    Upright stripes with a period of 4 pixels excite the first of two orientations:

    >>> stripes = np.tile(np.array([255, 0, 0, 255], np.uint8), (32, 8))
    >>> gabor = GaborTransformer(1, frequencies=0.25, n_orientations=2)
    >>> means = gabor.fit_transform([stripes])[0, 0, ::2]
    >>> [round(float(mean), 2) for mean in means]
    [0.35, 0.0]
    """

    _work = Work.PER_IMAGE

    def __init__(
        self,
        n_blocks: int | tuple[int, int] = 8,
        flatten: bool = False,
        *,
        frequencies: float | Sequence[float] | None = None,
        n_orientations: int = 8,
        at_points: bool = False,
    ) -> None:
        self.n_blocks = n_blocks
        self.flatten = flatten
        self.frequencies = frequencies
        self.n_orientations = n_orientations
        self.at_points = at_points

    def _fit(self, X: Any) -> None:
        frequencies, n_orientations, grid = self._check_parameters()
        images = self._check_images(X)
        self.grid_ = grid or (1, len(feature_points(first_record(images).landmarks)))
        self.n_bins_ = len(frequencies) * n_orientations * (2 if grid else 1)

    def transform(self, X: Any) -> np.ndarray:
        """Return the features of each block, row by row, or of each point.

        Parameters
        ----------
        X : sequence of shape (n_samples,)
            Faces, or plain images: grey or RGB arrays, PIL images or paths.

        Returns
        -------
        features : float32 array of shape (n_samples, blocks or points, bins)
            2-D with ``flatten``. A row is NaN for a photo with no face.
        """
        self._check_fitted()
        frequencies, n_orientations, grid = settings = self._check_parameters()
        images = self._check_images(X)
        if self.at_points:
            self._check_same_points(images)

        def measure(image: Any) -> np.ndarray:
            rgb = array_to_rgb(image_pixels(image))
            grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) / np.float32(255)
            scales = (gabor_magnitudes(grey, f, n_orientations) for f in frequencies)
            pooled = [_pool(magnitudes, image, grid) for magnitudes in scales]
            return np.hstack(pooled, dtype=np.float32)

        return self._stack(map_cached(measure, images, "gabor", *settings))

    def _check_parameters(
        self,
    ) -> tuple[tuple[float, ...], int, tuple[int, int] | None]:
        """Return the frequencies, orientations and grid. Points have no grid."""
        check_flags(flatten=self.flatten, at_points=self.at_points)
        given = _FACE_FREQUENCIES if self.frequencies is None else self.frequencies
        frequencies = np.ravel(given).tolist() or [given]
        return (
            tuple(check_number("frequencies", f, 0.01, 0.5) for f in frequencies),
            check_integer("n_orientations", self.n_orientations, 1, 64),
            None if self.at_points else check_grid(self.n_blocks),
        )

    def _layout(self, region: Face) -> BlockLayout | None:
        _, _, grid = self._check_parameters()
        return grid and BlockLayout(region, grid)

    def _check_images(self, X: Any) -> list[Any]:
        if self.at_points:
            return as_records(X, Face, "FaceMaskTransformer")
        return as_samples(X)

    def _check_same_points(self, faces: list[Any]) -> None:
        for row, face in enumerate(faces):
            if face and self.grid_ != (1, n := len(feature_points(face.landmarks))):
                raise ValueError(
                    f"The face in row {row} has {n} feature points, but this step was "
                    f"fitted with {self.grid_[1]}. Use one layout of landmarks."
                )


def _pool(
    magnitudes: np.ndarray, image: Any, grid: tuple[int, int] | None
) -> np.ndarray:
    """Reduce (orientations, height, width) to a row for each block or point."""
    _, height, width = magnitudes.shape
    if grid is None:
        x, y = np.rint(feature_points(image.landmarks)).astype(int).T
        return magnitudes[:, y.clip(0, height - 1), x.clip(0, width - 1)].T
    mask = image_mask(image, magnitudes[0])
    return block_moments(magnitudes, mask, grid).reshape(grid[0] * grid[1], -1)
