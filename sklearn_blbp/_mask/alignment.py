"""Cut a level face and its mask out of a photo."""

import numpy as np

from .._core.opencv import cv2
from .._core.records import Face
from .._landmarks.layouts import face_box, outline
from .._photo.photo import Photo
from .._photo.resampling import corners, move, sample, view_to_photo

_SUBPIXEL_BITS = 6


def align_face(
    photo: Photo, points: np.ndarray, size: int | None, margin: float, own_top: bool
) -> Face:
    """Crop to the outline, ``size`` pixels high, plus ``margin`` heights around."""
    points = points[:, :2].astype(float)
    box = face_box(points, own_top)
    step = box.height / size if size else 1.0
    border = 2 * round(margin * box.height / step)
    width, height = max(round(box.width / step), 1), round(box.height / step)
    shape = width + border, height + border
    to_photo = view_to_photo(box.centre, box.angle, step, shape)
    to_face = cv2.invertAffineTransform(to_photo)
    landmarks = move(points, to_face)

    mask = fill_hull(outline(landmarks, own_top), shape)
    rim = outline(points, own_top)
    if rim.min() < 0 or (rim > photo.size).any():  # Part of the face is off the photo.
        mask &= fill_hull(move(corners(photo.size), to_face), shape)
    pixels = sample(photo, to_photo, shape)
    return Face(pixels, mask, landmarks.astype(np.float32), to_photo)


def fill_hull(points: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Mark the pixels inside the convex hull of the points, in an image of ``size``."""
    hull = cv2.convexHull(np.rint(points * 2**_SUBPIXEL_BITS).astype(np.int32))
    canvas = np.zeros(size[::-1], np.uint8)
    return cv2.fillConvexPoly(canvas, hull, (1,), shift=_SUBPIXEL_BITS).view(bool)
