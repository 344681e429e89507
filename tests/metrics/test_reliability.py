import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import minimize
from scipy.sparse import coo_array

from sklearn_blbp._metrics.reliability import measure_reliability, rater_agreement
from sklearn_blbp._metrics.variances import Ratings, fit_variances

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


def thinned(scores, counts, seed=1):
    """Keep so many of each photo's scores."""
    ranks = np.random.default_rng(seed).random(scores.shape).argsort(axis=1)
    return np.where(ranks < np.reshape(counts, (-1, 1)), scores, np.nan)


def test_the_published_example():
    found = measure_reliability(JUDGES)._asdict()
    published = {"icc_1_1": 0.17, "icc_2_1": 0.29, "icc_1_k": 0.44, "icc_2_k": 0.62}
    published |= {"cronbach_alpha": 0.91, "ratings_per_photo": 4}
    assert {name: found[name] for name in published} == pytest.approx(
        published, abs=0.005
    )


@settings(max_examples=25, deadline=None)
@given(st.integers(5, 30), st.integers(2, 9), st.integers(0, 99))
def test_a_full_table_gives_alpha_and_feldts_interval(n_photos, k, seed):
    scores = panel(n_photos, k, seed) + 3 * np.arange(k) + np.c_[:n_photos]
    alpha = k / (k - 1) * (1 - scores.var(axis=0).sum() / scores.sum(axis=1).var())
    f = stats.f(n_photos - 1, (n_photos - 1) * (k - 1))
    expected = np.maximum(1 - (1 - alpha) * np.r_[1, f.ppf([0.975, 0.025])], 0)
    found = measure_reliability(scores)
    assume(found.rater_share > 0 and alpha > 0)
    interval = [found.reliability_low, found.reliability_high]
    assert [found.cronbach_alpha, *interval] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("shape", [(25, 8), (8, 25)])
def test_the_variances_maximise_the_restricted_likelihood(shape):
    counts = 1 + np.arange(shape[0]) * 3 % shape[1]
    photo, rater, y = ratings = Ratings.of(thinned(panel(*shape, seed=3), counts))
    contrasts = np.diff(np.eye(len(y)), axis=0)
    parts = [photo == photo[:, None], rater == rater[:, None], np.eye(len(y))]

    def deviance(variances):
        covariance = contrasts @ np.tensordot(variances, parts, 1) @ contrasts.T
        return -stats.multivariate_normal(cov=covariance).logpdf(contrasts @ y)

    expected = minimize(deviance, [1, 1, 1], bounds=[(1e-6, None)] * 3).x
    assert fit_variances(ratings) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("n_raters", [100, 600])
def test_leniency_is_error_where_photos_have_different_raters(n_raters):
    found = measure_reliability(thinned(panel(1200, n_raters), 5))
    shares = found.photo_share, found.rater_share, found.noise_share
    assert shares == pytest.approx(np.array([1, 0.5, 2]) / 3.5, abs=0.04)
    assert found.cronbach_alpha == pytest.approx(1 / (1 + 2.5 / 5), abs=0.03)


def test_a_few_well_rated_photos_do_not_speak_for_the_rest():
    counts = np.array([20] * 15 + [1] * 87)
    studies = [thinned(panel(102, 60, seed), counts, seed) for seed in range(30)]
    found = [measure_reliability(scores) for scores in studies]
    true = 1 / (1 + 2.5 * np.mean(1 / counts))
    assert np.mean([one.reliability for one in found]) == pytest.approx(true, abs=0.04)
    assert sum(f.reliability_low < true < f.reliability_high for f in found) >= 27


@pytest.mark.parametrize("seed", range(5))
def test_noise_gives_figures_between_0_and_1(seed):
    scores = thinned(np.random.default_rng(seed).normal(size=(30, 20)), 2)
    figures = np.array(measure_reliability(scores)[3:])
    assert ((figures >= 0) & (figures <= 1)).all()


def test_unknown_raters_give_the_one_way_model_in_any_order():
    found = measure_reliability(JUDGES, has_raters=False)
    assert np.isnan([found.icc_2_1, found.cronbach_alpha, found.rater_share]).all()
    assert [found.icc_1_k, found.reliability] == pytest.approx([0.44] * 2, abs=0.005)
    in_order = measure_reliability(np.sort(JUDGES)[::-1], has_raters=False)
    assert in_order == pytest.approx(found, abs=1e-5, nan_ok=True)


def test_raters_of_one_photo_each_are_as_good_as_unknown():
    scores = coo_array((JUDGES.ravel() - 1, (np.arange(24) // 4, np.arange(24))))
    found = measure_reliability(scores)
    assert (found.n_ratings, found.n_raters) == (24, 24)
    assert found.reliability == pytest.approx(0.44, abs=0.005)
    assert np.isnan(found.rater_share)


@pytest.mark.parametrize(
    "scores",
    [
        JUDGES[:4],
        thinned(panel(50, 4), [4] * 4 + [1] * 46),
        np.ones((9, 3)),
        np.full((9, 3), np.nan),
        np.empty((0, 3)),
    ],
)
def test_the_reliability_is_withheld_where_the_ratings_cannot_tell_it(scores):
    assert np.isnan(measure_reliability(scores)[3:]).all()


def test_raters_who_agree_exactly_are_reliable():
    scores = np.c_[:20] + np.array([0.0, 0, 3])
    assert measure_reliability(scores).reliability == pytest.approx(1, abs=1e-5)


def test_reversed_careless_and_constant_raters_show():
    scores = panel(400, 12)
    scores[:, 0] *= -1
    scores[:, 1] = np.random.default_rng(1).permutation(scores[:, 1])
    scores[:, 2] = 0.1
    scores[:50, 3] = np.nan
    table = rater_agreement(scores, list("abcdefghijkl"))
    assert table.flag.tolist() == ["reversed", "low", "constant", *[""] * 9]
    others = np.delete(scores, [0, 3], axis=1).mean(axis=1)
    assert table.agreement[3] == pytest.approx(
        np.corrcoef(scores[50:, 3], others[50:])[0, 1]
    )
    assert table.n[3] == 350


@pytest.mark.parametrize("stretch", [1, 3])
def test_one_reversed_rater_of_three_is_the_only_one_flagged(stretch):
    scores = (panel(100, 3) + np.c_[:100] / 10) * [1, -stretch, 1]
    assert rater_agreement(scores, list("abc")).flag.tolist() == ["", "reversed", ""]


def test_neither_of_two_raters_is_blamed():
    table = rater_agreement(panel(200, 2) * [1, -1], list("ab"))
    assert table.flag.tolist() == ["", ""]
    assert table.power.tolist() == [0, 0]


@pytest.mark.parametrize("n_photos", [17, 80])
def test_power_is_the_share_of_random_raters_who_are_flagged(n_photos):
    scores = panel(n_photos, 3000)
    scores[:, :300] = np.random.default_rng(1).normal(size=(n_photos, 300))
    table = rater_agreement(scores, [""] * 3000)
    caught = np.mean(table.flag[:300] != "")
    assert table.power.mean() == pytest.approx(caught, abs=0.08)
