import math

import numpy as np
import pandas as pd
import pytest
from helpers import assert_identical, assert_same_face, face_of, landmarks_in_photo
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from skimage import data
from skimage.transform import rescale

from sklearn_blbp import (
    FaceMaskTransformer,
    NoFaceError,
    check_faces,
    clear_cache,
    make_blbp_pipeline,
)

BLANK = np.full((64, 64, 3), 128, np.uint8)


def resized(photo, factor):
    image = Image.fromarray(photo)
    return np.asarray(
        image.resize([round(side * factor) for side in image.size], Image.LANCZOS)
    )


def pasted(size, *photos_at):
    canvas = np.full((*size, 3), 110, np.uint8)
    for photo, (top, left) in photos_at:
        canvas[top : top + photo.shape[0], left : left + photo.shape[1]] = photo
    return canvas


def test_face_is_level_masked_and_in_colour(portrait):
    face = face_of(portrait, size=100)
    assert face.pixels.shape[::2] == (100, 3)
    assert face.mask[50, 40]
    assert not face.mask[[0, 0, -1, -1], [0, -1, 0, -1]].any()
    assert 0.7 < face.mask.mean() < 0.9
    left, right = (
        face.landmarks[[33, 133]].mean(axis=0),
        face.landmarks[[362, 263]].mean(axis=0),
    )
    assert left[1] == pytest.approx(right[1], abs=1e-3)
    assert_allclose(landmarks_in_photo(face)[1], (124, 131), atol=4)  # The nose's tip.
    red, _, blue = face.pixels[face.mask].mean(axis=0)
    assert red > blue + 20


def test_size_none_keeps_the_face_at_its_own_size(portrait):
    heights = [
        len(face_of(resized(portrait, zoom), size=None).pixels) for zoom in (1, 3)
    ]
    assert_allclose(heights, [105, 315], rtol=0.05)


def test_margin_adds_a_border_around_the_same_face(portrait):
    tight, wide = face_of(portrait, size=100), face_of(portrait, size=100, margin=0.2)
    assert_allclose(wide.pixels[20:-20, 20:-20], tight.pixels, atol=1)
    assert wide.mask.sum() == pytest.approx(tight.mask.sum(), rel=0.01)


@pytest.mark.parametrize("zoom", [3, 5, 9])
def test_shrinking_does_not_alias(portrait, zoom):
    large = resized(portrait, zoom) * 0.6 + 50
    stripes = 45 * np.sin(np.arange(large.shape[1]) * 2.7)[:, np.newaxis]
    landmarks = landmarks_in_photo(face_of(portrait)) * zoom
    plain, striped = (face_of((photo, landmarks)) for photo in (large, large + stripes))
    assert np.abs(plain.pixels.astype(int) - striped.pixels).mean() < 1


def test_any_resolution_gives_nearly_the_same_face(portrait, tmp_path):
    Image.fromarray(resized(portrait, 14)).save(tmp_path / "large.jpg", quality=92)
    assert_same_face(face_of(tmp_path / "large.jpg"), face_of(portrait))


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_turned_photo_without_exif(portrait, turns):
    turned = face_of(np.rot90(portrait, turns))
    assert_allclose(turned.pixels, face_of(portrait).pixels, atol=1)


@pytest.mark.parametrize("turns", [0, 2])
def test_small_face_in_a_large_photo(portrait, turns):
    photo = pasted((3000, 4000), (resized(portrait, 1.5), (2100, 640)))
    assert_same_face(face_of(np.rot90(photo, turns)), face_of(portrait))


@pytest.mark.parametrize("turns", [0, 2])
def test_tight_crop(portrait, turns):
    assert_same_face(
        face_of(np.rot90(portrait[68:178, 76:174], turns)), face_of(portrait), 14
    )


def test_what_lies_beyond_the_photo_is_masked(portrait):
    face = face_of(portrait[:, 92:])
    y, x = np.nonzero(face.mask)
    assert (face.to_photo[0] @ [x, y, np.ones_like(x)]).min() > -1.5
    assert face.mask.sum() > 0.8 * face_of(portrait).mask.sum()


@pytest.mark.parametrize("large_at", [0, 240])
def test_largest_face_is_taken(portrait, large_at):
    small_at = 360 if large_at == 0 else 0
    photo = pasted(
        (400, 600), (resized(portrait, 1.5), (0, large_at)), (portrait, (60, small_at))
    )
    assert_allclose(
        landmarks_in_photo(face_of(photo))[1], (large_at + 186, 196), atol=8
    )


