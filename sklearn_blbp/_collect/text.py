"""Users' text, in the form that it has in the ratings file."""

import csv
import hmac
import unicodedata

from .._core.tables import csv_line

MAX_NAME_LENGTH = 64


def is_plain(text: str) -> bool:
    """Tell whether text is free of control characters and undecodable bytes."""
    return all(unicodedata.category(letter) not in ("Cc", "Cs") for letter in text)


def clean_name(text: str, what: str) -> str:
    """Tidy a rater's code or a trait, so that it is the same however it was typed."""
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if not 0 < len(name) <= MAX_NAME_LENGTH or not is_plain(name):
        raise ValueError(f"{what} needs 1 to {MAX_NAME_LENGTH} ordinary characters.")
    return name


def code_key(code: str) -> str:
    """Return what identifies a rater's code, whatever a program has done to it.

    Phones add capital letters, and spreadsheets save ``002`` as ``2``.
    """
    return code.lstrip("0") if code.isdecimal() else code.casefold()


def opaque_id(seed: str, text: str) -> str:
    """Return hexadecimal digits that identify a text, and do not reveal it."""
    return hmac.digest(seed.encode(), text.encode(), "sha256")[:12].hex()


def as_cell(text: str) -> str:
    """Return the text as the file stores it, where ``=1`` becomes ``'=1``."""
    return next(csv.reader([csv_line([text])]))[0]
