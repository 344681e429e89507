"""Unpack a model's ZIP archive, and refuse one that would fill the memory."""

import io
import json
import math
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from numpy.lib import format as npy

SCHEMA = "schema.json"
_MAX_BYTES = 2 * 10**9
_MAX_JSON_BYTES = 10**8  # Once parsed, JSON takes many times more memory.
# Fitted arrays compress far less than this. A run of zeros compresses about 1000 times.
_MAX_RATIO = 250
_BYTES_AT_ANY_RATIO = 10**8


class TooLargeError(ValueError):
    """An archive holds more than a model may."""


def open_archive(file: BinaryIO) -> ZipFile:
    """Open an archive, unless its table of contents shows that it is too large."""
    n_packed = file.seek(0, io.SEEK_END)
    archive = ZipFile(file)
    members = archive.infolist()
    n_bytes = sum(member.file_size for member in members)
    _check_total(n_bytes)
    if n_bytes > max(_BYTES_AT_ANY_RATIO, _MAX_RATIO * n_packed):
        raise TooLargeError(
            f"it unpacks to {n_bytes // 10**6} MB, which is over the limit of "
            f"{_MAX_RATIO} times its size"
        )
    if any(m.file_size > _MAX_JSON_BYTES for m in members if ".json" in m.filename):
        raise TooLargeError(
            f"its list of parts is over the limit of {_MAX_JSON_BYTES // 10**6} MB"
        )
    return archive


def read_member(archive: ZipFile, name: str) -> bytes:
    """Unpack no more of a member than the table of contents declares."""
    member = archive.getinfo(name)
    # Python unpacks other kinds of compression whole, however little is asked for.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ValueError(f"'{name}' has an unknown compression")
    with archive.open(member) as file:
        return file.read(member.file_size)


def uncompressed(archive: ZipFile) -> bytes:
    """Copy an archive without compression, and check each array on the way."""
    copy = io.BytesIO()
    with ZipFile(copy, "w") as target:
        for name in dict.fromkeys(archive.namelist()):
            content = read_member(archive, name)
            if content.startswith(npy.MAGIC_PREFIX):
                _check_shape(name, content)
            elif content.startswith(b"PK\3\4"):  # NumPy would unpack it unchecked.
                raise ValueError(f"'{name}' is a sparse matrix or another archive")
            target.writestr(name, content)
        _check_total(_bytes_used(target))
    return copy.getvalue()


def _check_total(n_bytes: int) -> None:
    if n_bytes > _MAX_BYTES:
        raise TooLargeError(f"it unpacks to over the limit of {_MAX_BYTES // 10**9} GB")


def _check_shape(name: str, content: bytes) -> None:
    """NumPy would reserve the memory for a declared shape before reading any data."""
    file = io.BytesIO(content)
    is_short = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if math.prod(shape) * max(dtype.itemsize, 1) > len(content):
        raise ValueError(f"'{name}' has too little data for its shape {shape}")


def _bytes_used(archive: ZipFile) -> int:
    """Add up the members as skops reads them: once for each part that names them."""
    sizes = {}

    def note(node: dict[str, Any]) -> dict[str, Any]:
        if "__loader__" in node and "file" in node:
            part = node.get("__id__") or object()
            sizes[part, node["file"]] = archive.getinfo(node["file"]).file_size
        return node

    json.loads(archive.read(SCHEMA), object_hook=note)
    return sum(sizes.values())
