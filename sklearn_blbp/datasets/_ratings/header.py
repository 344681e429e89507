"""Tell a table's header from the titles above it and the data below it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..._core.messages import some_of
from .cells import is_number, is_word
from .labels import is_photo_label, is_rater_label, is_score_label
from .names import PhotoIndex
from .table import Table

_TOP_ROWS = 100  # How far down a header of photo names is looked for.
_BARE_NUMBER = re.compile(r"x?[1-9]\d*(\.0+)?|0", re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    """The data rows of a table, under their labels."""

    labels: list[str]  # Empty where a column has none.
    cells: np.ndarray
    lines: np.ndarray

    @property
    def titles(self) -> list[str]:
        """The name by which a user can ask for each column."""
        return [label or f"column {n}" for n, label in enumerate(self.labels, start=1)]

    def select(self, rows: np.ndarray) -> "Sheet":
        return Sheet(self.labels, self.cells[rows], self.lines[rows])


def is_sure_name(cell: str, photos: PhotoIndex) -> bool:
    """Tell whether a cell names a photo, and is not a number that just happens to."""
    return not _BARE_NUMBER.fullmatch(cell) and photos.is_name(cell)


def sheet_with_photos_across(table: Table, photos: PhotoIndex) -> Sheet | None:
    """Split a table whose header names the photos; give None for any other."""
    for position, row in enumerate(table.cells[:_TOP_ROWS]):
        names = {cell for cell in set(row) if photos.is_name(cell)}
        if len(names) < 2:
            continue
        sure = [j for j, cell in enumerate(row) if is_sure_name(cell, photos)]
        # X001 vouches for X172, which alone could be a rater's label.
        has_several = len(sure) > 1 or (sure and sum(map(is_word, names)) > 1)
        below = table.cells[position + 1 : position + _TOP_ROWS, sure]
        names_end = not any(is_sure_name(cell, photos) for cell in set(below.ravel()))
        if (has_several and len(below) and names_end) or _labels_rows_as_raters(row):
            return _split_at(table, position, position + 1)
        if sure:
            break
    return None


def sheet_with_photos_down(table: Table, photos: PhotoIndex) -> Sheet:
    """Split a table that names a photo in each row. It may have no header."""
    first = next(_rated_rows(table, photos), None)
    if first is None:
        raise ValueError(
            f"no row has both a number and the name of a photo in '{photos.folder}'. "
            f"The last row reads {some_of(filter(None, table.cells[-1]))}, and the "
            f"photos are called {some_of(path.name for path in photos.paths)}. Check "
            "the folder, and that the table has names and ratings."
        )
    numeric = [j for j, cell in enumerate(table.cells[first]) if is_number(cell)]
    headers = [
        position
        for position, row in enumerate(table.cells[:first])
        if _could_be_header(row, numeric, photos)
    ]
    if not headers:
        start = next(
            position
            for position, row in enumerate(table.cells)
            if _n_filled(row) > 1 or any(map(photos.is_name, row))
        )
        n_columns = table.cells.shape[1]
        return Sheet([""] * n_columns, table.cells[start:], table.lines[start:])

    def merit(position: int) -> tuple[int, int, int]:
        row = table.cells[position]
        n_known = sum(is_photo_label(cell) or is_score_label(cell) for cell in row)
        return min(n_known, 2), _n_filled(row), position

    # The other candidates are notes above the header, or units or labels below it.
    header = max(headers, key=merit)
    sheet = _split_at(table, header, headers[-1] + 1)
    for lower in headers[headers.index(header) + 1 :]:
        sheet = replace(sheet, labels=_join_labels(sheet.labels, table.cells[lower]))
    return sheet


def _join_labels(upper: list[str], lower: np.ndarray) -> list[str]:
    """Where a heading spans several columns, take their labels from the row below."""
    gaps = {j for j, label in enumerate(lower) if label and not upper[j]}
    headings = [
        j for j, label in enumerate(lower) if label and upper[j] and j + 1 in gaps
    ]
    labels, prefix = list(upper), ""
    for j in sorted({*gaps, *headings}):
        if j in headings and len(headings) > 1:  # Two questions must not be pooled.
            prefix = f"{upper[j]} "
        labels[j] = prefix + lower[j]
    return labels


def _labels_rows_as_raters(row: np.ndarray) -> bool:
    # A `subject` may be a rater or the person in a photo, so it settles nothing.
    raters = [
        cell for cell in row if is_rater_label(cell) and "subj" not in cell.lower()
    ]
    return bool(raters) and not any(map(is_photo_label, row))


def _rated_rows(table: Table, photos: PhotoIndex) -> Iterator[int]:
    """Find the rows with a photo's name and a number, the surest ones first."""
    for position, row in enumerate(table.cells):
        names = [cell for cell in row if is_sure_name(cell, photos)]
        if names and any(is_number(cell) and cell != names[0] for cell in row):
            yield position
    for position, row in enumerate(table.cells):
        is_header = any(map(is_photo_label, row))  # As in `image,1,2,3`.
        has_two_numbers = sum(map(is_number, row)) >= 2
        if has_two_numbers and not is_header and any(map(photos.is_name, row)):
            yield position


def _could_be_header(row: np.ndarray, numeric: list[int], photos: PhotoIndex) -> bool:
    others = [cell for cell in row if not is_photo_label(cell)]
    if _n_filled(row) < 2 or any(is_sure_name(c, photos) for c in others):
        return False
    counts_raters = list(row[1:]) == [str(n) for n in range(1, max(len(row), 3))]
    return len(others) < len(row) or counts_raters or any(map(is_word, row[numeric]))


def _n_filled(row: np.ndarray) -> int:
    return sum(map(bool, row))


def _split_at(table: Table, header: int, start: int) -> Sheet:
    labels, cells, lines = table.cells[header], table.cells[start:], table.lines[start:]
    if table.separator is not None:
        # In text, one separator too many shifts every cell after it.
        overflows = (cells[:, table.widths[header:start].max() :] != "").any(axis=1)
        if overflows.any():
            raise ValueError(
                f"row {lines[overflows][0]} has more cells than the header in row "
                f"{table.lines[header]}. Put quotes around a name or a number that "
                f"contains {table.separator!r}, or add the missing label."
            )
    # Files that were joined end to end repeat their header.
    return Sheet(list(labels), cells, lines).select((cells != labels).any(axis=1))
