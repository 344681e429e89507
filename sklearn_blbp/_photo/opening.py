"""Read an image's header with Pillow, under this package's size limit."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import BinaryIO

from PIL import Image, PngImagePlugin, UnidentifiedImageError

MAX_PIXELS = 300_000_000

# A format is recognised by its content. None of these readers starts another program.
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "AVIF", "PPM", "GIF", "JPEG2000")
_HEIC_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1")
_LIMIT = f"the limit is {MAX_PIXELS // 10**6} megapixels"
_limits_lock = threading.RLock()


@cache
def readable_formats() -> tuple[str, ...]:
    """List the formats to try, with HEIC if its extra is installed."""
    try:
        import pillow_heif
    except ImportError:
        return _FORMATS
    pillow_heif.register_heif_opener()
    return (*_FORMATS, "HEIF")


@contextmanager
def _wider_limits() -> Iterator[int | None]:
    """Let Pillow take large photos and metadata, and yield its usual pixel limit.

    Pillow would refuse a 200-megapixel photo, or a PNG with a long XMP block. Its
    limits apply to the whole process, so they are restored as soon as possible.
    """
    with _limits_lock:
        usual = Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK
        try:
            Image.MAX_IMAGE_PIXELS = 2 * MAX_PIXELS  # The AVIF reader allows half.
            PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
            yield usual[0]
        finally:
            Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK = usual


def open_image(file: BinaryIO) -> Image.Image:
    """Read the header, and refuse an image that is too large."""
    formats = readable_formats()
    try:
        with _wider_limits():
            image = Image.open(file, formats=formats)
    except Image.DecompressionBombError as error:
        raise ValueError(f"it has too many pixels, and {_LIMIT}") from error
    except UnidentifiedImageError as error:
        file.seek(0)
        raise UnidentifiedImageError(_why_unknown(file.read(16))) from error
    check_size(*image.size)
    return image


def load_pixels(image: Image.Image, encoded: bytes) -> None:
    """Decode an opened image. Pillow checks its limits again while it does so."""
    has_text_after_pixels = image.format == "PNG" and (
        max(encoded.rfind(b"zTXt"), encoded.rfind(b"iTXt")) > encoded.find(b"IDAT")
    )
    with _wider_limits() as usual:
        if has_text_after_pixels or (usual and 2 * image.width * image.height > usual):
            image.load()
    image.load()  # Other images need no wider limits, so they load outside the lock.


def check_size(width: int, height: int) -> None:
    """Refuse an image of more than ``MAX_PIXELS``."""
    if width * height > MAX_PIXELS:
        raise ValueError(f"it has {width}×{height} pixels, and {_LIMIT}")


def _why_unknown(start: bytes) -> str:
    if not start:
        return "the file is empty"
    if start[4:].startswith(_HEIC_BRANDS) and "HEIF" not in readable_formats():
        return "HEIC needs the extra sklearn-blbp[heic]: pip install pillow-heif"
    return "it is damaged, or not a JPEG, PNG, TIFF, BMP, WebP, AVIF or HEIC image"
