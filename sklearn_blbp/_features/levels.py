"""From any image to the integer levels that LBP compares."""

from typing import Any

import numpy as np
from PIL import Image

from .._core.opencv import cv2
from .._core.records import Face, full_mask
from .._core.validation import is_path
from .._photo.decoding import check_image
from .._photo.photo import Photo

_FINE_BITS = 30


def image_pixels(image: Any) -> np.ndarray:
    """Return a face's, a file's or an image's pixels as (height, width, 1 or 3)."""
    if isinstance(image, Face):
        return check_image(image.pixels)
    if is_path(image) or isinstance(image, Image.Image):
        return Photo(image).pixels()
    return check_image(np.asarray(image))[..., :3]


def image_mask(image: Any, pixels: np.ndarray) -> np.ndarray:
    """Return a face's mask. For any other image, mark all of its ``pixels``."""
    return image.mask if isinstance(image, Face) else full_mask(pixels.shape[:2])


def channel_levels(pixels: np.ndarray, colour: bool) -> list[np.ndarray]:
    """Return the brightness and, for ``colour``, Cr and Cb, as uint8 or int32."""
    if pixels.dtype != np.uint8:
        pixels = _as_eight_bits_if_exact(pixels)
    if pixels.shape[2] == 1:
        channels = [pixels[..., 0]] + [np.zeros_like(pixels[..., 0])] * (2 * colour)
    else:
        rgb = pixels if pixels.dtype == np.uint8 else pixels.astype(np.float32)
        channels = [cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)]
        if colour:
            channels += cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb))[1:]
    return [c if c.dtype == np.uint8 else _quantise(c) for c in channels]


def _as_eight_bits_if_exact(pixels: np.ndarray) -> np.ndarray:
    """Recover an 8-bit image that was scaled to 0..1 or 16 bits, cast, or offset."""
    values = pixels.astype(np.float64) - float(pixels.min())
    rounding = 4 * float(np.finfo(pixels.dtype).eps) if pixels.dtype.kind == "f" else 0
    for step in (1, 1 / 255, 257):
        levels = np.rint(values / step)
        tolerance = min(rounding * float(np.abs(pixels).max()), step / 10)
        is_exact = np.abs(levels * step - values).max() <= tolerance
        if is_exact and 0 < levels.max() <= 255:
            return levels.astype(np.uint8)
    return values


def _quantise(channel: np.ndarray) -> np.ndarray:
    # Scaling by a power of two keeps whole numbers, and so their ties, exact.
    _, exponent = np.frexp(np.abs(channel).max())
    return np.rint(np.ldexp(channel, _FINE_BITS - exponent)).astype(np.int32)
