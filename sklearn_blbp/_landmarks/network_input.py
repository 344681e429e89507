"""Cut a rotated rectangle out of an image for a network, exactly as MediaPipe does.

MediaPipe warps with its own OpenCV 4, which rounds positions to 32nds of a pixel.
OpenCV 5 does not round, and that would move the landmarks by up to half a pixel.
"""

import numpy as np

from .._core.jit import kernel
from .._core.opencv import cv2

_UNIT_SQUARE = np.array([(0, 1), (0, 0), (1, 0), (1, 1)], np.float32)
_RUN = 64  # OpenCV 4 computes positions in runs of this many pixels.


def fill_view(
    view: np.ndarray, image: np.ndarray, rectangle: tuple, black: int, pad: bool
) -> np.ndarray:
    """Fill a square view with values from ``black`` to 1, and map it to the image.

    ``rectangle`` is a centre, a size and an angle in degrees. Beyond the image, ``pad``
    gives black. Otherwise the image's last pixels repeat.
    """
    # Many positions lie halfway between two 32nds. To round those the same way, the
    # arithmetic here and in the kernel is in OpenCV's order.
    corners = cv2.boxPoints(rectangle)
    to_view = cv2.getPerspectiveTransform(corners, len(view) * _UNIT_SQUARE)
    _, to_image = cv2.invert(to_view)
    rgba = cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)
    pixels = rgba.reshape(len(image), -1).view("<u4")  # One read gets a whole pixel.
    _warp(view.reshape(len(view), -1), pixels, to_image, black, pad)
    return to_image[:2]


@kernel
def _warp(
    view: np.ndarray, pixels: np.ndarray, to_image: np.ndarray, black: int, pad: bool
) -> None:
    a, b, c, d, e, f, g, h, i = to_image.ravel()
    (height, width), flat = pixels.shape, pixels.ravel()
    scale, shift = np.float32((1 - black) / 255), np.float32(black)
    starts, weights = np.empty((4, _RUN), np.uint32), np.empty((4, _RUN), np.uint32)
    colours = np.empty((4, _RUN), np.uint32)
    levels = np.empty(3 * _RUN, np.float32)
    for row in range(len(view)):
        for first in range(0, len(view), _RUN):
            # Each stage has a loop of its own, so that the compiler can vectorise it.
            for step in range(_RUN):
                zoom = 32 / (g * first + h * row + i + g * step)
                x = np.int32(np.rint((a * first + b * row + c + a * step) * zoom))
                y = np.int32(np.rint((d * first + e * row + f + d * step) * zoom))
                for corner in range(4):
                    left, top = (x >> 5) + corner % 2, (y >> 5) + corner // 2
                    weight = (32 - abs(x - 32 * left)) * (32 - abs(y - 32 * top))
                    near_x = min(max(left, 0), width - 1)
                    near_y = min(max(top, 0), height - 1)
                    is_padding = pad & ((near_x != left) | (near_y != top))
                    starts[corner, step] = near_y * width + near_x
                    weights[corner, step] = 0 if is_padding else weight
            for step in range(_RUN):
                for corner in range(4):
                    colours[corner, step] = flat[starts[corner, step]]
            for step in range(_RUN):
                for channel in range(3):
                    total = 512  # Half of the weights' sum, to round.
                    for corner in range(4):
                        level = (colours[corner, step] >> 8 * channel) & 255
                        total += weights[corner, step] * level
                    levels[3 * step + channel] = np.float32(np.int32(total) >> 10)
            run = view[row, 3 * first : 3 * (first + _RUN)]
            for index in range(len(run)):
                run[index] = levels[index] * scale + shift
