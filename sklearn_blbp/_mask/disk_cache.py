"""Faces kept on disk across runs and processes, one checksummed file each."""

import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_128_digest, xxh3_128_hexdigest

from .. import __version__
from .._core.files import LockedFileError, atomic_write

_CHECKSUM_BYTES = 16


def cache_folder(memory: Any) -> str | None:
    """Find the folder that a ``memory`` parameter names."""
    location = getattr(memory, "location", memory)
    if location is None:
        return None
    if not isinstance(location, str | os.PathLike):
        raise ValueError(
            f"memory must be None, a folder or a joblib.Memory; got {memory!r}."
        )
    return str(Path(location).expanduser().absolute() / "sklearn_blbp")


def read_entry(folder: str, key: Any) -> list[np.ndarray] | None:
    """Read the arrays kept for ``key``. None if they are absent or damaged."""
    path = _path(folder, key)
    entry = path.read_bytes() if path.exists() else b""
    checksum, body = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
    if checksum != xxh3_128_digest(body):
        return None
    stream, arrays = io.BytesIO(body), []
    while stream.tell() < len(body):
        arrays.append(np.load(stream))
    return arrays


def write_entry(folder: str, key: Any, arrays: Iterable[np.ndarray]) -> None:
    """Keep arrays for ``key``, whose ``repr`` must be the same in every process."""
    stream = io.BytesIO()
    for array in arrays:
        np.save(stream, array)
    try:
        Path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_write(_path(folder, key)) as file:
            file.write(xxh3_128_digest(stream.getvalue()) + stream.getvalue())
    except LockedFileError as error:  # Another process is reading the same entry.
        error.kept.unlink()
    except OSError as error:
        raise OSError(
            error.errno,
            f"Cannot keep faces in '{folder}': {error.strerror}. Give another folder "
            "as memory, or None.",
        ) from error


def _path(folder: str, key: Any) -> Path:
    return Path(folder, xxh3_128_hexdigest(repr((__version__, key)).encode()) + ".face")
