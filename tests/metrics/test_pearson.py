import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import UndefinedMetricWarning

from sklearn_blbp import pearson_r, pearson_scorer


@given(st.integers(2, 50), st.integers(1, 3), st.integers(0, 99))
def test_equals_scipy(n_samples, n_targets, seed):
    rated, predicted = np.random.default_rng(seed).normal(
        5, 1, (2, n_samples, n_targets)
    )
    assert pearson_r(rated, predicted) == pytest.approx(
        pearsonr(rated, predicted)[0].mean()
    )


def test_constant_predictions_score_zero():
    X, y = np.zeros((7, 1)), np.arange(7) / 10
    with pytest.warns(UndefinedMetricWarning, match="constant"):
        assert pearson_scorer(DummyRegressor().fit(X, y), X, y) == 0


def test_rows_without_a_face_are_left_out():
    assert pearson_r([1, 9, 2, 3], [2, np.nan, 4, 6]) == pytest.approx(1)


@pytest.mark.parametrize(
    ("rated", "predicted", "why"),
    [
        ([1], [1], "at least 2 samples"),
        ([1, 2], [1, 2, 3], "shape"),
        ([1, np.nan], [1, 2], "NaN"),
    ],
)
def test_errors_say_why(rated, predicted, why):
    with pytest.raises(ValueError, match=why):
        pearson_r(rated, predicted)
