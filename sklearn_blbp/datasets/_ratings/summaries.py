"""Tell by arithmetic which rows sum up the others, whatever their labels say."""

from collections import Counter
from itertools import chain

import numpy as np
import pandas as pd

from .cells import form_of, is_word, to_number
from .labels import is_one_raters_label, is_rater_label, is_summary_label
from .table import Table

_EDGE_ROWS = 12  # How many rows at an end of a table may be summaries.
_BEYOND_CHANCE = 30  # No rater agrees with a statistic on this many photos.


def sums_up(values: np.ndarray, scores: np.ndarray, rows: np.ndarray) -> bool:
    """Tell whether values are one statistic of each column of ``scores[rows]``."""
    known = np.flatnonzero(np.isfinite(values))[:100]
    places = next((n for n in range(6) if (values.round(n) == values)[known].all()), 6)
    # Of the statistics, only a mean is ever rounded to a whole number.
    tolerance = np.array([0.5] + [0.5 * bool(places)] * 10) / 10**places + 1e-9
    fits, n_compared = np.ones(len(tolerance), dtype=bool), 0
    for column in known:
        x = scores[rows, column]
        x = x[np.isfinite(x)]
        if len(x) > 1:
            spreads = [x.std(), x.std(ddof=1), x.var(), x.var(ddof=1)]
            spreads.append(spreads[1] / len(x) ** 0.5)
            statistics = [x.mean(), np.median(x), x.sum(), len(x), x.min(), x.max()]
            fits &= abs(np.array(statistics + spreads) - values[column]) <= tolerance
            n_compared += 1
        if not fits.any():
            return False
    return n_compared > 0


def summaries_of_photos(
    table: Table, image: str, columns: list[str], is_named: np.ndarray
) -> np.ndarray:
    """Mark the totals among rows of photos. They name no photo."""
    found = np.zeros(len(table), dtype=bool)
    others = table[~is_named]
    has_no_name = others.codes[image].to_numpy() == 0
    is_labelled = has_no_name & others.map(is_summary_label).any(axis=1)
    found[~is_named] = is_labelled | others.map(is_summary_label, image)
    photos = np.flatnonzero(is_named)
    last = range(photos[-1] + 1, len(table))[:_EDGE_ROWS] if len(photos) else range(0)
    if last:
        scores = table.map(to_number, columns, float)
        last_sums = [row for row in last if sums_up(scores[row], scores, photos)]
        # The highest rating is no sign alone: a missing photo may well share it.
        if found[last].any() or not np.isin(scores[last_sums], scores[photos]).all():
            found[last_sums] = True
    return found


def summaries_of_raters(
    labels: list[str], scores: np.ndarray, rows: np.ndarray, is_sheet: bool
) -> np.ndarray:
    """Mark the summaries in raters × photos. Refuse a row that may be either.

    In a sheet with a row per rater, summaries stand at the top or the bottom. In a
    row per rating they stand anywhere, so it takes more to suspect a rater.
    """
    is_rater = _are_in_series(labels)
    is_called = np.array([is_summary_label(label) for label in labels])
    n_known = np.isfinite(scores).sum(axis=1)
    is_suspect = (n_known >= _BEYOND_CHANCE) | (is_called & (n_known > 2))
    is_suspect &= ~pd.DataFrame(scores[:, :100]).duplicated(keep=False).to_numpy()
    is_suspect |= is_sheet and any(labels)
    is_called &= is_sheet  # In a row per rating, SD is more likely someone's initials.
    has_fractions = (scores * 2 % 1 > 0).sum(axis=1) > 1
    positions = np.arange(len(labels))
    orders = [positions, positions[::-1]]
    if not is_sheet:  # This order puts sums and means last.
        orders.append(np.lexsort((np.nansum(scores, axis=1), has_fractions)))

    # A row that fits a statistic may do so by chance. One that is found does not.
    fits, found = np.zeros((2, len(labels)), dtype=bool)
    for order in orders:
        for place in range(max(len(order) - _EDGE_ROWS, 2), len(order)):
            row, inner = order[place], order[:place]
            raters = inner[~(fits | is_called)[inner]]
            if not is_rater[row] and sums_up(scores[row], scores, raters):
                is_odd = n_known[row] > 2 and _is_no_rating(scores[row], scores[raters])
                found[row] |= is_called[row] or is_odd
                fits[row] |= found[row] or is_suspect[row]
    # A sure summary of the remaining rows shows that those are all the raters.
    raters = positions[~(fits | is_called)]
    if scores.shape[1] > 2 and any(sums_up(x, scores, raters) for x in scores[found]):
        found |= fits
    for row in np.flatnonzero(is_called)[:_EDGE_ROWS]:  # Sem and SD may be raters.
        found[row] |= _is_no_rating(scores[row], scores[~is_called])
    is_below = np.logical_or.accumulate(found & (positions > found.argmin())) & is_sheet
    found |= fits & is_below

    # Among whole ratings, fractions betray a subtotal or a mean that is out of date.
    doubtful = has_fractions & (2 * has_fractions[~found].sum() < (~found).sum())
    doubtful = (doubtful | is_below & (n_known > 0)) & ~is_rater
    for row in np.flatnonzero((doubtful | fits | is_called) & ~found):
        raise ValueError(
            f"row {rows[row]}, labelled '{labels[row]}', may be a rater or a summary "
            "of the raters. Delete its ratings if it is a summary, or give it a label "
            "such as 'rater 99'."
        )
    return found


def summaries_among_ratings(
    table: Table, label: str, item: np.ndarray, scores: np.ndarray
) -> list[str]:
    """Give the values of a column of raters that stand for summaries."""
    rater, names = table.levels(label)
    n_items = min(100, 5_000_000 // len(names) + 1)  # A sample, to bound the memory.
    is_used = item < n_items
    grid = np.full((len(names), n_items), np.nan)
    grid[rater[is_used], item[is_used]] = scores[is_used]
    rows = table.rows[~pd.Series(rater).duplicated()]
    return list(names[summaries_of_raters(list(names), grid, rows, is_sheet=False)])


def row_labels(table: Table, columns: list[str]) -> list[str]:
    """Give each row's rater's code, else its first word, else its first number."""
    ids = list(filter(is_rater_label, columns))
    cells = table.texts[table.codes[ids + columns].to_numpy(dtype=int)]
    ranked = (chain(row[: len(ids)], filter(is_word, row), row) for row in cells)
    return [next(filter(None, row), "") for row in ranked]


def _is_no_rating(values: np.ndarray, scores: np.ndarray) -> bool:
    """Tell whether a row has a fraction that no rater gave, or is above their scale."""
    new = values[np.isfinite(values) & ~np.isin(values, scores)]
    return bool((new % 1).any() or (new > 1.25 * np.nanmax(scores, initial=0)).any())


def _are_in_series(labels: list[str]) -> np.ndarray:
    """Mark the labels that only raters have, such as ``b1`` beside ``b2``."""
    counts = Counter(map(form_of, labels))
    usual = max(counts, key=counts.__getitem__)
    series = {x for x in counts if x and counts[x] > 1 and ("0" in x or x == usual)}
    return np.array([form_of(x) in series or is_one_raters_label(x) for x in labels])
