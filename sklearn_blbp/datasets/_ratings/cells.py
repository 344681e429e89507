"""Turn the text of a table's cells into ratings and other values."""

import math
import re
import unicodedata

import numpy as np
import pandas as pd

from ..._core.messages import some_of

# How R, SPSS, PsychoPy, spreadsheets and people write "no value".
_MISSING = {"", "-", "--", ".", "?", "na", "n/a", "#n/a", "nan", "none", "null"}
_MISSING |= {"\N{EN DASH}", "\N{EM DASH}", "#div/0!"}  # The last is a mean of nothing.
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER_WITH_TEXT = re.compile(r"[-+]?\d+([.,]\d+)?(/\d+| ?%|[:=)]? .*)")
_ZERO_PADDED = re.compile(r"0\d+")


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(_plain_digits(cell)) is not None


def looks_like_rating(cell: str) -> bool:
    """Tell whether a cell is a number, or one like ``7/10`` or ``5 - attractive``."""
    return is_number(cell) or _NUMBER_WITH_TEXT.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)


def parse_ratings(
    cells: np.ndarray, lines: np.ndarray, decimal_comma: bool
) -> np.ndarray:
    """Convert rows of cells to floats, with NaN where a rating is missing.

    `decimal_comma` says that the file's form vouches for ``3,125`` being about 3.
    """
    codes, texts = pd.factorize(cells.ravel())

    def fault(text: str, advice: str) -> ValueError:
        line = lines[np.nonzero(cells == text)[0][0]]
        return ValueError(f"the rating {some_of([text])} in row {line} {advice}")

    values = np.array([_to_float(text) for text in texts], dtype=float)
    for text in texts[~np.isfinite(values)]:
        if not is_missing(text):
            raise fault(text, "is not a number. Correct it, or leave the cell empty.")
    if unclear := _unclear_number(texts, decimal_comma):
        raise fault(
            unclear,
            "may have a decimal mark or a thousands separator. Write the ratings "
            "with a decimal point, and no separator between thousands.",
        )
    return values[codes].reshape(cells.shape)


def parse_attribute(cells: np.ndarray, decimal_comma: bool) -> pd.Series:
    """Convert a column to numbers where nothing is lost, else keep its text."""
    texts = [text for text in pd.unique(cells) if not is_missing(text)]
    is_numeric = all(
        is_number(text) and not _ZERO_PADDED.fullmatch(text) for text in texts
    )
    if is_numeric and not _unclear_number(np.array(texts, object), decimal_comma):
        plain = ["" if is_missing(cell) else _with_point(cell) for cell in cells]
        return pd.to_numeric(pd.Series(plain), errors="coerce")
    # Among words, "none" or "-" may well be an answer.
    return pd.Series([None if cell in ("", "NA") else cell for cell in cells])


def _plain_digits(cell: str) -> str:
    if cell.isascii():
        return cell
    return unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")


def _with_point(cell: str) -> str:
    return _plain_digits(cell).replace(",", ".")


def _to_float(cell: str) -> float:
    return float(_with_point(cell)) if is_number(cell) else math.nan


def _unclear_number(texts: np.ndarray, decimal_comma: bool) -> str | None:
    """Find a number like ``1,234`` whose meaning the other numbers do not settle."""
    commas = [text for text in texts if "," in text]
    if not commas:
        return None
    points = [text for text in texts if "." in text and is_number(text)]
    if all(map(_MAYBE_THOUSANDS.fullmatch, commas)) and (points or not decimal_comma):
        return commas[0]
    if points and all(map(_MAYBE_THOUSANDS.fullmatch, points)):
        return points[0]
    return None
