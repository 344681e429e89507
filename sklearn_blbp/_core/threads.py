"""Run work that releases the GIL on threads, without oversubscribing the cores.

Threads are started per call and never kept, so a forked child inherits none.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from itertools import chain
from typing import Any, TypeVar

import joblib
import numpy as np
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from .forks import delaying_forks, is_delaying_forks

Item = TypeVar("Item")
Result = TypeVar("Result")

# On shorter calls, threads lose more in passing the GIL than they gain.
_SECONDS_WORTH_THREADS = 1e-4
_BATCH = 8  # Handing a thread one quick item at a time would cost as much as the item.
_MULTIPLICATIONS_WORTH_BLAS_THREADS = 4e9

_this_thread = threading.local()
_native_pools = cache(ThreadpoolController)
_n_cores = cache(joblib.cpu_count)


def _allowed(wanted: int) -> int:
    if getattr(_this_thread, "is_worker", False):
        return 1
    if get_active_backend()[0].nesting_level:
        # joblib and Dask give each worker process its share of the cores here.
        return min(wanted, int(os.environ.get("OMP_NUM_THREADS", "1").split(",")[0]))
    return wanted


def job_threads(n_jobs: Any) -> int:
    """Count the threads that an ``n_jobs`` parameter asks for."""
    # These threads run in this process, so joblib.effective_n_jobs does not serve. It
    # would count a whole Dask cluster, and give 1 with a warning in a daemon process.
    if n_jobs is None:
        n_jobs = get_active_backend()[1] or 1
    if not isinstance(n_jobs, int | np.integer) or n_jobs == 0:
        raise ValueError(
            f"n_jobs must be None or an integer other than 0; got {n_jobs!r}."
        )
    return _allowed(int(n_jobs if n_jobs > 0 else max(_n_cores() + 1 + n_jobs, 1)))


def kernel_threads() -> int:
    """Count the threads for a kernel: as many as BLAS and OpenMP may use."""
    limits = [pool.num_threads for pool in _native_pools().lib_controllers]
    return _allowed(min([_n_cores(), *filter(None, limits)]))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS from spreading small matrices over threads, which only slows them."""
    # The limit holds for the whole process, so a worker thread must not set it.
    with delaying_forks(), ExitStack() as stack:
        if kernel_threads() > 1:
            stack.enter_context(_native_pools().limit(limits=1, user_api="blas"))
        yield


def blas_threads_for(n_operations: float) -> AbstractContextManager[None]:
    """Allow BLAS its threads only for a large job.

    BLAS threads spin for a while after each call, and NumPy and SciPy each have their
    own. On small jobs they mostly take the cores from each other and from our threads.
    """
    is_small = n_operations < _MULTIPLICATIONS_WORTH_BLAS_THREADS
    return one_blas_thread() if is_small else delaying_forks()


def map_threads(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    n_threads: int,
    progress: str | None = None,
) -> list[Result]:
    """Return ``function(item)`` for each item, in order.

    An error or Ctrl-C stops every thread after its current item. ``progress`` is the
    title of a bar to show on standard error.
    """
    forks_are_delayed = is_delaying_forks.get()
    if not forks_are_delayed:  # A fork waits for one item, and not for all of them.
        function = delaying_forks()(function)

    def start_worker() -> None:
        _this_thread.is_worker = True
        is_delaying_forks.set(forks_are_delayed)

    pool = ThreadPoolExecutor(n_threads, initializer=start_worker)
    try:
        apply = pool.map if min(n_threads, len(items)) > 1 else map
        results = apply(function, items)
        if progress and items:
            results = tqdm(results, progress, len(items), unit="photo")
        return list(results)
    finally:
        pool.shutdown(cancel_futures=True)


@delaying_forks()
def run_kernels(
    function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """Apply ``function`` to each item, on threads if the first two items prove slow."""
    results, times = [], []
    for item in items[:2]:
        start = time.perf_counter()
        results.append(function(item))
        times.append(time.perf_counter() - start)
    is_slow = len(items) > 2 and min(times) > _SECONDS_WORTH_THREADS
    batches = [items[at : at + _BATCH] for at in range(2, len(items), _BATCH)]
    n_threads = kernel_threads() if is_slow else 1
    rest = map_threads(lambda batch: [*map(function, batch)], batches, n_threads)
    return [*results, *chain(*rest)]
