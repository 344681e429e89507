import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_blbp._metrics.reliability import (
    as_sparse,
    intraclass_correlations,
    rater_agreement,
)

# Table 2 of Shrout and Fleiss (1979): six targets and four judges.
JUDGES = np.array(
    [
        [9, 2, 5, 8],
        [6, 1, 3, 2],
        [8, 4, 6, 8],
        [7, 1, 2, 6],
        [10, 5, 6, 9],
        [6, 2, 4, 7],
    ],
    float,
)


def panel(n_photos, n_raters, seed=0):
    """Scores whose variances are 1 for photos, 0.5 for raters and 2 for noise."""
    random = np.random.default_rng(seed)
    photos, raters = random.normal(size=(n_photos, 1)), random.normal(size=n_raters)
    return photos + 0.5**0.5 * raters + random.normal(0, 2**0.5, (n_photos, n_raters))


def test_the_published_example():
    found = intraclass_correlations(as_sparse(JUDGES), has_raters=True)
    published = {"icc_1_1": 0.17, "icc_2_1": 0.29, "icc_1_k": 0.44, "icc_2_k": 0.62}
    published |= {"cronbach_alpha": 0.91, "ratings_per_photo": 4}
    assert found == pytest.approx(published, abs=0.005)


@given(st.integers(4, 30), st.integers(2, 9), st.integers(0, 99))
def test_alpha_equals_its_definition(n_photos, k, seed):
    scores = panel(n_photos, k, seed)
    expected = k / (k - 1) * (1 - scores.var(axis=0).sum() / scores.sum(axis=1).var())
    found = intraclass_correlations(as_sparse(scores), has_raters=True)
    assert found["cronbach_alpha"] == pytest.approx(expected, abs=1e-6)


def test_gaps_leave_the_variances_as_they_are():
    scores = panel(2000, 400)
    scores[np.random.default_rng(1).random(scores.shape).argsort(axis=1) >= 5] = np.nan
    found = intraclass_correlations(as_sparse(scores), has_raters=True)
    assert found["icc_2_1"] == pytest.approx(1 / 3.5, abs=0.025)
    assert found["icc_2_k"] == pytest.approx(1 / (1 + 2.5 / 5), abs=0.025)
    assert found["cronbach_alpha"] == pytest.approx(1 / (1 + 2 / 5), abs=0.025)


def test_unknown_raters_give_only_the_one_way_model():
    found = intraclass_correlations(as_sparse(JUDGES), has_raters=False)
    assert np.isnan([found["icc_2_1"], found["icc_2_k"], found["cronbach_alpha"]]).all()
    assert found["icc_1_k"] == pytest.approx(0.44, abs=0.005)


def test_reversed_careless_and_constant_raters_show():
    scores = panel(400, 12)
    scores[:, 0] *= -1
    scores[:, 1] = np.random.default_rng(1).permutation(scores[:, 1])
    scores[:, 2] = 0
    scores[:50, 3] = np.nan
    table = rater_agreement(as_sparse(scores), list("abcdefghijkl"))
    assert table.flag.tolist() == ["reversed", "low", "constant", *[""] * 9]
    others = np.delete(scores, 3, axis=1).mean(axis=1)
    assert table.agreement[3] == pytest.approx(
        np.corrcoef(scores[50:, 3], others[50:])[0, 1]
    )
    assert table.n[3] == 350
