"""Affine maps between a photo and a view of it, and sampling without aliasing.

A point is (x, y), and (0, 0) is the centre of the top-left pixel.
"""

import math

import numpy as np

from ._opencv import cv2
from ._photo import Photo

_LEAST_OVERSAMPLING = (
    1.5  # Of a reduced JPEG, so that our own filter sets the sharpness.
)


def view_to_photo(
    centre: np.ndarray, angle: float, step: float, size: tuple[int, int]
) -> np.ndarray:
    """Map a view of ``size`` (width, height) into the photo.

    Its x axis points along ``angle``, and its pixels are ``step`` photo pixels apart.
    """
    cos, sin = step * round(math.cos(angle), 12), step * round(math.sin(angle), 12)
    x, y = (size[0] - 1) / 2, (size[1] - 1) / 2
    return np.array(
        [
            [cos, -sin, centre[0] - cos * x + sin * y],
            [sin, cos, centre[1] - sin * x - cos * y],
        ]
    )


def move(points: np.ndarray, affine: np.ndarray) -> np.ndarray:
    """Apply a 2×3 affine map to (n, 2) points."""
    return points @ affine[:, :2].T + affine[:, 2]


def corners(size: tuple[int, int]) -> np.ndarray:
    """List the outer corners of an image of ``size`` (width, height), in order."""
    return np.array([(0, 0), (size[0], 0), size, (0, size[1])]) - 0.5


def sample(photo: Photo, to_photo: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Render a view. Beyond the photo's edge, its last pixels repeat."""
    if size == photo.size and to_photo.tolist() == [[1, 0, 0], [0, 1, 0]]:
        return photo.pixels()
    pixels = photo.pixels(_step(to_photo) / _LEAST_OVERSAMPLING)
    shrink = np.divide(pixels.shape[1::-1], photo.size)
    to_pixels = to_photo * shrink[:, np.newaxis]
    to_pixels[:, 2] += (shrink - 1) / 2

    reach = move(corners(size), to_pixels)
    filter_reach = 3 * _step(to_pixels) + 2
    left, top = np.clip(
        reach.min(axis=0) - filter_reach, 0, np.subtract(pixels.shape[1::-1], 1)
    ).astype(int)
    right, bottom = np.maximum(reach.max(axis=0) + filter_reach, 1).astype(int)
    to_pixels[:, 2] -= left, top
    return warp(pixels[top:bottom, left:right], to_pixels, size)


def warp(
    pixels: np.ndarray, to_pixels: np.ndarray, size: tuple[int, int]
) -> np.ndarray:
    """Sample ``pixels`` through an affine map, blurred to half an output pixel."""
    while _step(to_pixels) >= 3:
        pixels, to_pixels = cv2.pyrDown(pixels), to_pixels / 2
    if (step := _step(to_pixels)) > 1.01:
        pixels = cv2.GaussianBlur(pixels, (0, 0), math.sqrt(step**2 - 1) / 2)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        pixels, to_pixels, size, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )


def _step(affine: np.ndarray) -> float:
    return math.hypot(affine[0, 0], affine[1, 0])
