"""Small versions of benchmarks/simulation.py: studies whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from sklearn_blbp._metrics.evaluation import rows_by_group
from sklearn_blbp._metrics.figures import (
    compare_groups,
    compare_models,
    measure_predictions,
)
from sklearn_blbp._metrics.predictions import Predictions

N_STUDIES = 200


def ridge(X, y):
    centred = X - X.mean(axis=0)
    gram = centred.T @ centred + np.eye(X.shape[1])
    slopes = np.linalg.solve(gram, centred.T @ y)
    return lambda new: (new - X.mean(axis=0)) @ slopes + y.mean()


def lookup(X, y):
    def predict(new):
        blocks = [cdist(new[:, [j]], X[:, [j]]) for j in range(X.shape[1])]
        return np.mean([y[distances.argmin(axis=1)] for distances in blocks], axis=0)

    return predict


def cross_validate(fit, X, y, fold, people=None):
    is_rated = ~np.isnan(y)
    trains = [(fold != number) & is_rated for number in range(fold.max() + 1)]
    models = [fit(X[train], y[train]) for train in trains]
    by_fold = np.array([model(X) for model in models])
    people = np.arange(len(y)) if people is None else people
    return Predictions(y, by_fold, fold, people), models


def draw(random, n_photos, r, n_features=5):
    X = random.normal(size=(n_photos, n_features))
    return X, r * X[:, 0] + np.sqrt(1 - r**2) * random.normal(size=n_photos)


def true_r(models, r, n_features=5):
    """A linear model's r on new photos follows from its slopes."""
    slopes = [m(np.eye(n_features)) - m(np.zeros((1, n_features))) for m in models]
    return np.mean([r * b[0] / np.linalg.norm(b) for b in slopes])


