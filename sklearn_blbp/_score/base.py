"""The regressors' base class, which declares what the rest of the package may ask."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_array, check_consistent_length, validate_data

from .._core.base import FittedParameters
from .._core.validation import as_floats, trait_names


class Attribution(NamedTuple):
    """A prediction, before clipping, is ``baseline`` plus its row of ``shares``."""

    baseline: float
    shares: np.ndarray  # (photos, features), or (photos, blocks) for the lookup.
    slopes: np.ndarray | None = None  # The prediction's gradient, if it has one.


class TrainingFaces(NamedTuple):
    """The faces that a regressor keeps, as rows whose distances are meaningful."""

    rows: np.ndarray
    as_rows: Callable[[Any], np.ndarray]  # Turns other faces' features into such rows.


class FaceRegressor(MultiOutputMixin, RegressorMixin, FittedParameters):
    """A regressor that ignores rows without a face, and predicts NaN for them.

    Studies, explanations and the command line use only what is declared here. The base
    class offers nothing, and a subclass overrides what it can offer.
    """

    gives_intervals: ClassVar[bool] = False  # Whether predict takes a coverage.
    gives_attribution: ClassVar[bool] = False  # Whether attribute is implemented.
    takes_gaps: ClassVar[bool] = False  # Whether y may hold several traits, with NaN.
    target_names_: list[str] | None = None

    def count_traits(self) -> int:
        """Return the number of ratings that are predicted for each photo."""
        return len(self.target_names_ or ["score"])

    def attribute(self, X: Any, target: int) -> Attribution:
        """Split one trait's predictions among the features."""
        raise NotImplementedError

    def training_faces(self) -> TrainingFaces | None:
        """Return the features of the training faces. None if they are not kept."""
        return None

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the coefficient of determination over the rows that have a face.

        With several traits, each is scored on the rows that have its rating, and the
        scores are averaged.

        Parameters
        ----------
        X : array
            The features, as for ``predict``.
        y : array of shape (n_samples,) or (n_samples, n_targets)
            The ratings.
        sample_weight : array of shape (n_samples,) or of y's shape, default=None
            The weight of each row, or of each rating.

        Returns
        -------
        r2 : float
        """
        predicted = self.predict(X)
        check_consistent_length(predicted, y)
        rated = as_floats("y", y)
        columns = rated, predicted, _check_weights(sample_weight, rated.shape)
        by_trait = (np.reshape(values, (len(rated), -1)).T for values in columns)
        scores = []
        for truth, guess, weights in zip(*by_trait, strict=True):
            if (kept := ~np.isnan(truth + guess)).any():
                r2 = r2_score(truth[kept], guess[kept], sample_weight=weights[kept])
                scores.append(r2)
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
                "for a photo with no face, is allowed. If the model takes other "
                "columns too, leave such photos out. check_faces finds them."
            )
        return X, has_face

    def _check_ratings(
        self, y: Any, has_face: np.ndarray, sample_weight: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return a copy of y as floats, and the weight of each rating.

        The weight is 0 if the photo has no face, or if the rating is missing. A missing
        rating is masked or, in a table of several traits, NaN.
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
        is_used = (~np.isnan(y.T) & has_face).T
        weights = is_used * _check_weights(sample_weight, y.shape)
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


def _check_weights(sample_weight: Any, shape: tuple[int, ...]) -> np.ndarray:
    """Return a weight for each rating in a y of this shape."""
    given = 1 if sample_weight is None else sample_weight
    weights = as_floats("sample_weight", np.asarray(given))
    if weights.shape not in ((), shape[:1], shape) or not (weights >= 0).all():
        raise ValueError(
            f"sample_weight must hold {shape[0]} numbers, or one for each rating in y, "
            f"and none of them negative or NaN; got the shape {weights.shape}."
        )
    return np.broadcast_to(weights.T, shape[::-1]).T


def traits_by_weights(weights: np.ndarray) -> list[np.ndarray]:
    """Group the traits whose columns of weights are equal, so they can share a fit."""
    groups: dict[bytes, list[int]] = {}
    for trait, column in enumerate(weights.T):
        groups.setdefault(column.tobytes(), []).append(trait)
    return [np.array(traits) for traits in groups.values()]
