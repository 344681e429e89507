"""Estimate one trait's scores from every rating and every face.

The scores are a Gaussian process over the faces, and the photos' corrected means are
its noisy observations. Its posterior gives each score and standard error.

Design: that takes matrices of photos by photos. Past 6,000 rated photos, they are dealt
into batches that are solved apart, so time grows linearly and the matrices do not grow.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import eigvalsh, solve_triangular
from sklearn.utils import gen_batches

from .._core.threads import blas_threads_for
from .._metrics.reliability import measure_reliability
from .._metrics.variances import Ratings
from .evidence import Evidence
from .likeness import Likeness
from .sources import FREE_MEAN, fit_sources
from .weights import WeightedRatings
from .worth import Fit, Worth, measure_worth

_MOST_IN_BATCH = 6000
_MOST_IN_SAMPLE = 1000  # So many photos are enough to fit a few variances.
_PHOTOS_AT_ONCE = 1000

_Estimates = tuple[np.ndarray, np.ndarray]  # Each score's mean, and its variance.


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
    score, variance = estimates = np.empty((2, len(scores)))
    with blas_threads_for(len(rated) ** 3):
        for batch in range(n_batches):
            known, others = rated[batch::n_batches], unrated[batch::n_batches]
            posterior = _Posterior(weighted, known, likeness)
            for rows in gen_batches(len(known), _PHOTOS_AT_ONCE):
                estimates[:, known[rows]] = posterior.of_known(rows)
            for photos in np.array_split(others, len(others) // _PHOTOS_AT_ONCE + 1):
                estimates[:, photos] = posterior.of_unrated(photos)
            # The batches are alike, so the last stands for all.
            fit = posterior.summarise(score[known], variance[known])
            del posterior  # Its matrices must not stay while the next ones are made.
    worth = measure_worth(weighted, fit, measure_reliability(scores, has_raters))
    variance = _with_own_noise(variance.clip(0), weighted) + _doubt_of_level(weighted)
    return Pooled(centre + unit * score, unit * np.sqrt(variance), worth)


def _doubt_of_level(weighted: WeightedRatings) -> float:
    """Return the variance to add because few raters show little of how raters vary.

    Their mean leniency moves every score, and its error has long tails like Student's.
    """
    return weighted.variances.raters / (weighted.ratings.rater.max() + 1) ** 2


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
        sample = np.s_[:: math.ceil(len(known) / _MOST_IN_SAMPLE)]
        kernel = among_sample = None
        if likeness:
            kernel = likeness.between(known, known)
            among_sample = kernel[sample, sample]
            evidence = evidence.with_tastes(weighted, known, kernel, sample)
        self.sources = fit_sources(weighted, evidence.take(sample), among_sample)
        self._spectrum = np.ones(1) if kernel is None else eigvalsh(among_sample)
        self._of_panels = self.sources.panels * evidence.panels.diagonal().mean()
        self._prior = self.sources.of_scores(evidence, kernel)
        self._factor = self.sources.factor(evidence, self._prior)
        self._whitened_means = self._whiten(evidence.means)

    def of_known(self, rows: slice) -> _Estimates:
        """Estimate some of the known photos' scores."""
        return self._estimate(self._prior[:, rows], self._prior.diagonal()[rows])

    def of_unrated(self, photos: np.ndarray) -> _Estimates:
        """Estimate the scores of other photos."""
        *_, own, faces = self.sources
        covariance = np.full((len(self._known), len(photos)), FREE_MEAN)
        variance = FREE_MEAN + own + self._of_panels
        if self._likeness:
            covariance += faces * self._likeness.between(self._known, photos)
            variance += faces * self._likeness.between(photos, photos).diagonal()
        return self._estimate(covariance, variance)

    def summarise(self, score: np.ndarray, variance: np.ndarray) -> Fit:
        """Describe the known photos, given each one's score and variance."""
        # An error that all photos share does not change their order, so it is removed.
        _, shared = self._estimate(self._prior.mean(axis=1), self._prior.mean())
        error = (variance.mean() - shared) * len(score) / (len(score) - 1)
        sources = self.sources._replace(panels=self._of_panels)
        return Fit(sources, self._spectrum.clip(0), score.var(ddof=1), float(error))

    def _estimate(self, with_known: np.ndarray, prior_variance: Any) -> _Estimates:
        whitened = self._whiten(with_known)
        variance = prior_variance - np.sum(whitened**2, axis=0)
        return self._whitened_means @ whitened, variance

    def _whiten(self, values: np.ndarray) -> np.ndarray:
        return solve_triangular(self._factor, values, lower=True, check_finite=False)
