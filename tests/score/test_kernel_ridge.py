import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_blbp import KernelRidgeCV, pearson_r


def problem(n_samples, seed=0, noise=0.3):
    random = np.random.default_rng(seed)
    X = random.normal(5, 3, (n_samples, 6))
    return X, 3 + np.sin(X[:, 0] / 2) + X[:, 1] / 6 + random.normal(0, noise, n_samples)


def reference(X, alpha):
    return KernelRidge(
        alpha, kernel="rbf", gamma=KernelRidgeCV().gamma / X.var(axis=0).sum()
    )


@parametrize_with_checks([KernelRidgeCV(), KernelRidgeCV(max_centres=30)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_equals_scikit_learns_kernel_ridge():
    (X, y), (new, _) = problem(150), problem(30, seed=1)
    model = KernelRidgeCV().fit(X, y)
    expected = reference(X, model.alpha_).fit(X, y - y.mean()).predict(new) + y.mean()
    assert_allclose(model.predict(new), expected.clip(y.min(), y.max()), atol=0.01)


def test_penalty_has_the_least_leave_one_out_error():
    X = np.random.default_rng(0).normal(size=(40, 30))  # No two rows are twins.
    y = X[:, :10].sum(axis=1) / 3 + np.random.default_rng(1).normal(0, 0.7, 40)
    model = KernelRidgeCV().fit(X, y)
    lower, chosen, higher = (
        y
        - y.mean()
        - cross_val_predict(
            reference(X, model.alpha_ * factor), X, y - y.mean(), cv=LeaveOneOut()
        )
        for factor in (10**-0.25, 1, 10**0.25)
    )
    assert_allclose(model.residuals_, np.sort(np.abs(chosen)), atol=0.01)
    assert chosen @ chosen < min(lower @ lower, higher @ higher)


def test_each_target_gets_its_own_penalty():
    X, y = problem(100, noise=0.01)
    targets = np.column_stack([y, problem(100, noise=3)[1]])
    model = KernelRidgeCV().fit(X, targets)
    assert model.alpha_[0] < model.alpha_[1]
    assert_allclose(
        model.predict(X)[:, 1], KernelRidgeCV().fit(X, targets[:, 1]).predict(X), 1e-3
    )


def test_fewer_centres_still_learn_from_every_row():
    (X, y), (new, truth) = problem(4100, noise=1), problem(500, seed=1, noise=0)
    model = KernelRidgeCV(max_centres=200).fit(X, y)
    subset = KernelRidgeCV().fit(X[:200], y[:200])
    assert model.centres_.shape == (200, 6)
    assert (
        pearson_r(truth, model.predict(new))
        > pearson_r(truth, subset.predict(new)) + 0.1
    )


@pytest.mark.parametrize("max_centres", [100, 1000])
@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_interval_holds_its_share_of_new_ratings(coverage, max_centres):
    (X, y), (new, rated) = problem(800), problem(3000, seed=1)
    _, intervals = (
        KernelRidgeCV(max_centres=max_centres).fit(X, y).predict(new, coverage=coverage)
    )
    inside = (intervals[:, 0] <= rated) & (rated <= intervals[:, 1])
    assert inside.mean() == pytest.approx(coverage, abs=0.04)


@pytest.mark.parametrize("max_centres", [250, 1000])
def test_copies_do_not_shrink_the_interval(max_centres):
    random = np.random.default_rng(0)
    X = random.normal(size=(100, 200))
    y = X[:, 0] + random.normal(size=100)
    copies = np.tile(X, (3, 1)) + random.normal(0, 0.2, (300, 200))
    alone, copied = (
        np.diff(
            KernelRidgeCV(max_centres=max_centres).fit(*data).predict(X[:1], 0.9)[1]
        )
        for data in ((X, y), (copies, np.tile(y, 3)))
    )
    assert copied == pytest.approx(alone, rel=0.15)


def test_interval_from_too_few_faces_is_infinite():
    X, y = problem(5)
    assert np.isinf(KernelRidgeCV().fit(X, y).predict(X, coverage=0.9)[1]).all()


def test_rows_without_a_face_are_ignored():
    X, y = problem(30)
    padded = np.vstack([np.full(6, np.nan), X])
    predicted = KernelRidgeCV().fit(padded, [99, *y]).predict(padded)
    assert_allclose(predicted, [np.nan, *KernelRidgeCV().fit(X, y).predict(X)])


def test_pickle_is_small_and_loses_nothing():
    X = np.random.default_rng(0).random((100, 2000))
    model = KernelRidgeCV().fit(X, X[:, 0])
    saved = pickle.dumps(model)
    assert len(saved) < 2.2 * X.size
    assert_array_equal(pickle.loads(saved).predict(X), model.predict(X))


def people(n_people, n_each, seed=0):
    """Give several noisy rows and one rating for each person."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_people, 300))
    y = X[:, :30].sum(axis=1) / 5 + random.normal(size=n_people)
    who = np.tile(np.arange(n_people), n_each)
    return X[who] + random.normal(0, 0.9, (len(who), 300)), y[who], who


@pytest.mark.parametrize("n_each", [2, 3, 15])
def test_interval_holds_for_new_people_despite_repeats(n_each):
    (X, y, _), (new, rated, _) = people(150, n_each), people(2000, 1, seed=1)
    low, high = KernelRidgeCV().fit(X, y).predict(new, coverage=0.9)[1].T
    assert np.mean((low <= rated) & (rated <= high)) == pytest.approx(0.9, abs=0.05)


def test_given_groups_are_held_out_together():
    X, y, _ = people(40, 1)
    groups = np.arange(40) // 3
    model = KernelRidgeCV(alphas=0.3).fit(X, y, groups=groups)
    held_out = cross_val_predict(
        reference(X, 0.3), X, y - y.mean(), cv=LeaveOneGroupOut(), groups=groups
    )
    assert_allclose(model.residuals_, np.sort(abs(y - y.mean() - held_out)), atol=0.01)


@pytest.mark.parametrize("max_centres", [149, 150])
def test_weights_equal_scikit_learns(max_centres):
    (X, y), (new, _) = problem(150), problem(30, seed=1)
    weights = np.random.default_rng(0).uniform(0.1, 9, 150)
    model = KernelRidgeCV(max_centres=max_centres, alphas=[2]).fit(X, y, weights)
    mean = np.average(y, weights=weights)
    variance = np.trace(np.cov(X.T, aweights=weights, ddof=0))
    expected = KernelRidge(2, kernel="rbf", gamma=0.25 / variance).fit(
        X, y - mean, weights
    )
    assert_allclose(model.predict(new), expected.predict(new) + mean, atol=0.01)


@pytest.mark.parametrize("alphas", [[], [1, 0], "many"])
def test_bad_alphas_are_named(alphas):
    with pytest.raises(ValueError, match="alphas"):
        KernelRidgeCV(alphas=alphas).fit(*problem(9))


@pytest.mark.parametrize("n_features", [1, 2, 300])
def test_a_smooth_curve_is_not_taken_for_two_people(n_features):
    x = np.random.default_rng(0).uniform(0, 6, 400)
    X = np.tile(x[:, np.newaxis], n_features)
    model = KernelRidgeCV().fit(X[:300], np.sin(x[:300]))
    assert np.corrcoef(model.predict(X[300:]), np.sin(x[300:]))[0, 1] > 0.98


def test_one_person_cannot_choose_a_penalty():
    X = np.random.default_rng(0).normal(size=(20, 3))
    with pytest.raises(ValueError, match="at least 2 people"):
        KernelRidgeCV().fit(X, X[:, 0], groups=np.zeros(20))
