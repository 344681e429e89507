import io
import re

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from sklearn_blbp._collect import gallery
from sklearn_blbp._collect.gallery import Gallery
from sklearn_blbp._photo.folders import find_photos


def test_nothing_is_served_without_the_token(study):
    photo = study.view("ann")["steps"][0]["photo"]
    client = study.app.test_client()
    for root in ("/", "/é/", study.root[:-2] + "/"):
        for address in ("", "page.js", f"photos/{photo}"):
            assert client.get(root + address).status_code == 403
        assert client.post(root + "view", json={"rater": "ann"}).status_code == 403


@pytest.mark.parametrize(
    "address", ["__init__.py", "../app.py", "photos/grey20.png", "photos/0"]
)
def test_no_other_file_is_served(study, address):
    assert study.get(address).status_code == 404


def test_other_sites_cannot_post(study, rows):
    step = study.view("ann")["steps"][0]
    body = {"rater": "ann", "score": 5, "response_time_ms": 1, **step}
    client, address = study.app.test_client(), study.root + "answer"
    for origin in ("http://localhost:1", "null"):
        reply = client.post(address, json=body, headers={"Origin": origin})
        assert reply.status_code == 403
    for site in ("cross-site", "same-site"):  # As a browser says over HTTPS.
        headers = {"Origin": "https://localhost", "Sec-Fetch-Site": site}
        assert client.post(address, json=body, headers=headers).status_code == 403
    assert (
        client.get(study.root, headers={"Sec-Fetch-Site": "cross-site"}).status_code
        == 200
    )
    assert client.post(address, data=body).status_code == 415
    assert not rows()


@pytest.mark.parametrize(
    "fault",
    [
        *({"score": score} for score in (0, 11, 5.5, "5", True)),
        *({"rater": code} for code in (" ", "a" * 65, "a\x1b[2J", "\ud800", None)),
        {"response_time_ms": -1},
        {"photo": ["a"]},
    ],
)
def test_bad_answers_are_refused(study, rows, fault):
    step = study.view("ann")["steps"][0]
    body = {"rater": "ann", "score": 5, "response_time_ms": 1, **step}
    assert study.post("answer", **body | fault).status_code == 400
    assert not rows()


def test_requests_have_a_size_limit(study):
    assert study.post("view", "ann", padding="x" * 5000).status_code == 413


def test_a_rater_learns_nothing_from_the_others(study):
    before = study.view("bob")
    study.finish("ann")
    assert study.view("bob") == before
    assert "grey" not in str(before)


def test_photos_go_out_without_name_or_metadata(open_study, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "secret"
    (folder := tmp_path / "one").mkdir()
    Image.new("RGB", (3000, 4000)).save(
        folder / "secret.jpg", exif=exif, comment="secret"
    )
    study = open_study(folder)
    reply = study.get(f"photos/{study.view('ann')['steps'][0]['photo']}")
    assert b"secret" not in reply.data + str(reply.headers).encode()
    assert reply.headers["Cache-Control"] == "no-store"
    assert Image.open(io.BytesIO(reply.data)).size == (750, 1000)


def shown(folder, **options):
    photos = Gallery(folder, find_photos(folder), "seed", **options)
    images = [Image.open(io.BytesIO(photos.jpeg(n))) for n in range(len(photos.ids))]
    return photos, [np.asarray(image, int) for image in images]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif"])
def test_photos_are_upright(tmp_path, suffix):
    upright = np.zeros((64, 32, 3), np.uint8)
    upright[:32, :16] = 255
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(upright)).save(tmp_path / f"a.{suffix}", exif=exif)
    _, (pixels,) = shown(tmp_path)
    assert np.abs(pixels - upright).mean() < 3


def profile_with_red_and_blue_swapped():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = {b"rXYZ": b"bXYZ", b"bXYZ": b"rXYZ"}
    return re.sub(b"[rb]XYZ", lambda tag: swapped[tag[0]], srgb, count=2)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_photos_are_shown_in_the_colours_of_their_profile(tmp_path, suffix):
    photo = Image.new("RGB", (32, 32), (200, 120, 40))
    photo.save(
        tmp_path / f"a.{suffix}", icc_profile=profile_with_red_and_blue_swapped()
    )
    photo.save(tmp_path / f"b.{suffix}", icc_profile=b"damaged")
    photos, (converted, unchanged) = shown(tmp_path)
    assert np.abs(converted - (40, 120, 200)).max() <= 3
    assert np.abs(unchanged - (200, 120, 40)).max() <= 3
    assert b"ICC_PROFILE" not in photos.jpeg(0)


def test_masked_faces_are_shown_in_the_colours_of_their_profile(tmp_path, portrait):
    profile = profile_with_red_and_blue_swapped()
    Image.fromarray(portrait).save(tmp_path / "face.png", icc_profile=profile)
    _, (face,) = shown(tmp_path, masked=True)
    red, _, blue = face[300:500, 200:400].mean(axis=(0, 1))
    assert blue > red + 20


def test_unreadable_photos_are_left_out(folder):
    (folder / "cut.png").write_bytes((folder / "grey20.png").read_bytes()[:60])
    photos, images = shown(folder)
    assert list(photos.faults) == [folder / "cut.png"]
    assert [f"grey{image[0, 0, 0]}.png" for image in images] == photos.names


def test_only_some_photos_stay_in_memory(folder, monkeypatch):
    monkeypatch.setattr(gallery, "_PHOTOS_KEPT", 2)
    photos, images = shown(folder)
    assert (len(images), photos._encoded.cache_info().currsize) == (6, 2)


def test_masked_faces_hide_the_background(folder, portrait):
    Image.fromarray(portrait).save(folder / "face.png")
    (folder / "text.png").write_text("not a photo")
    photos, (face,) = shown(folder, masked=True)
    assert photos.faults[folder / "grey20.png"] == "no face was found"
    assert "damaged" in photos.faults[folder / "text.png"]
    assert np.abs(face[-40:, :40] - 232).max() <= 1
    red, _, blue = face[300:500, 200:400].mean(axis=(0, 1))
    assert red > blue + 20
