"""From the bytes of an image file to upright 8-bit RGB.

Pillow reads most files, but it hides the faults that libjpeg reports. So simplejpeg
decodes JPEG, to the same pixels. tifffile reads the kinds of TIFF that Pillow cannot.
"""

import io
import math
import re
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import simplejpeg
import tifffile
from PIL import Image, JpegImagePlugin, UnidentifiedImageError
from PIL.ExifTags import Base

from .decoding import array_to_rgb, pil_to_rgb, stored_rgb
from .opening import check_size, load_pixels, open_image
from .orientation import Orientation, orientation_of

_SMALLEST_REDUCED_JPEG = 800  # Pixels on the long side.
_JPEG_END = b"\xff\xd9"
_JPEG_FILLER = bytes(range(255))  # Any data will do, but 255 would start a marker.
# What libjpeg says when it has to make up pixels. Its other warnings are harmless.
_LOST_PIXELS = re.compile(r"[Pp]remature end|instead of RST|bad \w+ code")
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_TIFF_CHANNELS = {
    tifffile.PHOTOMETRIC.MINISWHITE: [0, 0, 0],
    tifffile.PHOTOMETRIC.MINISBLACK: [0, 0, 0],
    tifffile.PHOTOMETRIC.RGB: [0, 1, 2],
}


class Decoded(NamedTuple):
    """Upright pixels, and how they lie on the photo at its full ``size``.

    One reduced pixel spans ``step`` pixels of the photo. If a side is not a multiple of
    ``step``, the reduced pixels reach past one edge of the photo. ``overhang`` says how
    far they reach past the left and the top edges.
    """

    pixels: np.ndarray
    size: tuple[int, int]
    step: int = 1
    overhang: tuple[int, int] = (0, 0)

    @classmethod
    def in_full(cls, pixels: np.ndarray) -> "Decoded":
        """Describe pixels that were not reduced."""
        return cls(pixels, (pixels.shape[1], pixels.shape[0]))


def jpeg_step(reduction: float) -> int:
    """Round a reduction down to a factor at which a JPEG can be decoded."""
    return next((step for step in (8, 4, 2) if step <= reduction), 1)


def read_header(file: BinaryIO) -> Image.Image | tifffile.TiffPage:
    """Open a file with the library that can read it, unless it is too large."""
    is_tiff = file.read(4) in _TIFF_STARTS
    try:
        image = open_image(file)
    except UnidentifiedImageError:
        if not is_tiff:
            raise
        return _open_tiff(file)
    return _open_tiff(file) if is_tiff and _has_deep_raw_planes(image) else image


def _has_deep_raw_planes(tiff: Any) -> bool:
    """Pillow 12 takes uncompressed planes of 16-bit colour for planes of bytes."""
    tags = tiff.tag_v2
    is_planar = tags.get(Base.PlanarConfiguration) == tifffile.PLANARCONFIG.SEPARATE
    is_deep = tags.get(Base.BitsPerSample, (1,))[0] > 8 and len(tiff.getbands()) > 1
    return is_planar and is_deep and tiff.info["compression"] == "raw"


def decode(encoded: bytes, reduction: float) -> Decoded:
    """Decode a file. A large JPEG comes out up to ``reduction`` times smaller."""
    image = read_header(io.BytesIO(encoded))
    if isinstance(image, tifffile.TiffPage):
        return Decoded.in_full(_decode_tiff(image))
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        return _decode_jpeg(image, encoded, reduction)
    load_pixels(image, encoded)
    return Decoded.in_full(pil_to_rgb(image))


def check_unloaded_jpeg(image: Image.Image) -> None:
    """Refuse a damaged JPEG that Pillow has opened, and would fill up with grey."""
    if isinstance(image, JpegImagePlugin.JpegImageFile) and image.tile and image.fp:
        image.fp.seek(0)
        decode(image.fp.read(), math.inf)


def _decode_jpeg(image: Image.Image, encoded: bytes, reduction: float) -> Decoded:
    width, height = image.size
    step = jpeg_step(min(reduction, max(image.size) / _SMALLEST_REDUCED_JPEG))
    least_size = max(width // step, 1), max(height // step, 1)
    image.draft(None, least_size)
    step = round(max(width, height) / max(image.size))  # Not every JPEG can be reduced.
    if not encoded.endswith(_JPEG_END):  # A file may lack only its end marker.
        encoded += _JPEG_END
    try:
        pixels = simplejpeg.decode_jpeg(
            encoded, min_width=image.width, min_height=image.height
        )
    except ValueError as error:
        if _LOST_PIXELS.search(str(error)):
            raise ValueError(f"it is cut short or damaged ({error})") from error
        # simplejpeg stops at a harmless warning too, which may hide a cut further on.
        # Extra bytes before the end marker change the pixels only if the file is cut.
        pixels = _pillows_pixels(encoded, least_size)
        padded = encoded.removesuffix(_JPEG_END) + _JPEG_FILLER + _JPEG_END
        if not np.array_equal(pixels, _pillows_pixels(padded, least_size)):
            raise ValueError("it is cut short or damaged") from error
    else:
        if image.mode == "CMYK":  # simplejpeg rounds it in another way.
            pixels = _pillows_pixels(encoded, least_size)

    orientation = orientation_of(image)
    if orientation.transpose:
        width, height = height, width
    overhang = (
        orientation.flip_x * (-width % step),
        orientation.flip_y * (-height % step),
    )
    return Decoded(orientation.apply(pixels), (width, height), step, overhang)


def _pillows_pixels(jpeg: bytes, least_size: tuple[int, int]) -> np.ndarray:
    image = open_image(io.BytesIO(jpeg))
    image.draft(None, least_size)
    load_pixels(image, jpeg)
    return stored_rgb(image)


def _open_tiff(file: BinaryIO) -> tifffile.TiffPage:
    file.seek(0)
    pages = tifffile.TiffFile(file).pages
    if not pages:
        raise ValueError("it is cut short or damaged")
    page = pages.first
    check_size(page.imagewidth, page.imagelength)
    is_photo = page.imagedepth == 1 and page.samplesperpixel <= 4
    if not is_photo or page.photometric not in _TIFF_CHANNELS:
        raise ValueError("this kind of TIFF cannot be read; save it as RGB or grey")
    return page


def _decode_tiff(page: tifffile.TiffPage) -> np.ndarray:
    planes = page.asarray(squeeze=False, maxworkers=1)
    samples = np.moveaxis(planes, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
    if page.photometric == tifffile.PHOTOMETRIC.RGB and samples.dtype == np.uint16:
        samples = (samples >> 8).astype(np.uint8)  # As Pillow reads 16-bit colour.
    alpha = [-1] if any(page.extrasamples) else []
    channels = _TIFF_CHANNELS[tifffile.PHOTOMETRIC(page.photometric)] + alpha
    pixels = array_to_rgb(samples.take(channels, axis=2))
    if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        pixels = 255 - pixels
    return Orientation.from_tag(page.tags.valueof("Orientation")).apply(pixels)
