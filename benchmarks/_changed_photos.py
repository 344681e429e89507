"""Ways to change a photo, for the measures of robustness and of the unusual flag."""

import io

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

from sklearn_blbp import FaceMaskTransformer


def points_of(photo):
    (face,) = FaceMaskTransformer().fit_transform([photo])
    return face.landmarks @ face.to_photo[:, :2].T + face.to_photo[:, 2]


def as_jpeg(photo, quality):
    photo.save(stream := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(stream).convert("RGB")


def with_mask(photo):
    outline = points_of(photo)[[195, 345, 361, 397, 378, 152, 149, 172, 132, 116]]
    photo = photo.copy()
    ImageDraw.Draw(photo).polygon(outline.ravel().tolist(), fill=(170, 205, 225))
    return photo


def with_dark_glasses(photo):
    points, photo = points_of(photo), photo.copy()
    draw = ImageDraw.Draw(photo)
    eyes = points[[[33, 133], [362, 263]]].mean(axis=1)
    radii = np.linalg.norm(eyes[1] - eyes[0]) * np.array([0.43, 0.33])
    for eye in eyes:
        draw.ellipse([*eye - radii, *eye + radii], fill=(20, 20, 25))
    draw.line(eyes.ravel().tolist(), fill=(20, 20, 25), width=round(radii[1] / 4))
    return photo


def as_cartoon(photo):
    return Image.fromarray(cv2.stylization(np.asarray(photo), sigma_s=30, sigma_r=0.4))


ORDINARY = {
    "none": lambda photo: photo,
    "JPEG quality 30": lambda photo: as_jpeg(photo, 30),
    "half the size": lambda photo: photo.reduce(2),
    "tilted by 25°": lambda photo: photo.rotate(-25, Image.BICUBIC, fillcolor="white"),
    "mirrored": lambda photo: photo.transpose(Image.FLIP_LEFT_RIGHT),
    "darkened to 60%": lambda photo: ImageEnhance.Brightness(photo).enhance(0.6),
    "grey": lambda photo: photo.convert("L"),
}
UNUSUAL = {
    "drawn surgical mask": with_mask,
    "drawn dark glasses": with_dark_glasses,
    "cut below the lips": lambda photo: photo.crop(
        (0, 0, photo.width, int(points_of(photo)[17, 1]))
    ),
    "heavy blur": lambda photo: photo.filter(
        ImageFilter.GaussianBlur(photo.width / 70)
    ),
    "cartoon": as_cartoon,
    "BGR": lambda photo: Image.merge("RGB", photo.split()[::-1]),
}
