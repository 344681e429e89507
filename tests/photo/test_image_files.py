import contextlib
import io
import struct
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps, PngImagePlugin
from skimage.data import astronaut

from sklearn_blbp import UnreadablePhotoError
from sklearn_blbp._photo.photo import Photo
from sklearn_blbp._photo.resampling import sample, view_to_photo

RGB = astronaut()[40:190, 120:330]
GREY = RGB[..., 1:2].repeat(3, axis=2)
JPEG_KINDS = [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"subsampling": 0}]


@pytest.fixture(scope="module")
def photo_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "photo"

    def read(content):
        path.write_bytes(content)
        return Photo(path)

    return read


def saved(image, format_="JPEG", **options):
    stream = io.BytesIO()
    image.save(stream, format_, **options)
    return stream.getvalue()


def tiff(samples, **options):
    stream = io.BytesIO()
    tifffile.imwrite(stream, samples, **options)
    return stream.getvalue()


def exif_with(orientation, size=None):
    exif = Image.Exif()
    exif[0x0112] = orientation
    if size:
        exif[0x8769] = {0xA002: size[0], 0xA003: size[1]}
    return exif


@given(
    st.tuples(st.integers(1, 40), st.sampled_from([1, 33, 1600, 1603, 3205, 6407])),
    st.sampled_from(["RGB", "L", "CMYK"]),
    st.sampled_from(JPEG_KINDS),
    st.sampled_from([1, 2, 4, 8]),
    st.integers(0, 9),
)
def test_a_jpeg_has_pillows_pixels(photo_of, size, mode, kind, reduction, orientation):
    image = Image.fromarray(RGB).resize(size).convert(mode)
    content = saved(image, exif=exif_with(orientation), **kind)
    photo, expected = photo_of(content), Image.open(io.BytesIO(content))
    assert photo.size == ImageOps.exif_transpose(Image.open(io.BytesIO(content))).size
    step = max(s for s in (1, 2, 4, 8) if s <= max(min(reduction, size[1] / 800), 1))
    expected.draft(None, [max(side // step, 1) for side in size])
    expected = ImageOps.exif_transpose(expected).convert("RGB")
    assert_array_equal(photo.pixels(reduction), expected)


@pytest.mark.parametrize("kind", JPEG_KINDS)
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("kept", [0.4, 0.7, 0.98])
@pytest.mark.parametrize("padding", [b"", b"\0\0"], ids=["clean", "harmless warning"])
def test_a_cut_jpeg_with_an_end_marker_is_refused(photo_of, kind, mode, kept, padding):
    whole = saved(Image.fromarray(RGB).convert(mode), **kind)
    cut = whole[: int(kept * len(whole))] + b"\xff\xd9"
    cut = cut.replace(b"\xff\xdb", padding + b"\xff\xdb", 1)
    with pytest.raises(UnreadablePhotoError, match="cut short"):
        photo_of(cut).pixels()
    with pytest.raises(UnreadablePhotoError, match="cut short"):
        Photo(Image.open(io.BytesIO(cut)))


@pytest.mark.parametrize(
    "quirk",
    [
        lambda jpeg: jpeg + b"a video, as in a motion photo",
        lambda jpeg: jpeg[:-2],
        lambda jpeg: jpeg[:-2] + bytes(40) + jpeg[-2:],
        lambda jpeg: jpeg.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
        lambda jpeg: jpeg.replace(b"\x03\x11\x00\x3f\x00", b"\x03\x11\0\0\0", 1),
    ],
    ids=["trailer", "no end", "padded scan", "padded header", "odd scan header"],
)
def test_harmless_faults_of_a_jpeg_change_nothing(photo_of, quirk):
    clean = saved(Image.fromarray(RGB), exif=exif_with(6))
    assert quirk(clean) != clean
    assert_array_equal(photo_of(quirk(clean)).pixels(), photo_of(clean).pixels())


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_reduced_jpeg_of_odd_size_stays_in_place(photo_of, orientation):
    image = Image.new("L", (6401, 601))
    image.paste(255, (6100, 400, 6200, 500))
    content = saved(image, exif=exif_with(orientation))
    upright = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))))
    centre = np.argwhere(upright > 127).mean(axis=0)[::-1]
    view = sample(photo_of(content), view_to_photo(centre, 0, 12, (17, 17)), (17, 17))
    weights = view[..., 0] / view[..., 0].sum()
    offset = 12 * (np.indices(weights.shape) * weights).sum(axis=(1, 2)) - 12 * 8
    assert np.abs(offset).max() < 0.5


