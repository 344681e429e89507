import numpy as np
import pytest
from helpers import face_of
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import map_coordinates
from skimage import data
from skimage.feature import local_binary_pattern

from sklearn_blbp import BlockHistogramTransformer, CodeMap, Face, LBPRotTransformer

shapes = st.tuples(st.integers(1, 20), st.integers(1, 20))
# Few levels make many ties, which is where inexact arithmetic shows.
images = arrays(np.uint8, shapes, elements=st.sampled_from([0, 1, 2, 3, 100, 200]))
radii = st.sampled_from([0.5, 1, 1.5, 2, 3, 7.3])


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


def code_map_of(image, **parameters):
    return LBPRotTransformer(**parameters).fit_transform([image])[0]


def codes_of(image, **parameters):
    return code_map_of(image, **parameters).codes


def smallest_rotations(n_points):
    words = (format(pattern, f"0{n_points}b") for pattern in range(2**n_points))
    return np.unique(
        [min(int(w[i:] + w[:i], 2) for i in range(n_points)) for w in words]
    )


def far_from_ties(image, n_points, radius):
    """Inner pixels where no interpolated neighbour is level with the centre."""
    grid = np.indices(image.shape).astype(float)
    clear = np.zeros(image.shape, bool)
    edge = int(np.ceil(radius))
    clear[edge:-edge, edge:-edge] = True
    for angle in 2 * np.pi * np.arange(n_points) / n_points:
        offset = np.round([-radius * np.sin(angle), radius * np.cos(angle)], 5)
        if (offset % 1).any():
            neighbour = map_coordinates(
                image.astype(float), grid + offset[:, None, None], order=1
            )
            clear &= np.abs(neighbour - image) > 1e-6 * np.ptp(image)
    return clear


def test_literal_codes():
    image = np.array([[5, 5, 5, 9], [5, 9, 5, 9], [5, 5, 5, 9]], np.uint8)
    # With 4 points the labels are 0000, 0001, 0011, 0101, 0111 and 1111.
    assert codes_of(image, n_points=4).tolist() == [
        [5, 5, 5, 4],
        [5, 0, 5, 4],
        [5, 5, 5, 4],
    ]


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")
@pytest.mark.parametrize(
    ("n_points", "radius"), [(4, 1), (5, 1.5), (8, 1), (8, 2), (12, 2.5), (16, 2)]
)
@pytest.mark.parametrize("kind", ["photo", "16-bit", "float"])
def test_equals_scikit_image(n_points, radius, kind):
    random = np.random.default_rng(0)
    image = {
        "photo": data.camera()[100:400, 150:300],
        "16-bit": random.integers(0, 65536, (70, 50), np.uint16),
        "float": random.normal(size=(70, 50)),
    }[kind]
    (code_map,) = LBPRotTransformer(n_points, radius).fit_transform([image])
    patterns = smallest_rotations(n_points)
    clear = far_from_ties(image, n_points, radius)
    assert code_map.n_codes == len(patterns)
    assert clear.mean() > 0.6
    expected = local_binary_pattern(image, n_points, radius, "ror")
    assert_array_equal(patterns[code_map.codes][clear], expected[clear])


@given(images, st.sampled_from([4, 8, 12, 16]), radii, st.integers(1, 3))
def test_quarter_turns_change_nothing(image, n_points, radius, turns):
    circle = {"n_points": n_points, "radius": radius}
    assert_array_equal(
        codes_of(np.rot90(image, turns), **circle),
        np.rot90(codes_of(image, **circle), turns),
    )


@given(images, st.integers(4, 16), radii, st.integers(1, 55))
def test_offset_and_type_change_nothing(image, n_points, radius, offset):
    circle = {"n_points": n_points, "radius": radius}
    for same in (
        image + offset,
        image / 255,
        image.astype(np.float32) / 255,
        image / 255 + offset / 77,
        image.astype(int) - 1000 * offset,
        image.astype(np.uint16) * 257,
        np.dstack([image] * 3),
    ):
        assert_array_equal(codes_of(same, **circle), codes_of(image, **circle))


