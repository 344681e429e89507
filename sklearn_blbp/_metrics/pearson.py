"""Pearson's r, the paper's measure, as a metric and as a scorer."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import make_scorer

from .._core.validation import check_choice
from .correlation import correlate
from .evaluation import check_predictions


def pearson_r(y_true: Any, y_pred: Any, *, multioutput: str = "uniform_average") -> Any:
    """Return the correlation between ratings and predictions.

    Rows predicted as NaN, for a photo with no face, are left out. Constant values
    score 0 with a warning, because NaN would make a search pick its first candidate.
    ``pearson_scorer`` is this metric for a ``scoring`` parameter. The r of
    ``cross_val_predict``'s output is too low: see :doc:`/statistics`.

    Parameters
    ----------
    y_true, y_pred : array of shape (n_samples,) or (n_samples, n_targets)
        Ratings and predictions. Each trait is scored on the rows that have a rating
        for it. A trait with fewer than two such rows is left out.
    multioutput : {"uniform_average", "raw_values"}, default="uniform_average"
        Whether to return the mean r over the traits, or the r of each trait.

    Returns
    -------
    r : float or array of shape (n_targets,)
        From -1 to 1.

    See Also
    --------
    evaluate_predictions : Pearson's r with an interval, errors and groups.

    Examples
    --------
    >>> round(pearson_r([1, 2, 3, 4], [1.5, 1.5, 3.5, 3.5]), 3)
    0.894
    """
    rated, predicted, _ = check_predictions(y_true, y_pred)
    check_choice("multioutput", multioutput, ("uniform_average", "raw_values"))
    pairs = [
        np.stack(pair)[:, ~np.isnan(sum(pair))]
        for pair in zip(rated.T, predicted.T, strict=True)
    ]
    is_scored = np.array([pair.shape[1] >= 2 for pair in pairs])
    if not is_scored.any():
        raise ValueError(
            "Pearson's r needs at least 2 samples with a face; got "
            f"{pairs[0].shape[1]}. Use larger folds or, for leave-one-out, use "
            "evaluate_study."
        )

    by_target = np.array([correlate(*pair, fewest=2) for pair in pairs])
    if np.isnan(by_target[is_scored]).any():
        warnings.warn(
            "The predictions or the ratings are constant, so Pearson's r is set to 0.",
            UndefinedMetricWarning,
            stacklevel=2,
        )
    by_target = np.where(is_scored, np.nan_to_num(by_target), np.nan)
    return by_target if multioutput == "raw_values" else float(np.nanmean(by_target))


pearson_scorer = make_scorer(pearson_r)
