"""Turn the text of a table's cells into ratings and other values."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..._core.messages import Parameter, ParameterError
from .table import Table

# How R, SPSS, PsychoPy, spreadsheets and people write "no value".
_MISSING = {"", "-", "--", ".", "?", "na", "n/a", "#n/a", "nan", "none", "null"}
_MISSING |= {"\N{EN DASH}", "\N{EM DASH}", "#div/0!"}  # The last is a mean of nothing.
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER_WITH_TEXT = re.compile(r"[-+]?\d+([.,]\d+)?(/\d+| ?%|[:=)]? .*)")
_CODES = [9, 66, 77, 88, 97, 98, 99, 666, 777, 888, 997, 998, 999, 9999]
_USUAL_CODES = [-1, -7, -8, *_CODES, *np.negative(_CODES)]  # For "no answer".


def clean(cell: str) -> str:
    """Remove padding, and the apostrophe that keeps text from being a formula."""
    cell = cell.strip().strip("\ufeff\u200b")
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell


def to_number(cell: str) -> float:
    """Give a cell's number, or NaN if it is none."""
    cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.nan


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_number(cell: str) -> bool:
    return math.isfinite(to_number(cell))


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)


def looks_like_rating(cell: str) -> bool:
    """Tell whether a cell is a number, or one like ``7/10`` or ``5 - attractive``."""
    return is_number(cell) or _NUMBER_WITH_TEXT.fullmatch(cell) is not None


def form_of(cell: str) -> str:
    """Reduce a name to what it shares with the others of its series."""
    return re.sub(r"\d+", "0", cell.casefold())


def rating_or_nan(cell: str, na_values: Sequence[str]) -> float:
    number = to_number(cell)
    return math.nan if number in map(to_number, na_values) else number


def parse_ratings(table: Table, label: str, na_values: Sequence[str]) -> np.ndarray:
    """Convert a column to floats, with NaN where a rating is missing."""
    numbers, texts = table.levels(label)

    def fault(text: str, advice: str) -> ValueError:
        row = table.rows[(texts == text)[numbers]][0]
        return ParameterError("the rating '{}' in row {} " + advice, text[:200], row)

    for text in texts:
        if is_word(text) and text not in na_values:
            raise fault(text, "is not a number. Correct it, or add it to {na_values}.")
    if unclear := _unclear_number(texts, table.separator):
        raise fault(
            unclear,
            "may have a decimal mark or a thousands separator. Write the ratings "
            "with a decimal point, and no separator between thousands.",
        )
    return np.array([rating_or_nan(text, na_values) for text in texts])[numbers]


def check_scale(scores: np.ndarray, rows: np.ndarray) -> None:
    """Refuse a value that lies too far from the other ratings to be one."""
    values = pd.unique(scores)
    low, middle, high = np.quantile(values, [0.25, 0.5, 0.75], method="nearest")
    is_off = abs(values - middle) > 10 * max(high - low, abs(middle) / 2, 1)
    # The usual codes for "no answer" need not lie as far off.
    is_code = np.isin(values, _USUAL_CODES)
    if not is_code.all():
        low, high = values[~is_code].min(), values[~is_code].max()
        margin = max(high - low, high / 2, 1) * (0.75 + 20 / len(scores))
        if 0 < high - low <= 10 and len(scores) >= 20 and not (values % 1).any():
            margin = 1  # On a scale of a few points, an unused one marks the end.
        lowest = max(low - margin, -1) if low >= 0 else low - margin
        is_off = np.where(is_code, (values < lowest) | (values > high + margin), is_off)
    if is_off.any():
        codes, others = values[is_off][:5].tolist(), values[~is_off]
        raise ParameterError(
            f"the rating {codes[0]:.10g} in row {rows[scores == codes[0]][0]} is far "
            f"off the scale of the others, {others.min():g} to {others.max():g}. Set "
            "{} if it means no answer, or correct it. With {}, every number counts.",
            Parameter("na_values", [v if v % 1 else int(v) for v in codes]),
            Parameter("na_values", []),
        )


def parse_attribute(cells: np.ndarray, separator: str | None) -> pd.Series:
    """Convert a column to numbers where nothing is lost, else keep its text."""
    is_text = any(is_word(cell) or re.fullmatch(r"0\d+", cell) for cell in set(cells))
    if is_text or _unclear_number(cells, separator):
        # Among words, "none" or "-" may well be an answer.
        return pd.Series([None if cell in ("", "NA") else cell for cell in cells])
    if all(re.fullmatch(r"-?\d+", cell) for cell in cells):
        return pd.Series(map(int, cells))
    return pd.Series(map(to_number, cells))


def _unclear_number(texts: np.ndarray, separator: str | None) -> str | None:
    """Find a number like ``1,234`` whose meaning the other numbers do not settle."""
    commas = [text for text in texts if "," in text and is_number(text)]
    if not commas:
        return None
    points = [text for text in texts if "." in text and is_number(text)]
    # Spreadsheets write semicolons where the comma is the decimal mark.
    if all(map(_MAYBE_THOUSANDS.fullmatch, commas)) and (points or separator != ";"):
        return commas[0]
    if points and all(map(_MAYBE_THOUSANDS.fullmatch, points)):
        return points[0]
    return None
