import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from sklearn_blbp import (
    BlockHistogramTransformer,
    CodeMap,
    FaceMaskTransformer,
    LBPRotTransformer,
    clear_cache,
)


def random_map(height, width, seed=0, n_codes=5):
    random = np.random.default_rng(seed)
    codes = random.integers(n_codes, size=(height, width), dtype=np.uint8)
    return CodeMap(codes, random.random((height, width)) < 0.7, n_codes)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 12), st.integers(1, 12))
def test_equals_numpy_histogram(height, width, rows, columns):
    code_map = random_map(height, width)
    y, x = np.nonzero(code_map.mask)
    # The nudge settles a centre that lies on a border.
    pixels = np.column_stack([y + 0.500001, x + 0.500001, code_map.codes[y, x]])
    expected, _ = np.histogramdd(
        pixels, (rows, columns, 5), [(0, height), (0, width), (0, 5)]
    )
    (counts,) = BlockHistogramTransformer((rows, columns)).fit_transform([code_map])
    assert counts.dtype == np.float32
    assert counts.sum() == code_map.mask.sum()
    assert_array_equal(counts, expected.reshape(rows * columns, 5))


def test_bins_come_from_the_map_and_not_from_its_values():
    flat = LBPRotTransformer(n_points=12).fit_transform([np.zeros((9, 9))])
    assert BlockHistogramTransformer(2).fit_transform(flat).shape == (1, 4, 352)


def test_other_bins_than_in_fit_are_an_error():
    fitted = BlockHistogramTransformer().fit([random_map(9, 9)])
    with pytest.raises(ValueError, match=r"6 bins per block.*fitted with 5"):
        fitted.transform([random_map(9, 9, n_codes=6)])


def test_no_face_gives_a_row_of_nan():
    counts = BlockHistogramTransformer(2).fit_transform([None, random_map(9, 9)])
    assert np.isnan(counts[0]).all()
    assert np.isfinite(counts[1]).all()


def test_grid_survives_indexing_and_pickle():
    counts = BlockHistogramTransformer((2, 3)).fit_transform([random_map(9, 9)] * 3)
    assert pickle.loads(pickle.dumps(counts[[0, 2]])).grid == (2, 3)
    assert type(counts.sum(axis=1)) is np.ndarray
    assert type(counts.sum()) is np.float32


def test_pandas_output_keeps_names_and_index(rated, rated_paths):
    photos = pd.Series(rated_paths, index=range(100, 160))
    steps = (
        FaceMaskTransformer(),
        LBPRotTransformer(),
        BlockHistogramTransformer(2, flatten=True),
    )
    model = (
        make_pipeline(*steps, Ridge())
        .set_output(transform="pandas")
        .fit(photos, rated.target)
    )
    table = model[:-1].transform(photos)
    blocks = BlockHistogramTransformer(2).fit_transform(model[:2].transform(photos))
    assert_array_equal(table["row1_column0_bin35"], blocks[:, 2, 35])
    assert_array_equal(table.index, photos.index)
    assert_array_equal(model[:-1].get_feature_names_out(), model[-1].feature_names_in_)


@pytest.mark.parametrize("n_blocks", [0, 2.5, (2, 3, 4), "8", (2, 1000)])
def test_bad_grid(n_blocks):
    with pytest.raises(ValueError, match="n_blocks must be"):
        BlockHistogramTransformer(n_blocks).fit([random_map(9, 9)])


def test_missing_step_is_named():
    with pytest.raises(TypeError, match="Put a LBPRotTransformer before"):
        BlockHistogramTransformer().fit([np.eye(9)])


@given(
    st.sampled_from([4, 6, 8]),
    st.sampled_from(["ror", "uniform"]),
    st.integers(1, 5),
    st.booleans(),
)
def test_mirror_equals_the_mean_with_the_flipped_image(
    n_points, method, n_blocks, overlap
):
    image = np.random.default_rng(0).integers(
        256, size=(17, 6 * n_blocks, 3), dtype="u1"
    )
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
    code_maps = [random_map(20, 20)]
    counts = BlockHistogramTransformer(3, overlap=True).fit_transform(code_maps)
    roots = BlockHistogramTransformer(3, overlap=True, normalise=True).fit_transform(
        code_maps
    )
    n_pixels = code_maps[0].mask.sum()
    assert counts.sum() == pytest.approx(n_pixels)
    assert_allclose(roots**2, counts / n_pixels, 1e-5)


@pytest.mark.parametrize(
    "change",
    [{"n_blocks": 3}, {"overlap": True}, {"mirror": True}, {"normalise": True}],
)
def test_the_cache_tells_each_parameter_apart(portrait, change):
    faces = FaceMaskTransformer().fit_transform([portrait])
    code_maps = LBPRotTransformer().transform(faces)
    BlockHistogramTransformer().fit_transform(code_maps)
    found = BlockHistogramTransformer(**change).fit_transform(code_maps)
    clear_cache()
    assert_array_equal(
        found, BlockHistogramTransformer(**change).fit_transform(code_maps)
    )