@pytest.mark.parametrize("quarters", [0, 1])
@pytest.mark.parametrize("ratio", [0.3, 0.45, 0.9])
def test_smaller_second_face_is_counted(portrait, ratio, quarters):
    large, small = resized(portrait, 2), resized(portrait, 2 * ratio)
    photo = np.rot90(
        pasted((700, 1000), (large, (150, 0)), (small, (20, 520))), quarters
    )
    assert check_faces([photo]).to_frame().n_faces[0] == 2
    nose = (412, 999 - 248) if quarters else (248, 412)
    assert math.dist(landmarks_in_photo(face_of(photo))[1], nose) < 30


def test_lone_face_in_a_wide_scene_is_counted_once(landmark_model):
    assert check_faces([data.astronaut()]).to_frame().n_faces[0] == 1


def test_every_small_face_of_a_group_is_counted(portrait):
    group = [
        (resized(portrait, zoom), (400, 500 * i))
        for i, zoom in enumerate((1.1, 1.4, 1.2))
    ]
    photo = pasted((1200, 1600), *group)
    assert check_faces([photo]).to_frame().n_faces[0] == 3
    assert_allclose(landmarks_in_photo(face_of(photo))[1], (674, 583), atol=8)


@pytest.mark.parametrize("name", ["brick", "cat", "coffee", "coins", "page", "rocket"])
def test_no_face_is_invented(name, landmark_model):
    assert face_of(getattr(data, name)(), on_no_face="nan") is None


def test_one_error_names_every_photo_without_a_face(portrait, tmp_path):
    Image.fromarray(BLANK).save(tmp_path / "wall.png")
    with pytest.raises(NoFaceError, match=r"(?s)wall\.png.*row 2"):
        FaceMaskTransformer().fit_transform([tmp_path / "wall.png", portrait, BLANK])


def test_nan_keeps_the_rows_in_step(rated):
    photos, ratings = [BLANK, *rated.data[:9]], [99, *rated.target[:9]]
    model = make_blbp_pipeline().set_params(facemasktransformer__on_no_face="nan")
    predicted = model.fit(photos, ratings).predict(photos)
    # A corner block of a few pixels can tie with that of an earlier face.
    assert_allclose(predicted, [np.nan, *ratings[1:]], atol=0.05)


def test_neither_order_nor_threads_change_a_face(rated):
    photos = [*rated.data[:8], rescale(rated.data[8], 2, channel_axis=2)]
    clear_cache()
    forward = FaceMaskTransformer().fit_transform(photos)
    clear_cache()
    backward = FaceMaskTransformer(n_jobs=2).fit_transform(photos[::-1])
    for face, expected in zip(backward[::-1], forward, strict=True):
        assert_identical(face, expected)
        assert_array_equal(face.landmarks, expected.landmarks)


@pytest.mark.parametrize("container", [tuple, np.array, pd.Series, pd.DataFrame])
def test_any_sequence_of_photos(rated, rated_paths, container):
    faces = FaceMaskTransformer().fit_transform(container(rated_paths[:3]))
    for face, pixels in zip(faces, rated.data[:3], strict=True):
        assert_identical(face, face_of(pixels))


@pytest.mark.parametrize(
    "one", ["face.jpg", BLANK, BLANK[..., 0], Image.fromarray(BLANK)]
)
def test_one_photo_in_place_of_a_list(one):
    with pytest.raises(ValueError, match=r"Expected a list.*single"):
        FaceMaskTransformer().fit(one)


@pytest.mark.parametrize(
    "name", ["size", "on_no_face", "memory", "n_jobs", "margin", "landmarker"]
)
def test_bad_parameter_is_named(name):
    with pytest.raises(ValueError, match=f"{name} must be"):
        FaceMaskTransformer(**{name: 2.5}).fit([BLANK])


@pytest.mark.parametrize("change", [{"size": 64}, {"margin": 0.1}, {"landmarker": len}])
def test_what_shapes_a_face_cannot_change_after_fit(portrait, change):
    step = FaceMaskTransformer().fit([portrait]).set_params(**change)
    with pytest.raises(ValueError, match=f"fitted with {next(iter(change))}="):
        step.transform([portrait])


def test_how_the_work_is_done_can_change_after_fit(portrait, tmp_path):
    step = FaceMaskTransformer().fit([portrait])
    step.set_params(n_jobs=2, verbose=1, memory=tmp_path, on_no_face="nan")
    face, nothing = step.transform([portrait, BLANK])
    assert_identical(face, face_of(portrait))
    assert nothing is None


@pytest.mark.parametrize("verbose", [0, 1])
def test_progress_bar_shows_only_when_asked(portrait, capfd, verbose):
    face_of(portrait, verbose=verbose)
    output = capfd.readouterr()
    assert (output.out, "1/1" in output.err) == ("", verbose)
