"""Reduce one trait's ratings to a mean for each photo, and the errors of those means.

The means are corrected for the raters' leniency, which shows when raters share photos.
What stays unknown of a rater's leniency is an error that the rater's photos have in
common, so the errors form a covariance matrix.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import linalg, sparse
from sklearn.utils import gen_batches

from .._metrics.variances import Ratings, Variances, fit_variances

# Little can be told from a few ratings, so each estimate starts from a usual value,
# which counts as so many observations.
_PRIOR_COUNT = 2
_USUAL_LENIENCY = 0.5  # Its variance, as a share of the noise.
_PRIOR_RATINGS = 20  # Behind the guess that a rater or a photo has the usual noise.
_SLOPE_VARIANCE = 0.25**2  # Among raters, of how closely they follow the others.
_LEAST_SLOPE = 0.05
_FADING_RATINGS = 50
_RATERS_AT_ONCE = 1000


class WeightedRatings(NamedTuple):
    """Ratings with their variances. A rating's noise is divided by its weight."""

    ratings: Ratings
    weights: np.ndarray
    variances: Variances
    n_repeats: int  # The ratings after each photo's first. Only they show the noise.

    @classmethod
    def of(cls, ratings: Ratings, has_raters: bool) -> Self:
        """Fit the variances, and weigh the raters if they are known."""
        # The leniency of raters who gave one rating each is part of the noise.
        has_raters = has_raters and np.bincount(ratings.rater).max() > 1
        ratings = ratings if has_raters else ratings.without_raters()
        photos, raters, noise = fit_variances(ratings)
        n_repeats = len(ratings.score) - len(np.unique(ratings.photo))
        noise = _blend(noise, n_repeats, (photos + noise) / 2, _PRIOR_COUNT)
        usual = _USUAL_LENIENCY * noise * has_raters
        raters = _blend(raters, ratings.rater.max(), usual, _PRIOR_COUNT)
        weights = np.ones(len(ratings.score))
        if has_raters:
            weights = _rater_weights(ratings, photos / noise, noise)
        return cls(ratings, weights, Variances(photos, raters, noise), n_repeats)

    def noise_by_photo(self) -> np.ndarray:
        """Return the noise of each rating's photo, as a multiple of the usual noise."""
        (photo, rater, score), (_, raters, noise) = self.ratings, self.variances
        corrected = _centred(score, rater, noise / raters) if raters else score
        return _relative_variance(_centred(corrected, photo), photo)


def _blend(estimate: Any, count: Any, usual: float, prior_count: int) -> Any:
    return (count * estimate + prior_count * usual) / (count + prior_count)


def _centred(
    values: np.ndarray, labels: np.ndarray, shrinkage: float = 0
) -> np.ndarray:
    """Subtract the mean of the values with the same label, or a part of that mean."""
    counts = np.bincount(labels)[labels]
    return values - np.bincount(labels, values)[labels] / (counts + shrinkage)


def _relative_variance(residuals: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return, for each residual, its label's variance divided by the usual variance."""
    squares, n_free = np.bincount(labels, residuals**2), np.bincount(labels).clip(1) - 1
    if not squares.any():
        return np.ones(len(labels))
    relative = squares * n_free.sum() / squares.sum()
    return ((relative + _PRIOR_RATINGS) / (n_free + _PRIOR_RATINGS))[labels]


def _rater_weights(ratings: Ratings, photo_ratio: float, noise: float) -> np.ndarray:
    """Give more weight to the raters who follow the others closely."""
    photo, rater, score = ratings
    own, counts = _centred(score, rater), np.bincount(photo)[photo]
    totals = np.bincount(photo, own)[photo] - own
    others = _centred(totals * photo_ratio / (1 + (counts - 1) * photo_ratio), rater)
    prior = noise / _SLOPE_VARIANCE
    products, squares = (np.bincount(rater, others * x)[rater] for x in (own, others))
    slopes = (products + prior) / (squares + prior)
    noises = _relative_variance(own - slopes * others, rater)
    # Both estimates are rough, so the square root does better than the ratio itself.
    weights = np.sqrt(slopes.clip(_LEAST_SLOPE) / noises)
    # The norm is the plain mean of all kinds of rater, and weights would favour the
    # most common taste. They therefore fade as a photo gets more ratings.
    return _blend(1, counts, weights / weights.mean(), _FADING_RATINGS)


class Evidence(NamedTuple):
    """Some photos' corrected means, and the two parts of their errors' covariance."""

    means: np.ndarray
    counts: np.ndarray  # The sum of the weights, by which the noise is divided.
    leniency: np.ndarray  # (photos, photos)

    @classmethod
    def of(cls, weighted: WeightedRatings, photos: np.ndarray) -> Self:
        """Estimate these photos' means by generalised least squares."""
        (photo, rater, score), weights, (_, raters, noise), _ = weighted
        by_rater, totals = (
            sparse.csr_array((values, (photo, rater)))[photos].tocsc()
            for values in (weights, weights * score)
        )
        counts = by_rater.sum(axis=1)
        # Integrating out a rater's leniency takes this much from each of the ratings.
        discounts = raters / (noise + raters * by_rater.sum(axis=0))
        precision = np.diag(counts)
        for some in gen_batches(len(discounts), _RATERS_AT_ONCE):
            part = by_rater[:, some].toarray() * np.sqrt(discounts[some])
            precision -= part @ part.T
        covariance = linalg.inv(precision.T, overwrite_a=True)
        moments = totals.sum(axis=1) - by_rater @ (discounts * totals.sum(axis=0))
        means = covariance @ moments
        covariance[np.diag_indices(len(photos))] -= 1 / counts
        covariance *= noise
        return cls(means, counts, covariance)

    def take(self, rows: slice) -> "Evidence":
        """Return the evidence on some of the photos."""
        return Evidence(self.means[rows], self.counts[rows], self.leniency[rows, rows])
