import struct

import numpy as np
import pandas as pd
import pytest
from helpers import assert_identical, face_of, landmarks_in_photo, run_python
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from sklearn_blbp import (
    FaceMaskTransformer,
    UnreadablePhotoError,
    make_blbp_pipeline,
    pearson_scorer,
    read_landmarks,
)
from sklearn_blbp._landmarks.layouts import LAYOUTS

PHOTO = np.random.default_rng(0).integers(256, size=(200, 200, 3), dtype=np.uint8)


def oval(n_points):
    """Landmarks whose outline is an ellipse of 80 by 120 pixels around (100, 100)."""
    layout = LAYOUTS[n_points]
    points = np.full((n_points, 2), 100.0)
    angles = np.linspace(0, 2 * np.pi, len(layout.outline), endpoint=False)
    points[layout.outline] += np.column_stack(
        [40 * np.sin(angles), 60 * np.cos(angles)]
    )
    points[layout.left_eye], points[layout.right_eye] = (80, 85), (120, 85)
    return points.round(2)


def as_files(points):
    lines = "".join(f"{x} {y}\n" for x, y in points)
    pts = f"version: 1\nn_points:  {len(points)}\n{{\n{lines}}}\n"
    tem = f"{len(points)}\n{lines}".replace(" ", "\t") + "44\n0\n2\n0 0\n"
    return {
        "binary.pts": struct.pack("<i", len(points)) + points.astype("<f4").tobytes(),
        "text.pts": pts.encode(),
        "windows.pts": pts.replace("\n", "\r\n").encode("utf-16"),
        "commas.pts": pts.replace(".", ",").encode(),
        "face.tem": tem.encode(),
        "old_mac.tem": tem.replace("\n", "\r").encode("utf-8-sig"),
    }


@pytest.mark.parametrize("n_points", LAYOUTS)
def test_mask_follows_the_outline(n_points):
    face = face_of((PHOTO, oval(n_points)), size=None)
    assert_allclose(face.mask.shape, (120, 80), atol=1)
    assert face.mask.sum() == pytest.approx(np.pi * 40 * 60, rel=0.04)
    assert_allclose(landmarks_in_photo(face), oval(n_points), atol=1e-3)


@pytest.mark.parametrize("name", as_files(oval(68)))
def test_files(tmp_path, name):
    (tmp_path / name).write_bytes(as_files(oval(68))[name])
    assert_allclose(read_landmarks(tmp_path / name), oval(68), atol=1e-4)
    assert (
        face_of((PHOTO, tmp_path / name)).mask.shape
        == face_of((PHOTO, oval(68))).mask.shape
    )


@pytest.mark.parametrize(
    "content", [b"", b"\0\0\0\0", b"hello", as_files(oval(68))["text.pts"][:300]]
)
def test_bad_file_is_named(tmp_path, content):
    (tmp_path / "bad.pts").write_bytes(content)
    with pytest.raises(UnreadablePhotoError, match=r"bad\.pts"):
        face_of((PHOTO, tmp_path / "bad.pts"))


@pytest.mark.parametrize(
    ("points", "why"),
    [
        (oval(68)[:50], "68 .dlib."),
        (oval(68) / 200, "in pixels"),
        (oval(68) + 500, "outside"),
        (oval(68) * np.nan, "NaN"),
    ],
)
def test_bad_landmarks_say_why(points, why):
    with pytest.raises(UnreadablePhotoError, match=why):
        face_of((PHOTO, points))


def test_other_landmarks_are_not_served_from_the_cache():
    assert_allclose(
        face_of((PHOTO, oval(77) + 9)).to_photo[:, 2],
        face_of((PHOTO, oval(77))).to_photo[:, 2] + 9,
    )


def test_callable_runs_once_per_photo_across_clones():
    class Finder:
        calls = 0

        def __call__(self, pixels):
            Finder.calls += 1
            return oval(77) if pixels.any() else None

    masker = FaceMaskTransformer(on_no_face="nan", landmarker=Finder())
    for _ in range(3):
        face, nothing = clone(masker).fit_transform([PHOTO, 0 * PHOTO])
    assert (Finder.calls, nothing) == (2, None)
    assert_identical(face, face_of((PHOTO, oval(77))))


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
    (tmp_path / "a.pts").write_bytes(as_files(oval(77))["text.pts"])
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
        [landmarks_in_photo(face)[part].mean(axis=0) for part in layout[2:]]
        for face, layout in zip((theirs, ours), layouts, strict=True)
    )
    # The eyes and the mouth agree within 2% of the face's height.
    assert_allclose(their_points, our_points, atol=0.02 * 128 * ours.to_photo[0, 0])
