"""Cut a rotated rectangle out of an image for a network, exactly as MediaPipe does.

MediaPipe warps with its own OpenCV 4, which rounds positions to 32nds of a pixel.
OpenCV 5 does not round, and that would move the landmarks by up to half a pixel. So
the positions are rounded here, and are given to OpenCV in its fixed-point format.
"""

import numpy as np

from .._core.jit import kernel
from .._core.opencv import cv2

_UNIT_SQUARE = np.array([(0, 1), (0, 0), (1, 0), (1, 1)], np.float32)
_RUN = 64  # OpenCV 4 computes positions in runs of this many pixels.


def cut_view(
    image: np.ndarray, rectangle: tuple, side: int, border: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return a square view of the rectangle, and the affine map from it to the image.

    ``rectangle`` is a centre, a size and an angle in degrees. ``border`` is OpenCV's
    name for what lies beyond the image.
    """
    to_view = cv2.getPerspectiveTransform(cv2.boxPoints(rectangle), side * _UNIT_SQUARE)
    _, to_image = cv2.invert(to_view)
    pixels, fractions = _positions(to_image, side)
    view = cv2.remap(image, pixels, fractions, cv2.INTER_LINEAR, borderMode=border)
    return view, to_image[:2]


@kernel
def _positions(to_image: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Locate each pixel of the view in the image, as whole pixels plus 32nds."""
    a, b, c, d, e, f, g, h, i = to_image.ravel()
    pixels = np.empty((side, side, 2), np.int16)
    fractions = np.empty((side, side), np.uint16)
    for row in range(side):
        for column in range(side):
            # Many positions lie halfway between two 32nds. They round as they do in
            # OpenCV 4 only if the terms are added in its order.
            first, step = column - column % _RUN, column % _RUN
            zoom = 32 / (g * first + h * row + i + g * step)
            x = np.int32(np.rint((a * first + b * row + c + a * step) * zoom))
            y = np.int32(np.rint((d * first + e * row + f + d * step) * zoom))
            pixels[row, column, 0], pixels[row, column, 1] = x >> 5, y >> 5
            fractions[row, column] = 32 * (y & 31) + (x & 31)
    return pixels, fractions
