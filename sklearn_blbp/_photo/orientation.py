"""Apply a photo's EXIF orientation.

``ImageOps.exif_transpose`` is not used, because it takes no arrays and fails on damaged
EXIF. Nor does it say which edges it moved, which a reduced JPEG's coordinates need.
"""

import struct
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image

from .._core.opencv import cv2


class Orientation(NamedTuple):
    """The steps, in this order, that make stored pixels upright."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def from_tag(cls, value: Any) -> "Orientation":
        """Read EXIF's number. Like a viewer, take an unknown one as upright."""
        return cls(value in (5, 6, 7, 8), value in (2, 3, 6, 7), value in (3, 4, 7, 8))

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        """Return the upright pixels."""
        if self.transpose:
            pixels = cv2.transpose(pixels)
        if self.flip_x:
            pixels = cv2.flip(pixels, 1)
        return cv2.flip(pixels, 0) if self.flip_y else pixels


def orientation_of(image: Image.Image) -> Orientation:
    """Find the steps that a PIL image still needs."""
    # Viewers show a photo whose EXIF is damaged.
    with suppress(SyntaxError, ValueError, struct.error):
        exif = image.getexif()
        orientation = Orientation.from_tag(exif.get(ExifTags.Base.Orientation))
        # An edited image has no format, and keeps its EXIF even if the edit rotated it.
        # So its EXIF is trusted only if its shape shows that it is still sideways.
        if image.format or (orientation.transpose and _has_cameras_shape(image)):
            return orientation
    return Orientation()


def _has_cameras_shape(image: Image.Image) -> bool:
    """Tell whether an image is still the landscape that its EXIF says was stored."""
    tags = image.getexif().get_ifd(ExifTags.IFD.Exif)
    width, height = ExifTags.Base.ExifImageWidth, ExifTags.Base.ExifImageHeight
    is_landscape = image.width > image.height
    return is_landscape and image.size == (tags.get(width), tags.get(height))
