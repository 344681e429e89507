"""How well raters agree, from one trait's (photos, raters) table of scores."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from scipy.sparse import sparray

from .variances import Ratings, Variances, fit_variances

FEWEST_PHOTOS = 5  # That have two ratings or more. Fewer do not show the noise.
_Z_95 = 1.96


class Reliability(NamedTuple):
    """How reliable one trait's ratings are. NaN marks what they cannot tell."""

    n_ratings: int
    n_raters: float
    ratings_per_photo: float  # The harmonic mean.
    reliability: float = np.nan  # Of the photos' plain means, with a 95% interval.
    reliability_low: float = np.nan
    reliability_high: float = np.nan
    icc_2_1: float = np.nan
    icc_2_k: float = np.nan
    cronbach_alpha: float = np.nan
    icc_1_1: float = np.nan
    icc_1_k: float = np.nan
    photo_share: float = np.nan  # Of the variance of a single rating.
    rater_share: float = np.nan
    noise_share: float = np.nan

    @property
    def ceiling(self) -> float:
        """The r between the photos' means and their true scores."""
        return self.reliability**0.5


def measure_reliability(
    scores: np.ndarray | sparray, has_raters: bool = True
) -> Reliability:
    """Fit the variances of photos, raters and noise, and derive each figure from them.

    ``scores`` is sparse, or has NaN in its gaps. ``has_raters`` says whether each of
    its columns is one person. If not, the raters' leniency is part of the noise.
    """
    ratings = Ratings.of(scores).renumbered()
    counts = np.bincount(ratings.photo)
    n_raters = len(np.unique(ratings.rater)) if has_raters else np.nan
    k = len(counts) / np.sum(1 / counts) if len(counts) else np.nan
    found = Reliability(len(ratings.score), n_raters, k)
    if np.sum(counts > 1) < FEWEST_PHOTOS or np.ptp(ratings.score) == 0:
        return found

    has_raters = has_raters and ratings.shows_leniency
    ratings = ratings if has_raters else ratings.without_raters()
    photos, raters, noise = variances = fit_variances(ratings)
    of_means = photos + error_of_means(ratings, variances)
    low, high = _interval(ratings, variances)
    # The one-way model takes all that varies within a photo for error.
    icc_1_k = max(1 - (raters + noise) / k / of_means, 0)
    found = found._replace(
        reliability=photos / of_means,
        reliability_low=low,
        reliability_high=high,
        icc_1_1=spearman_brown(icc_1_k, 1 / k),
        icc_1_k=icc_1_k,
        photo_share=photos / sum(variances),
        noise_share=noise / sum(variances),
    )
    if not has_raters:
        return found
    return found._replace(
        icc_2_1=found.photo_share,
        icc_2_k=spearman_brown(found.photo_share, k),
        cronbach_alpha=found.reliability,
        rater_share=raters / sum(variances),
    )


def spearman_brown(reliability: float, factor: float) -> float:
    """Predict the reliability of a mean over ``factor`` times as many raters."""
    return factor * reliability / (1 + (factor - 1) * reliability)


def error_of_means(ratings: Ratings, variances: Variances) -> float:
    """Return the variance that noise and leniency add to the photos' plain means."""
    of_leniency, of_noise = _shares_in_means(ratings)
    return of_leniency * variances.raters + of_noise * variances.noise


def _shares_in_means(ratings: Ratings) -> tuple[float, float]:
    """Return the shares of the variances of leniency and noise that reach the means.

    Leniency that all photos share moves their means alike, so it is no error. Its share
    is 0 for a full table, and that of the noise if no two photos share a rater.
    """
    counts = np.bincount(ratings.photo)
    n_photos, of_noise = len(counts), float(np.mean(1 / counts))
    weight_of_rater = np.bincount(ratings.rater, 1 / counts[ratings.photo]) / n_photos
    unshared = max(of_noise - float(weight_of_rater @ weight_of_rater), 0)
    return unshared * n_photos / (n_photos - 1), of_noise


