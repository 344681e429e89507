"""Read a text file or a workbook as a grid of text, with no meaning attached.

Cells stay text, so that a photo called ``001`` keeps its name. The separator and
the sheet are chosen by one test: which of them shows photo names and numbers?
"""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl

from ..._core.files import decode_text
from ..._core.messages import some_of
from .cells import is_number

MAX_FILE_BYTES = 250_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_CELLS = 20_000_000

_LAST_SPACE = "last space"  # For `my photo.jpg 3.5`, typed without quotes.
_SEPARATORS = ("\t", ";", ",", "|", " ", _LAST_SPACE)  # The earlier wins a tie.
_SAMPLE_ROWS = 200
_SAVE_AS = "Save the ratings as CSV in UTF-8, or as XLSX."

Row = tuple[int, list[str]]
NameTest = Callable[[str], bool]


@dataclass(frozen=True)
class Table:
    """The rows of a file that are not empty, padded to one width."""

    cells: np.ndarray  # Stripped strings, of shape (n_rows, n_columns).
    lines: np.ndarray  # Each row's number in the file, from 1.
    widths: np.ndarray  # Each row's number of cells before padding.
    separator: str | None  # None for a workbook.

    @property
    def decimal_comma(self) -> bool:
        # Spreadsheets write semicolons where the comma is the decimal mark.
        return self.separator == ";"


def read_table(path: Path, is_name: NameTest, sheet: str | None = None) -> Table:
    """Read the table in a file. `is_name` tells whether a cell names a photo."""
    _check_size(path.stat().st_size, MAX_FILE_BYTES, "bytes")
    if zipfile.is_zipfile(path):
        return _read_workbook(path, is_name, sheet)
    if sheet is not None:
        raise ValueError(f"only an XLSX workbook has sheets. Remove sheet={sheet!r}.")
    return _read_text(path, is_name)


def _read_text(path: Path, is_name: NameTest) -> Table:
    text = decode_text(path.read_bytes())
    if "\0" in text:
        raise ValueError(f"there is neither readable text nor a workbook. {_SAVE_AS}")
    lines = [line.strip(" \n") + "\n" for line in io.StringIO(text, newline=None)]
    sample = list(islice(filter(str.strip, lines), _SAMPLE_ROWS))

    def merit(separator: str) -> tuple[int, bool]:
        try:
            rows = [cells for _, cells in _split(sample, separator, strict=False)]
        except ValueError:
            return 0, False
        splits_most_rows = 2 * sum(len(cells) > 1 for cells in rows) > len(rows)
        return sum(_shows_data(cells, is_name) for cells in rows), splits_most_rows

    separator = max(_SEPARATORS, key=merit)
    return _as_table(_split(lines, separator, strict=True), separator)


def _split(lines: list[str], separator: str, strict: bool) -> Iterator[Row]:
    if separator == _LAST_SPACE:
        yield from enumerate((line.rsplit(maxsplit=1) for line in lines), start=1)
        return
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=True, strict=strict
    )
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"row {start} cannot be split into cells ({error}). Check its quotes."
        ) from error


def _shows_data(cells: list[str], is_name: NameTest) -> bool:
    """Tell whether at least two cells of a row are photo names or numbers."""
    known = (cell for cell in map(str.strip, cells) if is_number(cell) or is_name(cell))
    return len(list(islice(known, 2))) == 2


def _read_workbook(path: Path, is_name: NameTest, sheet: str | None) -> Table:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        _check_size(unpacked, MAX_UNPACKED_BYTES, "bytes when unpacked")
        with path.open("rb") as file:  # Given a path, openpyxl trusts its extension.
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            return _as_table(_sheet_rows(_choose_sheet(book, is_name, sheet)), None)
    except (KeyError, OSError, SyntaxError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"there is no intact XLSX workbook. {_SAVE_AS}") from error


def _choose_sheet(book: Any, is_name: NameTest, title: str | None) -> Any:
    if title is not None:
        if title not in book.sheetnames:
            raise ValueError(
                f"there is no sheet {title!r}. Set sheet to one of "
                f"{some_of(book.sheetnames, 20)}."
            )
        return book[title]

    def shows_photos(sheet: Any) -> bool:
        rows = (cells for _, cells in islice(_sheet_rows(sheet), _SAMPLE_ROWS))
        return any(any(map(is_name, row)) and _shows_data(row, is_name) for row in rows)

    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    candidates = list(filter(shows_photos, visible)) or visible[:1] or [book.active]
    if len(candidates) > 1:
        titles = some_of([sheet.title for sheet in candidates], 20)
        raise ValueError(
            f"several sheets could hold the ratings: {titles}. Choose one with sheet."
        )
    return candidates[0]


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # The size that a sheet declares is often wrong.
    for line, row in enumerate(sheet.iter_rows(), start=1):
        cells = [_cell_text(cell) for cell in row]
        while cells and not cells[-1]:  # Formatting alone can reach the last column.
            cells.pop()
        yield line, cells


def _cell_text(cell: Any) -> str:
    if cell.value is None:
        return ""
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))  # 1, shown as 001.
    return str(cell.value)


def _as_table(rows: Iterable[Row], separator: str | None) -> Table:
    lines, grid, width = [], [], 0
    for line, raw_cells in rows:
        cells = [cell.strip() for cell in raw_cells]
        if any(cells):
            lines.append(line)
            grid.append(cells)
            width = max(width, len(cells))
            _check_size(len(grid) * width, MAX_CELLS, "cells")
    if not grid:
        raise ValueError("the table is empty. It needs photo names and ratings.")
    widths = np.array([len(cells) for cells in grid])
    for cells in grid:
        cells.extend([""] * (width - len(cells)))
    return Table(np.array(grid, dtype=object), np.array(lines), widths, separator)


def _check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise ValueError(
            f"the file has more than the limit of {limit:,} {unit}. Keep only the "
            "columns with photo names, raters and ratings."
        )
