import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import mean_absolute_error, root_mean_squared_error
from sklearn.model_selection import KFold

from sklearn_blbp import evaluate_predictions


def study(n_photos, seed=0):
    random = np.random.default_rng(seed)
    rated = random.normal(3, 1, n_photos).round(1)  # Rounding makes ties.
    return rated, rated + random.normal(0, 1, n_photos)


@given(st.integers(5, 60), st.integers(0, 99))
def test_figures_equal_scipy_and_scikit_learn(n_photos, seed):
    rated, predicted = study(n_photos, seed)
    row = evaluate_predictions(rated, predicted).loc["all"]
    assert row.pearson == pytest.approx(stats.pearsonr(rated, predicted)[0])
    assert row.spearman == pytest.approx(stats.spearmanr(rated, predicted)[0])
    assert row.mae == pytest.approx(mean_absolute_error(rated, predicted))
    assert row.rmse == pytest.approx(root_mean_squared_error(rated, predicted))
    assert row.baseline_rmse == pytest.approx(rated.std())


@pytest.mark.parametrize(
    ("name", "statistic"), [("pearson", stats.pearsonr), ("spearman", stats.spearmanr)]
)
def test_intervals_agree_with_scipys_bootstrap(name, statistic):
    pair = study(150)
    row = evaluate_predictions(*pair, confidence=0.8).loc["all"]
    expected = stats.bootstrap(
        pair,
        lambda x, y: statistic(x, y)[0],
        n_resamples=1500,
        paired=True,
        confidence_level=0.8,
        method="percentile",
        random_state=0,
    )
    assert [row[f"{name}_low"], row[f"{name}_high"]] == pytest.approx(
        expected.confidence_interval, abs=0.01
    )


def test_each_group_is_measured_on_its_own_photos():
    rated, predicted = study(40)
    predicted[0] = np.nan
    groups = pd.DataFrame({"sex": ["f", "m"] * 20, "site": [1] * 38 + [2, None]})
    table = evaluate_predictions(rated, predicted, groups=groups, baseline=3)
    assert table.n.to_dict() == {
        "all": 39,
        "sex=f": 19,
        "sex=m": 20,
        "site=1": 37,
        "site=2": 1,
        "site=(missing)": 1,
    }
    alone = evaluate_predictions(rated[1::2], predicted[1::2], baseline=3)
    assert table.loc["sex=m"].tolist() == pytest.approx(alone.loc["all"].tolist())
    assert np.isnan(table.pearson["site=2"])


@pytest.mark.parametrize("n_each", [8, 40])
def test_reliability_equals_the_share_of_true_variance(n_each):
    random = np.random.default_rng(0)
    scores = random.normal(0, 1, (2000, 1)) + random.normal(0, 3, (2000, 40))
    scores[random.random(scores.shape).argsort(axis=1) >= n_each] = np.nan
    rated = np.nanmean(scores, axis=1)
    row = evaluate_predictions(rated, rated, rater_scores=scores).loc["all"]
    assert row.reliability == pytest.approx(1 / (1 + 9 / n_each), abs=0.03)
    assert row.ceiling == pytest.approx(row.reliability**0.5)


@pytest.mark.parametrize(
    "wrong",
    [
        {"y_pred": [1, 2]},
        {"groups": ["a"]},
        {"rater_scores": np.ones((2, 3))},
        {"confidence": 95},
        {"folds": 3},
        {"folds": [0, 1, 1]},
        {"folds": [([0], [7])]},
        {"folds": [([0], [1, 2]), ([1], [0, 2])], "y_pred": np.ones((2, 3))},
        {"y_pred": [1, 2, 4], "folds": [([0], [1, 2]), ([1, 2], [0])]},
        {"y_true": [1, np.nan, 3]},
    ],
)
def test_bad_input_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        evaluate_predictions(**{"y_true": [1, 2, 3], "y_pred": [1, 2, 4]} | wrong)


def test_intervals_resample_people():
    rated, predicted = study(60)
    once = evaluate_predictions(rated, predicted).loc["all"]
    thrice = evaluate_predictions(
        np.tile(rated, 3), np.tile(predicted, 3), people=np.tile(np.arange(60), 3)
    ).loc["all"]
    assert thrice[1:].tolist() == pytest.approx(once[1:].tolist())


