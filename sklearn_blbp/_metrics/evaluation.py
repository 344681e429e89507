"""How well predictions agree with ratings, with intervals, a floor and a ceiling."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.utils import check_random_state

from .._core.threads import one_blas_thread
from .._core.validation import check_integer, check_number
from .correlation import bootstrap_correlations, split_half_reliability


def evaluate_predictions(
    y_true: Any,
    y_pred: Any,
    *,
    groups: Any = None,
    rater_scores: Any = None,
    baseline: Any = None,
    n_resamples: int = 2000,
    confidence: float = 0.95,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Measure predictions against ratings, over all photos and in each group.

    Parameters
    ----------
    y_true : array of shape (n_photos,)
        The ratings.
    y_pred : array of shape (n_photos,)
        Held-out predictions. NaN, for a photo with no face, leaves that photo out
        of every figure.
    groups : array of shape (n_photos,), DataFrame or dict, default=None
        A label for each photo, or several columns of labels, which give rows named
        like ``"sex=female"``. Photos with no label form the group ``"(missing)"``.
    rater_scores : array of shape (n_photos, n_raters), default=None
        Each rater's scores, with NaN where there is none.
    baseline : float or array of shape (n_photos,), default=None
        The predictions to beat, such as each training fold's mean rating. By
        default it is the mean of all the evaluated ratings, in every group.
    n_resamples : int, default=2000
        The number of bootstrap samples of the photos.
    confidence : float, default=0.95
        The level of the intervals, from 0.5 to 0.999.
    random_state : int, RandomState or None, default=0
        Seeds the bootstrap and the splits of the raters. A row's intervals do not
        depend on which other rows are asked for.

    Returns
    -------
    table : DataFrame
        The row ``"all"``, then a row for each group. A correlation is NaN for
        constant values, or for fewer than three photos. The columns are:

        n
            The number of photos with a prediction.
        pearson, pearson_low, pearson_high, spearman, spearman_low, spearman_high
            Each correlation, and its percentile bootstrap interval.
        mae, rmse, baseline_mae, baseline_rmse
            The mean absolute and root mean square errors.
        reliability, ceiling
            Only with `rater_scores`: the split-half reliability of the mean
            ratings, and its square root, which is the highest Pearson's r that a
            model could be expected to reach.

    Notes
    -----
    The intervals treat the photos as independent and the predictions as fixed. They
    are too narrow for a group of a dozen photos, or for many photos of one person.

    For the reliability, the raters are shuffled 100 times, and each photo's scores
    are dealt in that order into two halves. The halves' mean correlation :math:`r`
    is corrected to :math:`2r / (1 + r)` (Spearman–Brown), and a negative one counts
    as 0. Photos with fewer than two scores take no part.

    Examples
    --------
    >>> table = evaluate_predictions(
    ...     [1, 2, 3, 3, 4, 5], [2, 2, 3, 4, 3, 5], groups=list("aaabbb")
    ... )
    >>> table[["n", "pearson", "mae", "baseline_mae"]].round(2).reset_index()
      group  n  pearson   mae  baseline_mae
    0   all  6     0.85  0.50           1.0
    1     a  3     0.87  0.33           1.0
    2     b  3     0.50  0.67           1.0
    """
    rated, predicted = check_predictions(y_true, y_pred)
    has_face = ~np.isnan(predicted)
    guessed = _check_baseline(baseline, rated, has_face)
    scores = None if rater_scores is None else _check_scores(rater_scores, len(rated))
    check_integer("n_resamples", n_resamples, 1)
    tail = (1 - check_number("confidence", confidence, 0.5, 0.999)) / 2
    seed = _draw_seed(random_state)

    def measure(rows: np.ndarray) -> dict[str, float]:
        pair = rated[rows], predicted[rows]
        figures = {
            "n": len(rows),
            **bootstrap_correlations(*pair, n_resamples, tail, seed),
        }
        figures["mae"], figures["rmse"] = _errors(*pair)
        figures["baseline_mae"], figures["baseline_rmse"] = _errors(
            rated[rows], guessed[rows]
        )
        if scores is not None:
            figures["reliability"] = split_half_reliability(scores[rows], seed)
            figures["ceiling"] = np.sqrt(figures["reliability"])
        return figures

    subsets = {"all": np.arange(len(rated)), **rows_by_group(groups, len(rated))}
    # On busy cores, waking threads for each resample costs far more than its sums.
    with one_blas_thread():
        table = [measure(rows[has_face[rows]]) for rows in subsets.values()]
    return pd.DataFrame(table, index=pd.Index(list(subsets), name="group"))


