"""Pearson's r, the paper's measure, as a metric and as a scorer."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import make_scorer

from .correlation import correlate


def pearson_r(y_true: Any, y_pred: Any) -> float:
    """Return the correlation between ratings and predictions.

    Rows predicted as NaN, for a photo with no face, are left out. Constant values
    score 0 with a warning, because NaN would make a search pick its first candidate.
    ``pearson_scorer`` is this metric for a ``scoring`` parameter.

    Parameters
    ----------
    y_true, y_pred : array of shape (n_samples,) or (n_samples, n_targets)
        Ratings and predictions.

    Returns
    -------
    r : float
        From -1 to 1. With several targets, the mean of their r.

    Examples
    --------
    >>> round(pearson_r([1, 2, 3, 4], [1.5, 1.5, 3.5, 3.5]), 3)
    0.894
    """
    rated, predicted = (
        np.asarray(y, float).reshape(len(y), -1) for y in (y_true, y_pred)
    )
    if rated.shape != predicted.shape:
        raise ValueError(
            f"y_true has shape {np.shape(y_true)}, but y_pred has {np.shape(y_pred)}."
        )
    has_face = ~np.isnan(predicted).all(axis=1)
    pair = np.stack([rated[has_face], predicted[has_face]])
    if not np.isfinite(pair).all():
        raise ValueError("y_true or y_pred contains NaN or infinity.")
    if has_face.sum() < 2:
        raise ValueError(
            f"Pearson's r needs at least 2 samples with a face; got {has_face.sum()}. "
            "Use larger folds or, for leave-one-out, score cross_val_predict's output."
        )

    by_target = correlate(pair[0].T, pair[1].T, fewest=2)
    if np.isnan(by_target).any():
        warnings.warn(
            "The predictions or the ratings are constant, so Pearson's r is set to 0.",
            UndefinedMetricWarning,
            stacklevel=2,
        )
    return float(np.nan_to_num(by_target).mean())


pearson_scorer = make_scorer(pearson_r)
