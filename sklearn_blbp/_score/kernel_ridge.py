"""From features to ratings, by a weighted sum of similarities to the training faces."""

from typing import Any, Self

import numpy as np
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from .._core.validation import check_integer, check_number
from .base import FaceRegressor
from .ridge_solver import similarity, solve, squared_lengths

_PENALTIES = np.logspace(-3, 2, 21)
_BATCH = 1000


class KernelRidgeCV(FaceRegressor):
    r"""Gaussian kernel ridge regression that picks its own penalty.

    .. math::

        \hat y(x) = \bar y + \sum_i w_i \exp(-\gamma \, \|x - x_i\|^2 / v)

    Here :math:`v` is the total variance of the training features. The penalty, from
    0.001 to 100, is the one with the least leave-one-out error, and those errors
    also give the prediction interval. For that, near copies of a row, up to 12 among
    the centres, are left out with it. Predictions stay within the range of the
    training ratings. A row of NaN, for a photo with no face, is ignored by ``fit``
    and predicted as NaN.

    Parameters
    ----------
    gamma : float, default=0.25
        How fast similarity falls with distance.
    max_centres : int, default=6000
        The most training faces :math:`x_i` to keep. Up to it, the fit is exact. Past
        it, all faces are fitted through that many (Nystroem's method), so time grows
        linearly and the model's size does not grow.

    Attributes
    ----------
    alpha_ : float or array of shape (n_targets,)
        The chosen penalty.
    residuals_ : array of shape (n_faces,) or (n_faces, n_targets)
        The sizes of the leave-one-out errors, in rising order.
    centres_ : array of shape (n_centres, n_features)
        The kept faces' features, centred, scaled and rounded to half precision.
    dual_coef_ : array of shape (n_centres,) or (n_centres, n_targets)
        The weights :math:`w_i`.
    intercept_ : float or array of shape (n_targets,)
        The mean training rating.
    n_features_in_ : int
        The number of features.

    Examples
    --------
    >>> X = np.linspace(0, 3, 50)[:, np.newaxis]
    >>> model = KernelRidgeCV().fit(X, np.sin(X[:, 0]))
    >>> rating, interval = model.predict([[1.0]], coverage=0.9)
    >>> rating.round(2), interval.shape
    (array([0.84]), (1, 2))
    """

    def __init__(self, gamma: float = 0.25, max_centres: int = 6000) -> None:
        self.gamma = gamma
        self.max_centres = max_centres

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the penalty and find the weights.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            Features.
        y : array of shape (n_samples,) or (n_samples, n_targets)
            Ratings.

        Returns
        -------
        self : KernelRidgeCV
        """
        gamma = check_number("gamma", self.gamma, 1e-6, 1e3)
        max_centres = check_integer("max_centres", self.max_centres, 1)
        X, has_face = self._check_features(X, reset=True)
        kept = np.flatnonzero(has_face)
        if len(kept) > max_centres:  # The first rows become the centres.
            kept = np.random.default_rng(0).permutation(kept)
        rows, y = X[kept], self._check_ratings(y, has_face)[kept]
        self.mean_ = rows.mean(axis=0, dtype=float)
        rows -= self.mean_
        self.scale_ = float(
            np.sqrt(gamma / (squared_lengths(rows).mean(dtype=float) or 1))
        )
        rows *= self.scale_
        rows[:] = rows.astype(
            np.float16
        )  # So that saving in half precision loses nothing.

        centres = rows[:max_centres]
        self.intercept_, self.range_ = (
            y.mean(axis=0),
            np.array([y.min(axis=0), y.max(axis=0)]),
        )
        targets = (y - self.intercept_).reshape(len(y), -1)
        alphas, weights, residuals = solve(
            rows, len(centres), targets.astype(np.float32), _PENALTIES
        )
        self.alpha_ = alphas.reshape(y.shape[1:])[()]
        self.dual_coef_ = weights.reshape(-1, *y.shape[1:]).astype(float)
        self.residuals_ = np.sort(np.abs(residuals), axis=0).reshape(y.shape)
        self.centres_ = centres.astype(float)
        self.centre_lengths_ = squared_lengths(self.centres_)
        return self

    def predict(self, X: Any, coverage: float | None = None) -> Any:
        """Return the ratings and, if asked, an interval around each.

        A pipeline passes the keyword on: ``model.predict(photos, coverage=0.9)``.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            Features.
        coverage : float, default=None
            The share of new faces, from 0 to 1, whose rating the interval should hold.
            It is infinite if there were too few training faces to tell.

        Returns
        -------
        ratings : array of shape (n_samples,) or (n_samples, n_targets)
        intervals : array with a further last axis of length 2
            The lower and upper ends. Only returned with ``coverage``.
        """
        check_is_fitted(self, "dual_coef_")
        X, _ = self._check_features(X, reset=False)
        sums = [
            self._similarities(self._scaled(X[batch])) @ self.dual_coef_
            for batch in gen_batches(len(X), _BATCH)
        ]
        ratings = np.clip(self.intercept_ + np.concatenate(sums), *self.range_)
        if coverage is None:
            return ratings
        n_faces = len(self.residuals_)
        rank = max(
            int(np.ceil(check_number("coverage", coverage, 0, 1) * (n_faces + 1))), 1
        )
        reach = self.residuals_[rank - 1] if rank <= n_faces else np.inf
        return ratings, np.stack([ratings - reach, ratings + reach], axis=-1)

    def _mean_slopes(
        self, features: np.ndarray, target: int
    ) -> tuple[float, np.ndarray]:
        """Predict for zero features, and average the gradient from there on.

        The gradient times ``features`` is then the change in the prediction.
        """
        nodes, node_weights = np.polynomial.legendre.leggauss(12)
        path = self._scaled(np.outer([0, *(nodes + 1) / 2], features))
        pulls = (
            self._similarities(path)
            * self.dual_coef_.reshape(len(self.centres_), -1)[:, target]
        )
        gradients = 2 * (
            pulls @ self.centres_ - pulls.sum(axis=1, keepdims=True) * path
        )
        start = np.ravel(self.intercept_)[target] + pulls[0].sum()
        return float(start), self.scale_ * node_weights / 2 @ gradients[1:]

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean_) * self.scale_

    def _similarities(self, scaled: np.ndarray) -> np.ndarray:
        return similarity(scaled, self.centres_, self.centre_lengths_)

    def __getstate__(self) -> dict[str, Any]:
        return _with_centres_as(np.float16, super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(_with_centres_as(np.float64, state))


def _with_centres_as(dtype: type, state: dict[str, Any]) -> dict[str, Any]:
    return (
        state | {"centres_": state["centres_"].astype(dtype)}
        if "centres_" in state
        else state
    )
