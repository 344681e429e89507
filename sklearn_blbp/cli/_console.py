"""Results go to standard output, and everything else to standard error."""

import io
import sys
from typing import Any

_shown_warnings: set[str] = set()


def prepare_streams() -> None:
    """Make any file name printable, whatever the locale and the name's bytes."""
    _shown_warnings.clear()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(errors="backslashreplace")


def say(message: str) -> None:
    """Tell the user something that is not a result."""
    print(message, file=sys.stderr)


def show_warning(message: Warning | str, *_source: Any, **_more: Any) -> None:
    """Show a warning as one line, and only once however many folds give it."""
    line = " ".join(str(message).split())
    if line not in _shown_warnings:
        _shown_warnings.add(line)
        say(f"warning: {line}")


def shows_progress() -> bool:
    """Tell whether to draw progress bars, which would only litter a log file."""
    return sys.stderr.isatty()
