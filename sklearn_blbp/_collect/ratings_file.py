"""The CSV file of ratings, which is updated after every answer and every undo."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from .._core.files import decode_text
from .._core.tables import csv_line
from . import durable


class Rating(NamedTuple):
    """One row. A skip has no score, and a photo that failed to load has no time."""

    rater: str
    image: str
    trait: str
    score: int | None
    response_time_ms: int | None
    timestamp: str


def _line(cells: tuple[object, ...]) -> bytes:
    return f"{csv_line(cells)}\n".encode()


_HEADER = _line(Rating._fields)
_LONGEST_HEADER = 1000


class RatingsFile:
    """The rows, in memory and on disk. If a write fails, both stay as they were.

    Nothing is written until the first call of ``add``, ``remove`` or ``restore``. The
    class is not thread-safe.
    """

    def __init__(self, path: Path, tell: Callable[[str], object]) -> None:
        self.path = path
        self.tell = tell
        self._lines = {rating: _line(rating) for rating in _read(path)}
        self._last_written: tuple[int, ...] | None = None

    @property
    def ratings(self) -> list[Rating]:
        """The rows, oldest first."""
        return list(self._lines)

    def beside(self, ending: str) -> Path:
        """Return the path of a companion file, such as ``ratings.csv.ending``."""
        return self.path.with_name(f"{self.path.name}.{ending}")

    def add(self, rating: Rating) -> None:
        """Append a row, at a cost that does not depend on the file's length."""
        self.restore()
        line = _line(rating)
        durable.append(self.path, line)
        self._lines[rating] = line
        self._last_written = self._fingerprint()

    def remove(self, rating: Rating) -> None:
        """Write the file again without a row."""
        self.restore()
        kept = {row: line for row, line in self._lines.items() if row != rating}
        durable.replace(self.path, b"".join([_HEADER, *kept.values()]))
        self._lines = kept
        self._last_written = self._fingerprint()

    def restore(self) -> None:
        """If another program changed the file, back it up and write our rows again.

        Otherwise, saving from a spreadsheet would erase the most recent ratings.
        """
        exists = self.path.exists()
        if exists and self._fingerprint() == self._last_written:
            return
        ours = b"".join([_HEADER, *self._lines.values()])
        found = self.path.read_bytes() if exists else b""
        if found != ours:
            if found:
                backup = self.beside(f"{datetime.now():%Y%m%d-%H%M%S-%f}.bak")
                durable.replace(backup, found, private=True)
                self.tell(
                    f"warning: '{self.path}' was changed outside this command, and has "
                    f"been written again. The changed version is in '{backup.name}'."
                )
            durable.replace(self.path, ours)
        self._last_written = self._fingerprint()

    def _fingerprint(self) -> tuple[int, ...]:
        status = self.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns


@contextmanager
def open_ratings(path: Path, tell: Callable[[str], object]) -> Iterator[RatingsFile]:
    """Read the file, and lock it against other servers until the block ends."""
    path = path.resolve()
    _check_header(path)
    # The lock is on a separate file, because an undo replaces the ratings file.
    lock = FileLock(path.with_name(f".{path.name}.lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise RuntimeError(
            f"Another 'sklearn-blbp rate' is writing to '{path}'. Use its link, stop "
            "it, or choose another --output."
        ) from None
    try:
        yield RatingsFile(path, tell)
    finally:
        lock.release()


def _check_header(path: Path) -> None:
    if not path.exists():
        return
    with path.open("rb") as file:
        lines = decode_text(file.readline(_LONGEST_HEADER)).splitlines()
    if lines and tuple(next(csv.reader(lines))) != Rating._fields:
        raise ValueError(
            f"'{path}' exists, and does not start with '{csv_line(Rating._fields)}' "
            "as this command's files do. Choose another --output."
        )


def _read(path: Path) -> list[Rating]:
    text = decode_text(path.read_bytes()) if path.exists() else ""
    lines = io.StringIO(text, newline=None).readlines()
    ratings: dict[tuple[str, ...], Rating] = {}
    for number, line in enumerate(lines[1:], 2):
        if not line.strip(", \n"):
            continue
        try:
            rating = _parse(line)
        except (ValueError, csv.Error):
            if not line.endswith("\n"):  # A power cut left this row half written.
                break
            raise ValueError(
                f"Line {number} of '{path}' is not a rating: {line.strip()[:200]!r}. "
                "Correct it, or choose another --output."
            ) from None
        if re.fullmatch(r"\d\.\d+E\+\d\d", rating.rater):
            raise ValueError(
                f"A spreadsheet has rounded the rater's code on line {number} of "
                f"'{path}' to {rating.rater}. Put the whole code back."
            )
        key = rating.rater.casefold(), rating.image, rating.trait
        if key in ratings:
            raise ValueError(
                f"Line {number} of '{path}' repeats a rater, photo and trait. Remove "
                "it, or choose another --output."
            )
        ratings[key] = rating
    return list(ratings.values())


def _parse(line: str) -> Rating:
    rater, image, trait, score, time, timestamp = next(csv.reader([line]))
    score_number, milliseconds = (int(cell) if cell else None for cell in (score, time))
    return Rating(rater, image, trait, score_number, milliseconds, timestamp)
