"""One photo, from a path, an array or a PIL image: its digest and its pixels."""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from xxhash import xxh3_128, xxh3_128_digest

from .._core.cache import CACHE, LANDMARKS
from .._core.forks import delaying_forks
from .._core.validation import is_path
from .decoding import array_to_rgb, pil_to_rgb
from .image_file import Decoded, check_unloaded_jpeg, decode, jpeg_step, read_header

MAX_FILE_BYTES = 2**31
_LARGE_FILE_BYTES = 2**25
_COARSEST_CLOCK_NS = 2 * 10**9  # The slowest tick of a file system's timestamps.
# A PIL image reads its file on first use, which two threads must not do at once. Its
# id picks one of these locks, so that different images seldom wait for each other.
_PIL_LOCKS = [threading.Lock() for _ in range(61)]
# The system sets ctime at every write, and no program can set it back.
_fingerprint = attrgetter("st_dev", "st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")


class UnreadablePhotoError(ValueError, OSError):
    """A photo is missing, damaged, too large or not an image."""


def known_digest(source: Any) -> bytes | None:
    """Return the digest of a file that has not changed since it was last read."""
    if not is_path(source):
        return None
    try:
        # This runs for every photo in every fold, and making a Path would double it.
        return CACHE.entries.get(_fingerprint(os.stat(source)))  # noqa: PTH116
    except (OSError, ValueError):
        return None


def _has_settled(status: os.stat_result) -> bool:
    """Tell whether another write would be sure to change the fingerprint.

    This is so once the file's ctime is older than one tick of the clock. On Windows and
    on FAT drives, a write does not change ctime, so files are read again on every use.
    A FAT drive is recognised by its times, which are multiples of 10 ms.
    """
    keeps_ctime = os.name != "nt" and status.st_ctime_ns % 10**7 != 0
    return keeps_ctime and time.time_ns() - status.st_ctime_ns > _COARSEST_CLOCK_NS


@contextmanager
def _reading() -> Iterator[None]:
    try:
        with delaying_forks():
            yield
    except MemoryError:
        raise
    except Exception as error:  # Decoders raise every kind of error on damaged files.
        reason = getattr(error, "strerror", None) or str(error)
        raise UnreadablePhotoError(reason or "it is closed or damaged") from error


class Photo:
    """A snapshot of a photo, decoded on demand and no larger than is needed.

    ``digest`` identifies the content, wherever it came from.
    """

    def __init__(self, source: Any) -> None:
        self._encoded = b""
        self._by_step: dict[int, Decoded] = {}
        with _reading():
            self.digest = (
                self._read(Path(source)) if is_path(source) else self._take(source)
            )

    def _read(self, path: Path) -> bytes:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            settled = _has_settled(status)
            if status.st_size > _LARGE_FILE_BYTES:
                read_header(file)  # A bad header is refused before the rest is read.
                file.seek(0)
            if status.st_size > MAX_FILE_BYTES:
                raise ValueError(
                    f"the file is over the limit of {MAX_FILE_BYTES >> 30} GiB"
                )
            self._encoded = file.read()
        digest = xxh3_128_digest(self._encoded)
        if settled:
            CACHE.put(LANDMARKS, _fingerprint(status), digest)
        return digest

    def _take(self, image: Any) -> bytes:
        if isinstance(image, Image.Image):
            with _PIL_LOCKS[id(image) % len(_PIL_LOCKS)]:
                check_unloaded_jpeg(image)
                pixels = pil_to_rgb(image)
        else:
            pixels = array_to_rgb(np.asarray(image))
        self._by_step[1] = Decoded.in_full(pixels)
        return xxh3_128(pixels.data, seed=len(pixels)).digest()

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of the upright photo, at full size."""
        return self.decoded(math.inf).size

    def pixels(self, reduction: float = 1) -> np.ndarray:
        """Return upright RGB pixels, made at most ``reduction`` times smaller."""
        return self.decoded(reduction).pixels

    def decoded(self, reduction: float) -> Decoded:
        """Return the same as ``pixels``, with their place on the full photo."""
        if not self._by_step:  # Decode the smallest version, to learn the largest step.
            self._decode(math.inf)
        step = min(jpeg_step(reduction), max(self._by_step))
        return self._by_step.get(step) or self._decode(step)

    def _decode(self, reduction: float) -> Decoded:
        with _reading():
            decoded = decode(self._encoded, reduction)
        self._by_step[decoded.step] = decoded
        return decoded