@pytest.mark.parametrize("n_photos", [8, 200])
def test_the_interval_of_the_bias_is_students(n_photos):
    rated, predicted = study(n_photos)
    row = evaluate_predictions(rated, predicted + 2).loc["all"]
    low, high = stats.ttest_rel(predicted + 2, rated).confidence_interval()
    assert row.bias == pytest.approx(row.mean_prediction - row.mean_rating)
    assert [row.bias_low, row.bias_high] == pytest.approx([low, high])


def test_four_people_get_no_interval():
    row = evaluate_predictions(*study(20), people=np.arange(20) % 4).loc["all"]
    assert row.filter(regex="_low|_high").isna().all()


def test_each_trait_is_measured_on_the_photos_that_have_it():
    (warm, guess), (old, other_guess) = study(30), study(30, seed=1)
    old[:9] = np.nan
    table = evaluate_predictions(
        pd.DataFrame({"warm": warm, "old": old}), np.column_stack([guess, other_guess])
    )
    assert table.loc["warm"].equals(evaluate_predictions(warm, guess))
    alone = evaluate_predictions(old[9:], other_guess[9:])
    pd.testing.assert_frame_equal(table.loc["old"], alone, rtol=1e-12)


def test_named_predictions_are_matched_by_name():
    ratings = pd.DataFrame({"up": range(9), "down": range(9, 0, -1)})
    assert evaluate_predictions(ratings, ratings[["down", "up"]]).mae.tolist() == [0, 0]


def test_a_groups_baseline_is_its_own_mean():
    rated, predicted = study(40)
    rated[20:] += 5
    table = evaluate_predictions(rated, predicted, groups=["a"] * 20 + ["b"] * 20)
    expected = [rated.std(), rated[:20].std(), rated[20:].std()]
    assert table.baseline_rmse.tolist() == pytest.approx(expected)


def test_folds_undo_each_models_shift_and_shrinkage():
    rated, predicted = study(40)
    folds = list(KFold(4).split(rated))
    by_fold = [predicted / (1 + fold) + 3 * fold for fold in range(4)]
    traits = np.stack([by_fold, np.negative(by_fold)], axis=-1)
    table = evaluate_predictions(np.c_[rated, rated], traits, folds=folds)
    r, rho = stats.pearsonr(rated, predicted)[0], stats.spearmanr(rated, predicted)[0]
    assert table.pearson.tolist() == pytest.approx([r, -r])
    assert table.spearman.tolist() == pytest.approx([rho, -rho])
    pooled = np.concatenate(
        [p[test] for p, (_, test) in zip(by_fold, folds, strict=True)]
    )
    assert table.pearson_pooled.iloc[0] == pytest.approx(
        stats.pearsonr(rated, pooled)[0]
    )


def test_one_split_is_measured_like_fixed_predictions():
    rated, predicted = study(60)
    split = [(np.arange(30), np.arange(30, 60))]
    pd.testing.assert_frame_equal(
        evaluate_predictions(rated, [predicted], folds=split),
        evaluate_predictions(rated[30:], predicted[30:]),
    )


def test_six_photos_in_folds_get_no_correlation():
    rated, predicted = study(6)
    table = evaluate_predictions(rated, [predicted] * 3, folds=KFold(3).split(rated))
    assert table.filter(regex="pearson|spearman").isna().all(axis=None)
    assert table.mae["all"] == pytest.approx(mean_absolute_error(rated, predicted))


def test_the_corrected_r_is_that_with_the_true_scores():
    random, rows = np.random.default_rng(0), []
    for _ in range(60):
        truth, other = random.normal(size=(2, 100))
        scores = truth[:, np.newaxis] + random.normal(0, 1.5, (100, 3))
        rows.append(
            evaluate_predictions(
                scores.mean(axis=1),
                0.6 * truth + 0.8 * other,
                rater_scores=scores,
                has_raters=False,
            )
        )
    table = pd.concat(rows)
    assert table.pearson.mean() < 0.5
    assert table.pearson_corrected.mean() == pytest.approx(0.6, abs=0.03)
    assert (
        (table.pearson_corrected_low < 0.6) & (table.pearson_corrected_high > 0.6)
    ).mean() >= 0.9
