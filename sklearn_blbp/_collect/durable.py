"""Writes that are on the disk itself when they return, and are never left half done."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from .._core.files import LOCKED_FILE, LockedFileError, atomic_write


def append(path: Path, content: bytes) -> None:
    """Add to the end of a file."""
    size = path.stat().st_size
    # Opened anew each time: Windows lets no spreadsheet open a file that we hold.
    file = path.open("ab")
    try:
        with file:
            file.write(content)
            _sync(file)
    except OSError:
        os.truncate(path, size)  # A full disk may have taken a part.
        raise


def replace(path: Path, content: bytes, *, private: bool = False) -> None:
    """Write a whole file. If it is new and ``private``, only its owner can read it."""
    try:
        with atomic_write(path, private=private) as file:
            file.write(content)
            _sync(file)
    except LockedFileError as error:
        error.kept.unlink()  # Each retry would leave another copy of the ratings.
        raise PermissionError(errno.EACCES, LOCKED_FILE, str(path)) from error
    if sys.platform != "win32":  # The new name is part of the folder's own data.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
    if sys.platform == "darwin":  # There, fsync stops at the drive's own cache.
        import fcntl

        with suppress(OSError):  # Network drives do not offer it.
            fcntl.fcntl(file, fcntl.F_FULLFSYNC)
