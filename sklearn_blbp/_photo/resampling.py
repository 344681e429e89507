"""Affine maps between a photo and a view of it, and sampling without aliasing.

A point is (x, y), and (0, 0) is the centre of the top-left pixel.
"""

import math

import numpy as np

from .._core.opencv import cv2
from .photo import Photo

# A JPEG is decoded at least this much finer than the view, so that the view's sharpness
# comes from the filter here and not from the decoder.
_LEAST_OVERSAMPLING = 1.5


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
    pixels, _, step, overhangs = photo.decoded(_step(to_photo) / _LEAST_OVERSAMPLING)
    # Only the window under the view is filtered. It is found with plain floats, as
    # NumPy's overhead on six numbers would show in every photo.
    window, to_window = [], []
    for (a, b, shift), length, overhang in zip(
        to_photo.tolist(), pixels.shape[1::-1], overhangs, strict=True
    ):
        a, b, shift = a / step, b / step, (shift + overhang + 0.5) / step - 0.5
        middle = shift + (a * size[0] + b * size[1]) / 2
        filter_reach = 4 * math.hypot(a, b) + 2
        reach = (abs(a) * size[0] + abs(b) * size[1]) / 2 + filter_reach
        start = min(max(int(middle - reach), 0), length - 1)
        window.append(slice(start, max(int(middle + reach), start + 1)))
        to_window.append((a, b, shift - start))
    return warp(pixels[window[1], window[0]], np.array(to_window), size)


def warp(
    pixels: np.ndarray, to_pixels: np.ndarray, size: tuple[int, int]
) -> np.ndarray:
    """Sample ``pixels`` through an affine map, blurred to half an output pixel."""
    while _step(to_pixels) >= 3:
        pixels, to_pixels = cv2.pyrDown(pixels), to_pixels / 2
    if (step := _step(to_pixels)) > 1.01:
        # Not GaussianBlur, which starts threads that compete with the caller's.
        sigma = math.sqrt(step**2 - 1) / 2
        taps = cv2.getGaussianKernel(2 * math.ceil(2.5 * sigma) + 1, sigma, cv2.CV_32F)
        pixels = cv2.sepFilter2D(pixels, -1, taps, taps)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        pixels, to_pixels, size, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )


def _step(affine: np.ndarray) -> float:
    return math.hypot(affine[0, 0], affine[1, 0])
