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

# A thread that runs in a copy of this context counts as part of the same work.
is_delaying_forks = ContextVar("is_delaying_forks", default=False)


class _Gate:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed = threading.Condition()
        self._working: set[int] = set()
        self._forking: set[int] = set()

    def start_work(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._forking)
            self._working.add(threading.get_ident())

    def start_fork(self) -> None:
        with self._changed:
            self._forking.add(threading.get_ident())
            self._changed.wait_for(
                lambda: self._working <= self._forking, _LONGEST_WAIT_SECONDS
            )

    def end_work(self) -> None:
        self._leave(self._working)

    def end_fork(self) -> None:
        self._leave(self._forking)

    def _leave(self, threads: set[int]) -> None:
        with self._changed:
            threads.discard(threading.get_ident())
            self._changed.notify_all()


_GATE = _Gate()
if hasattr(os, "register_at_fork"):
    # This import registers a hook that takes a lock which the work may need. Ours must
    # wait for the work before that, and the hook that is registered last runs first.
    import concurrent.futures.thread  # noqa: F401

    os.register_at_fork(
        before=_GATE.start_fork,
        after_in_parent=_GATE.end_fork,
        after_in_child=_GATE.reset,
    )


@contextmanager
def delaying_forks() -> Iterator[None]:
    """Hold back other threads' forks during a block, or a decorated function."""
    if is_delaying_forks.get():
        yield
        return
    token = is_delaying_forks.set(True)
    try:
        _GATE.start_work()
        yield
    finally:
        _GATE.end_work()
        is_delaying_forks.reset(token)
