import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import KernelCenterer

from sklearn_blbp import pearson_r
from sklearn_blbp._metrics.variances import Ratings
from sklearn_blbp._norms import pooling
from sklearn_blbp._norms.evidence import Evidence, _taste_share
from sklearn_blbp._norms.likeness import Likeness
from sklearn_blbp._norms.pooling import pool
from sklearn_blbp._norms.sources import FREE_MEAN
from sklearn_blbp._norms.weights import WeightedRatings


def study(counts, seed=0, n_photos=120, n_raters=24):
    """Return true scores, their ratings, and faces that predict 70% of the scores."""
    random = np.random.default_rng(seed)
    features = random.normal(size=(n_photos, 10))
    truth = random.normal(0.7**0.5 * features[:, 0], 0.3**0.5)
    leniency = random.normal(size=n_raters)
    scores = random.normal(truth[:, np.newaxis] + leniency, 1.5)
    is_seen = random.random(scores.shape).argsort() < np.resize(counts, (n_photos, 1))
    likeness = Likeness(features, np.ones(n_photos, bool))
    return truth, np.where(is_seen, scores, np.nan), likeness


def test_likeness_is_a_centred_gaussian_kernel_and_its_square():
    features = np.random.default_rng(0).normal(size=(9, 4))
    kernel = rbf_kernel(features, gamma=0.15 / features.var(axis=0).sum())
    kernel = KernelCenterer().fit_transform(kernel)
    kernel = sum(
        share * part / part.diagonal().mean()
        for share, part in ((0.6, kernel), (0.4, kernel @ kernel))
    )
    has_features, expected = np.arange(11) % 6 > 0, np.eye(11)
    expected[np.ix_(has_features, has_features)] = kernel
    likeness, photos = Likeness(features, has_features), np.arange(11)
    assert_allclose(likeness.between(photos, photos[3:]), expected[:, 3:], atol=1e-5)


def test_the_means_and_their_errors_are_those_of_generalised_least_squares():
    _, scores, _ = study([3, 1, 6], n_photos=30, n_raters=8)
    weighted = WeightedRatings.of(Ratings.of(scores), has_raters=True)
    (photo, rater, y), weights, (_, raters, noise), _ = weighted
    errors = np.diag(noise / weights) + raters * (rater == rater[:, np.newaxis])
    design = np.eye(30)[photo]
    whitened = np.linalg.solve(errors, design).T
    expected = np.linalg.inv(whitened @ design)
    means, counts, shared, _ = Evidence.of(weighted, np.arange(30))
    assert_allclose(means, expected @ whitened @ y)
    assert_allclose(shared + np.diag(noise / counts), expected, atol=1e-12)


def test_the_posterior_equals_scikit_learns_gaussian_process():
    _, scores, likeness = study([3, 0, 1, 6], n_photos=30, n_raters=8)
    weighted = WeightedRatings.of(Ratings.of(scores), has_raters=False)
    (photo, _, y), photos = weighted.ratings, np.arange(30)
    known = np.unique(photo)
    posterior = pooling._Posterior(weighted, known, likeness)
    _, noise, own, faces = posterior.sources
    prior = FREE_MEAN + own * np.eye(30) + faces * likeness.between(photos, photos)
    points = np.linalg.cholesky(prior)  # Their dot products are the prior.
    process = GaussianProcessRegressor(DotProduct(1e-9), alpha=noise, optimizer=None)
    mean, sd = process.fit(points[photo], y).predict(points, return_std=True)
    expected = np.array([mean, sd**2])
    assert_allclose(posterior.of_known(np.s_[:]), expected[:, known], atol=1e-4)
    assert_allclose(posterior.of_unrated(photos[1::4]), expected[:, 1::4], atol=1e-4)


