import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from sklearn_blbp import (
    BlockHistogramTransformer,
    BlockNearestScoreRegressor,
    LBPRotTransformer,
)


def shares(counts):
    return counts / counts.sum(axis=1, keepdims=True)


DISTANCES = {
    "cosine": lambda a, b: cdist(a, b, "cosine"),
    "hellinger": lambda a, b: np.sqrt(
        (1 - np.sqrt(shares(a)) @ np.sqrt(shares(b)).T).clip(0)
    ),
    "chi2": lambda a, b: -additive_chi2_kernel(shares(a), shares(b)) / 2,
    "intersection": lambda a, b: (
        1 - np.minimum(shares(a)[:, None], shares(b)).sum(axis=2)
    ),
    "euclidean": cdist,
}


def histograms(n_faces, n_blocks=3, n_bins=7, seed=0):
    return np.random.default_rng(seed).gamma(1, 10, (n_faces, n_blocks, n_bins))


@parametrize_with_checks(
    [
        BlockNearestScoreRegressor(),
        BlockNearestScoreRegressor(2, "euclidean", rescale=True),
        BlockNearestScoreRegressor(metric="chi2"),
    ],
    expected_failed_checks=lambda estimator: (
        {"check_sample_weight_equivalence_on_dense_data": "A repeat is a neighbour."}
        if estimator.n_neighbors > 1
        else {}
    ),
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("metric", DISTANCES)
@given(st.integers(5, 200), st.integers(1, 11), st.integers(1, 5), st.integers(3, 40))
def test_equals_brute_force(metric, n_train, n_queries, n_neighbors, n_bins):
    train, queries = (
        histograms(n_train, 3, n_bins),
        histograms(n_queries, 3, n_bins, seed=1),
    )
    ratings = np.random.default_rng(2).random(n_train)
    model = BlockNearestScoreRegressor(n_neighbors, metric).fit(train, ratings)
    distances = np.stack(
        [DISTANCES[metric](queries[:, j], train[:, j]) for j in range(3)], 1
    )
    rows = distances.argsort(axis=2)[..., :n_neighbors]
    matches = model.match_blocks(queries)
    assert_array_equal(matches.rows, rows)
    assert_allclose(
        matches.distances, np.take_along_axis(distances, rows, 2), 1e-4, 1e-6
    )
    assert_allclose(matches.scores, ratings[rows].mean(axis=2))
    assert_allclose(model.predict(queries), ratings[rows].mean(axis=(1, 2)))


@pytest.mark.parametrize("metric", DISTANCES)
@pytest.mark.parametrize("n_threads", [1, 2])
def test_ties_go_to_the_first_row(metric, n_threads):
    faces = histograms(301, 16, 36)
    model = BlockNearestScoreRegressor(2, metric).fit(
        np.tile(faces, (3, 1, 1)), range(903)
    )
    with threadpool_limits(n_threads):
        matches = model.match_blocks(faces)
    assert (matches.rows == np.arange(301)[:, None, None] + [0, 301]).all()
    assert (matches.distances == 0).all()


@pytest.mark.parametrize("metric", DISTANCES)
def test_ties_between_different_histograms_go_to_the_first_row(metric):
    random = np.random.default_rng(0)
    shuffles = random.permuted(np.tile(random.integers(1, 99, 36), (200, 1)), axis=1)
    model = BlockNearestScoreRegressor(metric=metric).fit(shuffles, range(200))
    assert model.predict(np.ones((1, 36))) == 0


@pytest.mark.parametrize("metric", DISTANCES)
def test_empty_blocks_neither_vote_nor_match(metric):
    train = np.array([[[0, 0], [1, 1], [0, 0]], [[90, 0], [5, 0], [0, 0]]])
    model = BlockNearestScoreRegressor(2, metric).fit(train, [1, 5])
    query = np.array([[[0, 1], [0, 0], [1, 1]]])
    assert model.match_blocks(query).rows.tolist() == [[[1, -1], [-1, -1], [-1, -1]]]
    assert model.predict(query) == 5


def test_rows_without_a_face_keep_their_place():
    train = histograms(5)
    train[1] = np.nan
    model = BlockNearestScoreRegressor().fit(train, [1, 2, 3, 4, 5])
    assert_array_equal(model.predict(train), [1, np.nan, 3, 4, 5])
    assert model.match_blocks(train).rows[:, 0, 0].tolist() == [0, -1, 2, 3, 4]
    assert model.score(train, [1, 2, 3, 4, 5]) == 1


@pytest.mark.parametrize("rescale", [False, True])
def test_several_targets_equal_one_at_a_time(rescale):
    train, queries = histograms(50), histograms(9, seed=1)
    ratings = train[:, :, :2].sum(axis=1)
    model = BlockNearestScoreRegressor(3, rescale=rescale)
    apart = [model.fit(train, column).predict(queries) for column in ratings.T]
    assert_allclose(model.fit(train, ratings).predict(queries), np.transpose(apart))


def test_rescale_is_a_line_through_leave_one_out_predictions():
    train = histograms(40, 12)
    train[10:14] = train[9]  # Duplicates can hide a face from its own neighbours.
    ratings = train[:, :, 0].mean(axis=1) + np.arange(40) / 40
    held_out = cross_val_predict(
        BlockNearestScoreRegressor(2), train, ratings, cv=LeaveOneOut()
    )
    line = np.polyfit(held_out, ratings, 1)
    queries = histograms(5, 12, seed=1)
    plain = BlockNearestScoreRegressor(2).fit(train, ratings).predict(queries)
    rescaled = (
        BlockNearestScoreRegressor(2, rescale=True).fit(train, ratings).predict(queries)
    )
    assert line[0] > 1.05
    assert_allclose(rescaled, np.polyval(line, plain))


@pytest.mark.parametrize("other", [(8, 2), (4, 4), 3])
def test_another_block_layout_is_an_error(other):
    code_maps = LBPRotTransformer().fit_transform(list(histograms(3, 20, 20)))
    blocks = BlockHistogramTransformer((2, 8)).fit_transform(code_maps)
    model = BlockNearestScoreRegressor().fit(blocks, [1, 2, 3])
    with pytest.raises(ValueError, match="fitted on 2×8 blocks of 36 bins"):
        model.predict(BlockHistogramTransformer(other).fit_transform(code_maps))


def test_too_many_neighbours():
    with pytest.raises(ValueError, match="n_neighbors=4 needs 4 faces"):
        BlockNearestScoreRegressor(4).fit(histograms(3), [1, 2, 3])


def test_predict_needs_little_memory():
    train = histograms(3000, 64, 36).astype(np.float32)
    model = BlockNearestScoreRegressor().fit(train, range(3000))
    model.predict(train[:1])
    tracemalloc.start()
    model.predict(train)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < train.nbytes / 2
