"""Tell by arithmetic which rows sum up the others, whatever their labels say."""

from collections import Counter
from itertools import chain

import numpy as np

from .cells import form_of, is_word, to_number
from .labels import is_one_raters_label, is_rater_label, is_summary_label
from .table import Table

_EDGE_ROWS = 12  # How many rows at an end of a table may be summaries.
_BEYOND_CHANCE = 12  # No rater agrees with a statistic on this many photos.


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
    table: Table, others: list[str], scores: np.ndarray
) -> np.ndarray:
    """Mark the summaries among rows of raters. Refuse a row that may be either."""
    # A row's label is its rater's code, else its first word, else its first number.
    ids = list(filter(is_rater_label, others))
    cells = table.texts[table.codes[ids + others].to_numpy(dtype=int)]
    ranked = (chain(row[: len(ids)], filter(is_word, row), row) for row in cells)
    labels = [next((cell for cell in row if cell), "") for row in ranked]
    forms = [form_of(label) for label in labels]
    counts = Counter(forms)
    usual = max(forms, key=counts.__getitem__)
    is_like_raters = np.array([form == usual for form in forms]) & (counts[usual] > 1)
    if not usual and forms[0]:  # Empty labels below labelled raters.
        is_like_raters = np.array(forms) == forms[0]
    is_like_raters |= [is_one_raters_label(label) for label in labels]
    found = np.array([is_summary_label(label) for label in labels])
    doubtful = np.zeros_like(found)
    positions = np.arange(len(scores))
    for row in np.flatnonzero(found)[:_EDGE_ROWS]:  # Sem and SD may be raters too.
        raters, values = positions[~found], scores[row]
        is_like_ratings = np.isin(values[np.isfinite(values)], scores[raters]).all()
        doubtful[row] = is_like_ratings and not sums_up(values, scores, raters)
    found &= ~doubtful

    for order in (positions, positions[::-1]):  # Summaries stand below, or on top.
        for place in range(max(len(order) - _EDGE_ROWS, 2), len(order)):
            row, inner = order[place], order[:place]
            raters, values = inner[~(found | doubtful)[inner]], scores[row]
            known = values[np.isfinite(values)]
            follows = order is positions and found[inner[-1]] and len(known) > 0
            if found[row] or not sums_up(values, scores, raters):
                doubtful[row] |= follows and not is_like_raters[row]
                continue
            is_new = len(known) > 2 and not np.isin(known, scores[raters]).all()
            is_sure = len(known) >= _BEYOND_CHANCE and np.ptp(known) > 0
            is_named_rater = is_like_raters[row] and labels[row] != ""
            found[row] = is_sure or ((is_new or follows) and not is_named_rater)
            doubtful[row] |= not is_like_raters[row]
    for row in np.flatnonzero(doubtful[:-1] & found[1:])[::-1]:  # As Median above Mean.
        raters = positions[:row][~found[:row]]
        found[row] |= scores.shape[1] > 2 and sums_up(scores[row], scores, raters)

    # Among whole ratings, fractions betray a subtotal or a mean that is out of date.
    has_fractions = (scores * 2 % 1 > 0).any(axis=1) & ~found
    if 2 * has_fractions.sum() < (~found).sum():
        doubtful |= has_fractions & (~is_like_raters | (usual == ""))
    for row in np.flatnonzero(doubtful & ~found):
        raise ValueError(
            f"row {table.rows[row]}, labelled '{labels[row]}', may be a rater or a "
            "summary of the raters. Delete the row if it is a summary, or give it a "
            "label such as 'rater 99'."
        )
    return found
