"""Estimate one trait's scores from every rating and every face.

The scores are a Gaussian process over the faces, and the photos' corrected means are
its noisy observations. Its posterior gives each score and standard error.

Design: that takes matrices of photos by photos. Past 6,000 rated photos, they are dealt
into batches that are solved apart, so time grows linearly and the matrices do not grow.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigvalsh, solve_triangular
from sklearn.utils import gen_batches

from .._core.threads import blas_threads_for
from .._metrics.reliability import measure_reliability
from .._metrics.variances import Ratings
from .evidence import Evidence, WeightedRatings
from .likeness import Likeness
from .sources import FREE_MEAN, fit_sources
from .worth import Fit, Worth, measure_worth

_MOST_IN_BATCH = 6000
_MOST_IN_SAMPLE = 1000  # So many photos are enough to fit three variances.
_PHOTOS_AT_ONCE = 1000


class Pooled(NamedTuple):
    """Each photo's score and standard error, and what the scores are worth."""

    score: np.ndarray
    se: np.ndarray
    worth: Worth


def pool(scores: np.ndarray, has_raters: bool, likeness: Likeness | None) -> Pooled:
    """Estimate the scores from a (photos, raters) table that has NaN in its gaps."""
    given = Ratings.of(scores)
    centre, unit = given.score.mean(), given.score.std()
    ratings = Ratings(
        given.photo, given.renumbered().rater, (given.score - centre) / unit
    )
    weighted = WeightedRatings.of(ratings, has_raters)
    rated = np.unique(ratings.photo)
    unrated = np.setdiff1d(np.arange(len(scores)), rated)

    n_batches = math.ceil(len(rated) / _MOST_IN_BATCH)
    score, variance = np.empty((2, len(scores)))
    with blas_threads_for(len(rated) ** 3):
        for batch in range(n_batches):
            known = rated[batch::n_batches]
            posterior = _Posterior(weighted, known, likeness)
            photos = np.concatenate([known, unrated[batch::n_batches]])
            for some in gen_batches(len(photos), _PHOTOS_AT_ONCE):
                score[photos[some]], variance[photos[some]] = posterior(photos[some])
        # The batches are alike, so the last stands for all.
        fit = posterior.summarise(score[known], variance[known])
    worth = measure_worth(weighted, fit, measure_reliability(scores, has_raters))
    variance = _with_own_noise(variance.clip(0), weighted)
    return Pooled(centre + unit * score, unit * np.sqrt(variance), worth)


def _with_own_noise(variance: np.ndarray, weighted: WeightedRatings) -> np.ndarray:
    """Allow for photos on which raters agree more, as near the ends of a scale.

    Only the part of a score's variance that comes from its own ratings is rescaled.
    """
    photo = weighted.ratings.photo
    share = variance[photo] * np.bincount(photo)[photo] / weighted.variances.noise
    factors = np.ones(len(variance))
    factors[photo] += share.clip(max=1) * (weighted.noise_by_photo() - 1)
    return variance * factors


class _Posterior:
    """What the ratings of some known photos tell of any photo's score."""

    def __init__(
        self, weighted: WeightedRatings, known: np.ndarray, likeness: Likeness | None
    ) -> None:
        self._known, self._likeness = known, likeness
        evidence = Evidence.of(weighted, known)
        kernel = likeness.between(known, known) if likeness else np.eye(len(known))
        sample = np.s_[:: math.ceil(len(known) / _MOST_IN_SAMPLE)]
        among_sample = kernel[sample, sample]
        self.sources = fit_sources(
            weighted, evidence.take(sample), among_sample if likeness else None
        )
        self._spectrum = eigvalsh(among_sample).clip(0)
        self._mean_likeness = kernel.mean(axis=1)
        self._factor = self.sources.factor(evidence, kernel)
        self._whitened_means = self._whiten(evidence.means)

    def __call__(self, photos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and the variance of each photo's score."""
        _, own, faces = self.sources
        covariance = FREE_MEAN + own * (self._known[:, np.newaxis] == photos)
        variance = FREE_MEAN + own
        if self._likeness:
            covariance += faces * self._likeness.between(self._known, photos)
            variance += faces * self._likeness.between(photos, photos).diagonal()
        whitened = self._whiten(covariance)
        return self._whitened_means @ whitened, variance - np.sum(whitened**2, axis=0)

    def summarise(self, score: np.ndarray, variance: np.ndarray) -> Fit:
        """Describe the known photos, given each one's score and variance."""
        n, (_, own, faces) = len(self._known), self.sources
        # An error that all photos share does not change their order, so it is removed.
        with_mean = FREE_MEAN + own / n + faces * self._mean_likeness
        shared = with_mean.mean() - np.sum(self._whiten(with_mean) ** 2)
        error = (variance.mean() - shared) * n / (n - 1)
        return Fit(self.sources, self._spectrum, score.var(ddof=1), error)

    def _whiten(self, values: np.ndarray) -> np.ndarray:
        return solve_triangular(self._factor, values, lower=True, check_finite=False)
