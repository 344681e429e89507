"""Read text, a workbook or a DataFrame as a table, with no meaning attached.

The separator and the sheet are those that show photo names and numbers.
"""

import csv
import io
import os
import re
import zipfile
import zlib
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import openpyxl
import pandas as pd

from ..._core.files import decode_text
from ..._core.messages import ParameterError, some_of
from .cells import clean, has_rating, is_number
from .names import PhotoIndex
from .table import MAX_CELLS, Table, check_size, choose_one

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
MAX_FILE_BYTES = 1_000_000_000

_SEPARATORS = "\t;,| "  # The earlier wins a tie.
_LAST_SPACE = re.compile(r"[ \t]+(?=\S+[ \t]*$)", re.MULTILINE)
_SAMPLE_ROWS = 200
_BLOCK_CELLS = 2_000_000
_SAVE_AS = "Save the ratings as CSV in UTF-8, or as XLSX."


@contextmanager
def errors_in(source: Source) -> Iterator[str]:
    """Start each error with the name of the table."""
    name = "the DataFrame" if isinstance(source, pd.DataFrame) else f"'{source}'"
    try:
        yield name
    except ValueError as error:
        raise ParameterError("In {}, {}", name, error) from None


def read_grid(source: Source, photos: PhotoIndex, sheet: str | None = None) -> Table:
    """Read every cell of a file or a DataFrame."""
    if isinstance(source, pd.DataFrame):
        return _read_frame(source)
    if not (path := Path(source).expanduser()).is_file():
        fault = "is a folder" if path.is_dir() else "does not exist"
        raise FileNotFoundError(f"'{path}' {fault}. Give a CSV, XLSX or text file.")
    check_size(path.stat().st_size, MAX_FILE_BYTES, "bytes")
    if zipfile.is_zipfile(path):
        return _read_workbook(path, photos, sheet)
    if sheet is not None:
        raise ParameterError("only an XLSX workbook has sheets. Remove {sheet}.")
    return _read_text(decode_text(path.read_bytes()), photos)


def _read_frame(frame: pd.DataFrame) -> Table:
    """Read a DataFrame as a sheet whose first row holds the labels."""
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    cells = np.empty((len(frame) + 1, frame.shape[1]), dtype=object)
    for position, (label, column) in enumerate(frame.items()):
        numbers, values = pd.factorize(column)  # A missing value gets -1.
        texts = [str(v).removesuffix(".0" * isinstance(v, float)) for v in values]
        cells[1:, position] = np.array([*texts, ""], dtype=object)[numbers]
        cells[0, position] = " ".join(np.array(label, dtype=str, ndmin=1))
    return replace(_as_table([cells]), has_header=True)


