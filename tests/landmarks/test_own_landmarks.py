import re
import struct
import warnings
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from fixtures.own_landmarks import (
    EARS_HALO_NECK,
    FOLDER,
    PARTS,
    as_text_pts,
    made_up_landmarks,
    pairs,
)
from helpers import assert_identical, face_of, landmarks_in_photo, run_python
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from PIL import Image
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from sklearn_blbp import (
    FaceMaskTransformer,
    FaceRegionTransformer,
    FaceShapeTransformer,
    UnreadablePhotoError,
    load_model,
    make_blbp_pipeline,
    pearson_scorer,
    read_landmarks,
)
from sklearn_blbp._landmarks import sources
from sklearn_blbp._landmarks.layouts import LAYOUTS
from sklearn_blbp._mask import face_store
from sklearn_blbp._photo import photo as photo_module

PHOTO = np.random.default_rng(0).integers(256, size=(200, 200, 3), dtype=np.uint8)


# MediaPipe's points that stand for the jaw, from the viewer's left.
MESH_JAW = [127, 234, 93, 132, 58, 172, 136, 150, 149, 176, 148, 152]
MESH_JAW += [377, 400, 378, 379, 365, 397, 288, 361, 323, 454, 356]


def in_layout(mesh, n_points, hair):
    """Put a detected face into another layout, with a hairline of any height."""
    jaw, above, left_eye, right_eye, mouth = map(list, PARTS[n_points])
    points = np.tile(mesh[1], (n_points, 1))
    points[jaw] = mesh[MESH_JAW][np.linspace(0, 22, len(jaw)).round().astype(int)]
    points[above] = mesh[168] + hair * (mesh[10] - mesh[168])
    points[left_eye + right_eye + mouth] = mesh[[33, 133, 362, 263, 61, 0, 291, 17]]
    return points


def as_files(points):
    lines = "".join(f"{x} {y}\n" for x, y in points)
    pts = as_text_pts((points + 1).round(2))
    tem = f"{len(points)}\n{lines}".replace(" ", "\t") + "44\n0\n2\n0 0\n"
    return {
        "binary.pts": struct.pack("<i", len(points)) + points.astype("<f4").tobytes(),
        "text.pts": pts.encode(),
        "windows.pts": pts.replace("\n", "\r\n").encode("utf-16"),
        "commas.pts": pts.replace(".", ",").encode(),
        "csv.tem": tem.replace("\t", ",").replace(".0,", ",").encode(),
        "semicolons.tem": tem.replace(".", ",").replace("\t", ";").encode(),
        "face.tem": tem.encode(),
        "old_mac.tem": tem.replace("\n", "\r").encode("utf-8-sig"),
    }


@pytest.mark.parametrize("hair", [0.5, 2])
@pytest.mark.parametrize("n_points", PARTS)
def test_every_layout_gives_about_the_detected_crop(portrait, n_points, hair):
    detected = face_of(portrait)
    points = in_layout(landmarks_in_photo(detected), n_points, hair)
    own = face_of((portrait, points))
    assert_allclose(landmarks_in_photo(own), points, atol=1e-3)
    assert_allclose(own.to_photo[:, :2], detected.to_photo[:, :2], atol=0.04)
    assert_allclose(own.to_photo[:, 2], detected.to_photo[:, 2], atol=5)
    assert own.mask.mean() == pytest.approx(detected.mask.mean(), abs=0.03)


@pytest.mark.parametrize("n_points", [77, 86, 189])
@given(hair=st.integers(10, 65))
def test_hair_changes_neither_crop_nor_regions_nor_shape(n_points, hair):
    faces = FaceMaskTransformer(margin=0.25).fit_transform(
        [(PHOTO, made_up_landmarks(n_points, height)) for height in (40, hair)]
    )
    for region in ("head", "face", "eyes", "mouth"):
        assert_identical(*FaceRegionTransformer(region).fit_transform(faces))
    assert_allclose(*FaceShapeTransformer().fit_transform(faces), atol=1e-6)


def test_shape_names_the_points_of_the_face_alone():
    step = FaceShapeTransformer().fit([face_of((PHOTO, made_up_landmarks(189)))])
    used = {int(name[1:]) for name in step.get_feature_names_out()}
    assert set(range(189)) - used == {*EARS_HALO_NECK, *PARTS[189][1]}