def test_a_nearly_square_jpeg_keeps_its_sides_apart(photo_of):
    assert photo_of(saved(Image.new("L", (1602, 1601)))).size == (1602, 1601)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f2", "f4", "f8"])
@pytest.mark.parametrize("layout", ["rgb", "planar", "minisblack", "miniswhite"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "zlib", "tile": (64, 64)},
        {"bigtiff": True},
        {"bigtiff": True, "byteorder": ">"},
    ],
)
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")  # Pillow 11, of big-endian BigTIFF.
def test_every_kind_of_tiff(photo_of, dtype, layout, options):
    stored = np.rot90(RGB)
    levels = {
        "rgb": stored,
        "planar": np.moveaxis(stored, 2, 0),
        "minisblack": stored[..., 1],
        "miniswhite": 255 - stored[..., 1],
    }[layout].astype(int)
    # The two bytes of a 16-bit sample differ, so that swapping them would show.
    deep = {"u1": levels, "u2": np.minimum(257 * levels + 1, 65535)}
    content = tiff(
        deep.get(dtype, levels / 255).astype(dtype),
        photometric=layout.replace("planar", "rgb"),
        planarconfig="separate" if layout == "planar" else None,
        extratags=[(0x0112, "H", 1, 6)],
        **options,
    )
    assert_array_equal(photo_of(content).pixels(), GREY if "minis" in layout else RGB)


def test_a_float_tiff_is_white_where_transparent(photo_of):
    clear = np.zeros((4, 5, 4), np.float32)
    content = tiff(clear, photometric="rgb", extrasamples=["unassalpha"])
    assert (photo_of(content).pixels() == 255).all()


def test_a_cut_float_tiff_is_refused(photo_of):
    with pytest.raises(UnreadablePhotoError):
        photo_of(tiff(RGB / 255, photometric="rgb")[:-999]).pixels()


@pytest.mark.parametrize("place", [33, -12], ids=["before pixels", "after pixels"])
def test_a_png_with_a_large_xmp_block(photo_of, place):
    png, limit = saved(Image.fromarray(RGB), "PNG"), PngImagePlugin.MAX_TEXT_CHUNK
    body = b"iTXtXML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(b" " * 5 * limit)
    chunk = (
        struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
    )
    assert_array_equal(photo_of(png[:place] + chunk + png[place:]).pixels(), RGB)
    assert limit == PngImagePlugin.MAX_TEXT_CHUNK


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format_", ["JPEG", "TIFF", "WEBP", "AVIF", "GIF", "BMP"])
@pytest.mark.parametrize("limit", [100, 20_000, 40_000, None])
def test_pillows_limit_gives_no_warning_and_is_put_back(
    photo_of, monkeypatch, format_, limit
):
    content = saved(Image.fromarray(RGB), format_)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
    assert photo_of(content).pixels().shape == RGB.shape
    with pytest.raises(UnreadablePhotoError):
        photo_of(content[:30]).pixels()
    assert limit == Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize(("orientation", "angle"), [(3, 180), (6, -90), (8, 90)])
@pytest.mark.parametrize("recorded_size", [None, RGB.shape[1::-1]])
def test_an_image_that_was_rotated_is_not_turned_again(
    orientation, angle, recorded_size
):
    content = saved(Image.fromarray(RGB), exif=exif_with(orientation, recorded_size))
    opened = Image.open(io.BytesIO(content))
    rotated = opened.rotate(angle, expand=True)
    for image in (opened, rotated, ImageOps.exif_transpose(opened)):
        assert_array_equal(Photo(image).pixels(), rotated)


def test_a_converted_camera_photo_is_still_turned():
    content = saved(Image.fromarray(RGB), exif=exif_with(6, RGB.shape[1::-1]))
    converted = Image.open(io.BytesIO(content)).convert("RGB")
    assert_array_equal(Photo(converted).pixels(), np.rot90(converted, -1))


def test_two_threads_can_read_one_pil_image():
    class Slow(io.BytesIO):
        meeting = None

        def read(self, size=-1):
            # Give the other thread the chance to read too, if nothing keeps it out.
            if self.meeting and not self.meeting.broken:
                with contextlib.suppress(threading.BrokenBarrierError):
                    self.meeting.wait(0.2)
            return super().read(size)

    file = Slow(saved(Image.fromarray(RGB), "PNG"))
    image, file.meeting = Image.open(file), threading.Barrier(2)
    with ThreadPoolExecutor(2) as pool:
        for photo in pool.map(Photo, [image, image]):
            assert_array_equal(photo.pixels(), RGB)
