import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr

from sklearn_blbp._metrics.jackknife import correlation_moves, mean_moves


@given(st.integers(12, 40), st.integers(0, 99))
def test_moves_equal_leaving_each_person_out(n_photos, seed):
    random = np.random.default_rng(seed)
    x, y = random.normal(1000, 1, (2, n_photos))
    people = random.permutation(n_photos) % 7
    kept, factor = [people != person for person in range(9)], np.sqrt(6 / 7)
    r = [pearsonr(x[rows], y[rows])[0] - pearsonr(x, y)[0] for rows in kept]
    means = [x[rows].mean() - x.mean() for rows in kept]
    assert correlation_moves(x, y, people, 9) / factor == pytest.approx(r, abs=1e-9)
    assert mean_moves(x, people, 9) / factor == pytest.approx(means, abs=1e-9)


def test_an_r_that_rests_on_one_photo_moves_to_zero():
    x, y = np.eye(10)[0], np.arange(10.0)
    move = correlation_moves(x, y, np.arange(10), 10)[0]
    assert move == pytest.approx(-pearsonr(x, y)[0] * np.sqrt(0.9))
