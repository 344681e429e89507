"""Split the variance of ratings among photos, raters and noise.

A rating is a mean, plus the photo's score, plus the rater's leniency, plus noise. The
three variances are fitted by restricted maximum likelihood (REML). For a full table,
that is the usual analysis of variance, except that no variance is negative.

Design: of photos and raters, the more numerous are integrated out in closed form. That
leaves one small matrix, whose Cholesky factor gives the likelihood. If both are
numerous, the photos are dealt into batches, and the batches' likelihoods are
multiplied. This loses a little precision, and keeps time and memory linear.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from .._core.threads import blas_threads_for

_LARGEST_MATRIX = 500
_LARGEST_RATIO = 1e6  # Of a variance to the noise, which is 0 if raters agree exactly.


class Ratings(NamedTuple):
    """One trait's ratings as a list: the photo, the rater and the score of each."""

    photo: np.ndarray
    rater: np.ndarray
    score: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray | sparse.sparray) -> Self:
        """List a (photos, raters) table that is sparse, or has NaN in its gaps."""
        if isinstance(scores, np.ndarray):
            photo, rater = np.nonzero(~np.isnan(scores))
            return cls(photo, rater, scores[photo, rater].astype(float))
        table = scores.tocoo()
        return cls(table.row, table.col, table.data.astype(float))

    def renumbered(self, kept: np.ndarray | slice = slice(None)) -> "Ratings":
        """Number the photos and the raters of the kept ratings from 0, with no gaps."""
        photo, rater = (
            np.unique(labels[kept], return_inverse=True)[1] for labels in self[:2]
        )
        return Ratings(photo, rater, self.score[kept])

    @property
    def shows_leniency(self) -> bool:
        """Whether leniency differs from noise: two raters, one with several photos."""
        return 1 < len(np.unique(self.rater)) < len(self.score)

    def without_raters(self) -> "Ratings":
        """Give all ratings to one rater, so that leniency counts as noise."""
        return self._replace(rater=np.zeros_like(self.rater))


class Variances(NamedTuple):
    """The variances of the photos' scores, the raters' leniency, and the noise."""

    photos: float
    raters: float
    noise: float


def fit_variances(ratings: Ratings) -> Variances:
    """Fit ratings that vary. If no photo has two, only photos plus noise is known."""
    if not ratings.shows_leniency:
        ratings = ratings.without_raters()
    ratings, unit = ratings.renumbered(), ratings.score.std()
    ratings = ratings._replace(score=(ratings.score - ratings.score.mean()) / unit)
    sizes = np.array([ratings.photo.max(), ratings.rater.max()]) + 1
    n_batches = 1 if min(sizes) <= _LARGEST_MATRIX else -(-sizes[0] // _LARGEST_MATRIX)
    batches = [
        _Batch(ratings.renumbered(ratings.photo % n_batches == batch))
        for batch in range(n_batches)
    ]
    n_free, ratings_each = len(ratings.score) - n_batches, len(ratings.score) / sizes

    def fit_at(point: np.ndarray) -> tuple[float, Variances]:
        # On this scale the likelihood is nearly a parabola, and 0 is a variance of 0.
        ratios = np.expm1(point) / ratings_each * (sizes > 1)
        log_determinant, squares = np.sum([batch(ratios) for batch in batches], axis=0)
        noise = unit**2 * squares / n_free
        deviance = log_determinant + n_free * np.log(squares / n_free)
        return deviance, Variances(ratios[0] * noise, ratios[1] * noise, noise)

    with blas_threads_for(min(*sizes, _LARGEST_MATRIX) ** 3):
        best = minimize(
            lambda point: fit_at(point)[0] / sizes.sum(),
            np.log1p(ratings_each / 2),
            method="L-BFGS-B",
            jac="3-point",
            bounds=[(0, np.log1p(_LARGEST_RATIO * each)) for each in ratings_each],
            options={"ftol": 1e-12, "gtol": 1e-7},
        )
        return fit_at(best.x)[1]


class _Batch:
    """The sums of products from which the likelihood of some ratings follows."""

    def __init__(self, ratings: Ratings) -> None:
        few, many = ratings.photo, ratings.rater
        self._has_fewer_raters = many.max() < few.max()
        if self._has_fewer_raters:
            few, many = many, few
        # There is a column for each of the few, one for the mean, and the scores.
        last = np.column_stack([np.ones(len(few)), ratings.score])
        columns = sparse.hstack([_indicators(few), last], format="csr")
        self._products = (columns.T @ columns).toarray()
        # Those of the many with the same number of ratings always get the same weight.
        totals, counts = (_indicators(many).T @ columns).tocsr(), np.bincount(many)
        self._counts, self._n_with_count = np.unique(counts, return_counts=True)
        parts = (totals[counts == count] for count in self._counts)
        self._products_by_count = sparse.vstack(
            [(part.T @ part).reshape(1, -1) for part in parts], format="csr"
        )

    def __call__(self, ratios: np.ndarray) -> tuple[float, float]:
        """Return the log determinant and the residual sum of squares.

        ``ratios`` holds the variances of photos and of raters, divided by the noise.
        """
        of_few, of_many = ratios[::-1] if self._has_fewer_raters else ratios
        explained = of_many / (1 + of_many * self._counts) @ self._products_by_count
        matrix = self._products - explained.reshape(self._products.shape)
        few = np.arange(len(matrix) - 2)
        matrix[:-2] *= np.sqrt(of_few)
        matrix[:, :-2] *= np.sqrt(of_few)
        matrix[few, few] += 1
        pivots = np.linalg.cholesky(matrix).diagonal() ** 2
        from_many = self._n_with_count @ np.log1p(of_many * self._counts)
        return from_many + np.log(pivots[:-1]).sum(), pivots[-1]


def _indicators(labels: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)))
