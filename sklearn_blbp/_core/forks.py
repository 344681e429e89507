"""Make a fork wait until other threads have finished their current piece of work.

OpenBLAS stops its threads at a fork, so a matrix product that is under way never
returns. And the child inherits the locks and half-done imports of threads that it
does not have.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# The work may itself be waiting for the new process, so a fork cannot wait for ever.
_LONGEST_WAIT_SECONDS = 30

# True during such work. A worker thread sets it to join the work that started it.
is_delaying_forks = ContextVar("is_delaying_forks", default=False)
_changed = threading.Condition()
_working: set[int] = set()
_forking: set[int] = set()


@contextmanager
def delaying_forks() -> Iterator[None]:
    """Hold back other threads' forks during a block, or a decorated function."""
    if is_delaying_forks.get():
        yield
        return
    token = is_delaying_forks.set(True)
    try:
        with _changed:
            _changed.wait_for(lambda: not _forking)
            _working.add(threading.get_ident())
        yield
    finally:
        _leave(_working)
        is_delaying_forks.reset(token)


def _wait_for_work() -> None:
    with _changed:
        _forking.add(threading.get_ident())
        _changed.wait_for(lambda: _working <= _forking, _LONGEST_WAIT_SECONDS)


def _leave(threads: set[int]) -> None:
    with _changed:
        threads.discard(threading.get_ident())
        _changed.notify_all()


def _forget_parents_threads() -> None:
    global _changed, _working, _forking
    _changed, _working, _forking = threading.Condition(), set(), set()


if hasattr(os, "register_at_fork"):
    # This import registers a fork hook that takes a lock which the work may need, so
    # our hook has to run first. Hooks run in the reverse order of their registration.
    import concurrent.futures.thread  # noqa: F401

    os.register_at_fork(
        before=_wait_for_work,
        after_in_parent=lambda: _leave(_forking),
        after_in_child=_forget_parents_threads,
    )
