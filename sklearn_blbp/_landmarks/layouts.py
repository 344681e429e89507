"""What the points mean in each layout. The number of points identifies a layout."""

import cmath
from typing import NamedTuple

import numpy as np


class Layout(NamedTuple):
    """The numbers of a layout's points. Left and right are the viewer's."""

    name: str
    edge: list[int]  # The jaw, from temple to temple. In MediaPipe, the whole outline.
    left_eye: list[int]
    right_eye: list[int]
    mouth: list[int]
    top: list[int]  # The rest of the layout's own outline.
    off_face: list[int]  # On the hairline, hair, ears and neck.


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

LAYOUTS = {
    68: Layout(
        "dlib",
        edge=[*range(17)],
        left_eye=[36, 39],
        right_eye=[42, 45],
        mouth=[48, 51, 54, 57],
        top=[*range(17, 27)],
        off_face=[],
    ),
    77: Layout(
        "STASM",
        edge=[*range(13)],
        left_eye=[34, 30],
        right_eye=[40, 44],
        mouth=[59, 62, 65, 74],
        top=[13, 14, 15],
        off_face=[13, 14, 15],
    ),
    86: Layout(
        "SCUT",
        edge=[*range(5, 18)],
        left_eye=[46, 42],
        right_eye=[54, 50],
        mouth=[79, 76, 73, 82],
        top=[*range(5), *range(18, 22)],
        off_face=[*range(5), *range(18, 22)],
    ),
    189: Layout(
        "WebMorph",
        edge=[109, 110, 111, *range(125, 134), 114, 113, 112],
        left_eye=[18, 22],
        right_eye=[23, 27],
        mouth=[87, 90, 93, 106],
        top=[*range(134, 145)],
        off_face=[*range(115, 125), *range(134, 158), *range(183, 189)],
    ),
    468: Layout(
        "MediaPipe",
        edge=_MEDIAPIPE_OUTLINE,
        left_eye=[33, 133],
        right_eye=[362, 263],
        mouth=[61, 0, 291, 17],
        top=[],
        off_face=[],
    ),
}

# MediaPipe's outline ignores the hair. Above the eyes it is close to a squarish arch.
# The arch's height is a share of the eye-to-eye plus the eye-to-mouth distance.
_ARCH_ACROSS = np.cos(np.linspace(0, np.pi, 13)[1:-1])
_ARCH_UP = (1 - np.abs(_ARCH_ACROSS) ** 2.7) ** (1 / 2.7)
_ARCH_HEIGHT = 0.41


def outline(points: np.ndarray, own_top: bool = False) -> np.ndarray:
    """Give the x and y of points around the face, about the same in every layout.

    Every layout but MediaPipe's stops at the brows or follows the hair, so the forehead
    is estimated from the eyes and mouth. With ``own_top``, the layout's own points are
    used for the forehead, as they were in models of format 1.
    """
    layout = LAYOUTS[len(points)]
    if own_top or not layout.top:
        return points[layout.edge + layout.top, :2]
    plane = _as_complex(points)
    left, right = plane[layout.left_eye].mean(), plane[layout.right_eye].mean()
    eyes, rotation = (left + right) / 2, cmath.rect(1, cmath.phase(right - left))
    level = (plane - eyes) / rotation
    start, end = level[layout.edge].real[[0, -1]]
    height = _ARCH_HEIGHT * (abs(right - left) + level[layout.mouth].imag.mean())
    arch = (start + end + (end - start) * _ARCH_ACROSS) / 2 - 1j * height * _ARCH_UP
    around = np.concatenate([plane[layout.edge], eyes + arch * rotation])
    return np.column_stack([around.real, around.imag])


def on_face(n_points: int) -> np.ndarray:
    """Mark the points that lie on the face itself. In an unknown layout, mark all."""
    off_face = LAYOUTS[n_points].off_face if n_points in LAYOUTS else []
    return ~np.isin(np.arange(n_points), off_face)


def is_mirrored(points: np.ndarray) -> bool:
    """Tell whether left and right are swapped, as they are if y points up."""
    layout, plane = LAYOUTS[len(points)], _as_complex(points)
    left, right = plane[layout.left_eye].mean(), plane[layout.right_eye].mean()
    return ((plane[layout.mouth].mean() - left) * (right - left).conjugate()).imag < 0


def feature_points(points: np.ndarray) -> np.ndarray:
    """Select the points that mark the features. Only MediaPipe's mesh has others."""
    is_mesh = LAYOUTS[len(points)].name == "MediaPipe"
    return points[_MEDIAPIPE_FEATURES] if is_mesh else points


class Box(NamedTuple):
    """The smallest rectangle around a face's outline that is level with its eyes."""

    centre: np.ndarray
    angle: float
    width: float
    height: float


def face_box(points: np.ndarray, own_top: bool = False) -> Box:
    """Find where a face is, how it is tilted, and how large."""
    layout, plane = LAYOUTS[len(points)], _as_complex(points)
    angle = cmath.phase(sum(plane[layout.right_eye] - plane[layout.left_eye]))
    rotation = cmath.rect(1, angle)
    level = _as_complex(outline(points, own_top)) / rotation
    xs, ys = level.real.tolist(), level.imag.tolist()
    low, high = complex(min(xs), min(ys)), complex(max(xs), max(ys))
    centre, size = (low + high) / 2 * rotation, high - low
    return Box(np.array([centre.real, centre.imag]), angle, size.real, size.imag)


def _as_complex(points: np.ndarray) -> np.ndarray:
    """Write points as x + iy, so that one multiplication rotates them."""
    return points[:, 0] + 1j * points[:, 1].astype(float)