def test_colour_photo_as_floats():
    photo = data.astronaut()
    assert_array_equal(
        codes_of(photo.astype(np.float32) / 255, radius=2), codes_of(photo, radius=2)
    )


def test_mask_edge_makes_no_codes(portrait):
    face = face_of(portrait)
    flat = Face(np.full_like(face.pixels, 200), face.mask, face.landmarks)
    real, plain = LBPRotTransformer(radius=2).fit_transform([face, flat])
    assert_array_equal(real.mask, face.mask)
    assert_array_equal(real.codes, codes_of(face.pixels, radius=2))
    assert (plain.codes == 35).all()


@pytest.mark.parametrize(
    "parameters", [{"n_points": 17}, {"n_points": 3}, {"n_points": 8.5}, {"radius": 0}]
)
def test_bad_parameter_is_named(parameters):
    with pytest.raises(ValueError, match=f"{next(iter(parameters))} must be"):
        codes_of(np.eye(5), **parameters)


@pytest.mark.parametrize(
    ("image", "why"), [(np.full((4, 4), np.nan), "NaN"), (np.ones(5), "shape")]
)
def test_bad_image_is_named(image, why):
    with pytest.raises(ValueError, match=f"row 1.*{why}"):
        LBPRotTransformer().fit_transform([np.eye(4), image])


def test_code_map_refuses_codes_past_its_bins():
    with pytest.raises(ValueError, match="below n_codes=3"):
        CodeMap(np.full((2, 2), 3, np.uint8), np.ones((2, 2), bool), 3)


@pytest.mark.parametrize("n_points", [4, 8, 12])
def test_uniform_codes_group_pixels_as_scikit_image_does(n_points):
    image = np.random.default_rng(0).permutation(3600).reshape(60, 60)
    ours = code_map_of(image, n_points=n_points, radius=2, method="uniform")
    theirs = local_binary_pattern(image, n_points, 2, "nri_uniform")
    pairs = np.unique(
        [ours.codes[2:-2, 2:-2].ravel(), theirs[2:-2, 2:-2].ravel()], axis=1
    )
    assert ours.n_codes == n_points * (n_points - 1) + 3
    assert pairs.shape[1] == len(set(pairs[0])) == len(set(pairs[1]))


def test_weights_are_the_contrast_with_the_neighbours():
    image = noise(90, 70)
    grid, angles = np.indices(image.shape), np.arange(8) * np.pi / 4
    offsets = 1.5 * np.column_stack([np.sin(angles), np.cos(angles)])
    neighbours = [
        map_coordinates(image, grid + o[:, None, None], float, 1, "nearest")
        for o in offsets
    ]
    code_map = code_map_of(image, radius=1.5, weighted=True)
    assert_allclose(
        code_map.weights, np.abs(np.array(neighbours) - image).sum(axis=0), atol=0.02
    )
    assert_array_equal(code_map.codes, code_map_of(image, radius=1.5).codes)
    histogram = BlockHistogramTransformer(1).fit_transform([code_map])[0, 0]
    assert_allclose(
        histogram,
        np.bincount(code_map.codes.ravel(), code_map.weights.ravel(), 36),
        1e-4,
    )


def test_planes_are_each_channel_at_each_radius():
    image = noise(20, 30, 3)
    planes = code_map_of(image, radius=(1, 3), colour=True).codes
    assert planes.shape == (6, 20, 30)
    assert_array_equal(planes[1], code_map_of(image, radius=3).codes)
    red_difference = image[..., 0] - image @ [0.299, 0.587, 0.114]
    assert np.mean(planes[2] == code_map_of(red_difference).codes) > 0.9
    assert (code_map_of(image[..., 0], colour=True).codes[1:] == 35).all()


@pytest.mark.parametrize(
    "change",
    [
        {"n_points": 4},
        {"radius": 2},
        {"method": "uniform"},
        {"colour": True},
        {"weighted": True},
    ],
)
def test_the_cache_tells_each_parameter_apart(portrait, change):
    face = face_of(portrait)
    code_map_of(face)
    found, expected = (code_map_of(image, **change) for image in (face, face.pixels))
    assert_array_equal(found.codes, expected.codes)
    assert_array_equal(found.weights, expected.weights)
