"""Reduce one trait's ratings to a mean for each photo, and the errors of those means.

The means are corrected for the raters' leniency, which shows when raters share photos.
What stays unknown of a rater's leniency is an error that the rater's photos have in
common. So is a rater's own taste for a kind of face. The errors therefore form a
covariance matrix.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import linalg, sparse
from sklearn.utils import gen_batches

from .weights import WeightedRatings

_USUAL_ERROR = 2  # The variance of a rating's error, as a multiple of the scores'.
_MOST_TASTE = 0.5  # As a share of the noise.
_RATERS_AT_ONCE = 1000


class Evidence(NamedTuple):
    """Some photos' corrected means, and the two parts of their errors' covariance."""

    means: np.ndarray
    counts: np.ndarray  # The noise divided by this is the error of a photo alone.
    shared_errors: np.ndarray  # (photos, photos)
    # The pattern of those differences among photos that could be taken for leniency. If
    # each panel of raters saw its own photos, a high mean may be the panel's or theirs.
    panels: np.ndarray

    @classmethod
    def of(cls, weighted: WeightedRatings, photos: np.ndarray) -> Self:
        """Estimate these photos' means by generalised least squares."""
        (_, _, score), weights, (_, raters, noise), _ = weighted
        by_rater = _as_table(weights, weighted, photos)
        totals = _as_table(weights * score, weighted, photos)
        counts = by_rater.sum(axis=1)
        # Integrating out a rater's leniency takes this much from each of the ratings.
        discounts = raters / (noise + raters * by_rater.sum(axis=0))
        precision = np.diag(counts) - _row_products(by_rater * np.sqrt(discounts))
        covariance = linalg.inv(precision.T, overwrite_a=True)
        moments = totals.sum(axis=1) - by_rater @ (discounts * totals.sum(axis=0))
        means = covariance @ moments
        covariance[np.diag_indices(len(photos))] -= 1 / counts
        covariance *= noise

        panels = covariance - covariance.mean(axis=0)
        panels -= panels.mean(axis=1, keepdims=True)
        # A panel's mean is trusted less where every photo's mean is trusted less.
        panels /= 1 + _USUAL_ERROR * np.mean(1 / counts)
        return cls(means, counts, covariance, panels)

    def with_tastes(
        self,
        weighted: WeightedRatings,
        photos: np.ndarray,
        kernel: np.ndarray,
        sample: slice,
    ) -> Self:
        """Let a share of each rater's noise be alike for faces that look alike.

        Otherwise the tastes of a few raters would pass for what the faces predict. The
        share is estimated on a sample of the photos.
        """
        if not weighted.variances.raters or not weighted.n_repeats:
            return self
        share = _taste_share(weighted, photos[sample], kernel[sample, sample])
        by_rater = _as_table(weighted.weights, weighted, photos)
        errors = _row_products(by_rater / self.counts[:, np.newaxis])
        errors *= kernel
        errors *= share * weighted.variances.noise
        errors += self.shared_errors
        return self._replace(counts=self.counts / (1 - share), shared_errors=errors)

    def take(self, rows: slice) -> "Evidence":
        """Return the evidence on some of the photos."""
        means, counts, errors, panels = self
        return Evidence(
            means[rows], counts[rows], errors[rows, rows], panels[rows, rows]
        )


def _taste_share(
    weighted: WeightedRatings, photos: np.ndarray, kernel: np.ndarray
) -> float:
    """Regress the products of one rater's residuals on the likeness of their photos."""
    residuals, photo = weighted.residuals(), weighted.ratings.photo
    has_residual = np.bincount(photo)[photo] > 1

    def over_pairs(values: np.ndarray, factors: np.ndarray) -> float:
        products = _row_products(_as_table(values, weighted, photos))
        np.fill_diagonal(products, 0)
        return float(np.vdot(products, factors))

    found = over_pairs(residuals, kernel)
    most = over_pairs(has_residual, kernel**2) * np.mean(residuals[has_residual] ** 2)
    return min(found / most, _MOST_TASTE) if found > 0 and most > 0 else 0


def _as_table(
    values: np.ndarray, weighted: WeightedRatings, photos: np.ndarray
) -> sparse.csr_array:
    """Put a value for each rating into a (photos, raters) table."""
    return sparse.csr_array((values, weighted.ratings[:2]), dtype=float)[photos]


def _row_products(table: sparse.sparray) -> np.ndarray:
    """Return ``table @ table.T``. Dense parts are much faster than a sparse product."""
    table, products = table.tocsc(), np.zeros((table.shape[0],) * 2)
    for some in gen_batches(table.shape[1], _RATERS_AT_ONCE):
        part = table[:, some].toarray()
        products += part @ part.T
    return products
