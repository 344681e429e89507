"""Tell by arithmetic which rows sum up the others, whatever their labels say."""

from collections import Counter

import numpy as np
import pandas as pd

from ...._core.messages import ParameterError, some_of
from ..cells import form_of, to_number
from ..layout import Layout
from ..reading import Ratings
from ..table import Table
from .labels import is_summary_label

_EDGE_ROWS = 12  # How many rows at an end of a table may be summaries.
_BEYOND_CHANCE = 30  # No rater agrees with a statistic on this many photos.


def sums_up(rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Tell for each row whether it holds one statistic of each column of `scores`."""
    columns = np.flatnonzero(np.isfinite(scores).sum(axis=0) > 1)[:100]
    x = pd.DataFrame(scores[:, columns])
    count, total, variance = x.count(), x.sum(), x.var()
    # The variance of a sample, of a population, and of the mean.
    variances = np.array([variance, variance * (1 - 1 / count), variance / count])
    spreads = x.min(), x.max(), *variances[:2], *np.sqrt(variances)
    statistics = np.array([total / count, x.median(), total, count, *spreads]).T
    fits = np.zeros(len(rows), dtype=bool)
    for n, row in enumerate(rows[:, columns]):
        known = np.isfinite(row)
        places = next((k for k in range(6) if (row.round(k) == row)[known].all()), 6)
        # Of the statistics, only a mean is ever rounded to a whole number.
        tolerance = np.array([0.5] + [0.5 * bool(places)] * 10) / 10**places + 1e-9
        is_close = abs(statistics - row[:, np.newaxis])[known] <= tolerance
        fits[n] = known.any() and is_close.all(axis=0).any()
    return fits


def summaries_among_photos(
    table: Table, layout: Layout, is_named: np.ndarray
) -> list[int]:
    """Give the rows of totals, which name no photo."""
    others, last = table[~is_named], table[len(table) - is_named[::-1].argmax() :]
    is_total = others.map(is_summary_label, layout.image_column)
    found = others.rows[is_total].tolist()
    if len(last):
        scores = table[is_named].map(to_number, layout.score_columns, float)
        values = last[:_EDGE_ROWS].map(to_number, layout.score_columns, float)
        fits = sums_up(values, scores)
        # The highest rating is no sign alone: a missing photo may well share it.
        if found or not np.isin(values[fits], scores).all():
            found += last.rows[:_EDGE_ROWS][fits].tolist()
    return found


def summaries_among_raters(
    ratings: Ratings, item: np.ndarray, is_stated: bool
) -> list[int]:
    """Give the rows that sum up the raters. Refuse a row that may be either."""
    table, is_sheet = ratings.table, bool(ratings.layout.photo_columns)
    if not (is_sheet or ratings.layout.rater_column):
        return []
    label = ratings.layout.rater_column or table.labels[0]
    rater = pd.factorize(table.rows)[0] if is_sheet else table.levels(label)
    firsts = table[~pd.Series(rater).duplicated().to_numpy()]
    is_used = item < min(100, 5_000_000 // len(firsts) + 1)  # To bound the memory.
    scores = np.full((len(firsts), item[is_used].max(initial=0) + 1), np.nan)
    scores[rater[is_used], item[is_used]] = ratings.scores[is_used]
    names = firsts.map(lambda x: "" if x.startswith("row ") else x, label, object)
    found, doubtful = _summaries(names, scores, is_sheet)
    if doubtful.any() and not is_stated:
        raise ParameterError(
            "row {}, labelled {}, may be a rater or a summary of the raters. If it is "
            "a rater, set {rater_column}. If not, set {exclude}.",
            firsts.rows[doubtful][0],
            some_of(names[doubtful][:1]),
        )
    return list(pd.unique(table.rows[found[rater]]))


def _summaries(
    names: np.ndarray, scores: np.ndarray, is_sheet: bool
) -> tuple[np.ndarray, np.ndarray]:
    """In raters × photos, mark the sure summaries, and the rows that may be either."""
    # A name such as P7 beside P8, or one that many rows share, is no summary's.
    counts = Counter(map(form_of, names))
    is_rare = np.array([counts[form_of(name)] <= 2 for name in names])
    is_coded = ~is_rare & ["0" in form_of(name) for name in names]
    is_called = is_rare & [is_summary_label(name) for name in names]
    has_fractions = (scores * 2 % 1 > 0).any(axis=1)
    orders = [np.arange(len(names)), np.arange(len(names))[::-1]]
    if not is_sheet:  # In a row per rating, they stand anywhere. This puts them last.
        orders.append(np.lexsort((np.nansum(scores, axis=1), has_fractions)))

    found, doubtful = np.zeros_like(is_called), is_called.copy()
    for order in orders:
        rows = order[~found[order]]
        # Try each split of the rows into the raters and a last block of summaries.
        for split in range(max(len(rows) - _EDGE_ROWS, 2), len(rows)):
            raters, block = scores[rows[:split]], rows[split:]
            is_odd = _is_odd(scores[block], raters)
            if is_coded[block].any() or not (is_odd | is_rare[block]).any():
                continue
            fits = sums_up(scores[block], raters)
            # It takes two of the three signs: the arithmetic, the values, the label.
            is_sure = np.sum([fits, is_odd, is_called[block]], axis=0) >= 2
            if is_sure[0] or (fits[0] and (fits & is_sure).any()):
                found[block], doubtful[block] = fits | is_sure, True
                break
            if fits[0] and is_called[block[1:]].all():
                doubtful[block[0]] |= is_rare[block[0]]

    frame = pd.DataFrame(scores)
    if not is_sheet or scores.shape[1] == 1:  # A rater's place says little here.
        is_own = (frame.std(axis=1) > 0) & ~frame.duplicated(keep=False)
        doubtful &= is_own & (frame.count(axis=1) >= _BEYOND_CHANCE)
    else:  # A row far above the scale describes the photos, as their ages would.
        doubtful |= frame.min(axis=1) > max(2 * abs(frame).max(axis=1).median(), 10)
    # A subtotal, or a mean that is out of date, is nearer to the mean than raters are.
    if has_fractions[~found].mean() < 0.5:
        distance = ((frame - frame[~found & ~has_fractions].mean()) ** 2).mean(axis=1)
        is_near = distance < distance[~found].median() / 2
        doubtful |= is_near & has_fractions & ~is_coded
    return found, np.asarray(doubtful & ~found)


def _is_odd(rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Mark the rows with a fraction that no rater gave, or a value above the scale."""
    is_odd = (rows % 1 > 0) | (rows > 1.25 * np.nanmax(scores, initial=0))
    is_odd[is_odd] = ~np.isin(rows[is_odd], scores)
    return np.asarray(is_odd.any(axis=1))
