"""Find the raters, and the columns that ratings must not be averaged over.

Each array numbers the values of one column from 0, with an entry for each rating.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtri

from ..._core.messages import Parameter, ParameterError, some_of
from .cells import form_of, is_word
from .labels import (
    is_bookkeeping_label,
    is_measure_label,
    is_one_raters_label,
    is_rater_label,
    is_trait_label,
    spelling_of,
    words_of,
)
from .table import Table

MAX_LEVELS = 50  # A column with more values holds no traits or conditions.
# Two traits that correlate at 0.8 differ by about this share of what they have in
# common. Groups of raters who judge one trait differ by less.
_MAX_DISAGREEMENT = 0.1
_FALSE_ALARMS = 0.01  # The share of tables in which chance passes for disagreement.


def pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number the combinations of two columns."""
    return pd.factorize(first * (second.max(initial=0) + 1) + second)[0]


def varies(level: np.ndarray, group: np.ndarray) -> bool:
    """Tell whether a column has several values within any group."""
    last = np.empty(group.max(initial=0) + 1, dtype=level.dtype)
    last[group] = level
    return bool((last[group] != level).any())


def is_key(group: np.ndarray, level: np.ndarray) -> bool:
    """Tell whether a column never has the same value twice within a group."""
    return bool(np.diff(np.sort(group * (level.max(initial=0) + 1) + level)).all())


def is_crossed(group: np.ndarray, level: np.ndarray) -> bool:
    """Tell whether nearly every group has every value equally often, as by design."""
    counts = np.bincount(pairs(group, level))
    return np.bincount(counts).max() >= 0.8 * (group.max() + 1) * (level.max() + 1)


