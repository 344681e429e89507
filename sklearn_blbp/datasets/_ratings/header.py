"""Tell a table's header from the titles above it and the data below it."""

from dataclasses import replace

import numpy as np

from ..._core.messages import some_of
from .cells import is_number, is_word
from .labels import is_photo_label, is_rater_label, is_score_label
from .names import PhotoIndex
from .table import Table, distinct_labels

STACK_LABELS = ("table", "table title")  # Of the column added to stacked tables.
_TOP_ROWS = 100  # How far down a header is looked for.


def split_with_photos_across(table: Table, photos: PhotoIndex) -> Table | None:
    """Label the columns if the header names the photos. Give None otherwise."""
    top = table[: 2 * _TOP_ROWS].cells
    for position, row in enumerate(top[:_TOP_ROWS]):
        names = set(filter(photos.is_name, set(row)))
        if len(names) < 2:
            continue
        sure = [j for j, cell in enumerate(row) if photos.is_sure_name(cell)]
        # X001 vouches for X172, which alone could be a rater's label.
        has_several = len(sure) > 1 or (sure and sum(map(is_word, names)) > 1)
        # In a table of pairs, such as `left,right,score`, the names go on below. In
        # a survey's export, they may also stand in the row above.
        around = np.delete(
            top[: position + 2, sure], np.s_[max(position - 1, 0) : position + 1], 0
        )
        if any(map(photos.is_sure_name, around.flat)) or position + 1 == len(top):
            continue
        if has_several or _labels_rows_as_raters(row):
            numeric = [j for j, cell in enumerate(row) if cell in names]
            return _body(table, list(row), position, position + 1, numeric, photos)
    return None


def split_with_photos_down(table: Table, photos: PhotoIndex) -> Table:
    """Label the columns of a table that names a photo in each row."""
    top = table[:_TOP_ROWS].cells
    first = _first_rated_row(top, photos)
    numeric = [j for j, cell in enumerate(top[first]) if is_number(cell)]
    headers = [n for n in range(first) if _could_be_header(top[n], numeric, photos)]
    if table.has_header or (len(top) == 1 and any(map(is_photo_label, top[0]))):
        headers = [0]
    if not headers:
        return _body(table, [""] * top.shape[1], 0, 0, numeric, photos)

    def merit(position: int) -> tuple[int, int, int]:
        row = top[position]
        n_known = sum(is_photo_label(cell) or is_score_label(cell) for cell in row)
        return min(n_known, 2), sum(map(bool, row)), position

    # The other candidates are notes above the header, or units or labels below it.
    header = max(headers, key=merit)
    labels = list(top[header])
    for lower in headers[headers.index(header) + 1 :]:
        labels = _join_labels(labels, top[lower])
    return _body(table, labels, header, headers[-1] + 1, numeric, photos)


def _labels_rows_as_raters(row: np.ndarray) -> bool:
    # A `subject` may be a rater or the person in a photo, so it settles nothing.
    has_raters = any(is_rater_label(c) and "subj" not in c.lower() for c in row)
    return has_raters and not any(map(is_photo_label, row))


def _first_rated_row(top: np.ndarray, photos: PhotoIndex) -> int:
    """Find a row with a name and a number, or else take the last."""
    for position, row in enumerate(top):
        name = next(filter(photos.is_sure_name, row), None)
        if name and any(is_number(cell) and cell != name for cell in row):
            return position
    for position, row in enumerate(top):
        is_header = any(map(is_photo_label, row)) or _counts_raters(row[:4], least=3)
        if sum(map(is_number, row)) > 1 and not is_header and any(map(photos.has, row)):
            return position
    return len(top) - 1


def _counts_raters(row: np.ndarray, least: int = 2) -> bool:
    labels = list(filter(None, row[1:]))
    count = [str(n + 1) for n in range(max(len(labels), least))]
    return labels == count and not is_number(row[0])


