"""Read the landmarks that users bring."""

import os
import re
from pathlib import Path

import numpy as np

from .._core.files import decode_text
from .layouts import LAYOUTS, face_box, is_mirrored

_MAX_FILE_BYTES = 2**20
_N_WITH_IRISES, _N_IN_MESH = 478, 468  # MediaPipe can add ten points on the irises.
_COUNT = re.compile(r"(?im)^\W*(n_points\s*:\s*)?(\d+)\W*$")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_DECIMAL_COMMA = re.compile(r"(?<![\d.,])(\d+),(?=\d+(?![.,]?\d))")


def read_landmarks(path: str | os.PathLike[str]) -> np.ndarray:
    """Read a text ``.pts``, binary ``.pts`` or WebMorph ``.tem`` file.

    The format is recognised from the content. Text files have one x and y per line.

    Parameters
    ----------
    path : str or path
        The file.

    Returns
    -------
    landmarks : array of shape (n_landmarks, 2)
        The x and y of each point, counted from 0. A text ``.pts`` file counts from 1,
        so 1 is taken off its values.

    See Also
    --------
    FaceMaskTransformer : Takes ``(photo, landmarks)`` pairs.
    """
    return parse_landmarks(read_content(path), path)


def read_content(path: str | os.PathLike[str]) -> bytes:
    """Read a file of landmarks, and refuse one that is far too large."""
    with Path(path).open("rb") as file:
        content = file.read(_MAX_FILE_BYTES + 1)
    if len(content) > _MAX_FILE_BYTES:
        raise ValueError(f"{path} is over 1 MiB, so it is not a file of landmarks.")
    return content


def parse_landmarks(
    content: bytes, path: str | os.PathLike[str], pts_origin: int = 1
) -> np.ndarray:
    """Parse a file's content. A text ``.pts`` file counts from ``pts_origin``."""
    n_points = int.from_bytes(content[:4], "little")
    if len(content) == 4 + 8 * n_points:
        return np.frombuffer(content, "<f4", offset=4).reshape(-1, 2).astype(float)

    # Both text formats give the count, as "n_points: 68" or alone, and then the points.
    text = decode_text(content)
    header = _COUNT.search(text.replace("\r", "\n"))
    if not header:
        raise ValueError(
            f"{path} is not a .pts or .tem file: it gives no count of points."
        )
    n_points = int(header[2])
    body = text[header.end(2) :].splitlines()
    lines = [line for line in body if line.strip(' \t,;"{')]
    points = [_coordinates(line) for line in lines[:n_points]]
    n_read = next((i for i, point in enumerate(points) if len(point) != 2), len(points))
    if n_read < n_points:
        raise ValueError(
            f"{path} announces {n_points} points, but point {n_read + 1} is missing, "
            "or is not one x and one y."
        )
    return np.array(points).reshape(-1, 2) - (pts_origin if header[1] else 0)


def _coordinates(line: str) -> list[float]:
    """Read a line's numbers. If there are over two, try commas as decimal marks."""
    line = line.replace("\N{MINUS SIGN}", "-")
    if len(_NUMBER.findall(line)) > 2:
        line = _DECIMAL_COMMA.sub(r"\1.", line)
    return [float(number) for number in _NUMBER.findall(line)]


def check_landmarks(points: np.ndarray, name: str) -> np.ndarray:
    """Return the points of a known layout, or say what is wrong with ``name``."""
    if points.shape[:1] == (_N_WITH_IRISES,):
        points = points[:_N_IN_MESH]
    if points.ndim != 2 or points.shape[1] != 2 or len(points) not in LAYOUTS:
        known = ", ".join(f"{n} ({layout.name})" for n, layout in LAYOUTS.items())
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
    if is_mirrored(points):
        raise ValueError(
            f"{name} are mirrored; count x from the photo's left and y from its top"
        )
    return points
