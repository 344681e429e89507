"""Find the raters, and the columns that ratings must not be averaged over.

Each array numbers the values of one column from 0, with an entry for each rating. An
item is a photo, or a photo and a trait.
"""

import numpy as np
import pandas as pd
from scipy.special import fdtri

from ...._core.messages import Parameter, ParameterError, some_of
from ..cells import is_word, spelling_of, to_number, words_of
from ..reading import Ratings
from ..table import varies
from . import labels as called

_SURE_LABELS = ("rater", "rater id")  # Even where each photo has one rater.
_MAX_LEVELS = 50  # A column with more values holds no traits or conditions.
# Two traits that correlate at 0.8 differ by about this share of what they have in
# common. Groups of raters who judge one trait differ by less.
_MAX_DISAGREEMENT = 0.1
_FALSE_ALARMS = 0.002  # The share of columns in which chance passes for disagreement.


def pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number the combinations of two columns."""
    return pd.factorize(first * (second.max(initial=0) + 1) + second)[0]


def is_key(group: np.ndarray, level: np.ndarray) -> bool:
    """Tell whether a column never has the same value twice within a group."""
    return bool(pairs(group, level).max() + 1 == len(level))


def is_crossed(group: np.ndarray, level: np.ndarray) -> bool:
    """Tell whether nearly every group has every value equally often, as by design."""
    counts = np.bincount(pairs(group, level))
    return np.bincount(counts).max() >= 0.8 * (group.max() + 1) * (level.max() + 1)


def find_rater_column(
    ratings: Ratings, item: np.ndarray, labels: list[str]
) -> str | None:
    """Find the column that tells apart the ratings of each item."""
    table = ratings.table
    values = {label: table.values(label) for label in labels}
    if any(called.is_rater_label(x) and len(values[x]) == 1 for x in labels):
        return None  # One person gave all the ratings.
    # A `subject` that never varies within a photo is the person in the photo.
    labels = [
        x
        for x in labels
        if words_of(x) in _SURE_LABELS or varies(table.codes[x].to_numpy(), item)
    ]
    if labelled := list(filter(called.is_rater_label, labels)):
        return max(labelled, key=lambda label: len(values[label]))
    labels = [x for x in labels if 2 < len(values[x]) <= len(table) / 2]
    labels = list(filter(called.may_name_raters, labels))
    return next((x for x in labels if _names_raters(ratings, item, x)), None)


def _names_raters(ratings: Ratings, item: np.ndarray, label: str) -> bool:
    table, layout, names = ratings.table, ratings.layout, ratings.table.values(label)
    if not all(names) and not layout.photo_columns:
        return False
    if 2 * sum(map(called.is_one_raters_label, names)) > len(names):
        return True
    # Addresses would tell the raters apart, but they should not be passed on.
    if "@" in names[0] or not is_key(item, table.levels(label)):
        return False
    if layout.photo_columns:  # Numbers further right are more likely answers.
        return label == table.labels[0] or "id" in words_of(label) or is_word(names[0])
    is_called = any(map(called.is_rater_label, words_of(label).split()))
    # Anna, Q1 or 1 may as well be a trait, unless the user has picked the traits.
    # Even then, means with fractions more likely belong to conditions.
    is_picked = layout.trait_column or layout.where or layout.pool
    is_likely = bool(is_picked) and not (ratings.scores % 1).any()
    return is_called or is_likely or len(names) > _MAX_LEVELS


def refuse_conditions(ratings: Ratings, item: np.ndarray, labels: list[str]) -> None:
    """Refuse to average over a column that separates traits or conditions."""
    table, rater = ratings.table, ratings.number_raters()[0] if labels else None

    def likelihood(label: str) -> tuple[int, ...]:
        level = table.levels(label)
        matters = _disagree(ratings.scores, item, level, 0.5)
        return called.is_trait_label(label), is_key(item, level), matters, -level.max()

    if found := [x for x in labels if _separates(ratings, item, rater, x)]:
        label = max(found, key=likelihood)
        what = "stacked tables" if label in called.STACKS else "ratings"
        raise ParameterError(
            "{} {}, which may be traits or conditions. To keep one, set {traits} or "
            "{where}. To average them, set {}."
            + " If they are raters, set {}."
            * (rater is None),
            f"the column '{label}' separates the {what} into",
            some_of(table.values(label)),
            Parameter("pool", label),
            Parameter("rater_column", label),
        )


def _separates(
    ratings: Ratings, item: np.ndarray, rater: np.ndarray | None, label: str
) -> bool:
    table, scores, layout = ratings.table, ratings.scores, ratings.layout
    level, values = table.levels(label), table.values(label)
    if words_of(label) == "trait":
        return len(set(map(spelling_of, values))) > 1
    if not varies(level, item):
        return False
    if called.is_trait_label(label) or (label == "table" and rater is None):
        return True
    if len(values) > _MAX_LEVELS or 2 * len(values) > len(level):
        return False
    points = pd.factorize(scores)[0]
    if 1 < points.max() == level.max() == pairs(points, level).max():
        return False  # It is the rating again, in words or as the key that was pressed.
    # Numbers other than small codes measure something, as a questionnaire's score does.
    is_code = any(map(is_word, values)) or set(map(to_number, values)) <= {0, 1, 2, 3}
    is_planned = is_crossed(item, level)
    is_suspect = is_code and not called.is_bookkeeping_label(label)
    if rater is None:
        # Raters' own scores meet every photo too, but they are not evenly spaced.
        is_uneven = not is_code and np.diff(sorted(map(to_number, values)), 2).any()
        sizes = np.bincount(level)  # Few raters share a score.
        is_scattered = is_key(item, level) or sizes.max() >= 2 * sizes.min()
        is_own = is_uneven and is_scattered and not (scores % 1).any()
        if is_suspect or (is_planned and not is_own):
            # With no raters to go by, only the ratings can show that it is harmless.
            return not layout.trait_column or _disagree(scores, item, level, 0.025)
    elif varies(level, unit := pairs(item, rater)):
        # A rater meets each condition many times, and each trial once.
        is_met_often = 1.5 * (pairs(rater, level).max() + 1) <= len(level)
        return is_met_often and (is_code or is_planned or is_key(unit, level))
    else:
        # Where no column tells the rows apart, a balanced column is there by design.
        is_nameless = layout.photo_columns and not layout.rater_column
        first = table.levels(table.labels[0])
        if is_nameless and is_planned and is_suspect and not is_key(item, first):
            return True
        # Some raters are just more lenient than others.
        scores = scores - (np.bincount(rater, scores) / np.bincount(rater))[rater]
    return is_code and _disagree(scores, item, level, 1 - _FALSE_ALARMS)


def _disagree(
    scores: np.ndarray, item: np.ndarray, level: np.ndarray, quantile: float
) -> bool:
    """Compare the variance between a column's values with that between the items.

    This is a nested analysis of variance. Chance is granted that `quantile` of the F
    distribution, so a high quantile asks for proof, and a low one only for doubt.
    """

    cell, series = pairs(item, level), pd.Series(scores)
    by_item, by_cell = (series.groupby(x).transform("mean") for x in (item, cell))
    df, noise_df = cell.max() + 1 - len(set(item)), len(cell) - cell.max() - 1
    if noise_df < 2:  # Nothing shows how much ratings vary by chance.
        return quantile < 0.5
    chance = ((series - by_cell) ** 2).sum() / noise_df * fdtri(df, noise_df, quantile)
    excess = ((by_cell - by_item) ** 2).sum() - df * chance
    return bool(excess > _MAX_DISAGREEMENT * ((by_item - series.mean()) ** 2).sum())