def check_predictions(y_true: Any, y_pred: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return ratings and predictions as floats. NaN marks a photo with no face."""
    rated = _as_column("y_true", y_true)
    predicted = _as_column("y_pred", y_pred, len(rated))
    if np.isnan(rated[~np.isnan(predicted)]).any():
        raise ValueError("y_true contains NaN. Leave out the photos with no rating.")
    return rated, predicted


def rows_by_group(groups: Any, n_photos: int) -> dict[str, np.ndarray]:
    """List the rows of each group, by its name, in the order of the labels."""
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
        # A gap turns whole numbers into floats, and this turns them back.
        codes, levels = pd.factorize(pd.Series(labels).convert_dtypes(), sort=True)
        for code, level in [*enumerate(map(str, levels)), (-1, "(missing)")]:
            rows = np.flatnonzero(codes == code)
            name = f"{column}={level}" if is_table or level == "all" else level
            if len(rows):  # Labels that read the same, like 1 and "1", are one group.
                found[name] = np.union1d(found.get(name, rows), rows)
    return found


def _errors(rated: np.ndarray, predicted: np.ndarray) -> tuple[float, float]:
    if not len(rated):
        return np.nan, np.nan
    errors = predicted - rated
    return np.abs(errors).mean(), np.sqrt(np.mean(errors**2))


def _as_floats(name: str, values: Any) -> np.ndarray:
    try:
        if isinstance(values, pd.Series | pd.DataFrame):
            values = values.astype(float)  # NumPy cannot convert pandas' NA.
        floats = np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    if np.isinf(floats).any():
        raise ValueError(f"{name} contains infinity.")
    return floats


def _as_column(name: str, values: Any, n_photos: int | None = None) -> np.ndarray:
    column = _as_floats(name, values)
    if not (column.ndim and column.size and column.size == len(column)):
        raise ValueError(
            f"{name} must hold one number for each photo; got the shape {column.shape}."
        )
    if n_photos not in (None, len(column)):
        raise ValueError(f"{name} has {len(column)} values, but y_true has {n_photos}.")
    return column.ravel()


def _check_baseline(
    baseline: Any, rated: np.ndarray, has_face: np.ndarray
) -> np.ndarray:
    if baseline is None:
        baseline = rated[has_face].mean() if has_face.any() else np.nan
    if np.isscalar(baseline):
        baseline = np.full(len(rated), baseline)
    guessed = _as_column("baseline", baseline, len(rated))
    if np.isnan(guessed[has_face]).any():
        raise ValueError("baseline is NaN for a photo that has a prediction.")
    return guessed


def _check_scores(rater_scores: Any, n_photos: int) -> csr_array:
    """Keep only the scores that were given, which may be few of a large table."""
    scores = _as_floats("rater_scores", rater_scores)
    if scores.ndim != 2 or len(scores) != n_photos:
        raise ValueError(
            f"rater_scores must have the shape ({n_photos}, n_raters); got "
            f"{scores.shape}."
        )
    given = np.nonzero(~np.isnan(scores))
    return csr_array((scores[given], given), shape=scores.shape)


def _draw_seed(random_state: Any) -> int:
    try:
        return check_random_state(random_state).randint(2**31 - 1)
    except ValueError as error:
        raise ValueError(f"random_state is not usable: {error}") from None
