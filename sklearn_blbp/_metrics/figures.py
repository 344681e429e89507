"""The figures of one trait: of a model, between two models, and between groups."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from .correlation import correlate
from .jackknife import FEWEST_PEOPLE, Estimate
from .predictions import Predictions

# The error that comes from shared training photos partly cancels between two groups.
_WIDENING_BETWEEN_GROUPS = 1.25


def measure_predictions(
    predictions: Predictions,
    rows: np.ndarray | None = None,
    baseline: np.ndarray | None = None,
    confidence: float = 0.95,
) -> dict[str, float]:
    """Measure some rows, or all. The default baseline is those rows' mean rating."""
    rows, rated = predictions.scored(rows), predictions.rated
    errors = predictions.predicted - rated

    def mean(values: np.ndarray) -> float:
        return predictions.mean(values, rows).value

    r = predictions.correlation(rows)
    figures = {"n": len(rows), **r.columns("pearson", confidence)}
    figures |= predictions.correlation(rows, ranked=True).columns(
        "spearman", confidence
    )
    baseline_errors = (mean(rated) if baseline is None else baseline) - rated
    for prefix, values in (("", errors), ("baseline_", baseline_errors)):
        figures[f"{prefix}mae"] = mean(np.abs(values))
        figures[f"{prefix}rmse"] = np.sqrt(mean(values**2))
    figures["mean_rating"] = mean(rated)
    figures["mean_prediction"] = mean(predictions.predicted)
    figures |= predictions.mean(errors, rows).columns("bias", confidence)
    pooled = float(correlate(rated[rows], predictions.predicted[rows]))
    has_enough = r.n_people >= predictions.fewest_people
    return figures | {"pearson_pooled": pooled if has_enough else np.nan}


def correct_for_noise(
    figures: Mapping[str, float], reliability: Mapping[str, float]
) -> dict[str, float]:
    """Estimate r with the photos' true scores, by dividing it by its ceiling.

    The distances to the ends of the two intervals add in squares.
    """
    ends = ("", "_low", "_high")
    r = np.array([figures[f"pearson{end}"] for end in ends])
    ceilings = np.sqrt([reliability[f"reliability{end}"] for end in ends])
    if not ceilings[1] > 0:  # The ratings may be pure noise.
        ceilings *= np.nan
    value, by_r, by_ceiling = r[0] / ceilings[0], r / ceilings[0], r[0] / ceilings
    low = value - np.hypot(value - by_r[1], value - by_ceiling.min())
    high = value + np.hypot(by_r[2] - value, by_ceiling.max() - value)
    names = [f"pearson_corrected{end}" for end in ends]
    return dict(zip(names, np.clip([value, low, high], -1, 1), strict=True))


def compare_models(
    model: Predictions, versus: Predictions, n_comparisons: int = 1
) -> dict[str, float]:
    """Subtract the r of ``versus`` from that of ``model``, on the photos of both.

    The intervals of ``n_comparisons`` such differences hold together in 95% of studies.
    """
    model, versus = model.shared_with(versus), versus.shared_with(model)
    difference = model.correlation().minus([versus.correlation()])
    columns = difference.columns("difference", 1 - 0.05 / n_comparisons)
    return {"n": len(model.scored()), **columns}


def compare_groups(
    predictions: Predictions, groups: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    """Subtract the other groups' r, bias and mean rating from each group's.

    Two groups give one row. Groups too small for an interval take no part. All the
    table's intervals hold together in 95% of studies, by Bonferroni's rule.
    """
    rated, errors = predictions.rated, predictions.predicted - predictions.rated
    found: dict[str, dict[str, Estimate]] = {}
    for group, rows in groups.items():
        if (mean := predictions.mean(rated, rows)).n_people >= FEWEST_PEOPLE:
            r = predictions.correlation(rows, widening=_WIDENING_BETWEEN_GROUPS)
            bias = predictions.mean(errors, rows)
            found[group] = {"pearson": r, "bias": bias, "mean_rating": mean}
    shown, table = list(found)[len(found) <= 2 :], []
    for group in shown:
        others = [name for name in found if name != group]
        versus = "the others" if others[1:] else others[0]
        confidence = 1 - 0.05 / (len(shown) * len(found[group]))
        row: dict[str, float] = {"n": len(predictions.scored(groups[group]))}
        for figure, own in found[group].items():
            difference = own.minus([found[name][figure] for name in others])
            row |= difference.columns(figure, confidence)
        table.append({"group": group, "versus": versus, **row})
    return pd.DataFrame(table)
