import io
import struct
import sys
import zlib

import numpy as np
import pytest
from helpers import assert_identical, assert_same_face, face_of
from PIL import Image

from sklearn_blbp import FaceMaskTransformer, UnreadablePhotoError
from sklearn_blbp._photo import opening

# How a camera stores an upright scene under each EXIF orientation.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a, 1),
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, 3),
}


def encoded(pixels, format_):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, format_)
    return stream.getvalue()


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_exif_orientations(portrait, tmp_path, orientation, suffix):
    path, exif = tmp_path / f"face.{suffix}", Image.Exif()
    exif[0x0112] = orientation
    options = {"quality": 95} if suffix in ("jpg", "webp") else {}
    Image.fromarray(STORED[orientation](portrait)).save(path, exif=exif, **options)
    face = face_of(path)
    assert_same_face(face, face_of(portrait))
    np.testing.assert_allclose(face.to_photo, face_of(portrait).to_photo, atol=2)
    with Image.open(path) as opened:
        assert_identical(face_of(opened), face)


@pytest.mark.parametrize(
    "format_", ["JPEG", "PNG", "TIFF", "BMP", "WEBP", "AVIF", "HEIF", "PPM"]
)
def test_formats_under_any_name(portrait, tmp_path, format_):
    opening.readable_formats()
    path = tmp_path / "Zoë 顔 (1).JPG"
    path.write_bytes(encoded(portrait, format_))
    assert_same_face(face_of(path), face_of(portrait))


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("P", "png"), ("RGBA", "png"), ("CMYK", "jpg"), ("CMYK", "tif")],
)
def test_colour_modes(portrait, tmp_path, mode, suffix):
    Image.fromarray(portrait).convert(mode, palette=Image.ADAPTIVE).save(
        tmp_path / f"a.{suffix}"
    )
    assert_same_face(face_of(tmp_path / f"a.{suffix}"), face_of(portrait))


def test_grey_at_every_depth(portrait, tmp_path):
    grey = np.asarray(Image.fromarray(portrait).convert("L"))
    deep = grey.astype(np.uint16) * 257
    images = {
        "8.png": Image.fromarray(grey),
        "alpha.png": Image.fromarray(grey).convert("LA"),
        "16.png": Image.fromarray(deep),
        "16.tif": Image.fromarray(deep.astype(">u2")),
        "16.pgm": Image.fromarray(deep),
        "float.tif": Image.fromarray(grey / np.float32(255)),
    }
    for name, image in images.items():
        image.save(tmp_path / name)
    arrays = (
        grey / 255,
        grey.astype(float),
        grey.astype(int),
        deep,
        grey[..., np.newaxis],
    )
    for photo in (*(tmp_path / name for name in images), *arrays):
        assert_identical(face_of(photo), face_of(grey))


def test_transparent_pixels_are_white_whatever_they_hide(portrait):
    cut_out = np.dstack([portrait, np.full(portrait.shape[:2], 255, np.uint8)])
    cut_out[:, :70, 3] = 0
    on_white = portrait.copy()
    on_white[:, :70] = 255
    assert_identical(face_of(cut_out, margin=0.3), face_of(on_white, margin=0.3))


def test_one_error_names_every_bad_file_and_keeps_the_work(
    portrait, tmp_path, searches
):
    contents = {
        "good.png": encoded(portrait, "PNG"),
        "empty.jpg": b"",
        "notes.jpg": b"Not a photo",
    }
    for format_ in ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "AVIF"):
        whole = encoded(portrait, format_)
        contents[f"cut.{format_}"] = whole[: len(whole) * 2 // 3]
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    good, *bad = [tmp_path / name for name in (*contents, "missing.jpg")]
    with pytest.raises(UnreadablePhotoError) as error:
        FaceMaskTransformer(on_no_face="nan").fit_transform([*bad, good])
    assert [path for path in (*bad, good) if str(path) in str(error.value)] == bad
    searches.clear()
    assert face_of(good).mask.any()
    assert not searches


def test_header_past_the_limit_is_refused(tmp_path):
    png = bytearray(encoded(np.zeros((1, 1), np.uint8), "PNG"))
    png[16:24] = struct.pack(">II", 20_000, 20_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "huge.png").write_bytes(png)
    with pytest.raises(
        UnreadablePhotoError, match=r"huge\.png.*20000×20000.*300 megapixels"
    ):
        face_of(tmp_path / "huge.png")


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_pillows_own_limit_is_neither_applied_nor_changed(
    portrait, tmp_path, monkeypatch, suffix
):
    Image.fromarray(portrait).save(tmp_path / f"a.{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert_same_face(face_of(tmp_path / f"a.{suffix}"), face_of(portrait))
    assert Image.MAX_IMAGE_PIXELS == 100


def test_heic_without_its_extra_names_the_extra(portrait, tmp_path, monkeypatch):
    opening.readable_formats()
    (tmp_path / "a.heic").write_bytes(encoded(portrait[::-1], "HEIF"))
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    uncached = opening.readable_formats.__wrapped__
    monkeypatch.setattr(opening, "readable_formats", uncached)
    with pytest.raises(UnreadablePhotoError, match=r"a\.heic.*sklearn-blbp\[heic\]"):
        face_of(tmp_path / "a.heic")


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_damaged_exif_is_ignored(portrait, tmp_path, suffix):
    Image.fromarray(portrait).save(tmp_path / f"a.{suffix}", exif=b"Exif\0\0nonsense")
    assert_same_face(face_of(tmp_path / f"a.{suffix}"), face_of(portrait))


def test_closed_image_is_an_error(portrait):
    with Image.open(io.BytesIO(encoded(portrait, "PNG"))) as image:
        pass
    with pytest.raises(UnreadablePhotoError, match="row 0"):
        face_of(image)
