"""How well predictions agree with ratings, overall and in groups of photos."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._core.validation import (
    as_floats,
    check_flags,
    check_number,
    number_people,
    trait_names,
)
from .figures import correct_for_noise, measure_predictions
from .predictions import FEWEST_FOR_R, Predictions
from .reliability import measure_reliability


def evaluate_predictions(
    y_true: Any,
    y_pred: Any,
    *,
    folds: Any = None,
    groups: Any = None,
    people: Any = None,
    rater_scores: Any = None,
    has_raters: bool = True,
    baseline: Any = None,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Measure predictions against ratings, over all photos and in each group.

    After cross-validation, give `folds`. Do not pass the output of
    ``cross_val_predict``, whose r is too low: see :doc:`/statistics`.

    Parameters
    ----------
    y_true : array or DataFrame of shape (n_photos,) or (n_photos, n_traits)
        The ratings. Each trait is measured on the photos that have a rating for it.
    y_pred : array of the same shape
        One model's predictions for photos that it has not seen. NaN, for a photo with
        no face, leaves that photo out of every figure. With `folds`, a list that holds
        each fold's predictions for all the photos, its training photos included.
    folds : list of (train, test) pairs, default=None
        The rows of each fold, such as ``list(cv.split(X))``.
    groups : array of shape (n_photos,), DataFrame or dict, default=None
        A label for each photo, or several columns of labels, which give rows named
        like ``"sex=female"``. Photos with no label form the group ``"(missing)"``.
    people : array of shape (n_photos,), default=None
        Who is in each photo, such as ``check_faces(photos).groups``. The intervals
        count people. By default, each photo shows a different person.
    rater_scores : array of shape (n_photos, n_raters[, n_traits]), default=None
        Each rater's scores, with NaN where there is none.
    has_raters : bool, default=True
        False if a column of `rater_scores` mixes raters, as it does when the table of
        ratings does not say who rated.
    baseline : float or array of the shape of `y_true`, default=None
        The predictions to beat, such as each training fold's mean rating. By
        default it is the mean rating of the photos in that row of the table.
    confidence : float, default=0.95
        The level of the intervals, from 0.5 to 0.999.
    n_resamples, random_state : ignored
        The intervals come from a jackknife, which draws no random samples.

    Returns
    -------
    table : DataFrame
        The row ``"all"``, then a row for each group. With several traits, the index is
        (trait, group). A correlation is NaN for constant values, or for fewer than
        three people (eight with `folds`). An interval needs five. The columns are:

        n
            The number of photos with a prediction.
        pearson, pearson_low, pearson_high, spearman, spearman_low, spearman_high
            Each correlation, and its interval.
        mae, rmse, baseline_mae, baseline_rmse
            The mean absolute and root mean square errors.
        mean_rating, mean_prediction, bias, bias_low, bias_high
            The bias is the mean prediction minus the mean rating.
        pearson_pooled
            The plain r of all the held-out predictions. It is too low with `folds`.
        reliability, ceiling, pearson_corrected, and the last one's _low and _high
            Only with `rater_scores`: the :ref:`reliability <reliability>` of the mean
            ratings; its square root, which is the highest r that a model can be
            expected to reach; and r divided by that ceiling.

    See Also
    --------
    evaluate_study : From photos and ratings to this table, and much more.

    Examples
    --------
    >>> table = evaluate_predictions(
    ...     [1, 2, 3, 3, 4, 5], [2, 2, 3, 4, 3, 5], groups=list("aaabbb")
    ... )
    >>> table[["n", "pearson", "mae", "baseline_mae"]].round(2).reset_index()
      group  n  pearson   mae  baseline_mae
    0   all  6     0.85  0.50          1.00
    1     a  3     0.87  0.33          0.67
    2     b  3     0.50  0.67          0.67

    Under cross-validation:

    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn.model_selection import KFold
    >>> X, y = load_diabetes(return_X_y=True)
    >>> folds = list(KFold(10).split(X))
    >>> by_fold = [Ridge().fit(X[train], y[train]).predict(X) for train, _ in folds]
    >>> float(evaluate_predictions(y, by_fold, folds=folds).pearson["all"].round(2))
    0.69
    """
    rated, by_fold, fold, traits = _check_folds(y_true, y_pred, folds)
    scores = check_scores(rater_scores, *rated.shape)
    persons = number_people(people, len(rated))
    confidence = check_number("confidence", confidence, 0.5, 0.999)
    check_flags(has_raters=has_raters)
    fewest = 3 if folds is None else FEWEST_FOR_R
    subsets = {"all": np.arange(len(rated)), **rows_by_group(groups, len(rated))}
    table = []
    for trait in range(rated.shape[1]):
        held_out = Predictions(
            rated[:, trait], by_fold[..., trait], fold, persons, fewest
        )
        guessed = _check_baseline(baseline, rated.shape, trait, held_out.is_scored)
        for rows in map(held_out.scored, subsets.values()):
            figures = measure_predictions(held_out, rows, guessed, confidence)
            table.append(figures)
            if scores is not None:
                found = measure_reliability(scores[rows, :, trait], has_raters)
                figures |= {"reliability": found.reliability, "ceiling": found.ceiling}
                figures |= correct_for_noise(figures, found._asdict())
    index = pd.MultiIndex.from_product([traits, subsets], names=["trait", "group"])
    return pd.DataFrame(table, index if len(traits) > 1 else index.droplevel("trait"))


