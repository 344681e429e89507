"""Write to files so that a crash or a power cut loses nothing that was saved."""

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
    # The file is not kept open, because Windows would then lock spreadsheets out.
    file = path.open("ab")
    try:
        with file:
            file.write(content)
            _sync(file)
    except OSError:
        os.truncate(path, size)  # On a full disk, half a row may have been written.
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
    # Syncing the folder makes the rename safe from a power cut. Windows and some
    # network drives cannot do that, and the file has been replaced all the same.
    with suppress(OSError):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
    if sys.platform == "darwin":  # On macOS, fsync does not empty the drive's cache.
        import fcntl

        with suppress(OSError):  # Network drives do not support this call.
            fcntl.fcntl(file, fcntl.F_FULLFSYNC)
