"""The text that raters read first, and the record of who went on from it."""

import csv
from pathlib import Path

from .._core.files import decode_text
from .._core.tables import csv_line
from . import durable
from .text import code_key, is_plain, opaque_id

_MAX_BYTES = 100_000


def read_intro(path: Path) -> str:
    """Read the file that ``--intro`` names."""
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES + 1)
    text = "\n".join(decode_text(content).strip().splitlines())
    if not text or len(content) > _MAX_BYTES or not is_plain("".join(text.split())):
        raise ValueError(
            f"--intro needs a file of plain text, of 1 to {_MAX_BYTES:,} bytes, and "
            f"'{path}' is not such a file. Save the text as .txt."
        )
    return text


class Intro:
    """A study's intro, with a CSV file that has a row for each rater who went on.

    The ``version`` changes with the text, so raters are shown a changed text again.
    """

    def __init__(self, text: str, seed: str, path: Path) -> None:
        self.text, self._path = text, path
        # The letter keeps a spreadsheet from reading the version as a number.
        self.version = f"v{opaque_id(seed, text)[:8]}"
        saved = decode_text(path.read_bytes()) if path.exists() else ""
        self._lines = saved.splitlines() or ["rater,timestamp,intro_version"]
        rows = csv.reader(self._lines)
        self._went_on = {code_key(row[0]) for row in rows if self.version in row}

    def is_due(self, code: str) -> bool:
        """Tell whether the rater still has to go on from the text."""
        return bool(self.text) and code_key(code) not in self._went_on

    def record(self, code: str, timestamp: str) -> None:
        """Save that the rater went on."""
        lines = [*self._lines, csv_line([code, timestamp, self.version])]
        durable.replace(self._path, "\n".join([*lines, ""]).encode())
        self._lines = lines
        self._went_on.add(code_key(code))
