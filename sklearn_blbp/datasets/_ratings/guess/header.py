"""Tell a table's header from the titles above it and the data below it."""

from functools import reduce
from itertools import product

import numpy as np

from ..cells import has_rating, is_number, is_word, looks_like_rating
from ..layout import Layout
from ..names import PhotoIndex
from ..table import Table, distinct_labels
from .labels import is_photo_label, is_rater_label, is_score_label

_TOP_ROWS = 100  # How far down a header is looked for.


def find_header(grid: Table, photos: PhotoIndex, layout: Layout) -> Layout:
    """Fill in the layout's labels, its first row, and the text among its rows."""
    top = grid[:_TOP_ROWS].cells
    is_name = grid[:_TOP_ROWS].map(photos.is_in_label, grid.labels)
    headers, numeric = _header_rows(top, is_name, photos, layout)
    headers = [0] if grid.has_header else headers
    codes, start = grid.codes.to_numpy(), max(headers, default=-1) + 1
    labels, is_header = [""] * top.shape[1], np.zeros(len(grid), dtype=bool)
    if headers:
        main = headers[0]
        labels = reduce(_join_labels, top[main + 1 : start], list(top[main]))
        # Surveys label a column with a code and with a text. The user may name either.
        for (_, j), cell in np.ndenumerate(top[headers[1:]]):
            if cell in (layout.rater_column, *layout.where, *layout.exclude):
                labels[j] = cell
        same = is_name[main] if is_name[main].sum() > 1 else slice(None)
        is_header = (codes[:, same] == codes[main, same]).all(axis=1)

    # `Level 4` may be a title, unless every rating is written so.
    is_plain = any(map(looks_like_rating, top[start:, numeric].flat))
    is_rating = looks_like_rating if is_plain else has_rating
    is_data = grid.map(is_rating, numeric).any(axis=1)
    rest = grid[~is_data].map(lambda x: is_number(x) or photos.is_name(x), grid.labels)
    is_data[~is_data] = rest.any(axis=1)
    is_data[is_header] = is_data[:start] = False
    if not is_data.any():
        raise ValueError("no row has both a number and the name of a photo.")
    # In text, one separator too many shifts every cell after it.
    width = max(grid.widths[: grid.rows[start - 1]], default=0) if headers else 0
    if width and len(rows := grid.rows[codes[:, width:].any(axis=1) & is_data]):
        raise ValueError(
            f"row {rows[0]} has more cells than the header. Put quotes around any cell "
            f"that contains {grid.separator!r}, or add the missing label."
        )
    distinct = enumerate(distinct_labels(labels))
    layout.labels = {j: x for j, x in distinct if labels[j] or codes[is_data, j].any()}
    layout.first_row = int(grid.rows[start])
    layout.skipped_rows = {"text": grid.rows[start:][~is_data[start:]].tolist()}
    layout.stacked_tables = _stacked_tables(grid, is_data, is_header, labels)
    return layout


def _header_rows(
    top: np.ndarray, is_name: np.ndarray, photos: PhotoIndex, layout: Layout
) -> tuple[list[int], list[int]]:
    """Give the header's rows, the main one first, and the columns of numbers."""
    tests = layout.mentions, is_photo_label, is_score_label, is_rater_label
    n_known = [sum(is_word(x) and any(f(x) for f in tests) for x in row) for row in top]
    is_labels = np.array([_counts_raters(row) for row in top])
    is_labels[np.argmax(np.sign(n_known))] |= any(n_known)  # The first such row.
    first = _first_rated_row(top, is_name, is_labels, photos)
    numeric = [j for j, cell in enumerate(top[first]) if looks_like_rating(cell)]
    numeric = numeric or [j for j, cell in enumerate(top[first]) if has_rating(cell)]

    def could_be_header(n: int) -> bool:
        if not all(map(is_photo_label, top[n, is_name[n]])):
            return bool(is_name[n, numeric].any() or is_name[n].sum() > 2)
        # In the first row, `Kind? [7]` is a label and not a rating.
        n_ratings = sum(map(looks_like_rating if n else is_number, top[n, numeric]))
        has_words = sum(map(is_word, top[n, numeric])) > 2 * n_ratings or not numeric
        return bool((is_labels[n] or has_words) and np.count_nonzero(top[n]) > 1)

    def merit(n: int) -> tuple[int, int, int]:
        # Of two rows that name the photos, the longer has the question's text.
        n_labels = sum(not cell.endswith(":") for cell in top[n] if cell)
        names = [x for x in top[n, numeric] if photos.split(x)[0] and x[0] != "{"]
        return len("".join(names)), min(n_known[n], 2), n_labels

    # The others are notes above the header, or more labels below it.
    headers = list(filter(could_be_header, range(first)))
    return sorted(headers, key=merit, reverse=True), numeric