def _check_folds(
    y_true: Any, y_pred: Any, folds: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
    """Return the ratings, each fold's predictions, each photo's fold and the traits."""
    if folds is None:
        rated, predicted, traits = check_predictions(y_true, y_pred)
        return rated, predicted[np.newaxis], np.zeros(len(rated), int), traits
    try:
        rows = [np.arange(len(y_true))[test] for _, test in folds]
    except (TypeError, ValueError, IndexError) as error:
        raise ValueError(f"folds must be (train, test) rows: {error}") from None
    if np.shape(y_pred)[:2] != (len(rows), len(y_true)):
        raise ValueError(
            f"With these folds, y_pred must hold {len(rows)} models' predictions for "
            f"all {len(y_true)} photos; got the shape {np.shape(y_pred)}."
        )
    fold = np.full(len(y_true), -1)
    for number, test in enumerate(rows):
        if (fold[test] >= 0).any():
            raise ValueError("folds must test each photo at most once.")
        fold[test] = number
    rated, by_fold, traits = zip(
        *(check_predictions(y_true, p) for p in y_pred), strict=True
    )
    return rated[0], np.stack(by_fold), fold, traits[0]


def check_predictions(
    y_true: Any, y_pred: Any
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Return (photos, traits) ratings and predictions, and the traits' names."""
    rated, names = _as_table("y_true", y_true), trait_names(y_true)
    if names and names[1:] and sorted(names) == sorted(trait_names(y_pred) or ()):
        y_pred = y_pred.rename(columns=str)[names]
    predicted = _as_table("y_pred", y_pred, rated.shape)
    may_have_gaps = np.ndim(y_true) == 2 or np.ma.isMaskedArray(y_true)
    if not may_have_gaps and np.isnan(rated[~np.isnan(predicted)]).any():
        raise ValueError("y_true contains NaN. Leave out the photos with no rating.")
    numbered = [str(trait) for trait in range(rated.shape[1])]
    return rated, predicted, names or numbered


def rows_by_group(groups: Any, n_photos: int) -> dict[str, np.ndarray]:
    """Map each group's name to its rows, in the sorted order of the labels."""
    if groups is None:
        return {}
    is_table = isinstance(groups, Mapping | pd.DataFrame)
    found: dict[str, np.ndarray] = {}
    for column, labels in groups.items() if is_table else [("group", groups)]:
        if np.asarray(labels, object).shape != (n_photos,):
            raise ValueError(
                f"groups must hold a label for each of the {n_photos} photos, or be a "
                "DataFrame or dict of such columns; got the shape "
                f"{np.asarray(labels, object).shape}."
            )
        # A missing label turns integers into floats. convert_dtypes turns them back.
        codes, levels = pd.factorize(pd.Series(labels).convert_dtypes(), sort=True)
        for code, level in [*enumerate(map(str, levels)), (-1, "(missing)")]:
            rows = np.flatnonzero(codes == code)
            name = f"{column}={level}" if is_table or level == "all" else level
            if len(rows):  # Labels that read the same, like 1 and "1", are one group.
                found[name] = np.union1d(found.get(name, rows), rows)
    return found


def _as_table(name: str, values: Any, shape: tuple[int, ...] = ()) -> np.ndarray:
    floats = as_floats(name, values)
    if floats.ndim not in (1, 2) or not floats.size:
        raise ValueError(
            f"{name} must hold a number, or a row of them, for each photo; got the "
            f"shape {floats.shape}."
        )
    table = floats.reshape(len(floats), -1)
    if shape and table.shape != shape:
        raise ValueError(f"{name} has the shape {table.shape}, but y_true has {shape}.")
    return table


def _check_baseline(
    baseline: Any, shape: tuple[int, ...], trait: int, is_scored: np.ndarray
) -> np.ndarray | None:
    if baseline is None:
        return None
    if np.isscalar(baseline):
        baseline = np.full(shape, baseline)
    guessed = _as_table("baseline", baseline, shape)[:, trait]
    if np.isnan(guessed[is_scored]).any():
        raise ValueError("baseline is NaN for a photo that has a prediction.")
    return guessed


def check_scores(rater_scores: Any, n_photos: int, n_traits: int) -> np.ndarray | None:
    """Return the raters' scores as (photos, raters, traits)."""
    if rater_scores is None:
        return None
    scores = as_floats("rater_scores", rater_scores)
    if scores.ndim not in (2, 3) or np.atleast_3d(scores).shape[::2] != (
        n_photos,
        n_traits,
    ):
        raise ValueError(
            f"rater_scores must have the shape ({n_photos}, n_raters"
            f"{f', {n_traits}' * (n_traits > 1)}); got {scores.shape}."
        )
    return np.atleast_3d(scores)