def test_panels_whose_photos_differ_keep_the_difference():
    random, panel = np.random.default_rng(0), np.arange(90) // 30
    losses = []
    for _ in range(20):
        truth = np.sort(random.normal(size=90))
        scores = random.normal(truth[:, np.newaxis] + random.normal(size=15), 1.5)
        scores[panel[:, np.newaxis] != np.arange(15) // 5] = np.nan
        estimates = np.nanmean(scores, axis=1), pool(scores, True, None).score
        losses.append(np.subtract(*(pearson_r(truth, y) for y in estimates)))
    assert np.mean(losses) < 0.01


def test_a_raters_taste_for_a_kind_of_face_is_told_from_noise():
    random, photos = np.random.default_rng(0), np.arange(100)
    features = random.normal(size=(100, 5))
    kernel = Likeness(features, np.ones(100, bool)).between(photos, photos)
    for share in 0, 0.3:
        noise = share * kernel + (1 - share) * np.eye(100)
        scores = random.multivariate_normal(np.zeros(100), noise, 60, tol=1e-4).T
        weighted = WeightedRatings.of(Ratings.of(scores), has_raters=True)
        assert _taste_share(weighted, photos, kernel) == pytest.approx(share, abs=0.05)


def test_raters_who_use_more_of_the_scale_are_brought_into_line():
    scores = study(3, n_photos=300, n_raters=3)[1] * [0.6, 1, 1.4]
    ratings = WeightedRatings.of(Ratings.of(scores), has_raters=True).ratings
    rescaled = ratings.score.reshape(scores.shape)
    assert_allclose(rescaled.std(axis=0), scores.std(axis=0).mean(), rtol=0.1)
    assert_allclose(rescaled.mean(axis=0), scores.mean(axis=0))


def test_raters_and_faces_each_improve_on_the_plain_mean():
    truth, scores, likeness = study(3)
    estimates = [pool(scores, True, faces).score for faces in (None, likeness)]
    r = [pearson_r(truth, y) for y in (np.nanmean(scores, axis=1), *estimates)]
    assert (np.diff(r) > 0.02).all()


@pytest.mark.parametrize("k", [1, 3, 20])
def test_faces_that_predict_nothing_do_no_harm(k):
    losses = []
    for seed in range(6):
        (truth, scores, _), other_faces = study(k, seed), study(k, seed + 99)[2]
        found = pool(scores, False, other_faces)
        plain = np.nanmean(scores, axis=1)
        losses.append(pearson_r(truth, plain) - pearson_r(truth, found.score))
    assert np.mean(losses) < 0.005


def test_intervals_hold_and_narrow_with_more_ratings():
    counts, holds, errors = [0, 1, 4, 20], [], []
    for seed in range(20):
        truth, scores, likeness = study(counts, seed)
        score, se, _ = pool(scores, True, likeness)
        holds.append(np.abs(score - truth) < 1.645 * se)
        errors.append(se)
    assert_allclose(np.reshape(holds, (-1, 4)).mean(axis=0), 0.9, atol=0.05)
    assert (np.diff(np.reshape(errors, (-1, 4)).mean(axis=0)) < 0).all()


def test_intervals_hold_though_two_raters_show_little_of_how_raters_vary():
    random, holds = np.random.default_rng(0), []
    for _ in range(80):
        truth = random.normal(size=20)
        scores = random.normal(truth[:, np.newaxis] + random.normal(size=2), 1.2)
        score, se, _ = pool(scores, True, None)
        holds.append(np.abs(score - truth) < 1.645 * se)
    assert 0.85 < np.mean(holds) < 0.95


def test_many_ratings_give_the_plain_mean_even_if_tastes_differ():
    _, scores, likeness = study(2000, n_photos=40, n_raters=2000)
    scores[:, :600] *= -1
    score, se, _ = pool(scores, True, likeness)
    assert (np.abs(score - scores.mean(axis=1)) < se).all()


def test_with_many_ratings_the_error_is_that_of_the_photos_own_mean():
    truth, random = np.linspace(-3, 3, 30)[:, np.newaxis], np.random.default_rng(0)
    scores = random.normal(truth, 2 + truth / 3, (30, 1000))
    expected = scores.std(axis=1) / 1000**0.5
    assert_allclose(pool(scores, False, None).se, expected, rtol=0.05)


def test_a_reversed_rater_gets_less_weight():
    _, scores, _ = study(6, n_raters=6)
    scores[:, 0] *= -1
    ratings, weights, *_ = WeightedRatings.of(Ratings.of(scores), has_raters=True)
    assert np.bincount(ratings.rater, weights).argmin() == 0


def test_the_stated_worth_and_the_ratings_to_add_are_true():
    rows = []
    for seed in range(12):
        truth, scores, likeness = study(4, seed, n_raters=60)
        score, _, worth = pool(scores, True, likeness)
        plain = np.nanmean(study(round(worth.worth), seed, n_raters=60)[1], axis=1)
        more = pool(study(4 + worth.more_for_90, seed, n_raters=60)[1], True, likeness)
        true = [pearson_r(truth, y) ** 2 for y in (score, plain, more.score)]
        rows.append(np.subtract(true, [worth.reliability, worth.reliability, 0.9]))
    assert_allclose(np.mean(rows, axis=0), 0, atol=0.04)


def test_plain_means_are_worth_their_own_number():
    worth = pool(study(5)[1], False, None).worth
    assert worth.worth == pytest.approx(5, abs=0.1)


def test_no_worth_is_stated_for_single_ratings_or_noise():
    assert np.isnan(pool(study(1)[1], True, None).worth[1:]).all()
    noise = np.random.default_rng(0).normal(size=(60, 4))
    assert np.isnan(pool(noise, True, None).worth[1:]).all()


def test_order_and_units_do_not_matter():
    _, scores, _ = study([1, 2, 5])
    score, se, _ = pool(scores, True, None)
    other = pool(1e6 - 1000 * scores[::-1, ::-1], True, None)
    assert_allclose((1e6 - other.score[::-1]) / 1000, score, atol=5e-3)
    assert_allclose(other.se[::-1] / 1000, se, atol=5e-3)


def test_batches_score_every_photo_nearly_as_well(monkeypatch):
    truth, scores, likeness = study([4, 4, 0], n_photos=450)
    whole = pool(scores, True, likeness)
    monkeypatch.setattr(pooling, "_MOST_IN_BATCH", 150)
    monkeypatch.setattr(pooling, "_MOST_IN_SAMPLE", 100)
    monkeypatch.setattr(pooling, "_PHOTOS_AT_ONCE", 70)
    parts = pool(scores, True, likeness)
    assert pearson_r(truth, parts.score) > pearson_r(truth, whole.score) - 0.04


@given(
    arrays(
        float,
        st.tuples(st.integers(3, 8), st.integers(1, 4)),
        elements=st.sampled_from([1, 2, 7, np.nan]),
    ),
    st.booleans(),
)
def test_any_small_table_gives_finite_scores(scores, has_raters):
    scores[:3, 0] = 1, 2, 7
    likeness = Likeness(np.eye(len(scores)), np.ones(len(scores), bool))
    score, se, _ = pool(scores, has_raters, likeness)
    assert np.isfinite(score).all()
    assert (se > 0).all()


def test_raters_who_agree_exactly_keep_their_scores():
    scores = np.tile(np.arange(200.0)[:, np.newaxis], 300)
    assert_allclose(pool(scores, True, None).score, scores[:, 0], atol=5e-3)
