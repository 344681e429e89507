"""The memory in which each photo's work is kept, across folds, candidates and clones.

Entries are in tiers, by what they cost to make again. A costlier tier evicts from a
cheaper one, never the reverse. Within a tier a random entry is evicted: evicting the
least recently used would miss every time, as folds scan the photos in a cycle.

Steps use the cache through ``look_up_many``, or its short forms below it.
"""

import os
import random
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

from .disk_cache import read_entry, write_entry
from .records import Key, Record, derived_key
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
        size = _n_bytes(value) + _ENTRY_BYTES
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

    def maker_lock(self, key: Hashable) -> Any:
        """Return the lock that a thread holds while it makes this entry."""
        with self._lock:
            return self._makers.setdefault(key, threading.RLock())


def _n_bytes(value: Any) -> int:
    if isinstance(value, dict | tuple):
        return sum(map(_n_bytes, value.values() if isinstance(value, dict) else value))
    return getattr(value, "nbytes", 0)


CACHE = _Cache()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=CACHE.renew_locks)


def look_up_many(
    tier: int,
    keys: Sequence[Key | None],
    make: Callable[[list[int]], Iterable[Any]],
    on_disk: bool = False,
) -> list[Any]:
    """Return each key's value, from the cache or else from ``make(missing_rows)``.

    A value whose key is None is always made, and is not kept. With ``on_disk``, values
    are also kept in their keys' folders.
    """
    values = [CACHE.entries.get(key, MISSING) for key in keys]
    rows = [row for row, value in enumerate(values) if value is MISSING]
    if not rows:
        return values
    # When several threads want the same values, one makes them while the others wait.
    with CACHE.maker_lock(keys[rows[0]] or object()):
        for row in rows:
            values[row] = _recall(tier, keys[row], on_disk)
        if rows := [row for row in rows if values[row] is MISSING]:
            for row, value in zip(rows, make(rows), strict=True):
                values[row] = _keep(tier, keys[row], value, on_disk)
    return values


def look_up(
    tier: int, key: Key | None, make: Callable[[], Value], on_disk: bool = False
) -> Value:
    """Return one value, from the cache or else from ``make()``."""
    return look_up_many(tier, [key], lambda _: [make()], on_disk)[0]


def map_cached(
    function: Callable[[Any], Any], images: Sequence[Any], *step: Hashable
) -> list[Any]:
    """Apply a kernel to each image, unless its result is in the cache.

    ``step`` names the function and its settings. None, for no face, stays None.
    """

    def compute(row: int) -> Any:
        try:
            return None if images[row] is None else function(images[row])
        except ValueError as error:
            name = describe(images[row], row)
            raise ValueError(f"Cannot use {name}: {error}") from error

    keys = [derived_key(image, *step) for image in images]
    return look_up_many(FEATURES, keys, lambda rows: run_kernels(compute, rows))


def _recall(tier: int, key: Key | None, on_disk: bool) -> Any:
    value = CACHE.entries.get(key, MISSING)
    if value is MISSING and on_disk and key and key.folder:
        with suppress(KeyError):
            return _keep(tier, key, read_entry(key.folder, key.name), on_disk=False)
    return value


def _keep(tier: int, key: Key | None, value: Any, on_disk: bool) -> Any:
    if key:
        if on_disk and key.folder:
            write_entry(key.folder, key.name, value)
        CACHE.put(tier, key, value._keyed(key) if isinstance(value, Record) else value)
    return value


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
