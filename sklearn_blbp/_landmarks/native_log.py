"""Hide the notes that MediaPipe and LiteRT write to standard error as they start."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

_STDERR = 2
_CHATTER = re.compile(
    rb"([IW]\d{4} [\d:.]+ +\d+ \S+:\d+\] |INFO: "
    rb"|WARNING: All log messages before absl).*\n"
)


@contextmanager
def without_chatter() -> Iterator[None]:
    """Hold back standard error, and then pass on everything except those notes.

    The stream belongs to the whole process, so only one thread at a time may do this.
    """
    if os.name == "nt":  # There, Python's writes to a redirected console can hang.
        yield
        return
    with tempfile.TemporaryFile() as held:
        original = os.dup(_STDERR)
        os.dup2(held.fileno(), _STDERR)
        try:
            yield
        finally:
            os.dup2(original, _STDERR)
            os.close(original)
            held.seek(0)
            os.write(_STDERR, _CHATTER.sub(b"", held.read()))
