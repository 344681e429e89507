"""What the regressors have in common: a row of NaN stands for a photo with no face."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_array, check_consistent_length, validate_data


class FaceRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """A regressor that ignores rows without a face, and predicts NaN for them."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the coefficient of determination over the rows that have a face.

        Parameters
        ----------
        X : array
            The features, as for ``predict``.
        y : array of shape (n_samples,) or (n_samples, n_targets)
            The ratings.
        sample_weight : array of shape (n_samples,), default=None
            The weight of each row.

        Returns
        -------
        r2 : float
        """
        predicted = self.predict(X)
        check_consistent_length(predicted, y, sample_weight)
        kept = ~np.isnan(predicted.reshape(len(predicted), -1)[:, 0])
        weights = None if sample_weight is None else np.asarray(sample_weight)[kept]
        return r2_score(np.asarray(y)[kept], predicted[kept], sample_weight=weights)

    def _check_features(
        self, X: Any, *, reset: bool, allow_nd: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return X as float32, and which of its rows have a face."""
        X = validate_data(
            self,
            X,
            reset=reset,
            dtype=np.float32,
            order="C",
            allow_nd=allow_nd,
            ensure_all_finite=False,
        )
        rows = X.reshape(len(X), -1)
        has_face = np.isfinite(np.einsum("ij->i", rows))  # The fastest pass over X.
        if not np.isnan(rows[~has_face]).all():
            raise ValueError(
                "X contains NaN or infinity. Only a whole row of NaN, for a photo with "
                "no face, is allowed."
            )
        return X, has_face

    def _check_ratings(self, y: Any, has_face: np.ndarray) -> np.ndarray:
        """Return a copy of y as floats."""
        if y is None:
            raise ValueError(
                "The regressor requires y to be passed, but the target y is None."
            )
        y = check_array(y, ensure_2d=False, dtype=np.float64, copy=True, input_name="y")
        check_consistent_length(has_face, y)
        if not has_face.any():
            raise ValueError(f"Cannot fit: none of the {len(y)} photos has a face.")
        return y
