"""Write CSV in which users' text stays text."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from .files import atomic_write

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_line(cells: Iterable[Any]) -> str:
    """Write one row, escaping text that a spreadsheet would run as a formula."""
    line = io.StringIO()
    csv.writer(line).writerow(map(_cell, cells))
    # With a shorter line ending, the writer would not quote a cell with a line break.
    return line.getvalue().removesuffix("\r\n")


def _cell(value: Any) -> str:
    if isinstance(value, str | Path) and str(value).startswith(_FORMULA_STARTS):
        return f"./{value}" if isinstance(value, Path) else f"'{value}"
    if pd.isna(value):
        return ""
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a table's columns as CSV."""
    rows = [table.columns, *table.itertuples(index=False)]
    text = "".join(f"{csv_line(row)}\n" for row in rows)
    with atomic_write(path) as file:
        file.write(text.encode(errors="backslashreplace"))