def test_model_of_format_1_that_is_fitted_again_is_a_new_model(tmp_path):
    samples, scores = pairs("accurate_text_pts", range(12), tmp_path)
    with warnings.catch_warnings(action="ignore"):
        old = load_model(FOLDER / "format1_accurate_text_pts.blbp")
    new = clone(old).fit(samples[:9], scores[:9])
    old.fit(samples[:9], scores[:9])
    assert_allclose(old.predict(samples[9:]), new.predict(samples[9:]))


def test_mediapipes_iris_points_are_accepted(portrait):
    mesh = landmarks_in_photo(face_of(portrait))
    with_irises = face_of((portrait, np.vstack([mesh, mesh[:10]])))
    assert_identical(with_irises, face_of((portrait, mesh)))
    assert len(with_irises.landmarks) == 468


@pytest.mark.parametrize("zoom", [0.25, 0.5, 0.75, 1.3])
def test_landmarks_from_another_size_of_the_photo_are_refused(portrait, zoom):
    large = Image.fromarray(portrait).resize((480, 512))
    points = landmarks_in_photo(face_of(large))
    with pytest.raises(UnreadablePhotoError, match="480×512") as raised:
        face_of((large, zoom * points))
    advised = float(re.search(r"about ([\d.]+)", str(raised.value))[1])
    assert advised == pytest.approx(1 / zoom, rel=0.1)


@pytest.mark.parametrize("zoom", [0.9, 1.1])
def test_landmarks_that_are_a_tenth_off_are_refused(data_dir, zoom):
    for photo in sorted((data_dir / "london" / "neutral_front").glob("*.jpg"))[:5]:
        points = read_landmarks(data_dir / "london-landmarks" / f"{photo.stem}.tem")
        assert face_of((photo, points))
        with pytest.raises(UnreadablePhotoError, match="miss the face"):
            face_of((photo, zoom * points))


def test_hidden_face_beside_a_plain_one_is_accepted(portrait):
    points = landmarks_in_photo(face_of(portrait))
    assert face_of((np.hstack([0 * portrait, portrait]), points))


@pytest.mark.parametrize(
    ("line", "point"),
    [
        ("12,34.5", (12, 34.5)),
        ("12.5,34", (12.5, 34)),
        ("12,34", (12, 34)),
        ("12, 34", (12, 34)),
        ("12,5 34", (12.5, 34)),
        ("12,5, -34,5", (12.5, -34.5)),
        ('"1,25e1";"34,5"', (12.5, 34.5)),
        ("12,5,34", None),
    ],
)
def test_commas(tmp_path, line, point):
    (tmp_path / "a.tem").write_text(f"1\n{line}\n")
    if point:
        assert_allclose(read_landmarks(tmp_path / "a.tem"), [point])
    else:
        with pytest.raises(ValueError, match="point 1"):
            read_landmarks(tmp_path / "a.tem")


def test_second_pass_reads_no_photo_and_parses_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(photo_module, "_has_settled", lambda status: True)
    pair = tmp_path / "a.png", tmp_path / "a.pts"
    Image.fromarray(PHOTO).save(pair[0])
    pair[1].write_text(as_text_pts(made_up_landmarks(77)))
    face = face_of(pair)
    with monkeypatch.context() as patch:
        patch.setattr(face_store, "Photo", Mock(side_effect=AssertionError))
        patch.setattr(sources, "parse_landmarks", Mock(side_effect=AssertionError))
        assert face_of(pair) is face
    pair[1].write_text(as_text_pts(made_up_landmarks(77) + 1))
    assert_allclose(face_of(pair).to_photo[:, 2], face.to_photo[:, 2] + 1)


@pytest.mark.parametrize("name", as_files(made_up_landmarks(68)))
def test_files(tmp_path, name):
    (tmp_path / name).write_bytes(as_files(made_up_landmarks(68))[name])
    assert_allclose(read_landmarks(tmp_path / name), made_up_landmarks(68), atol=1e-4)
    assert (
        face_of((PHOTO, tmp_path / name)).mask.shape
        == face_of((PHOTO, made_up_landmarks(68))).mask.shape
    )