@dataclass(frozen=True)
class RaterFinder:
    """Tell raters from conditions. An item is a photo, or a photo and a trait."""

    table: Table
    scores: np.ndarray
    item: np.ndarray
    has_traits: bool
    is_filtered: bool
    rows_are_raters: bool

    def find_rater_column(self, labels: list[str]) -> str | None:
        """Find the column that tells apart the ratings of each item."""
        # A `subject` that never varies within a photo is the person in the photo.
        labelled = [x for x in labels if is_rater_label(x) and self._varies(x)]
        if self.rows_are_raters:  # A row with no code is still a rater of its own.
            labelled = [x for x in labelled if self.table.codes[x].all()]
        if labelled:
            return max(labelled, key=self._n_values)
        if any(is_rater_label(x) and self._n_values(x) == 1 for x in labels):
            return None  # One person gave all the ratings.
        return min(filter(self._names_raters, labels), key=self._n_values, default=None)

    def check_one_trait(
        self, labels: list[str], rater: np.ndarray | None, rater_column: str | None
    ) -> None:
        """Refuse to average over a column that separates traits or conditions."""
        labels = [label for label in labels if label != rater_column]
        risk = _FALSE_ALARMS / max(len(labels), 1)
        found = [x for x in labels if self._separates(x, rater, rater_column, risk)]
        if not found:
            return

        def likeness(label: str) -> tuple[bool, bool, float]:
            level, values = self.table.levels(label)
            gap = _disagreement(self.scores, self.item, level, 0.5)
            return is_trait_label(label), not _are_codes(values), gap

        label, *others = sorted(found, key=likeness, reverse=True)
        values = self.table.levels(label)[1]
        what = "stacked tables" if label.startswith("table") else "ratings"
        raise ParameterError(
            "{}, which may be traits or conditions. To keep one, set {traits} or {}. "
            "To average them, set {}. If they are raters, set {}.{}",
            f"the column '{label}' separates the {what} into {some_of(values, 10)}",
            Parameter("where", {label: values[0]}),
            Parameter("pool", label),
            Parameter("rater_column", label),
            f" The same goes for {some_of(others)}." if others else "",
        )

    def _varies(self, label: str) -> bool:
        return varies(self.table.codes[label].to_numpy(), self.item)

    def _n_values(self, label: str) -> int:
        return self.table.codes[label].nunique()

    def _names_raters(self, label: str) -> bool:
        if is_measure_label(label) or is_trait_label(label) or label == "table":
            return False
        if not self._varies(label) or not self.table.codes[label].all():
            return False
        level, values = self.table.levels(label)
        if 2 * len(values) > len(level) or not is_key(self.item, level):
            return False
        if self.rows_are_raters or len(values) > MAX_LEVELS:
            return True
        if len(values) < 3:
            return False
        is_called = any(map(is_rater_label, words_of(label).split()))
        n_codes = sum(is_one_raters_label(x) and is_word(x) for x in values)
        if is_called or 2 * n_codes > len(values):
            return True
        # Anna, Q1 or 1 may as well be a trait, unless the user has picked the traits.
        # Even then, means with fractions more likely belong to conditions.
        is_picked = self.has_traits or (self.is_filtered and _are_codes(values))
        return is_picked and not (self.scores[:10_000] % 1).any()

    def _separates(
        self,
        label: str,
        rater: np.ndarray | None,
        rater_column: str | None,
        risk: float,
    ) -> bool:
        item, scores = self.item, self.scores
        if words_of(label) == "trait":
            return len(set(map(spelling_of, self.table.levels(label)[1]))) > 1
        if not self._varies(label):
            return False
        if is_trait_label(label) or (label == "table" and rater is None):
            return True
        if self._n_values(label) > MAX_LEVELS:
            return False
        level, values = self.table.levels(label)
        unit = item if rater is None else pairs(item, rater)
        # Many numbers in no pattern are another measure, such as a second rating.
        if len(values) > 3 and not any(map(is_word, values)):
            tells_repeats = varies(level, unit) and is_key(unit, level)
            if not tells_repeats and not is_crossed(item, level):
                return False
        if rater is not None and varies(level, unit):
            # A rater meets each condition many times, and each trial once.
            return 1.5 * (pairs(rater, level).max() + 1) <= len(level)
        if rater is not None:
            # Where a row is a rater with no code, a balanced column is by design.
            is_shared = rater_column is None and len(values) <= rater.max()
            if (
                is_shared
                and not is_bookkeeping_label(label)
                and is_crossed(item, level)
            ):
                return True
            # Some raters are just more lenient than others.
            own_mean = np.bincount(rater, scores) / np.maximum(np.bincount(rater), 1)
            scores = scores - own_mean[rater]
        elif 2 * len(values) > len(level):
            return False
        elif not is_bookkeeping_label(label) or is_crossed(item, level):
            # With no raters to go by, only the ratings can show that it is harmless.
            at_most = _disagreement(scores, item, level, 0.025)
            return not self.has_traits or at_most > _MAX_DISAGREEMENT
        return _disagreement(scores, item, level, 1 - risk) > _MAX_DISAGREEMENT


def _are_codes(values: np.ndarray) -> bool:
    return all("0" in form_of(value) for value in values)


def _disagreement(
    scores: np.ndarray, item: np.ndarray, level: np.ndarray, quantile: float
) -> float:
    """Compare the variance between a column's values with that between the items.

    This is a nested analysis of variance. Chance is granted that `quantile` of the F
    distribution, so a high one gives a lower bound.
    """

    def residual(group: np.ndarray) -> tuple[float, int]:
        counts = np.bincount(group)
        explained = (np.bincount(group, scores) ** 2 / np.maximum(counts, 1)).sum()
        return scores @ scores - explained, len(scores) - int(np.count_nonzero(counts))

    total, total_df = residual(np.zeros_like(item))
    by_item, item_df = residual(item)
    by_cell, cell_df = residual(pairs(item, level))
    if cell_df < 2:  # Nothing shows how much ratings vary by chance.
        return np.copysign(np.inf, 0.5 - quantile)
    noise, df = by_cell / cell_df, item_df - cell_df
    between = by_item - by_cell - df * noise * fdtri(df, cell_df, quantile)
    return between / max(total - by_item - (total_df - item_df) * noise, 1e-6)
