"""From PIL images and arrays to 8-bit RGB."""

import numpy as np
from PIL import ExifTags, Image

from .orientation import orientation_of

_WHITE_LEVELS = (1, 255, 1023, 4095, 16383, 65535)
_MIN_IS_WHITE = 0  # TIFF's name and number for grey that is stored as a negative.


def pil_to_rgb(image: Image.Image) -> np.ndarray:
    """Return the pixels upright, as a viewer shows them."""
    # The pixels come first, as Pillow turns a TIFF upright while loading it.
    pixels = stored_rgb(image)
    return orientation_of(image).apply(pixels)


def stored_rgb(image: Image.Image) -> np.ndarray:
    """Return the pixels, without applying the EXIF orientation."""
    image.load()
    if image.mode[0] not in "IF":
        mode = "RGBA" if image.has_transparency_data else "RGB"
        converted = image if image.mode == mode else image.convert(mode)
        return array_to_rgb(np.asarray(converted))
    # Pillow would clip grey of more than 8 bits, and it does not invert a negative.
    pixels = array_to_rgb(np.asarray(image))
    tags = image.getexif() if image.format == "TIFF" else Image.Exif()
    is_negative = tags.get(ExifTags.Base.PhotometricInterpretation) == _MIN_IS_WHITE
    return 255 - pixels if is_negative else pixels


def check_image(array: np.ndarray) -> np.ndarray:
    """Return the image as (height, width, channels), with 1, 3 or 4 channels."""
    channels = array[..., np.newaxis] if array.ndim == 2 else array
    if array.dtype.kind not in "biuf":
        raise ValueError(
            f"expected a path, a PIL image or an array of numbers; got {array.dtype}"
        )
    if channels.ndim != 3 or channels.shape[2] not in (1, 3, 4) or not array.size:
        raise ValueError(
            f"expected shape (height, width) or (height, width, 3); got {array.shape}"
        )
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError("it contains NaN or infinity")
    return channels


def array_to_rgb(array: np.ndarray) -> np.ndarray:
    """Convert a grey, RGB or RGBA array of any depth. Transparency turns white."""
    array = check_image(array)
    if array.dtype != np.uint8:
        scale = np.float32(255 / _white_level(array))
        array = np.rint(array * scale).clip(0, 255).astype(np.uint8)
    if array.shape[2] == 4:
        white = Image.new("RGBA", array.shape[1::-1], "white")
        opaque = Image.alpha_composite(white, Image.fromarray(array))
        return np.asarray(opaque.convert("RGB"))
    if array.shape[2] == 1:
        return array.repeat(3, axis=2)
    return np.ascontiguousarray(array)


def _white_level(array: np.ndarray) -> int:
    """Find the value that stands for white: 1, or the largest of 8 to 16 bits."""
    low, high = float(array.min()), float(array.max())
    # Sharpening and resizing leave some floats outside their range.
    overshoot = 0.25 if array.dtype.kind == "f" else 0
    white = next((top for top in _WHITE_LEVELS if high <= top * (1 + overshoot)), 0)
    if not white or low < -overshoot * white:
        raise ValueError(
            f"expected values in 0..1, 0..255 or 0..65535; got {low:g} to {high:g}"
        )
    return white