FOLDS = {
    "ten of 30": (30, lambda y: np.arange(30) % 10),
    "ten of 20": (20, lambda y: np.arange(20) % 10),
    "leave one out": (30, lambda y: np.arange(30)),
    "uneven": (60, lambda y: np.log2(np.arange(4, 64)).astype(int) - 2),
    "by rating": (100, lambda y: y.argsort().argsort() // 20),
}


@pytest.mark.parametrize("r", [0, 0.8])
@pytest.mark.parametrize("design", FOLDS)
def test_r_is_unbiased_and_its_interval_holds(design, r):
    random, (n_photos, folds), rows = np.random.default_rng(0), FOLDS[design], []
    for _ in range(N_STUDIES):
        X, y = draw(random, n_photos, r)
        held_out, models = cross_validate(ridge, X, y, folds(y))
        ends = held_out.correlation().columns("r", 0.95).values()
        rows.append(np.array([*ends]) - true_r(models, r))
    error, low, high = np.transpose(rows)
    assert abs(error.mean()) < 0.05
    assert np.mean((low <= 0) & (high >= 0)) >= 0.9
    assert np.mean(low > 0) <= 0.07


@pytest.mark.parametrize(("fit", "n_features"), [(ridge, 2), (lookup, 12)])
def test_r_is_unbiased_in_a_group_that_the_features_show(fit, n_features):
    random, rows = np.random.default_rng(0), []
    for _ in range(N_STUDIES):
        X, y = draw(random, 30, 0, n_features)
        X[:15, 1] += 5
        held_out, _ = cross_validate(fit, X, y, random.permutation(30) % 10)
        rows += [held_out.correlation(g).value for g in np.split(np.arange(30), 2)]
    assert abs(np.mean(rows)) < 0.05


def test_repeated_people_and_missing_ratings_do_not_narrow_the_interval():
    X, y = draw(np.random.default_rng(0), 40, 0.6)
    fold, people = np.arange(40) % 5, np.arange(120) % 40
    once, _ = cross_validate(ridge, X, y, fold)
    rated = np.where(np.arange(120) < 80, y[people], np.nan)
    repeated = Predictions(rated, once.by_fold[:, people], fold[people], people)
    expected = measure_predictions(once) | {"n": 80}
    assert measure_predictions(repeated) == pytest.approx(expected)


def test_a_constant_model_counts_as_an_r_of_zero():
    X, y = draw(np.random.default_rng(0), 4000, 0.8)
    by_fold, people = np.array([X[:, 0], np.full(4000, 0.1)]), np.arange(4000)
    half = Predictions(y, by_fold, people % 2, people)
    assert half.correlation().value == pytest.approx(0.4, abs=0.02)
    neither = Predictions(y, np.ones((2, 4000)) * [[1], [2]], people % 2, people)
    assert np.isnan([*neither.correlation().columns("r", 0.95).values()]).all()


def test_a_kernel_that_predicts_zero_for_new_photos_has_no_r():
    def narrow_kernel(X, y):
        return lambda new: np.exp(-cdist(new, X, "sqeuclidean")) @ y

    random, fold = np.random.default_rng(0), np.arange(30) % 10
    studies = [draw(random, 30, 0, 20) for _ in range(N_STUDIES)]
    runs = [cross_validate(narrow_kernel, X, y, fold)[0] for X, y in studies]
    assert abs(np.mean([run.correlation().value for run in runs])) < 0.05


def test_sites_that_differ_by_chance_are_not_called_predictable():
    random, site, verdicts = np.random.default_rng(0), np.arange(120) % 6, []
    for _ in range(N_STUDIES):
        X, y = draw(random, 120, 0, 20)
        site_X, site_y = draw(random, 6, 0, 20)
        held_out, _ = cross_validate(ridge, X + site_X[site], y + site_y[site], site)
        verdicts.append(measure_predictions(held_out)["pearson_low"] > 0)
    assert np.mean(verdicts) <= 0.07


@pytest.mark.parametrize(("r", "least", "most"), [(0, 0, 0.07), (0.8, 0.9, 1)])
def test_a_model_beats_another_only_when_it_is_better(r, least, most):
    random, fold, verdicts = np.random.default_rng(0), np.arange(60) % 10, []
    for _ in range(N_STUDIES):
        X, y = draw(random, 60, r, 10)
        pair = [cross_validate(ridge, half, y, fold)[0] for half in np.hsplit(X, 2)]
        row = compare_models(*pair)
        verdicts.append(row["difference_low"] > 0 or row["difference_high"] < 0)
    assert least <= np.mean(verdicts) <= most


def test_models_are_compared_on_the_photos_of_both():
    X, y = draw(np.random.default_rng(0), 50, 0.6)
    X[:10, 0] = np.nan
    fold, people = np.zeros(50, int), np.arange(50)
    row = compare_models(*(Predictions(y, X.T[[j]], fold, people) for j in (0, 1)))
    first, second = (stats.pearsonr(y[10:], X[10:, j])[0] for j in (0, 1))
    assert (row["n"], row["difference"]) == (40, pytest.approx(first - second))


@pytest.mark.parametrize(("n_groups", "n_rows"), [(2, 1), (8, 8)])
def test_groups_that_are_alike_seldom_differ_in_any_figure(n_groups, n_rows):
    random, verdicts = np.random.default_rng(0), []
    groups = rows_by_group(np.arange(96) % n_groups, 96)
    for _ in range(N_STUDIES):
        X, y = draw(random, 96, 0.5)
        held_out, _ = cross_validate(ridge, X, y, random.permutation(96) % 10)
        table = compare_groups(held_out, groups)
        lows, highs = (table.filter(like=end).to_numpy() for end in ("_low", "_high"))
        verdicts.append(np.any((lows > 0) | (highs < 0)))
    assert len(table) == n_rows
    assert np.mean(verdicts) <= 0.07


def test_real_differences_between_groups_are_found():
    X, y = draw(np.random.default_rng(0), 203, 0.8)
    labels = np.repeat(["a", "b", "too few"], [100, 100, 3])
    y[100:] = 1 + X[100:, 4]
    held_out = Predictions(y, X.T[:1], np.zeros(203, int), np.arange(203))
    (row,) = compare_groups(held_out, rows_by_group(labels, 203)).itertuples()
    assert (row.group, row.versus, row.n) == ("b", "a", 100)
    assert row.pearson_high < 0 and row.bias_high < 0
    welch = stats.ttest_ind(y[100:200], y[:100], equal_var=False)
    expected = welch.confidence_interval(1 - 0.05 / 3)
    assert [row.mean_rating_low, row.mean_rating_high] == pytest.approx(
        expected, abs=0.01
    )


def test_groups_with_no_r_are_still_compared_in_their_means():
    X, y = draw(np.random.default_rng(0), 30, 0.5)
    held_out, _ = cross_validate(ridge, X, y, np.arange(30) % 10)
    table = compare_groups(held_out, rows_by_group(np.arange(30) < 6, 30))
    assert pd.isna(table.pearson[0]) and pd.notna(table.bias_low[0])
    assert compare_groups(held_out, rows_by_group(np.arange(30) < 2, 30)).empty
