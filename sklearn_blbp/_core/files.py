"""Reading users' text, and writing a file whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def decode_text(content: bytes) -> str:
    """Decode Unicode, or else the Western code page of Windows."""
    from bs4 import UnicodeDammit  # Slow to import, and most runs read no text.

    encodings = ["utf-8", "cp1252", "latin-1"]
    if not content:
        return ""
    return str(UnicodeDammit(content, user_encodings=encodings).unicode_markup)


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces ``path`` only once it is complete."""
    target = Path(path).resolve()
    temporary = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with temporary.open("xb") as file:
            yield file
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
