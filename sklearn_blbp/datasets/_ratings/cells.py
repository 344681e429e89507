"""What the text of one cell means: a number, a rating, a word or nothing."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import pandas as pd

# How R, SPSS, PsychoPy, spreadsheets and people write "no value".
_MISSING = {"", "-", "--", ".", "?", "na", "n/a", "#n/a", "nan", "none", "null"}
_MISSING |= {"\N{EN DASH}", "\N{EM DASH}", "#div/0!"}  # The last is a mean of nothing.
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
# What software puts around an answer: keys, tags, brackets and quotes.
_WRAPPING = re.compile(r"""(["'])[^"']*\1\s*:|<[^<>]*>|[][{}()"']""")
# Digits that are part of a code, a file's name or a bound (Q1, 1.jpg, <3) do not count.
_NUMBER_IN_TEXT = re.compile(r"(?a)(?<![\w.<>])[-+]?\d+(?:\.\d+|,\d\d?)?(?!\.?\w)")


def clean(cell: str) -> str:
    """Remove padding, and the apostrophe that keeps text from being a formula."""
    cell = cell.strip().strip("\ufeff\u200b")
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell


def spelling_of(value: str) -> str:
    """Give the form that ``warm``, ``Warm`` and ``warm.`` share."""
    return _plain(value).casefold().rstrip(". ") or value


def words_of(label: str) -> str:
    """Reduce a label to its words: ``Mean_Rating (1-7)`` is ``mean rating``."""
    label = re.sub(r"(?<=.)[(\[][^(\[]*[)\]]$", "", _plain(label))
    label = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label)
    return " ".join(re.findall(r"[^\W_]+", label.casefold()))


def form_of(cell: str) -> str:
    """Reduce a text to what it shares with the others of its numbered series."""
    return re.sub(r"\d+", "0", cell.casefold())


@lru_cache(maxsize=1000)  # Most tables repeat a few ratings.
def to_number(cell: str) -> float:
    """Give the number that is all of a cell, or NaN."""
    cell = _plain(cell)
    number = float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.nan
    return number if math.isfinite(number) else math.nan


def to_rating(cell: str) -> float:
    """Give the one number that a cell holds, as in ``7 - Very much`` or ``['4']``.

    Give NaN if there is none, if there are several, or if it is inside a sentence.
    """
    if is_number(cell):
        return to_number(cell)
    text = _unwrapped(cell)
    numbers = _NUMBER_IN_TEXT.findall(text)
    is_alone = len(numbers) == 1
    if is_alone and (text.startswith(numbers[0]) or text.endswith(numbers[0])):
        return to_number(numbers[0])
    return math.nan


def has_rating(cell: str) -> bool:
    return not math.isnan(to_rating(cell))


def looks_like_rating(cell: str) -> bool:
    """Tell ``4 stars`` and ``Good (4)`` from texts such as ``Block 4``."""
    is_label = _unwrapped(cell)[:1].isalpha() and cell[-1].isdigit()
    return not is_label and has_rating(cell)


def is_missing(cell: str) -> bool:
    return _unwrapped(cell).lower() in _MISSING


def is_number(cell: str) -> bool:
    return not math.isnan(to_number(cell))


def is_word(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def to_series(cells: Iterable[str], separator: str | None) -> pd.Series:
    """Convert a column to numbers where nothing is lost, else keep its text."""
    is_text = any(is_word(cell) or re.fullmatch(r"0\d+", cell) for cell in set(cells))
    if is_text or unclear_number(cells, separator):
        # Among words, "none" or "-" may well be an answer.
        return pd.Series([None if cell in ("", "NA") else cell for cell in cells])
    if all(re.fullmatch(r"-?\d+", cell) for cell in cells):
        return pd.Series(map(int, cells))
    return pd.Series(map(to_number, cells))


def unclear_number(texts: Iterable[str], separator: str | None) -> str | None:
    """Find a number like ``1,234`` whose meaning the other numbers do not settle."""
    commas = [text for text in texts if "," in text and is_number(text)]
    if not commas:
        return None
    points = [text for text in texts if "." in text and is_number(text)]
    # Spreadsheets write semicolons where the comma is the decimal mark.
    if all(map(_MAYBE_THOUSANDS.fullmatch, commas)) and (points or separator != ";"):
        return commas[0]
    return (
        points[0] if points and all(map(_MAYBE_THOUSANDS.fullmatch, points)) else None
    )


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text)
    return re.sub(r"^[-\N{EN DASH}\N{MINUS SIGN}] *(?=\d)|\N{MINUS SIGN}", "-", text)


def _unwrapped(cell: str) -> str:
    if cell.startswith(("[", "{")):  # In a list, a comma is never a decimal mark.
        cell = cell.replace(",", ", ")
    return _WRAPPING.sub(" ", _plain(cell)).strip()
