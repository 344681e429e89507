"""How well predictions agree with ratings, overall and in groups of photos."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from .._core.validation import (
    as_floats,
    check_integer,
    check_number,
    number_people,
    trait_names,
)
from .bootstrap import Bootstrap
from .correlation import correlate, ranks
from .reliability import as_sparse, split_half_reliability


def evaluate_predictions(
    y_true: Any,
    y_pred: Any,
    *,
    groups: Any = None,
    people: Any = None,
    rater_scores: Any = None,
    baseline: Any = None,
    n_resamples: int = 2000,
    confidence: float = 0.95,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Measure predictions against ratings, over all photos and in each group.

    Parameters
    ----------
    y_true : array or DataFrame of shape (n_photos,) or (n_photos, n_traits)
        The ratings. Each trait is measured on the photos that have a rating for it.
    y_pred : array of the same shape
        Held-out predictions. NaN, for a photo with no face, leaves that photo out
        of every figure.
    groups : array of shape (n_photos,), DataFrame or dict, default=None
        A label for each photo, or several columns of labels, which give rows named
        like ``"sex=female"``. Photos with no label form the group ``"(missing)"``.
    people : array of shape (n_photos,), default=None
        Who is in each photo, such as ``check_faces(photos).groups``. The intervals
        resample people. By default, each photo shows a different person.
    rater_scores : array of shape (n_photos, n_raters[, n_traits]), default=None
        Each rater's scores, with NaN where there is none.
    baseline : float or array of the shape of `y_true`, default=None
        The predictions to beat, such as each training fold's mean rating. By
        default it is the mean of all the evaluated ratings, in every group.
    n_resamples : int, default=2000
        The number of bootstrap samples.
    confidence : float, default=0.95
        The level of the intervals, from 0.5 to 0.999.
    random_state : int, RandomState or None, default=0
        Seeds the bootstrap and the splits of the raters. A row's intervals do not
        depend on which other rows are asked for.

    Returns
    -------
    table : DataFrame
        The row ``"all"``, then a row for each group. With several traits, the index is
        (trait, group). A correlation is NaN for constant values, or for fewer than
        three photos. The columns are:

        n
            The number of photos with a prediction.
        pearson, pearson_low, pearson_high, spearman, spearman_low, spearman_high
            Each correlation, and its percentile bootstrap interval.
        mae, rmse, baseline_mae, baseline_rmse
            The mean absolute and root mean square errors.
        mean_rating, mean_prediction, bias, bias_low, bias_high
            The bias is the mean prediction minus the mean rating.
        reliability, ceiling
            Only with `rater_scores`: the split-half reliability of the mean
            ratings, and its square root, which is the highest Pearson's r that a
            model could be expected to reach.

    See Also
    --------
    evaluate_study : From photos and ratings to this table, and much more.

    Notes
    -----
    The intervals treat the predictions as fixed. They are expanded percentile
    intervals, and are NaN for fewer than five people.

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
    rated, predicted, traits = check_predictions(y_true, y_pred)
    is_scored = ~np.isnan(rated + predicted)
    guessed = _check_baseline(baseline, rated, is_scored)
    scores = check_scores(rater_scores, *rated.shape)
    persons = number_people(people, len(rated))
    bootstrap = Bootstrap(
        check_integer("n_resamples", n_resamples, 1),
        check_number("confidence", confidence, 0.5, 0.999),
        draw_seed(random_state),
    )
    subsets = {"all": np.arange(len(rated)), **rows_by_group(groups, len(rated))}
    table = []
    for trait in range(rated.shape[1]):
        for subset in subsets.values():
            rows = subset[is_scored[subset, trait]]
            columns = (values[rows, trait] for values in (rated, predicted, guessed))
            table.append(figures := _measure(bootstrap, persons[rows], *columns))
            if scores is not None:
                given = as_sparse(scores[rows, :, trait])
                figures["reliability"] = split_half_reliability(given, bootstrap.seed)
                figures["ceiling"] = np.sqrt(figures["reliability"])
    index = pd.MultiIndex.from_product([traits, subsets], names=["trait", "group"])
    return pd.DataFrame(table, index if len(traits) > 1 else index.droplevel("trait"))


def _measure(
    bootstrap: Bootstrap, people: np.ndarray, *columns: np.ndarray
) -> dict[str, float]:
    rated, predicted, guessed = columns
    levels = [np.unique(y, return_inverse=True)[1] for y in (rated, predicted)]

    def measure(counts: np.ndarray) -> dict[str, np.ndarray]:
        pearson = correlate(rated, predicted, counts)
        spearman = correlate(ranks(levels[0], counts), ranks(levels[1], counts), counts)
        return {
            "pearson": pearson,
            "spearman": np.where(np.isnan(pearson), np.nan, spearman),
            "bias": counts @ (predicted - rated) / counts.sum(axis=1),
        }

    intervals = bootstrap(measure, people)
    bias = {name: intervals.pop(name) for name in ("bias", "bias_low", "bias_high")}
    figures = {"n": len(rated), **intervals}
    for prefix, errors in (("", predicted - rated), ("baseline_", guessed - rated)):
        figures[f"{prefix}mae"] = _mean(np.abs(errors))
        figures[f"{prefix}rmse"] = np.sqrt(_mean(errors**2))
    means = {"mean_rating": _mean(rated), "mean_prediction": _mean(predicted)}
    return figures | means | bias


def _mean(values: np.ndarray) -> float:
    return values.mean() if len(values) else np.nan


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
    baseline: Any, rated: np.ndarray, is_scored: np.ndarray
) -> np.ndarray:
    if baseline is None:
        means = [_mean(y[kept]) for y, kept in zip(rated.T, is_scored.T, strict=True)]
        baseline = np.broadcast_to(means, rated.shape)
    if np.isscalar(baseline):
        baseline = np.full(rated.shape, baseline)
    guessed = _as_table("baseline", baseline, rated.shape)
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


def draw_seed(random_state: Any) -> int:
    """Draw one integer from ``random_state``, to seed several generators alike."""
    try:
        return check_random_state(random_state).randint(2**31 - 1)
    except ValueError as error:
        raise ValueError(f"random_state is not usable: {error}") from None
