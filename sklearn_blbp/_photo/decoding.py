"""From image files, PIL images and arrays to upright 8-bit RGB."""

import struct
from contextlib import suppress
from functools import cache
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image

MAX_PIXELS = 300_000_000

# Formats are told by content, whatever the extension. None of these starts a program.
_FORMATS = (
    "JPEG",
    "PNG",
    "TIFF",
    "BMP",
    "WEBP",
    "AVIF",
    "HEIF",
    "PPM",
    "GIF",
    "JPEG2000",
)
_HEIC_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1")
_WHITE_LEVELS = (1, 255, 1023, 4095, 16383, 65535)
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@cache
def _load_readers() -> bool:
    """Register Pillow's readers, and tell whether HEIC is among them."""
    Image.init()
    try:
        import pillow_heif
    except ImportError:
        return False
    pillow_heif.register_heif_opener()
    return True


def open_image(file: BinaryIO) -> Image.Image:
    """Read the header, and refuse an image that is too large.

    ``Image.open`` would refuse a 200-megapixel photo unless its global limit were
    changed, so Pillow's registered readers are called directly.
    """
    reads_heic = _load_readers()
    start = file.read(16)
    for name in _FORMATS:
        reader, accepts = Image.OPEN.get(name, (None, None))
        if reader and accepts and accepts(start) is True:
            file.seek(0)
            try:
                image = reader(file, "")
            except SyntaxError:  # Pillow's way to say "not my format".
                continue
            if image.width * image.height > MAX_PIXELS:
                raise ValueError(
                    f"it has {image.width}×{image.height} pixels, and the limit is "
                    f"{MAX_PIXELS // 10**6} megapixels"
                )
            return image
    if not start:
        raise ValueError("the file is empty")
    if start[4:].startswith(_HEIC_BRANDS) and not reads_heic:
        raise ValueError(
            "HEIC needs the extra sklearn-blbp[heic]: pip install pillow-heif"
        )
    raise ValueError(
        "it is damaged, or not a JPEG, PNG, TIFF, BMP, WebP, AVIF or HEIC image"
    )


def decode(image: Image.Image, reduction: int) -> np.ndarray:
    """Decode an image from ``open_image``; a JPEG at 1, 1/2, 1/4 or 1/8 of its size."""
    if reduction > 1:
        image.draft(
            None, (max(image.width // reduction, 1), max(image.height // reduction, 1))
        )
    if image.format == "TIFF":
        # The TIFF reader applies Pillow's global limit unless it is given its memory.
        tags = image.getexif()
        stored = tags[ExifTags.Base.ImageWidth], tags[ExifTags.Base.ImageLength]
        image.im = Image.new(image.mode, stored).im
    return pil_to_rgb(image)


def pil_to_rgb(image: Image.Image) -> np.ndarray:
    """Return the pixels as a viewer shows them."""
    image.load()
    # Viewers show a photo whose EXIF is damaged, or holds no known orientation.
    with suppress(KeyError, SyntaxError, struct.error):
        image = image.transpose(_TO_UPRIGHT[image.getexif()[ExifTags.Base.Orientation]])
    if image.has_transparency_data and image.mode[0] != "I":
        image = image.convert("RGBA")
    elif image.mode[0] not in "IF" and image.mode != "RGB":  # It would clip 16 bits.
        image = image.convert("RGB")
    return array_to_rgb(np.asarray(image))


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
        array = (
            np.rint(array * np.float32(255 / _white_level(array)))
            .clip(0, 255)
            .astype(np.uint8)
        )
    if array.shape[2] == 4:
        white = Image.new("RGBA", array.shape[1::-1], "white")
        return np.asarray(
            Image.alpha_composite(white, Image.fromarray(array)).convert("RGB")
        )
    return np.ascontiguousarray(
        array if array.shape[2] == 3 else array.repeat(3, axis=2)
    )


def _white_level(array: np.ndarray) -> int:
    """Find the scale of the values: 1, or the range of 8 to 16 bits."""
    low, high = float(array.min()), float(array.max())
    overshoot = 0.25 if array.dtype.kind == "f" else 0  # Filters ring past the range.
    white = next((top for top in _WHITE_LEVELS if high <= top * (1 + overshoot)), 0)
    if not white or low < -overshoot * white:
        raise ValueError(
            f"expected values in 0..1, 0..255 or 0..65535; got {low:g} to {high:g}"
        )
    return white
