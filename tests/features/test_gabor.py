import numpy as np
import pytest
from helpers import face_of
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.signal import convolve2d
from skimage.filters import gabor, gabor_kernel
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from sklearn_blbp import (
    BlockNearestScoreRegressor,
    Face,
    FaceMaskTransformer,
    GaborTransformer,
    clear_cache,
)
from sklearn_blbp._features import gabor as gabor_module
from sklearn_blbp._features.gabor_kernel import gabor_magnitudes

SMALL_BANK = {"frequencies": (0.3, 0.15), "n_orientations": 3}


def noise(*shape):
    return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)


def face_from(grey, mask=None, landmarks=None):
    mask = np.ones(grey.shape, bool) if mask is None else mask
    landmarks = np.zeros((68, 2)) if landmarks is None else landmarks
    return Face(np.dstack([grey] * 3), mask, landmarks)


def skimage_bank(grey, frequencies, n_orientations):
    angles = np.linspace(0, np.pi, n_orientations, endpoint=False)
    return np.array(
        [np.hypot(*gabor(grey / 255, f, a)) for f in frequencies for a in angles]
    )


@given(st.integers(12, 40), st.integers(12, 40), st.floats(0.1, 0.5), st.integers(1, 8))
def test_magnitudes_match_skimage(height, width, frequency, n_orientations):
    grey = noise(height, width)
    found = gabor_magnitudes(grey / np.float32(255), frequency, n_orientations)
    assert_allclose(found, skimage_bank(grey, [frequency], n_orientations), atol=1e-6)


@pytest.mark.parametrize("shape", [(1, 1), (2, 9), (5, 3)])
def test_an_image_smaller_than_the_kernel(shape):
    grey, kernel = noise(*shape) / np.float32(255), gabor_kernel(0.1)
    padded = np.pad(grey, len(kernel) // 2, "symmetric")
    expected = np.abs(convolve2d(padded, kernel, "valid"))
    assert_allclose(gabor_magnitudes(grey, 0.1, 1)[0], expected, atol=1e-6)


def test_default_bank():
    grey = noise(28, 30)
    bank = skimage_bank(grey, [1 / 4, 2**-2.5, 1 / 8, 2**-3.5, 1 / 16], 8)
    features = GaborTransformer(1).fit_transform([grey])
    assert features.dtype == np.float32
    assert_allclose(features[0, 0, ::2], bank.mean(axis=(1, 2)), atol=1e-6)


def test_blocks_pool_the_pixels_in_the_mask():
    grey, mask = noise(20, 30), noise(30, 20).T > 100
    mask[:10, :10] = False
    bank = skimage_bank(grey, **SMALL_BANK)
    features = GaborTransformer((2, 3), **SMALL_BANK).fit_transform(
        [face_from(grey, mask)]
    )
    assert features.grid == (2, 3)
    assert not features[0, 0].any()
    for block in range(1, 6):
        top, left = 10 * (block // 3), 10 * (block % 3)
        window = np.s_[..., top : top + 10, left : left + 10]
        inside = bank[window][:, mask[window]]
        assert_allclose(features[0, block, ::2], inside.mean(axis=1), atol=1e-6)
        assert_allclose(features[0, block, 1::2], inside.std(axis=1), atol=1e-6)


def test_points_take_the_nearest_pixel():
    grey, landmarks = noise(20, 30), np.tile((25.2, 3.8), (68, 1))
    landmarks[1] = (-0.7, 20.4)  # The outline may lie just outside the crop.
    bank = skimage_bank(grey, **SMALL_BANK)
    step = GaborTransformer(at_points=True, **SMALL_BANK)
    (features,) = step.fit_transform([face_from(grey, landmarks=landmarks)])
    assert features.shape == (68, 6)
    assert_allclose(features[:2], [bank[:, 4, 25], bank[:, 19, 0]], atol=1e-6)


def test_one_layout_of_landmarks(portrait):
    step = GaborTransformer(at_points=True).fit([face_of(portrait)])
    assert step.grid_ == (1, 46)
    with pytest.raises(ValueError, match="row 1 has 68 feature points"):
        step.transform([None, face_from(noise(9, 9))])


def test_every_kind_of_plain_image(tmp_path):
    pixels = noise(20, 24, 3)
    Image.fromarray(pixels).save(tmp_path / "image.png")
    kinds = [pixels, pixels / 255, Image.fromarray(pixels), tmp_path / "image.png"]
    first, *others = GaborTransformer(2).fit_transform(kinds)
    assert_array_equal(others, [first] * 3)


@pytest.mark.parametrize("at_points", [False, True])
def test_flat_output_and_no_face(at_points):
    step = GaborTransformer(2, True, at_points=at_points, **SMALL_BANK)
    faces = [None, face_from(noise(16, 16))]
    table = step.set_output(transform="pandas").fit_transform(faces)
    assert table.shape == (2, 68 * 6 if at_points else 4 * 12)
    assert table.isna().mean(axis=1).tolist() == [1, 0]


def test_cross_validation_filters_each_face_once(rated, monkeypatch):
    calls = []
    monkeypatch.setattr(
        gabor_module,
        "gabor_magnitudes",
        lambda *a: calls.append(1) or gabor_magnitudes(*a),
    )
    clear_cache()
    step = GaborTransformer(frequencies=0.25)
    model = make_pipeline(FaceMaskTransformer(), step, BlockNearestScoreRegressor())
    cross_val_score(model, rated.data[:9], rated.target[:9], cv=3)
    assert len(calls) == 9


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("frequencies", 4),
        ("frequencies", []),
        ("frequencies", "high"),
        ("n_orientations", 0),
        ("n_blocks", 0),
        ("at_points", "yes"),
    ],
)
def test_bad_parameters(name, value):
    with pytest.raises(ValueError, match=name):
        GaborTransformer(**{name: value}).fit([noise(8, 8)])


def test_bad_input():
    step = GaborTransformer().fit([noise(8, 8)])
    with pytest.raises(ValueError, match=r"missing\.png"):
        step.transform(["missing.png"])
    with pytest.raises(ValueError, match="Fit again"):
        step.set_params(n_blocks=2).transform([noise(8, 8)])
    with pytest.raises(TypeError, match="Put a FaceMaskTransformer before"):
        GaborTransformer(at_points=True).fit([noise(8, 8)])
