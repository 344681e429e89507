"""Reading users' text, and writing a file whole or not at all."""

import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

LOCKED_FILE = "it is read-only, or open in another program such as a spreadsheet"


class LockedFileError(PermissionError):
    """A file could not be replaced. Its new content is in the file ``kept``."""

    kept: Path


def decode_text(content: bytes) -> str:
    """Decode Unicode, or else the Western code page of Windows."""
    from bs4 import UnicodeDammit  # Slow to import, and most runs read no text.

    encodings = ["utf-8", "cp1252", "latin-1"]
    if not content:
        return ""
    return str(UnicodeDammit(content, user_encodings=encodings).unicode_markup)


@contextmanager
def atomic_write(
    path: str | os.PathLike[str], *, private: bool = False
) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces ``path`` only once it is complete.

    A replaced file keeps its permissions. A new file follows the umask, unless
    ``private`` is true. Then only its owner can read it.
    """
    target = Path(path).resolve()
    temporary = temporary_path(target.parent)
    replaces = target.is_file()
    opener = partial(os.open, mode=0o600 if private or replaces else 0o666)
    try:
        with open(temporary, "xb", opener=opener) as file:
            yield file
        if replaces:
            _copy_permissions(target, temporary)
        _replace(temporary, target)
    except OSError as error:
        # Name the user's path in an error that names the temporary file, or no file.
        if error.errno and str(error.filename or temporary) == str(temporary):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise
    finally:
        with suppress(OSError):
            temporary.unlink()


def temporary_path(folder: Path) -> Path:
    """Make up the name of a hidden file.

    ``tempfile`` is not used, because on Windows it tries billions of names when the
    folder cannot be written to.
    """
    return folder / f".{uuid.uuid4().hex}.partial"


def _copy_permissions(source: Path, target: Path) -> None:
    old = source.stat()
    mode = stat.S_IMODE(old.st_mode)
    if target.stat().st_gid != old.st_gid:
        try:
            os.chown(target, -1, old.st_gid)
        except OSError:  # The old group's rights must not pass to another group.
            mode &= ~stat.S_IRWXG
    with suppress(OSError):  # FAT and some network drives have no modes.
        target.chmod(mode)


def _replace(temporary: Path, target: Path) -> None:
    try:
        temporary.replace(target)
    except PermissionError as cause:  # Windows does not replace a file that is open.
        if not target.is_file():
            raise
        kept = target.with_stem(f"{target.stem}-new-{uuid.uuid4().hex[:6]}")
        temporary.rename(kept)
        error = LockedFileError(
            f"Cannot replace '{target}': {LOCKED_FILE}. The new version is in '{kept}'."
        )
        error.kept = kept
        raise error from cause