def _first_rated_row(
    top: np.ndarray, is_name: np.ndarray, is_labels: np.ndarray, photos: PhotoIndex
) -> int:
    """Find the first row with a rating, from the first row that names a photo."""
    rows = list(range(is_name.any(axis=1).argmax(), len(top)))
    if not is_name.any():  # The photos are numbered, or they come further down.
        rows = [n for n in rows if np.count_nonzero(top[n]) > 1 and not is_labels[n]]
        rows = [n for n in rows if any(map(photos.has, top[n]))] or rows[::-1]
    for test, n in product([is_number, looks_like_rating, has_rating], rows):
        if any(map(test, top[n, ~is_name[n]])):
            return n
    return next((n for n in rows if is_name[n].sum() == 1), len(top) - 1)


def _counts_raters(row: np.ndarray) -> bool:
    labels = list(filter(None, row[1:4]))
    return labels in (["1", "2"], ["1", "2", "3"]) and not is_number(row[0])


def _join_labels(upper: list[str], lower: np.ndarray) -> list[str]:
    """Where a heading spans several columns, take their labels from the row below."""
    gaps = {j for j, label in enumerate(lower) if label and not upper[j]}
    headings = [j - 1 for j in gaps if j and lower[j - 1] and upper[j - 1]]
    labels, prefix = list(upper), ""
    for j in sorted({*gaps, *headings}):
        if j in headings and len(headings) > 1:  # Two questions must not be pooled.
            prefix = f"{upper[j]} "
        labels[j] = prefix + lower[j]
    return labels


def _stacked_tables(
    grid: Table, is_data: np.ndarray, is_header: np.ndarray, labels: list[str]
) -> dict[int, str]:
    """If text comes amid the data, give the first row and the title of each part."""
    firsts = np.flatnonzero(is_data & ~np.append(False, is_data[:-1]))
    above = grid[firsts[1:][~is_header[firsts[1:] - 1]] - 1]
    has_a_label = ((above.cells == labels) & (above.cells != "")).any(axis=1)
    if len(rows := above.rows[has_a_label]):
        raise ValueError(
            f"row {rows[0]} is a header with other labels. If it starts another table, "
            "give each table its own sheet or file."
        )
    # Empty rows stand anywhere, so they count only between parts of equal length.
    data = np.flatnonzero(is_data)
    gaps = np.flatnonzero(np.diff(grid.rows[data]) > 1) + 1
    lengths = np.diff([0, *gaps, len(data)])
    if lengths.min() == lengths.max() > 1:
        firsts = np.union1d(firsts, data[gaps])
    titles = [str(n + 1) for n in range(len(firsts))]
    if firsts[0] > 1 and (is_header[firsts - 1] & ~is_data[firsts - 2]).all():
        titles = ["".join(row) for row in grid[firsts - 2].cells]
    starts = dict(zip(grid.rows[firsts].tolist(), titles, strict=True))
    return starts if len(starts) > 1 else {}
