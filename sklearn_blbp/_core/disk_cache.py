"""Keep faces and embeddings on disk across runs, in one checksummed file each."""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_128_digest, xxh3_128_hexdigest

from .. import __version__
from .files import LockedFileError, atomic_write
from .records import Face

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


def read_entry(folder: str, name: Any) -> Face | np.ndarray | None:
    """Read what ``write_entry`` kept. Raise KeyError if it is absent or damaged."""
    path = _path(folder, name)
    entry = path.read_bytes() if path.exists() else b""
    checksum, body = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
    if checksum != xxh3_128_digest(body):
        raise KeyError(name)
    stream, arrays = io.BytesIO(body), []
    while stream.tell() < len(body):
        arrays.append(np.load(stream))
    if len(arrays) > 1:
        return Face(*arrays)
    return arrays[0] if arrays else None


def write_entry(folder: str, name: Any, value: Face | np.ndarray | None) -> None:
    """Keep a value under ``name``, whose ``repr`` must be the same in every process."""
    stream = io.BytesIO()
    for array in value._contents().values() if isinstance(value, Face) else [value]:
        if array is not None:
            np.save(stream, array)
    try:
        Path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_write(_path(folder, name)) as file:
            file.write(xxh3_128_digest(stream.getvalue()) + stream.getvalue())
    except LockedFileError as error:  # Another process is reading the same entry.
        error.kept.unlink()
    except OSError as error:
        raise OSError(
            error.errno,
            f"Cannot keep faces in '{folder}': {error.strerror}. Give another folder "
            "as memory, or None.",
        ) from error


def _path(folder: str, name: Any) -> Path:
    digest = xxh3_128_hexdigest(repr((__version__, name)).encode())
    return Path(folder, f"{digest}.face")