def _interval(ratings: Ratings, variances: Variances) -> np.ndarray:
    """Return the 95% interval of the reliability, which for a full table is Feldt's.

    One minus the reliability is a ratio of two variances, so its estimate follows an F
    distribution. With gaps, the degrees of freedom are Satterthwaite's approximations.
    """
    counts, n_raters = np.bincount(ratings.photo), ratings.rater.max() + 1
    of_leniency, of_noise = _shares_in_means(ratings)
    error = error_of_means(ratings, variances)
    of_means = variances.photos + error
    of_each_mean = variances.photos + error / of_noise / counts
    means_df = (len(counts) - 1) * np.mean((of_means / of_each_mean) ** 2)

    shared_raters = (n_raters - 1) * (1 - of_leniency / of_noise)
    noise_df = max(counts.sum() - len(counts) - shared_raters, 1)
    leniency = of_leniency * variances.raters / error
    error_df = 1 / (1 / noise_df + leniency**2 / max(n_raters - 1, 1))
    quantiles = stats.f.ppf([0.975, 0.025], means_df, error_df)
    return np.maximum(1 - error / of_means * quantiles, 0)


def rater_agreement(scores: np.ndarray | sparray, raters: list[str]) -> pd.DataFrame:
    """Correlate each rater with the mean of the others, and flag the odd ones.

    A flag needs the upper end of r's 95% interval: below 0 for "reversed", and below
    half the median rater's r for "low". ``power`` is the chance that a rater with so
    many photos is flagged for answering at random.
    """
    ratings = Ratings.of(scores)
    own = pd.Series(ratings.score).groupby(ratings.rater)
    names = [raters[column] for column in own.size().index]
    ratings, is_reversed = ratings.renumbered(), np.zeros(len(names), bool)
    # Of two raters who disagree, nothing tells which is at fault.
    can_blame = len(names) > 2
    # A reversed rater cancels a good one in the mean of the others, so that good raters
    # look bad too. The worst are therefore left out of that mean, a few at a time.
    while True:
        n, agreement = _agreement(ratings, is_reversed)
        precision = np.sqrt(np.where((n > 3) & can_blame, n - 3, np.nan))
        upper = np.tanh(np.arctanh(agreement.clip(-0.999, 0.999)) + _Z_95 / precision)
        suspects = np.flatnonzero((upper < 0) & ~is_reversed)
        if not len(suspects) or np.sum(~is_reversed) <= 2:
            break
        worst_first = suspects[np.argsort(upper[suspects])]
        is_reversed[worst_first[: 1 + len(names) // 100]] = True

    limit = np.fmax(pd.Series(agreement[~is_reversed]).dropna().median() / 2, 0)
    faults = {
        "constant": (own.nunique() == 1) & (own.size() > 3),
        "reversed": is_reversed & (upper < 0),
        "low": upper < limit,
    }
    power = stats.norm.cdf(np.arctanh(limit) * precision - _Z_95)
    table = {"rater": names, "n": n, "mean": own.mean(), "sd": own.std(ddof=0)}
    table |= {
        "agreement": agreement,
        "flag": np.select([*faults.values()], [*faults], ""),
    }
    return pd.DataFrame(table | {"power": np.nan_to_num(power)}).reset_index(drop=True)


def _agreement(
    ratings: Ratings, is_left_out: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each rater's number of shared photos, and r with the others' mean."""
    photo, rater, score = ratings
    is_counted = ~is_left_out[rater]
    n_others = np.bincount(photo, is_counted)[photo] - is_counted
    totals = np.bincount(photo, score * is_counted)[photo] - score * is_counted
    shared = n_others > 0
    rater, n_raters = rater[shared], len(is_left_out)
    n = np.bincount(rater, minlength=n_raters)

    def standardise(values: np.ndarray) -> np.ndarray:
        centred = values - np.bincount(rater, values)[rater] / n[rater]
        lengths = np.sqrt(np.bincount(rater, centred**2))[rater]
        # Values that differ only by rounding error count as constant.
        return centred / np.where(lengths > 1e-10 * np.abs(values), lengths, np.nan)

    own, others = score[shared], totals[shared] / n_others[shared]
    r = np.bincount(rater, standardise(own) * standardise(others), n_raters)
    return n, np.where(n >= 3, r.clip(-1, 1), np.nan)