def _could_be_header(row: np.ndarray, numeric: list[int], photos: PhotoIndex) -> bool:
    others = [cell for cell in row if not is_photo_label(cell)]
    if np.count_nonzero(row) < 2 or any(map(photos.is_sure_name, others)):
        return False
    has_words = sum(map(is_word, row[numeric])) > sum(map(is_number, row[numeric]))
    return len(others) < len(row) or _counts_raters(row) or has_words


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


def _body(
    table: Table,
    labels: list[str],
    header: int,
    start: int,
    numeric: list[int],
    photos: PhotoIndex,
) -> Table:
    """Label the columns, and keep the rows of data."""
    codes = table.codes.to_numpy()
    is_text = np.asarray(~table.map(is_number, numeric).any(axis=1))
    is_datum = table[is_text].map(lambda cell: is_number(cell) or photos.is_name(cell))
    # Names in place of the ratings are the header of another table.
    has_names = table[is_text].map(photos.is_sure_name, numeric).sum(axis=1) > 1
    is_text[is_text] = has_names | ~is_datum.any(axis=1)
    is_header = (codes == codes[header]).all(axis=1) & any(labels)
    is_title = is_text & (np.count_nonzero(codes, axis=1) == 1)
    is_data = ~is_text & ~is_header
    is_data[:start] = False
    data = np.flatnonzero(is_data)
    if not len(data):
        raise ValueError(
            "no row has both a number and the name of a photo. The last row reads "
            f"{some_of(filter(None, table[-1:].cells[0]))}."
        )
    amid = table[data[0] : data[-1]][
        ~(is_data | is_title | is_header)[data[0] : data[-1]]
    ]
    if len(strange := amid[np.flatnonzero(amid.map(is_word, numeric).any(axis=1))]):
        raise ValueError(
            f"row {strange.rows[0]} has words where the others have numbers: "
            f"{some_of(filter(None, strange.cells[0]))}. If it starts another table, "
            "give each table its own sheet or file."
        )
    if any(labels) and table.widths:
        # In text, one separator too many shifts every cell after it.
        width = max(
            table.widths[: table.rows[start - 1]][table.rows[header] - 1 :],
            default=len(labels),
        )
        if len(too_long := table.rows[codes[:, width:].any(axis=1) & is_data]):
            raise ValueError(
                f"row {too_long[0]} has more cells than the header. Put quotes around "
                f"a name or a number that contains {table.separator!r}, or add the "
                "missing label."
            )

    used = [j for j, label in enumerate(labels) if label or codes[is_data, j].any()]
    names = np.array(distinct_labels(labels), dtype=object)[used]
    body = replace(table, codes=table.codes[used].set_axis(names, axis="columns"))
    body = _mark_stacked_tables(body, data, is_header, is_title)
    return body[start:].without(~is_data[start:], "text")


def _mark_stacked_tables(
    table: Table, data: np.ndarray, is_header: np.ndarray, is_title: np.ndarray
) -> Table:
    """If a header or a title comes amid the data, add a column for each row's table."""
    starts = np.searchsorted(data, np.flatnonzero(is_header | is_title))
    # Empty rows stand anywhere, so they count only between parts of equal length.
    gaps = np.flatnonzero(np.diff(table.rows[data]) > 1) + 1
    lengths = np.diff([0, *gaps, len(data)])
    if lengths.min() == lengths.max() > 1:
        starts = np.append(starts, gaps)
    firsts = data[np.union1d(starts[starts < len(data)], 0)]
    if len(firsts) == 1:
        return table
    which = np.searchsorted(firsts[1:], np.arange(len(table)), side="right")
    if firsts[0] > 1 and (is_header[firsts - 1] & is_title[firsts - 2]).all():
        titles = ["".join(row) for row in table[firsts - 2].cells]
        return table.with_column("table title", titles, which)
    return table.with_column("table", map(str, range(1, len(firsts) + 1)), which)
