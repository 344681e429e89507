"""One photo, from a path, an array or a PIL image: what it holds, and its pixels."""

import io
import os
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from xxhash import xxh3_128, xxh3_128_digest

from .._core.cache import CACHE, LANDMARKS
from .._core.validation import is_path
from .decoding import array_to_rgb, decode, open_image, pil_to_rgb

MAX_FILE_BYTES = 2**31
_LARGE_FILE_BYTES = 2**25
_SMALLEST_DRAFT = 800  # Pixels on the long side, below which a JPEG is not reduced.
_COARSEST_CLOCK_NS = 2 * 10**9  # The slowest tick of a file system's timestamps.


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


def _fingerprint(status: os.stat_result) -> Hashable:
    # The system sets ctime at every write, and no program can set it back.
    return (
        status.st_dev,
        status.st_ino,
        status.st_size,
        status.st_mtime_ns,
        status.st_ctime_ns,
    )


def _has_settled(status: os.stat_result) -> bool:
    """Tell whether another write would be sure to change the fingerprint.

    On Windows ctime is the time of creation, and FAT keeps none of its own, so it
    shows a whole number of 10 ms. There a file's bytes are compared on every use.
    """
    keeps_ctime = os.name != "nt" and status.st_ctime_ns % 10**7 != 0
    return keeps_ctime and time.time_ns() - status.st_ctime_ns > _COARSEST_CLOCK_NS


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # Decoders raise every kind of error on damaged files.
        raise UnreadablePhotoError(
            getattr(error, "strerror", None) or str(error) or "it is closed or damaged"
        ) from error


class Photo:
    """A snapshot of a photo, decoded on demand and no larger than is needed.

    ``digest`` identifies the content, wherever it came from.
    """

    def __init__(self, source: Any) -> None:
        self._encoded = b""
        self._decoded: dict[int, np.ndarray] = {}
        self._size: tuple[int, int] | None = None
        self._most_reduction = 1
        with _reading():
            self.digest = (
                self._read(Path(source)) if is_path(source) else self._take(source)
            )

    def _read(self, path: Path) -> bytes:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            settled = _has_settled(status)
            if status.st_size > _LARGE_FILE_BYTES:
                open_image(file)  # A bad header is refused before the rest is read.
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
        is_pil = isinstance(image, Image.Image)
        pixels = self._decoded[1] = (
            pil_to_rgb(image) if is_pil else array_to_rgb(np.asarray(image))
        )
        self._size = pixels.shape[1], pixels.shape[0]
        return xxh3_128(pixels.data, seed=len(pixels)).digest()

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of the upright photo, at full size."""
        if self._size is None:
            with _reading():
                image = open_image(io.BytesIO(self._encoded))
                short, long = sorted(image.size)
                if image.format in ("JPEG", "MPO"):
                    self._most_reduction = _draft_step(long / _SMALLEST_DRAFT)
                pixels = self._decoded[self._most_reduction] = decode(
                    image, self._most_reduction
                )
            self._size = (
                (long, short) if pixels.shape[1] > pixels.shape[0] else (short, long)
            )
        return self._size

    def pixels(self, reduction: float = 1) -> np.ndarray:
        """Return upright RGB pixels, made at most ``reduction`` times smaller."""
        _ = self.size
        step = min(_draft_step(reduction), self._most_reduction)
        if step not in self._decoded:
            with _reading():
                self._decoded[step] = decode(
                    open_image(io.BytesIO(self._encoded)), step
                )
        return self._decoded[step]


def _draft_step(reduction: float) -> int:
    return next((step for step in (8, 4, 2) if step <= reduction), 1)