def _read_text(text: str, photos: PhotoIndex) -> Table:
    if "\0" in text:
        raise ValueError(f"there is neither readable text nor a workbook. {_SAVE_AS}")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    top = text[:1_000_000]

    def first_rows(text: str, separator: str) -> list[list[str]]:
        rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        return list(islice(rows, _SAMPLE_ROWS))

    def merit(rows: list[list[str]]) -> tuple[int, bool]:
        cells = Counter(clean(cell) for row in rows if row[1:] for cell in row)
        is_split = 2 * sum(len(row) > 1 for row in rows) > sum(map(any, rows))
        return sum(n * _weight(cell, photos) for cell, n in cells.items()), is_split

    try:
        separator = max(_SEPARATORS, key=lambda each: merit(first_rows(top, each)))
        rows = first_rows(top, separator)
        # Lines such as `my photo.jpg 3.5` are typed without quotes.
        if merit(typed := first_rows(_LAST_SPACE.sub("\t", top), "\t")) > merit(rows):
            text, separator, rows = _LAST_SPACE.sub("\t", text), "\t", typed
        # pandas takes the width from a first line. The spare column shows an overflow.
        widths = list(map(len, rows))
        width = max([1, *widths]) + 1
        content = io.BytesIO(f"{separator.join('x' * width)}\n{text}".encode())
        del text
        blocks = pd.read_csv(
            content,
            sep=separator,
            dtype=object,
            na_filter=False,
            index_col=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            chunksize=max(_BLOCK_CELLS // width, 1000),
        )
        table = _as_table(block.to_numpy() for block in blocks)
        if any("\n" in cell for cell in table.texts):
            # Between two stray quotes, pandas takes whole rows for one cell.
            lines = io.StringIO(content.getvalue().decode())
            deque(csv.reader(lines, delimiter=separator, strict=True), maxlen=0)
        return replace(table, separator=separator, widths=widths)
    except (csv.Error, pd.errors.ParserError) as error:
        # Only pandas' complaint about the width counts the added first line.
        cause = re.sub(r"line (\d+)", lambda n: f"row {int(n[1]) - 1}", str(error))
        raise ValueError(
            f"a row cannot be split into cells ({cause.split(': ')[-1].strip()}). "
            "Check its quotes and separators."
        ) from error


def _weight(cell: str, photos: PhotoIndex) -> int:
    """Give 2 for a number or a photo's name, and 1 for a text that holds either."""
    if is_number(cell) or photos.fits(cell):
        return 0 if cell.endswith(",") else 2  # `4, 5` is split at the comma.
    may_be_several = re.search("[,;\t]", cell)
    return not may_be_several and (has_rating(cell) or photos.has(cell))


def _read_workbook(path: Path, photos: PhotoIndex, title: str | None) -> Table:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_size(unpacked, MAX_FILE_BYTES, "bytes when unpacked")
        with path.open("rb") as file:  # Given a path, openpyxl trusts its extension.
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            rows = list(_sheet_rows(_choose_sheet(book, photos, title)))
    except (KeyError, OSError, SyntaxError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"there is no intact XLSX workbook. {_SAVE_AS}") from error
    width = max(map(len, rows), default=0)
    check_size(len(rows) * width, MAX_CELLS, "cells")
    padded = [row + [""] * (width - len(row)) for row in rows]
    return _as_table([np.array(padded, dtype=object, ndmin=2)])


def _choose_sheet(book: Any, photos: PhotoIndex, title: str | None) -> Any:
    if title is not None:
        return book[choose_one(book.sheetnames, title, "sheet", "sheet")]

    def shows_photos(sheet: Any) -> bool:
        for row in islice(_sheet_rows(sheet), _SAMPLE_ROWS):
            names = {cell for cell in row if photos.split(cell)[0]}
            if names and sum(x in names or has_rating(x) for x in row) > 1:
                return True
        return False

    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    candidates = list(filter(shows_photos, visible)) or visible[:1] or [book.active]
    if len(candidates) > 1:
        message = "several sheets could hold the ratings: {}. Choose one with {sheet}."
        raise ParameterError(message, some_of((x.title for x in candidates), 20))
    return candidates[0]


def _sheet_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # The size that a sheet declares is often wrong.
    for row in sheet.iter_rows():
        cells = [_cell_text(cell) for cell in row]
        while cells and not cells[-1]:  # Formatting alone can reach the last column.
            cells.pop()
        yield cells


def _cell_text(cell: Any) -> str:
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))  # 1, shown as 001.
    return "" if cell.value is None else str(cell.value)


def _as_table(blocks: Iterable[np.ndarray]) -> Table:
    """Join blocks of rows, and keep each distinct text once."""
    texts, parts, n_cells = [""], [], 0
    for block in blocks:
        n_cells += block.size
        check_size(n_cells, MAX_CELLS, "cells")
        numbers, distinct = pd.factorize(block.ravel("F"))
        parts.append((numbers + len(texts)).astype(np.int32).reshape(block.T.shape))
        texts.extend(map(clean, distinct))
    merged, distinct = pd.factorize(np.array(texts, dtype=object))
    if len(distinct) == 1:
        raise ValueError("the table is empty. It needs photo names and ratings.")
    codes = merged.astype(np.int32)[np.hstack(parts)]
    rows = pd.RangeIndex(1, codes.shape[1] + 1)
    table = Table(pd.DataFrame(codes.T, rows, copy=False), distinct)
    return table[codes.any(axis=0)]
