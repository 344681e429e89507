"""From features to ratings, by a weighted sum of similarities to the training faces."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted
from xxhash import xxh3_64_intdigest

from .._core.threads import blas_threads_for
from .._core.validation import as_floats, check_integer, check_number, number_people
from .._repeats.look_alikes import group_look_alikes
from .base import Attribution, FaceRegressor, TrainingFaces, traits_by_weights
from .ridge_solver import Solution, similarity, solve, squared_lengths

_PENALTIES = np.logspace(-3, 2, 21)
_BATCH = 1000
_MOST_HELD_OUT = 6000  # Grouping is quadratic, and more residuals would add nothing.
_FEWEST_GUESSED = 5  # So few groups would be clusters of features, and not people.


class KernelRidgeCV(FaceRegressor):
    r"""Gaussian kernel ridge regression that picks its own penalty.

    .. math::

        \hat y(x) = \bar y + \sum_i w_i \exp(-\gamma \, \|x - x_i\|^2 / v)

    Here :math:`v` is the total variance of the training features. Each trait's penalty
    is the one with the least held-out error, and those errors also give the prediction
    interval. Rows that probably show one person are held out together, so the penalty
    and the interval suit new people. Predictions stay within the range of the training
    ratings. A row of NaN, for a photo with no face, is ignored by ``fit`` and predicted
    as NaN.

    Parameters
    ----------
    gamma : float, default=0.25
        How fast similarity falls with distance.
    max_centres : int, default=6000
        The most training faces :math:`x_i` to keep. With no more faces than this, the
        fit is exact. With more, all the ratings are still used, but the sum runs over
        the kept faces only (Nystroem's method), so time grows linearly.
    alphas : float or sequence of floats, default=None
        The penalties to try. By default, 21 values from 0.001 to 100, each multiplied
        by the mean sample weight.

    Attributes
    ----------
    alpha_ : float or array of shape (n_targets,)
        The chosen penalty.
    residuals_ : array of shape (n_faces,) or (n_faces, n_targets)
        The absolute held-out errors, in rising order. The array ends in a NaN for each
        missing rating, and for each face past the 6,000 or so that are held out.
    centres_ : array of shape (n_centres, n_features)
        The kept faces' features, centred, scaled and rounded to half precision.
    dual_coef_ : array of shape (n_centres,) or (n_centres, n_targets)
        The weights :math:`w_i`.
    intercept_ : float or array of shape (n_targets,)
        The mean training rating.
    target_names_ : list of str or None
        The traits, if y was a DataFrame or a named Series.
    n_features_in_ : int
        The number of features.

    See Also
    --------
    sklearn.kernel_ridge.KernelRidge : The same model, with a fixed penalty.

    References
    ----------
    Rifkin and Lippert (2007). Notes on regularized least squares.
    MIT-CSAIL-TR-2007-025.

    Examples
    --------
    >>> X = np.linspace(0, 3, 50)[:, np.newaxis]
    >>> model = KernelRidgeCV().fit(X, np.sin(X[:, 0]))
    >>> rating, interval = model.predict([[1.0]], coverage=0.9)
    >>> rating.round(2), interval.shape
    (array([0.84]), (1, 2))
    """

    gives_intervals = gives_attribution = takes_gaps = True
    # Routed groups and coverage are always wanted, with no set_fit_request.
    __metadata_request__fit: ClassVar = {"groups": True}
    __metadata_request__predict: ClassVar = {"coverage": True}

    def __init__(
        self, gamma: float = 0.25, max_centres: int = 6000, *, alphas: Any = None
    ) -> None:
        self.gamma = gamma
        self.max_centres = max_centres
        self.alphas = alphas

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Choose the penalty and find the weights.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            Features.
        y : array or DataFrame of shape (n_samples,) or (n_samples, n_targets)
            Ratings. With several traits, NaN marks a rating that is missing.
        sample_weight : array of shape (n_samples,) or of y's shape, default=None
            The weight of each squared error, such as ``faces.n_ratings``.
        groups : array of shape (n_samples,), default=None
            Who is in each photo. There must be at least two people. By default they
            are guessed from the features.

        Returns
        -------
        self : KernelRidgeCV
        """
        gamma = check_number("gamma", self.gamma, 1e-6, 1e3)
        max_centres = check_integer("max_centres", self.max_centres, 1)
        X, has_face = self._check_features(X, reset=True)
        y, weights = self._check_ratings(y, has_face, sample_weight)
        shape, used = y.shape[1:], np.flatnonzero(weights.reshape(len(y), -1).any(1))
        y, weights = (values[used].reshape(len(used), -1) for values in (y, weights))
        y[weights == 0] = np.nan

        # Equal rows are merged. Sorting by hash shuffles the rows in a way that does
        # not depend on their order in X, and the first rows become the centres.
        hashes = np.array([xxh3_64_intdigest(X[row].data) for row in used], np.uint64)
        _, first, merged = np.unique(hashes, return_index=True, return_inverse=True)
        totals, sums = (
            _sum_by(merged, v) for v in (weights, weights * np.nan_to_num(y))
        )
        intercept = sums.sum(axis=0) / totals.sum(axis=0)
        targets = sums / np.where(totals, totals, 1) - intercept
        rows = self._fit_scale(X[used[first]], totals.max(axis=1), gamma)
        with blas_threads_for(len(rows) * rows.size):
            people = _people(rows, groups, used[first], len(X))
            alphas, coefficients, errors = self._solve(rows, targets, totals, people)
        errors = errors[merged] + (y - intercept - targets[merged])

        self.alpha_, self.intercept_ = (
            v.reshape(shape)[()] for v in (alphas, intercept)
        )
        self.range_ = np.array([np.nanmin(y, 0), np.nanmax(y, 0)]).reshape(2, *shape)
        self.dual_coef_ = coefficients.reshape(-1, *shape)
        self.residuals_ = np.sort(np.abs(errors), axis=0).reshape(-1, *shape)
        self.centres_ = rows[:max_centres].astype(float)
        self.centre_lengths_ = squared_lengths(self.centres_)
        return self

    def _solve(
        self,
        rows: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        people: np.ndarray,
    ) -> Solution:
        """Solve for all traits. Traits with the same weights share one solution."""
        n_centres, n_traits = min(len(rows), self.max_centres), targets.shape[1]
        alphas, errors = np.empty(n_traits), np.full(targets.shape, np.nan)
        coefficients = np.zeros((n_centres, n_traits))
        for traits in traits_by_weights(weights):
            weight = weights[:, traits[0]]
            rated = np.flatnonzero(weight)
            if len(rated) > 1 and len(set(people[rated])) == 1:
                raise ValueError(
                    "groups must name at least 2 people for each trait, because the "
                    "penalty is chosen by holding out one person at a time."
                )
            is_exact = rated[-1] < n_centres
            used = np.ix_(rated if is_exact else np.arange(n_centres), traits)
            alphas[traits], coefficients[used], errors[np.ix_(rated, traits)] = solve(
                rows if weight.all() else rows[rated],
                None if is_exact else rows[:n_centres],
                targets[np.ix_(rated, traits)],
                weight[rated],
                people[rated],
                self._penalties(weight[rated].mean()),
            )
        return Solution(alphas, coefficients, errors)

    def _fit_scale(
        self, rows: np.ndarray, weights: np.ndarray, gamma: float
    ) -> np.ndarray:
        """Centre and scale the rows in place, so that their variance is ``gamma``."""
        self.mean_ = np.einsum("i,ij->j", weights / weights.sum(), rows)
        rows -= self.mean_.astype(np.float32)
        variance = np.average(squared_lengths(rows), weights=weights)
        self.scale_ = float(np.sqrt(gamma / (variance or 1)))
        rows *= self.scale_
        rows[:] = rows.astype(np.float16)  # So that half precision saves them exactly.
        return rows

    def _penalties(self, mean_weight: float) -> np.ndarray:
        if self.alphas is None:
            return _PENALTIES * mean_weight
        alphas = as_floats("alphas", self.alphas).ravel()
        if not (len(alphas) and (alphas > 0).all()):
            raise ValueError(f"alphas must be positive numbers; got {self.alphas!r}.")
        return alphas

    def predict(self, X: Any, coverage: float | None = None) -> Any:
        """Return the ratings and, if asked, an interval around each.

        A pipeline passes the keyword on: ``model.predict(photos, coverage=0.9)``.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            Features.
        coverage : float, default=None
            The share of new faces, from 0 to 1, whose rating the interval should hold.
            That rating is a mean of as many raters as the training ratings had, so the
            interval includes the raters' noise. It is infinite if there were too few
            training faces to tell. For the mean of very many raters, use
            :func:`estimate_norms`.

        Returns
        -------
        ratings : array of shape (n_samples,) or (n_samples, n_targets)
        intervals : array with a further last axis of length 2
            The lower and upper ends. Only returned with ``coverage``.
        """
        check_is_fitted(self, "dual_coef_")
        X, _ = self._check_features(X, reset=False)
        with blas_threads_for(len(X) * self.centres_.size):
            sums = [
                similarity(self._scaled(X[batch]), self.centres_, self.centre_lengths_)
                @ self.dual_coef_
                for batch in gen_batches(len(X), _BATCH)
            ]
        ratings = np.clip(self.intercept_ + np.concatenate(sums), *self.range_)
        if coverage is None:
            return ratings
        share = check_number("coverage", coverage, 0, 1)
        by_trait = self.residuals_.reshape(len(self.residuals_), -1).T
        reach = np.reshape(
            [_reach(sizes, share) for sizes in by_trait], ratings.shape[1:]
        )
        return ratings, np.stack([ratings - reach, ratings + reach], axis=-1)

    def attribute(self, X: Any, target: int) -> Attribution:
        """Split one trait's predictions among the features, by integrated gradients.

        The baseline is the prediction for the mean features. A feature's share is its
        distance from the mean, times the mean gradient along the way.
        """
        rows = self._scaled(X)
        coefficients = self.dual_coef_.reshape(len(self.centres_), -1)[:, target]
        products, lengths = rows @ self.centres_.T, squared_lengths(rows)[:, np.newaxis]
        on_centres, on_row = np.zeros_like(products), np.zeros((len(rows), 1))
        nodes, node_weights = np.polynomial.legendre.leggauss(12)
        for t, weight in zip((nodes + 1) / 2, node_weights, strict=True):
            distances = t * t * lengths - 2 * t * products + self.centre_lengths_
            terms = weight * coefficients * np.exp(-distances)
            on_centres += terms
            on_row += t * terms.sum(axis=1, keepdims=True)
        start = np.ravel(self.intercept_)[target]
        start += coefficients @ np.exp(-self.centre_lengths_)
        slopes = self.scale_ * (on_centres @ self.centres_ - on_row * rows)
        return Attribution(float(start), slopes * (X - self.mean_), slopes)

    def count_traits(self) -> int:
        """Return the number of ratings that are predicted for each photo."""
        return np.size(self.intercept_)

    def training_faces(self) -> TrainingFaces:
        """Return the kept training faces, at most ``max_centres`` of them."""
        return TrainingFaces(self.centres_, self._scaled)

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean_) * self.scale_

    def __getstate__(self) -> dict[str, Any]:
        return _with_centres_as(np.float16, super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(_with_centres_as(np.float64, state))


def _sum_by(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(labels, column) for column in values.T])


def _people(
    rows: np.ndarray, groups: Any, sources: np.ndarray, n_samples: int
) -> np.ndarray:
    """Label the rows that are held out together. A row with -1 is never held out."""
    if groups is None:
        labels = group_look_alikes(rows, n_seeds=_MOST_HELD_OUT)
        if len(set(labels)) < _FEWEST_GUESSED:
            labels = np.arange(len(rows))
        return np.where(labels < _MOST_HELD_OUT, labels, -1)
    return number_people(groups, n_samples, "groups")[sources]


def _reach(sizes: np.ndarray, share: float) -> float:
    """Return the conformal quantile of the sorted errors, ignoring NaN at the end."""
    n_errors = np.count_nonzero(~np.isnan(sizes))
    rank = max(int(np.ceil(share * (n_errors + 1))), 1)
    return sizes[rank - 1] if rank <= n_errors else np.inf


def _with_centres_as(dtype: type, state: dict[str, Any]) -> dict[str, Any]:
    return (
        state | {"centres_": state["centres_"].astype(dtype)}
        if "centres_" in state
        else state
    )
