"""Choose how much of the ratings is due to the faces, to the rest, and to noise.

A photo's score has a part that its features predict, and a part of its own. The
variances of these parts and of the noise are those with the highest posterior density.
They are fitted with the faces and without, and the two fits are averaged by their
probability, so faces that predict nothing get next to no weight.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from .evidence import Evidence, WeightedRatings

# Ratings are standardised, so this variance leaves the mean of all scores free.
FREE_MEAN = 100.0
_LOG_BOUNDS = (-10, 5)
_LOG_ODDS_AGAINST_FACES = 1.5
# A Dirichlet prior on the shares of the sources. With one rating a photo, nothing else
# can tell a photo's own part from the noise.
_PRIOR = np.array([3.0, 1.5, 1.5])
_PRIOR_WITHOUT_FACES = np.array([3.0, 3.0])


class Sources(NamedTuple):
    """The variances of the noise, and of a score's own and predictable parts."""

    noise: float
    own: float
    faces: float = 0.0

    def factor(self, evidence: Evidence, kernel: np.ndarray | float) -> np.ndarray:
        """Return the lower Cholesky factor of the covariance of the photos' means."""
        covariance = self.faces * kernel + evidence.leniency
        covariance += FREE_MEAN
        diagonal = np.diag_indices(len(covariance))
        covariance[diagonal] += self.own + self.noise / evidence.counts
        return cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)


def fit_sources(
    weighted: WeightedRatings, evidence: Evidence, kernel: np.ndarray | None
) -> Sources:
    """Fit the photos' means, and the noise that their single ratings have shown."""
    noise = weighted.variances.noise

    def cost(logs: np.ndarray) -> float:
        sources = Sources(*np.exp(logs))
        factor = sources.factor(evidence, 0.0 if kernel is None else kernel)
        whitened = solve_triangular(
            factor, evidence.means, lower=True, check_finite=False
        )
        total = np.log(factor.diagonal()).sum() + whitened @ whitened / 2
        excess = noise / sources.noise
        total += weighted.n_repeats * (excess - 1 - np.log(excess)) / 2
        prior = _PRIOR if sources.faces else _PRIOR_WITHOUT_FACES
        return total - prior @ (log_softmax(logs) - np.log(prior / prior.sum()))

    def fit(start: list[float]) -> tuple[Sources, float]:
        bounds = [_LOG_BOUNDS] * len(start)
        best = minimize(cost, np.log(start), method="L-BFGS-B", bounds=bounds, tol=1e-7)
        return Sources(*np.exp(best.x)), best.fun

    plain, plain_cost = fit([noise, 0.4])
    if kernel is None:
        return plain
    full, full_cost = fit([noise, plain.own / 2, plain.own / 2])
    chance = expit(plain_cost - full_cost - _LOG_ODDS_AGAINST_FACES)
    return Sources(*np.average([full, plain], axis=0, weights=[chance, 1 - chance]))
