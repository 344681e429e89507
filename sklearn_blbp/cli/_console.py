"""Results go to standard output, and everything else to standard error."""

import io
import shlex
import sys
from typing import Any

from .._core.messages import Parameter

# Any other parameter has the option of its own name.
_OPTIONS = {"traits": "trait", "na_values": "na_value", "cv": "folds"}
_shown_warnings: set[str] = set()


def prepare_streams() -> None:
    """Make any file name printable, whatever the locale and the name's bytes."""
    _shown_warnings.clear()
    # A stream that the shell closed, as with >&-, is None. Its text is thrown away.
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(errors="backslashreplace")


def say(message: str) -> None:
    """Tell the user something that is not a result."""
    print(message, file=sys.stderr)


def as_option(parameter: Parameter) -> str:
    """Write a parameter, and its value, as a user would type them in a shell."""
    name, value = parameter
    option = "--" + _OPTIONS.get(name, name).replace("_", "-")
    if value is None:
        return option
    if isinstance(value, dict):
        value = [f"{column}={cell}" for column, cell in value.items()]
    values = value if isinstance(value, list) else [value]
    return " ".join(f"{option}={shlex.quote(str(each))}" for each in values)


def show_warning(message: Warning | str, *_source: Any, **_more: Any) -> None:
    """Show a warning as one line, and only once however many folds give it."""
    line = " ".join(str(message).split())
    if line not in _shown_warnings:
        _shown_warnings.add(line)
        say(f"warning: {line}")


def shows_progress() -> bool:
    """Tell whether to draw progress bars, which would only litter a log file."""
    return sys.stderr.isatty()
