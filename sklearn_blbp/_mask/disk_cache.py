"""Faces kept on disk across runs and processes, one checksummed file each."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_128_digest, xxh3_128_hexdigest

from .. import __version__
from .._core.files import atomic_write
from .._core.records import Face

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


def load_or_make(
    folder: str, key: tuple[Any, ...], make: Callable[[], Face | None]
) -> Face | None:
    """Read the entry for ``key``. If it is absent or damaged, make and write it."""
    path = Path(folder, xxh3_128_hexdigest(repr((__version__, key)).encode()) + ".face")
    entry = path.read_bytes() if path.exists() else b""
    checksum, body = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
    if checksum == xxh3_128_digest(body):
        return _decode(body)

    face = make()
    body = _encode(face)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with atomic_write(path) as file:
        file.write(xxh3_128_digest(body) + body)
    return face


def _encode(face: Face | None) -> bytes:
    stream = io.BytesIO()
    for array in face._contents().values() if face else ():
        np.save(stream, array)
    return stream.getvalue()


def _decode(body: bytes) -> Face | None:
    stream, arrays = io.BytesIO(body), []
    while stream.tell() < len(body):
        arrays.append(np.load(stream))
    return Face(*arrays) if arrays else None
