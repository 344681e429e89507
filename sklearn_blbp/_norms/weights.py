"""Put one trait's raters on an equal footing, and find how noisy their ratings are."""

from typing import Any, NamedTuple, Self

import numpy as np

from .._metrics.variances import Ratings, Variances, fit_variances

# Little can be told from a few ratings, so each estimate starts from a usual value,
# which counts as so many observations.
_PRIOR_COUNT = 2
_USUAL_LENIENCY = 0.5  # Its variance, as a share of the noise.
_PRIOR_RATINGS = 20  # Behind the guess that a rater or a photo has the usual variance.
_SLOPE_VARIANCE = 0.25**2  # Among raters, of how closely they follow the others.
_LEAST_SLOPE = 0.05
_FADING_RATINGS = 50


class WeightedRatings(NamedTuple):
    """Ratings with their variances. A rating's noise is divided by its weight."""

    ratings: Ratings
    weights: np.ndarray
    variances: Variances
    n_repeats: int  # The ratings after each photo's first. Only they show the noise.

    @classmethod
    def of(cls, ratings: Ratings, has_raters: bool) -> Self:
        """Fit the variances. If the raters are known, rescale and weigh them."""
        # The leniency of raters who gave one rating each is part of the noise.
        has_raters = has_raters and ratings.shows_leniency
        ratings = (
            _with_equal_ranges(ratings) if has_raters else ratings.without_raters()
        )
        photos, raters, noise = fit_variances(ratings)
        n_repeats = len(ratings.score) - len(np.unique(ratings.photo))
        noise = _blend(noise, n_repeats, (photos + noise) / 2, _PRIOR_COUNT)
        usual = _USUAL_LENIENCY * noise * has_raters
        raters = _blend(raters, ratings.rater.max(), usual, _PRIOR_COUNT)
        weights = np.ones(len(ratings.score))
        if has_raters:
            weights = _rater_weights(ratings, photos / noise, noise)
        return cls(ratings, weights, Variances(photos, raters, noise), n_repeats)

    def residuals(self) -> np.ndarray:
        """Return each rating less its rater's leniency and its photo's mean."""
        (photo, rater, score), (_, raters, noise) = self.ratings, self.variances
        corrected = _centred(score, rater, noise / raters) if raters else score
        return _centred(corrected, photo)

    def noise_by_photo(self) -> np.ndarray:
        """Return the noise of each rating's photo, as a multiple of the usual noise."""
        return _relative_variance(self.residuals(), self.ratings.photo)


def _with_equal_ranges(ratings: Ratings) -> Ratings:
    """Stretch the ratings of a rater who uses little of the scale, and vice versa."""
    photo, rater, score = ratings
    own = _centred(score, rater)
    spreads = np.sqrt(_relative_variance(own, rater))
    return ratings._replace(
        score=score + own * (_faded(spreads.mean() / spreads, photo) - 1)
    )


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
    return _faded(weights / weights.mean(), photo)


def _faded(factors: np.ndarray, photo: np.ndarray) -> np.ndarray:
    """Move the factor of each rating toward 1 as its photo gets more ratings.

    The norm is the plain mean of all kinds of rater, and the factors favour some kinds.
    """
    return _blend(1, np.bincount(photo)[photo], factors, _FADING_RATINGS)


def _blend(estimate: Any, count: Any, usual: Any, prior_count: int) -> Any:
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
