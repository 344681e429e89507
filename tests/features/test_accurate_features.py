import numpy as np
import pytest
from helpers import face_of, landmarks_in_photo
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import orthogonal_procrustes
from scipy.ndimage import map_coordinates
from skimage.feature import local_binary_pattern
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from sklearn_blbp import (
    BlockHistogramTransformer,
    BlockPCATransformer,
    CodeMap,
    Face,
    FaceMaskTransformer,
    FaceRegionTransformer,
    FaceShapeTransformer,
    LBPRotTransformer,
)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


def code_map_of(image, **parameters):
    return LBPRotTransformer(**parameters).fit_transform([image])[0]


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


@given(
    st.sampled_from([4, 6, 8]),
    st.sampled_from(["ror", "uniform"]),
    st.integers(1, 5),
    st.booleans(),
)
def test_mirror_equals_the_mean_with_the_flipped_image(
    n_points, method, n_blocks, overlap
):
    image = noise(17, 6 * n_blocks, 3)
    codes = LBPRotTransformer(n_points, method=method, colour=True, weighted=True)
    code_maps = codes.fit_transform([image, image[:, ::-1]])
    both = BlockHistogramTransformer(n_blocks, overlap=overlap).fit_transform(code_maps)
    expected = both.mean(axis=0).reshape(n_blocks, n_blocks, -1)[
        :, : (n_blocks + 1) // 2
    ]
    for half in BlockHistogramTransformer(
        n_blocks, overlap=overlap, mirror=True
    ).fit_transform(code_maps):
        assert_allclose(half.reshape(expected.shape), expected, 1e-4)


def test_overlap_shares_one_vote_among_the_nearest_blocks():
    mask = np.zeros((6, 6), bool)
    mask[2, 3] = True
    code_map = CodeMap(np.zeros((6, 6), np.uint8), mask, 1)
    shares = BlockHistogramTransformer(3, overlap=True).fit_transform([code_map])
    assert (shares.reshape(3, 3) * 16).tolist() == [[0, 3, 1], [0, 9, 3], [0, 0, 0]]


def test_normalise_gives_roots_of_shares():
    code_maps = [code_map_of(noise(20, 20))]
    counts = BlockHistogramTransformer(3, overlap=True).fit_transform(code_maps)
    roots = BlockHistogramTransformer(3, overlap=True, normalise=True).fit_transform(
        code_maps
    )
    assert counts.sum() == 400
    assert_allclose(roots**2, counts / 400, 1e-5)


@pytest.mark.parametrize(
    ("region", "landmark"), [("eyes", 168), ("mouth", 13), ("face", 4)]
)
def test_regions_are_centred_on_their_landmarks(portrait, region, landmark):
    face = face_of(portrait, margin=0.25)
    part, nothing = FaceRegionTransformer(region).transform([face, None])
    assert nothing is None
    assert_allclose(
        part.landmarks[landmark], np.divide(part.mask.shape[::-1], 2), atol=8
    )
    assert_allclose(landmarks_in_photo(part), landmarks_in_photo(face), atol=1e-3)
    (x, y), (whole_x, whole_y) = (
        f.landmarks[landmark].astype(int) for f in (part, face)
    )
    assert_array_equal(part.pixels[y, x], face.pixels[whole_y, whole_x])


def test_only_the_head_region_drops_the_mask(portrait):
    faces = [face_of(portrait, margin=0.25)]
    assert FaceRegionTransformer("head").transform(faces)[0].mask.all()
    assert FaceRegionTransformer("face").transform(faces)[0].mask.mean() < 0.9


@given(st.floats(-3, 3), st.floats(0.1, 10), st.floats(-50, 50))
def test_shape_is_the_procrustes_fit(angle, scale, shift):
    random = np.random.default_rng(0)
    shapes = random.normal(size=(68, 2)) + random.normal(0, 0.1, (5, 68, 2))
    turn = [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
    *faces, moved = (
        Face(noise(2, 2, 3), np.ones((2, 2), bool), points)
        for points in (*shapes, shapes[0] @ turn * scale + shift)
    )
    fitted = FaceShapeTransformer().fit([None, *faces])
    unit = shapes[0] - shapes[0].mean(axis=0)
    unit /= np.linalg.norm(unit)
    expected = unit @ orthogonal_procrustes(unit, fitted.mean_shape_)[0]
    assert_allclose(
        fitted.transform([moved, None]), [expected.ravel(), [np.nan] * 136], atol=1e-6
    )


@pytest.mark.parametrize("whiten", [False, True])
def test_block_pca_equals_a_pca_per_block(whiten):
    images = list(noise(70, 24, 24))
    blocks = make_pipeline(LBPRotTransformer(), BlockHistogramTransformer(2))
    pca = PCA(3, whiten=whiten, svd_solver="full")
    expected = np.hstack(
        [pca.fit_transform(b) for b in np.swapaxes(blocks.fit_transform(images), 0, 1)]
    )
    expected /= np.sqrt(expected.var(axis=0).sum())
    found = BlockPCATransformer(blocks, 3, whiten=float(whiten)).fit_transform(
        [*images, None]
    )
    assert_allclose(np.abs(found[:-1]), np.abs(expected), atol=1e-3)
    assert np.isnan(found[-1]).all()


def test_block_pca_survives_identical_faces(portrait):
    faces = FaceMaskTransformer().fit_transform([portrait] * 2)
    assert (
        not BlockPCATransformer(FaceShapeTransformer(), whiten=0.5)
        .fit_transform(faces)
        .any()
    )
