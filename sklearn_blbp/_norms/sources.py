"""Choose how much of the ratings is due to the faces, to the rest, and to noise.

A photo's score has a part that its features predict, a part that it shares with the
photos of the same panel of raters, and a part of its own. The variances of these parts
and of the noise are those with the highest posterior density. They are fitted with the
faces and without, and the two fits are averaged by their probability, so faces that
predict nothing get next to no weight.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from .evidence import Evidence
from .weights import WeightedRatings

# Ratings are standardised, so this variance leaves the mean of all scores free.
FREE_MEAN = 100.0
_LOG_BOUNDS = (-10.0, 5.0)
_LEAST_SLOPE = 0.02  # Of the log density, at which the search for its peak ends.
_LOG_ODDS_AGAINST_FACES = 1.5
# A Dirichlet prior on the shares of the sources. With one rating a photo, nothing else
# can tell a photo's own part from the noise.
_PRIOR = np.array([3.0, 1.5, 1.5])
_PRIOR_WITHOUT_FACES = np.array([3.0, 3.0])
# A few panels cannot show whether their photos differ, so the prior keeps a part of
# each panel's mean in the scores. That costs little if photos were dealt at random.
_USUAL_PANELS = 0.75
_PRIOR_OF_PANELS = np.array([0.5, 0.5 / _USUAL_PANELS])


class Sources(NamedTuple):
    """The variances of the noise, and of the three parts of a score."""

    panels: float  # A multiple of the pattern in the evidence.
    noise: float
    own: float
    faces: float = 0.0

    def of_scores(self, evidence: Evidence, kernel: np.ndarray | None) -> np.ndarray:
        """Return the prior covariance of the photos' scores."""
        covariance = self.panels * evidence.panels
        if kernel is not None:
            covariance += self.faces * kernel
        covariance += FREE_MEAN
        covariance[np.diag_indices(len(covariance))] += self.own
        return covariance

    def factor(self, evidence: Evidence, of_scores: np.ndarray) -> np.ndarray:
        """Return the lower Cholesky factor of the covariance of the photos' means."""
        covariance = of_scores + evidence.shared_errors
        covariance[np.diag_indices(len(covariance))] += self.noise / evidence.counts
        return cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)


def fit_sources(
    weighted: WeightedRatings, evidence: Evidence, kernel: np.ndarray | None
) -> Sources:
    """Fit the photos' means, and the noise that their single ratings have shown."""
    photos, raters, noise = weighted.variances

    def cost(logs: np.ndarray, kernel: np.ndarray | None) -> float:
        sources = Sources(*np.exp(logs))
        factor = sources.factor(evidence, sources.of_scores(evidence, kernel))
        whitened = solve_triangular(
            factor, evidence.means, lower=True, check_finite=False
        )
        total = np.log(factor.diagonal()).sum() + whitened @ whitened / 2
        excess = noise / sources.noise
        total += weighted.n_repeats * (excess - 1 - np.log(excess)) / 2
        total -= _log_density(_PRIOR_OF_PANELS, [logs[0], 0])
        prior = _PRIOR_WITHOUT_FACES if kernel is None else _PRIOR
        return total - _log_density(prior, logs[1:])

    def fit(start: Sources, kernel: np.ndarray | None) -> tuple[Sources, float]:
        logs = np.log(start[:-1] if kernel is None else start)
        # The search is quick if a step of 1 is about a standard error of each variance.
        n = len(evidence.means) / 10
        steps = np.array([1, n + weighted.n_repeats / 2, n, n])[: len(logs)] ** -0.5
        bounds = np.array(_LOG_BOUNDS) / steps[:, np.newaxis]
        if not raters:
            bounds[0] = logs[0]  # There are no panels, so no time is spent on them.
        best = minimize(
            lambda point: cost(point * steps, kernel),
            logs / steps,
            method="L-BFGS-B",
            bounds=bounds,
            options={"gtol": _LEAST_SLOPE},
        )
        return Sources(*np.exp(best.x * steps)), best.fun

    plain, plain_cost = fit(Sources(_USUAL_PANELS, noise, max(photos, 0.1)), None)
    if kernel is None:
        return plain
    start = plain._replace(own=plain.own / 2, faces=plain.own / 2)
    full, full_cost = fit(start, kernel)
    chance = expit(plain_cost - full_cost - _LOG_ODDS_AGAINST_FACES)
    return Sources(*np.average([full, plain], axis=0, weights=[chance, 1 - chance]))


def _log_density(prior: np.ndarray, logs: Any) -> float:
    """Return the log of a Dirichlet density of some shares, less that of its peak."""
    return prior @ (log_softmax(logs) - np.log(prior / prior.sum()))
