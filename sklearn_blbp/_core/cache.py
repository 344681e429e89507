"""The memory in which each photo's work is kept, across folds, candidates and clones.

Entries are in tiers, by what they cost to make again. A costlier tier evicts from a
cheaper one, never the reverse. Within a tier a random entry is evicted: evicting the
least recently used would miss every time, as folds scan the photos in a cycle.
"""

import os
import random
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

from .threads import run_kernels
from .validation import check_number, describe

Value = TypeVar("Value")

_TIERS = EMBEDDINGS, LANDMARKS, FACES, FEATURES = range(4)
MISSING: Any = object()
_ENTRY_BYTES = 1000  # The key and the Python objects around the arrays.


class CacheInfo(NamedTuple):
    """What :func:`cache_info` reports."""

    n_entries: int
    used_bytes: int
    budget_bytes: int


class _Cache:
    def __init__(self) -> None:
        self.budget = 2**30
        self.entries: dict[Hashable, Any] = {}
        self.used = [0 for _ in _TIERS]
        self._tiers: list[list[tuple[Hashable, int]]] = [[] for _ in _TIERS]
        self._random = random.Random(0)
        self.renew_locks()

    def renew_locks(self) -> None:
        self._lock = threading.RLock()
        self._makers: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()

    def put(self, tier: int, key: Hashable, value: Any) -> None:
        size = getattr(value, "nbytes", 0) + _ENTRY_BYTES
        with self._lock:
            if key not in self.entries and sum(self.used[:tier]) + size <= self.budget:
                self.shrink_to(self.budget - size)
                self.entries[key] = value
                self._tiers[tier].append((key, size))
                self.used[tier] += size

    def shrink_to(self, n_bytes: int) -> None:
        with self._lock:
            for tier in reversed(_TIERS):
                held = self._tiers[tier]
                while held and sum(self.used) > n_bytes:
                    victim = self._random.randrange(len(held))
                    held[victim], held[-1] = held[-1], held[victim]
                    key, size = held.pop()
                    del self.entries[key]
                    self.used[tier] -= size

    def get_or_make(self, tier: int, key: Hashable, make: Callable[[], Value]) -> Value:
        """Return the entry. Of several threads that want it, one makes it."""
        with self._lock:
            maker = self._makers.setdefault(key, threading.RLock())
        with maker:
            value = self.entries.get(key, MISSING)
            if value is MISSING:
                value = make()
                self.put(tier, key, value)
            return value


CACHE = _Cache()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=CACHE.renew_locks)


def map_cached(
    function: Callable[[Any], Any], images: Sequence[Any], step: Hashable
) -> list[Any]:
    """Apply a kernel to each image, once for those that come from a cached face.

    ``step`` names the function and its settings. None, for no face, stays None.
    """
    entries = CACHE.entries
    keys = [getattr(image, "_key", None) for image in images]
    results = [entries.get((key, step)) for key in keys]
    missing = [
        i
        for i, result in enumerate(results)
        if result is None and images[i] is not None
    ]

    def compute(i: int) -> None:
        try:
            result = results[i] = function(images[i])
        except ValueError as error:
            raise ValueError(f"Cannot use {describe(images[i], i)}: {error}") from error
        if keys[i] is not None:
            key = (keys[i], step)
            CACHE.put(
                FEATURES, key, result._keyed(key) if hasattr(result, "_key") else result
            )

    run_kernels(compute, missing)
    return results


def cache_info() -> CacheInfo:
    """Report on this process's cache of landmarks, faces and features.

    Returns
    -------
    info : namedtuple
        ``n_entries``, ``used_bytes`` and ``budget_bytes``.

    Examples
    --------
    >>> clear_cache()
    >>> cache_info()
    CacheInfo(n_entries=0, used_bytes=0, budget_bytes=1073741824)
    """
    return CacheInfo(len(CACHE.entries), sum(CACHE.used), CACHE.budget)


def clear_cache() -> None:
    """Empty this process's cache. Folders given as ``memory=`` are left alone."""
    CACHE.shrink_to(0)


def set_cache_budget(n_bytes: int) -> None:
    """Limit the memory that this process's cache may take.

    Parameters
    ----------
    n_bytes : int
        The budget, which is 1 GiB until it is set. 0 turns the cache off.
    """
    CACHE.budget = int(check_number("n_bytes", n_bytes, 0, 2**60))
    CACHE.shrink_to(CACHE.budget)
