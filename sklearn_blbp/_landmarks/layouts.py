"""What the points mean in each layout of landmarks. A layout is told by its count."""

import cmath
from typing import NamedTuple

import numpy as np


class Layout(NamedTuple):
    """The points on the outline, the viewer's left and right eye, and the mouth."""

    name: str
    outline: list[int]
    left_eye: list[int]
    right_eye: list[int]
    mouth: list[int]


_MEDIAPIPE_OUTLINE = [
    *(10, 338, 297, 332, 284, 251, 389, 356, 454),  # Clockwise from the top.
    *(323, 361, 288, 397, 365, 379, 378, 400, 377),
    *(152, 148, 176, 149, 150, 136, 172, 58, 132),
    *(93, 234, 127, 162, 21, 54, 103, 67, 109),
]

# Most of MediaPipe's points only fill its mesh. These mark the features.
_MEDIAPIPE_FEATURES = [
    *_MEDIAPIPE_OUTLINE[::2],
    *(70, 105, 107, 336, 334, 300),  # Brows.
    *(33, 159, 133, 145, 362, 386, 263, 374),  # Eyes.
    *(168, 195, 4, 98, 327),  # Nose.
    *(61, 0, 291, 17, 13),  # Mouth.
    *(151, 50, 280, 199),  # Forehead, cheeks and chin.
]

_WEBMORPH_OUTLINE = [*range(109, 115), *range(125, 145)]

LAYOUTS = {
    # dlib has no point on the forehead, so its outline runs along the brows.
    68: Layout("dlib", [*range(27)], [36, 39], [42, 45], [48, 51, 54, 57]),
    77: Layout("STASM", [*range(16)], [34, 30], [40, 44], [59, 62, 65, 74]),
    86: Layout("SCUT", [*range(22)], [46, 42], [54, 50], [79, 76, 73, 82]),
    189: Layout("WebMorph", _WEBMORPH_OUTLINE, [18, 22], [23, 27], [87, 90, 93, 106]),
    468: Layout(
        "MediaPipe", _MEDIAPIPE_OUTLINE, [33, 133], [362, 263], [61, 0, 291, 17]
    ),
}


def outline(points: np.ndarray) -> np.ndarray:
    """Select the x and y of the points around the face."""
    return points[LAYOUTS[len(points)].outline, :2]


def feature_points(points: np.ndarray) -> np.ndarray:
    """Select the points that mark the features: all, except in MediaPipe's mesh."""
    is_mesh = LAYOUTS[len(points)].name == "MediaPipe"
    return points[_MEDIAPIPE_FEATURES] if is_mesh else points


class Box(NamedTuple):
    """The smallest rectangle around a face's outline that is level with its eyes."""

    centre: np.ndarray
    angle: float
    width: float
    height: float


def face_box(points: np.ndarray) -> Box:
    """Find where a face is, how it is tilted, and how large."""
    layout = LAYOUTS[len(points)]
    # As complex numbers, points are rotated by one multiplication.
    plane = points[:, 0] + 1j * points[:, 1].astype(float)
    angle = cmath.phase(sum(plane[layout.right_eye] - plane[layout.left_eye]))
    rotation = cmath.rect(1, angle)
    level = plane[layout.outline] / rotation
    xs, ys = level.real.tolist(), level.imag.tolist()
    low, high = complex(min(xs), min(ys)), complex(max(xs), max(ys))
    centre, size = (low + high) / 2 * rotation, high - low
    return Box(np.array([centre.real, centre.imag]), angle, size.real, size.imag)
