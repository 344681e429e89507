"""Read the landmarks that users bring."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from .._core.files import decode_text
from .layouts import LAYOUTS, face_box

_MAX_FILE_BYTES = 2**20
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?")


def read_landmarks(path: str | os.PathLike[str]) -> np.ndarray:
    """Read a text ``.pts``, binary ``.pts`` or WebMorph ``.tem`` file.

    The format is told by the content. Text files hold a line of x and y per point.

    Parameters
    ----------
    path : str or path
        The file.

    Returns
    -------
    landmarks : array of shape (n_landmarks, 2)
        The x and y of each point, as the file gives them.
    """
    with Path(path).open("rb") as file:
        content = file.read(_MAX_FILE_BYTES + 1)
    if len(content) > _MAX_FILE_BYTES:
        raise ValueError(f"{path} is over 1 MiB, so it is not a file of landmarks.")
    n_points = int.from_bytes(content[:4], "little")
    if len(content) == 4 + 8 * n_points:
        return np.frombuffer(content, "<f4", offset=4).reshape(-1, 2).astype(float)

    # Both text formats give the count, as "n_points: 68" or alone, and then the points.
    text = decode_text(content)
    header = re.search(
        r"(?im)^\W*(?:n_points\s*:\s*)?(\d+)\W*$", text.replace("\r", "\n")
    )
    if not header:
        raise ValueError(
            f"{path} is not a .pts or .tem file: it gives no count of points."
        )
    n_points = int(header[1])
    lines = [
        line for line in text[header.end(1) :].splitlines() if line.strip(' \t,;"{')
    ]
    points = [_coordinates(line) for line in lines[:n_points]]
    n_read = next((i for i, point in enumerate(points) if len(point) != 2), len(points))
    if n_read < n_points:
        raise ValueError(
            f"{path} announces {n_points} points, but point {n_read + 1} is missing."
        )
    return np.array(points).reshape(-1, 2)


def _coordinates(line: str) -> list[float]:
    numbers = _NUMBER.findall(line.replace("\N{MINUS SIGN}", "-"))
    return [float(number.replace(",", ".")) for number in numbers]


def check_landmarks(landmarks: Any) -> np.ndarray:
    """Return a file's or an array's landmarks as (n, 2) floats in a known layout."""
    is_file = isinstance(landmarks, str | os.PathLike)
    points = read_landmarks(landmarks) if is_file else np.array(landmarks, float)
    name = f"the landmarks in {landmarks}" if is_file else "the landmarks"
    if points.ndim != 2 or points.shape[1] != 2 or len(points) not in LAYOUTS:
        known = ", ".join(
            f"{count} ({layout.name})" for count, layout in LAYOUTS.items()
        )
        raise ValueError(
            f"{name} have shape {points.shape}; expected (n, 2), n one of {known}"
        )
    if not np.isfinite(points).all():
        raise ValueError(f"{name} contain NaN or infinity")
    box = face_box(points)
    if min(box.width, box.height) < 4:
        raise ValueError(
            f"{name} span under 4 pixels; give them in pixels, not from 0 to 1"
        )
    return points
