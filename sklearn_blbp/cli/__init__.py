"""The ``sklearn-blbp`` command. ``fit`` calls ``_fit.run``, and so on for each job."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from .._core.messages import ParameterError
from ._arguments import build_parser
from ._console import as_option, prepare_streams, say, show_warning

# The shell's statuses for a program ended by SIGINT and by SIGPIPE.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command.

    Parameters
    ----------
    argv : sequence of str, default=None
        The arguments. By default, those of the process.

    Returns
    -------
    status : int
        The exit status, which is 0 on success.

    Examples
    --------
    >>> main(["check", "no/such/folder"])
    1
    """
    if argv is None:  # The process is ours.
        # Importing the libraries makes many objects and almost no garbage. Searching
        # them for garbage, above all at exit, would take a fifth of a short command.
        gc.set_threshold(3_000_000)
        atexit.register(gc.freeze)
    prepare_streams()
    options = build_parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = show_warning
            # Imported only now, so that --help needs none of the heavy libraries.
            import_module(f"._{options.command}", __name__).run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        say("Interrupted.")
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more at exit, and would complain of the pipe again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except (ImportError, MemoryError, OSError, RuntimeError, ValueError) as error:
        text = error.render(as_option) if isinstance(error, ParameterError) else error
        say(f"error: {str(text) or type(error).__name__}")
        return 1
    return 0