@pytest.mark.parametrize(
    "content",
    [b"", b"\0\0\0\0", b"hello", as_files(made_up_landmarks(68))["text.pts"][:300]],
)
def test_bad_file_is_named(tmp_path, content):
    (tmp_path / "bad.pts").write_bytes(content)
    with pytest.raises(UnreadablePhotoError, match=r"bad\.pts"):
        face_of((PHOTO, tmp_path / "bad.pts"))


@pytest.mark.parametrize(
    ("points", "why"),
    [
        (made_up_landmarks(68)[:50], "68 .dlib."),
        (made_up_landmarks(68) / 200, "in pixels"),
        (made_up_landmarks(68) + 500, "outside"),
        (made_up_landmarks(68) * (1, -1) + (0, 200), "y from its top"),
        (made_up_landmarks(68) * np.nan, "NaN"),
    ],
)
def test_bad_landmarks_say_why(points, why):
    with pytest.raises(UnreadablePhotoError, match=why):
        face_of((PHOTO, points))


def test_other_landmarks_are_not_served_from_the_cache():
    assert_allclose(
        face_of((PHOTO, made_up_landmarks(77) + 9)).to_photo[:, 2],
        face_of((PHOTO, made_up_landmarks(77))).to_photo[:, 2] + 9,
    )


def test_callable_runs_once_per_photo_across_clones():
    class Finder:
        calls = 0

        def __call__(self, pixels):
            Finder.calls += 1
            return made_up_landmarks(77) if pixels.any() else None

    masker = FaceMaskTransformer(on_no_face="nan", landmarker=Finder())
    for _ in range(3):
        face, nothing = clone(masker).fit_transform([PHOTO, 0 * PHOTO])
    assert (Finder.calls, nothing) == (2, None)
    assert_identical(face, face_of((PHOTO, made_up_landmarks(77))))


def test_landmarks_travel_through_cross_validation(rated, rated_paths):
    landmarks = [landmarks_in_photo(face_of(path)) for path in rated_paths]
    table = pd.DataFrame({"photo": rated_paths, "landmarks": landmarks})
    own, found = (
        cross_val_score(
            make_blbp_pipeline(), X, rated.target, scoring=pearson_scorer, cv=2
        )
        for X in (table, rated_paths)
    )
    assert_allclose(own, found, atol=0.03)


def test_mediapipe_is_not_imported(tmp_path):
    (tmp_path / "a.pts").write_bytes(as_files(made_up_landmarks(77))["text.pts"])
    code = """
        import sys, numpy as np
        from sklearn_blbp import FaceMaskTransformer, read_landmarks
        photo, points = np.eye(200), read_landmarks(sys.argv[1])
        FaceMaskTransformer().fit_transform([(photo, points)])
        FaceMaskTransformer(landmarker=lambda pixels: points).fit_transform([photo])
        print("mediapipe" in sys.modules)
    """
    assert run_python(code, tmp_path / "a.pts").stdout.strip() == "False"


@pytest.mark.parametrize(
    ("photo", "landmarks"),
    [
        ("scut-fbp5500/Images/AF1.jpg", "scut-fbp5500/facial landmark/AF1.pts"),
        ("london/full_size/001_03.jpg", "london/full_size/001_03.tem"),
    ],
)
def test_makers_landmarks_agree_with_mediapipe(
    data_dir, landmark_model, photo, landmarks
):
    theirs, ours = (
        face_of((data_dir / photo, data_dir / landmarks)),
        face_of(data_dir / photo),
    )
    layouts = (LAYOUTS[len(face.landmarks)] for face in (theirs, ours))
    their_points, our_points = (
        [landmarks_in_photo(face)[part].mean(axis=0) for part in layout[2:5]]
        for face, layout in zip((theirs, ours), layouts, strict=True)
    )
    # The eyes and the mouth agree within 2% of the face's height.
    assert_allclose(their_points, our_points, atol=0.02 * 128 * ours.to_photo[0, 0])
    assert theirs.to_photo[0, 0] == pytest.approx(ours.to_photo[0, 0], rel=0.06)
