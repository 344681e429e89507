"""What both regressors do with several traits, gaps and weights."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict

from sklearn_blbp import BlockNearestScoreRegressor, KernelRidgeCV, pearson_r

RANDOM = np.random.default_rng(0)
X = RANDOM.random((120, 12))
Y = np.column_stack([X[:, 0] + X[:, 1], 5 - X[:, 2]]) + RANDOM.normal(0, 0.1, (120, 2))
GAPS = np.arange(120) % 3 == 0
REGRESSORS = [
    KernelRidgeCV(alphas=0.1),
    BlockNearestScoreRegressor(),
    BlockNearestScoreRegressor(3, rescale=True),
]


@pytest.fixture(params=REGRESSORS, ids=repr)
def regressor(request):
    return clone(request.param)


def test_a_missing_trait_costs_a_photo_no_other(regressor):
    table = pd.DataFrame(Y, columns=["warm", "old"]).astype("Float64")
    table.loc[GAPS, "old"] = pd.NA
    predicted = regressor.fit(X[:90], table[:90]).predict(X[90:])
    assert regressor.target_names_ == ["warm", "old"]
    for trait, rows in enumerate([np.arange(90), np.flatnonzero(~GAPS[:90])]):
        alone = clone(regressor).fit(X[rows], Y[rows, trait]).predict(X[90:])
        assert_allclose(predicted[:, trait], alone, atol=0.01)
    rated = ~GAPS[90:]
    pairs = (Y[90:, 0], predicted[:, 0]), (Y[90:, 1][rated], predicted[rated, 1])
    assert_allclose(
        pearson_r(table[90:], predicted, multioutput="raw_values"),
        [np.corrcoef(*pair)[0, 1] for pair in pairs],
    )
    assert regressor.score(X[90:], table[90:]) == pytest.approx(
        np.mean([r2_score(*pair) for pair in pairs])
    )


def test_each_trait_has_an_interval_from_its_own_ratings():
    ratings = Y * (1, 10)
    ratings[GAPS, 1] = np.nan
    _, intervals = KernelRidgeCV().fit(X, ratings).predict(X[:1], coverage=0.8)
    narrow, wide = np.diff(intervals[0])[:, 0]
    assert wide / narrow == pytest.approx(10, rel=0.3)


def test_masked_ratings_are_not_used(regressor):
    masked = np.ma.array(np.where(GAPS, -99, Y[:, 0]), mask=GAPS)
    expected = clone(regressor).fit(X[~GAPS], Y[~GAPS, 0]).predict(X)
    assert_allclose(regressor.fit(X, masked).predict(X), expected)


def test_a_trait_that_nobody_has_is_named(regressor):
    with pytest.raises(ValueError, match="old is NaN"):
        regressor.fit(X, pd.DataFrame({"warm": Y[:, 0], "old": np.nan}))


def test_weights_are_routed(regressor):
    ratings, folds = np.where(GAPS, 99, Y[:, 0]), KFold(2)
    with sklearn.config_context(enable_metadata_routing=True):
        regressor.set_fit_request(sample_weight=True)
        predicted = cross_val_predict(
            regressor, X, ratings, cv=folds, params={"sample_weight": ~GAPS}
        )
    assert predicted.max() < 3


def test_the_lookup_weighs_each_blocks_vote():
    faces = np.array([[[9, 1], [9, 1]], [[1, 9], [1, 9]]])
    model = BlockNearestScoreRegressor().fit(faces, [2, 6], sample_weight=[3, 1])
    assert model.predict(np.array([[[8, 2], [2, 8]]])).tolist() == [3]


@pytest.mark.parametrize("regressor", [KernelRidgeCV(), BlockNearestScoreRegressor(3)])
def test_each_trait_can_have_its_own_weights(regressor):
    random = np.random.default_rng(0)
    X, y = random.random((40, 6)), random.random((40, 2))
    counts = random.integers(1, 9, (40, 2))
    counts[:, 1] = counts[:, 0].clip(max=3)  # The first trait then sets the scale.
    together = clone(regressor).fit(X, y, sample_weight=counts)
    alone = clone(regressor).fit(X, y[:, 0], sample_weight=counts[:, 0])
    assert_allclose(together.predict(X)[:, 0], alone.predict(X), atol=1e-4)
    same = clone(regressor).fit(X, y, sample_weight=counts[:, 0])
    assert not np.allclose(together.predict(X)[:, 1], same.predict(X)[:, 1])
    assert together.score(X, y, counts) != together.score(X, y, counts[:, 0])
