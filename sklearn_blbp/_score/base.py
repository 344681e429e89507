"""What the regressors have in common: photos with no face, and ratings with gaps."""

from typing import Any

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_array, check_consistent_length, validate_data

from .._core.base import FittedParameters
from .._core.validation import as_floats, trait_names


class FaceRegressor(MultiOutputMixin, RegressorMixin, FittedParameters):
    """A regressor that ignores rows without a face, and predicts NaN for them."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the coefficient of determination over the rows that have a face.

        With several traits, it is the mean over them, each on the rows that it rates.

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
        rated, predicted = (
            as_floats("y", values).reshape(len(predicted), -1).T
            for values in (y, predicted)
        )
        weights = _check_weights(sample_weight, rated.shape[1])
        scores = []
        for truth, guess in zip(rated, predicted, strict=True):
            kept = ~np.isnan(truth + guess)
            if kept.any():
                scores += [
                    r2_score(truth[kept], guess[kept], sample_weight=weights[kept])
                ]
        return float(np.mean(scores))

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
        if (is_partial := ~np.isnan(rows[~has_face]).all(axis=1)).any():
            row = np.flatnonzero(~has_face)[is_partial][0]
            raise ValueError(
                f"X contains NaN or infinity, in row {row}. Only a whole row of NaN, "
                "for a photo with no face, is allowed. Beside other columns, leave "
                "such photos out: check_faces finds them."
            )
        return X, has_face

    def _check_ratings(
        self, y: Any, has_face: np.ndarray, sample_weight: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return a copy of y as floats, and each rating's weight: 0 if it is unused.

        A rating is missing if it is masked, or is NaN among several traits.
        """
        if y is None:
            raise ValueError(
                "The regressor requires y to be passed, but the target y is None."
            )
        self.target_names_ = trait_names(y)
        may_have_gaps = np.ma.isMaskedArray(y) or np.asarray(y).ndim == 2
        y = check_array(
            as_floats("y", y) if may_have_gaps else y,
            ensure_2d=False,
            dtype=np.float64,
            copy=True,
            ensure_all_finite=not may_have_gaps,
            input_name="y",
        )
        check_consistent_length(has_face, y)
        if not has_face.any():
            raise ValueError(f"Cannot fit: none of the {len(y)} photos has a face.")
        weights = (~np.isnan(y.T) * has_face * _check_weights(sample_weight, len(y))).T
        if not (is_rated := weights.any(axis=0)).all():
            trait = int(np.argmin(is_rated))
            name = (
                self.target_names_[trait] if self.target_names_ else f"column {trait}"
            )
            raise ValueError(
                f"Cannot fit: in y, {name} is NaN, or has a weight of zero, for every "
                "photo with a face."
            )
        return y, weights


def _check_weights(sample_weight: Any, n_samples: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_samples)
    weights = as_floats("sample_weight", np.asarray(sample_weight))
    if weights.ndim == 0:
        weights = np.full(n_samples, weights)
    if weights.shape != (n_samples,) or not (weights >= 0).all():
        raise ValueError(
            f"sample_weight must hold {n_samples} numbers, none of them negative or "
            f"NaN; got the shape {weights.shape}."
        )
    return weights


def traits_by_weights(weights: np.ndarray) -> list[np.ndarray]:
    """Group the columns of (rows, traits) that are equal, which can share one fit."""
    groups: dict[bytes, list[int]] = {}
    for trait, column in enumerate(weights.T):
        groups.setdefault(column.tobytes(), []).append(trait)
    return [np.array(traits) for traits in groups.values()]
