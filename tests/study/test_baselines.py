import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import pearsonr
from sklearn.base import clone
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor

from sklearn_blbp import NoFaceError, evaluate_predictions, make_blbp_pipeline
from sklearn_blbp._study.folds import make_folds
from sklearn_blbp.baselines import paper_methods, reproduce_paper

GROUPS = np.arange(24) // 2


@pytest.fixture(scope="module")
def results(rated):
    return reproduce_paper(rated.data[:24], rated.target[:24], cv=3, groups=GROUPS)


def test_blbp_is_the_paper_preset():
    assert repr(paper_methods(2)["BLBP"]) == repr(make_blbp_pipeline(n_jobs=2))


def test_methods_share_no_step():
    steps = [step for method in paper_methods(2).values() for step in method]
    assert len(set(map(id, steps))) == len(steps)
    assert [step.n_jobs for step in steps if hasattr(step, "n_jobs")] == [2] * 6


@pytest.mark.parametrize(
    ("name", "n_features"), [("LBP", 36), ("Block LBP", 64 * 36), ("Gabor", 80)]
)
def test_whole_face_methods_take_the_nearest_face(rated, name, n_features):
    method = paper_methods()[name].fit(rated.data[:16], rated.target[:16])
    features = np.asarray(method[:-1].transform(rated.data[:24]), float)
    features = features.reshape(24, n_features)
    nearest = KNeighborsRegressor(1, metric="cosine")
    expected = nearest.fit(features[:16], rated.target[:16]).predict(features[16:])
    assert_allclose(method.predict(rated.data[16:24]), expected)


def test_the_rating_scale_does_not_matter_to_the_svr(rated):
    method = paper_methods()["Feature-point Gabor"]
    small, large = (
        clone(method).fit(rated.data[:16], y).predict(rated.data[16:24])
        for y in (rated.target[:16], 20 * rated.target[:16])
    )
    assert_allclose(large, 20 * small, rtol=1e-3)


def test_table_matches_a_loop_over_the_folds(rated, results):
    methods = paper_methods() | {"Accurate preset": make_blbp_pipeline("accurate")}
    assert list(results.table.index) == list(methods)
    X, y = rated.data, rated.target
    for name, method in methods.items():
        r = [
            pearsonr(y[test], method.fit(X[train], y[train]).predict(X[test]))[0]
            for train, test in results.search.cv
        ]
        expected = np.mean(r), np.std(r, ddof=1)
        assert_allclose(results.table.loc[name].iloc[:2], expected, atol=1e-4)
    assert results.table.loc["BLBP"].iloc[2:4].tolist() == [0.874, 0.852]
    assert results.table.loc["Accurate preset"].iloc[2:4].isna().all()


def test_small_folds_give_the_unbiased_r_and_no_mean_of_the_folds(rated):
    X, y, folds = rated.data[:9], rated.target[:9], list(KFold(3).split(range(9)))
    table = reproduce_paper(X, y, cv=folds).table
    assert table[["mean_r", "sd_r"]].isna().all(axis=None)
    by_fold = [
        make_blbp_pipeline().fit(X[rows], y[rows]).predict(X) for rows, _ in folds
    ]
    expected = evaluate_predictions(y, by_fold, folds=folds).loc["all"]
    assert_allclose(
        table.loc["BLBP", ["r", "r_low", "r_high"]],
        expected[["pearson", "pearson_low", "pearson_high"]],
        equal_nan=False,
    )


def test_six_photos_give_no_r(rated):
    table = reproduce_paper(rated.data[:6], rated.target[:6], cv=KFold(2)).table
    assert table.filter(regex="^(?!paper)").isna().all(axis=None)


def test_the_search_uses_the_same_folds(results):
    curve = results.search.cv_results_
    assert list(curve["param_blockhistogramtransformer__n_blocks"]) == [*range(1, 11)]
    assert_allclose(
        curve["mean_test_score"][[0, 7]], results.table.mean_r[["LBP", "BLBP"]]
    )


def test_groups_stay_together(results):
    for train, test in results.search.cv:
        assert set(GROUPS[train]).isdisjoint(GROUPS[test])


@pytest.mark.parametrize("groups", [np.arange(24), GROUPS])
def test_folds_are_shuffled_and_repeatable(groups):
    first, again = (
        np.concatenate([test for _, test in make_folds(3, groups)]) for _ in range(2)
    )
    assert_array_equal(first, again)
    assert first.tolist() != sorted(first) == list(range(24))


def test_given_folds_are_kept():
    ratings = np.ones(4)
    for cv in (KFold(2), KFold(2).split(ratings)):
        folds = make_folds(cv, np.arange(4))
        assert [test.tolist() for _, test in folds] == [[0, 1], [2, 3]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ratings": [1, 2]}, r"ratings must have shape \(6,\)"),
        ({"ratings": [np.nan] * 6}, "ratings contains NaN"),
        ({"groups": [0, 1]}, r"groups must have shape \(6,\)"),
        ({"cv": 1}, "cv must be an integer of at least 2"),
        ({"cv": 5}, "at least 2 photos in every fold"),
    ],
)
def test_bad_input_is_refused_before_any_photo_is_read(change, message):
    arguments = {"ratings": np.arange(6), "cv": 2} | change
    with pytest.raises(ValueError, match=message):
        reproduce_paper(["missing.jpg"] * 6, **arguments)


def test_a_photo_without_a_face_is_named(rated):
    photos = [*rated.data[:5], np.zeros((64, 64), np.uint8)]
    with pytest.raises(NoFaceError, match="row 5"):
        reproduce_paper(photos, rated.target[:6], cv=2)
