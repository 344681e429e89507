"""Find the largest face in a photo, whichever way up and however small it is.

An ordinary photo takes one detection. MediaPipe also "finds" an upside-down face, with
wrong landmarks, but less confidently. So a doubtful photo is rotated, and then scanned
in ever smaller windows. A candidate found that way must be found again in a close-up.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, product
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from .._core.opencv import cv2
from .._photo.photo import Photo
from .._photo.resampling import move, sample, view_to_photo
from .layouts import Box, face_box
from .models import Detection

Detector = Callable[[np.ndarray], list[Detection]]

# 99% of upright portraits scored above this, and no sideways or upside-down one did.
_SURE = 0.87
# The score that a face needs in its close-up, if it was found only on a retry.
_LIKELY = 0.8
_MOST_TILT = math.radians(35)
_RIGHT_ANGLES = (0, math.pi / 2, math.pi, 3 * math.pi / 2)
_WHOLE_VIEW, _WINDOW_VIEW = 512, 320  # Pixels on the long side.
_CLOSE_UP = 2.0  # The side of a close-up, in face heights.
_SHARP_FACE = 100  # A face of fewer pixels than this gains from a close-up.
# A zoom is the photo's long side divided by a window's side. Under 1, it pads the photo
# so that a tightly cropped face can be found.
_PADDED, _ZOOMS = 0.6, (2, 4, 8)
_PLAINLY_SEEN = 1 / 7  # A face's height, as a share of its window's side.
_SMALLEST_WINDOW = 160
# The side of the windows that look for other faces, in heights of the largest face. In
# such a window, the detector sees a face that is a quarter as high as the largest.
_COUNTING_WINDOW = 1.8
_LEAST_COUNTING_ZOOM = 1.15  # Wider windows show no more than the whole photo did.


class Sighting(NamedTuple):
    """The points of a photo's largest face: x, y and perhaps depth, in pixels."""

    points: np.ndarray
    n_faces: int = 1


class _Candidate(NamedTuple):
    points: np.ndarray
    box: Box
    confidence: float
    tilt: float  # Within its view.
    step: float  # Photo pixels per pixel of its view.

    @property
    def is_sure(self) -> bool:
        return self.confidence >= _SURE and abs(self.tilt) <= _MOST_TILT

    def is_within(self, other: "_Candidate") -> bool:
        return math.dist(self.box.centre, other.box.centre) < other.box.width / 2


_confidence = attrgetter("confidence")


def find_face(photo: Photo, detect: Detector) -> Sighting | None:
    """Locate the largest face, and count the faces seen with it."""
    return _Search(photo, detect).run()


def count_faces(photo: Photo, detect: Detector, sighting: Sighting) -> int:
    """Count the faces, with those that are too small to be seen in the whole photo."""
    box = face_box(sighting.points)
    zoom = min(max(photo.size) / (_COUNTING_WINDOW * box.height), _ZOOMS[-1])
    if zoom < _LEAST_COUNTING_ZOOM:
        return sighting.n_faces
    search = _Search(photo, detect, hidden=box)
    upright = round(box.angle / _RIGHT_ANGLES[1]) * _RIGHT_ANGLES[1]
    others = search.confirm([*search.scan(zoom, [upright])], _LIKELY)
    return max(sighting.n_faces, 1 + len(others))


class _Search:
    def __init__(
        self, photo: Photo, detect: Detector, hidden: Box | None = None
    ) -> None:
        self.photo, self.detect = photo, detect
        self.hidden = hidden  # A face to paint over, so that it is not found again.

    def run(self) -> Sighting | None:
        looks = []
        for angle in _RIGHT_ANGLES:
            looks.append(faces := self.look_at_whole(angle))
            if faces and faces[0].is_sure:
                return _sighting(self.sharpen(faces[0]), faces)

        faces = self.confirm(looks[0], least=0)
        faces = faces or self.confirm([*chain(*looks[1:])], _LIKELY)
        faces = faces or self.confirm([*self.scan(_PADDED)], _LIKELY)
        for zoom in _ZOOMS:
            last_window = 2 * max(self.photo.size) / zoom
            # Beside a face that was barely large enough, others may have been missed.
            if not faces or faces[0].box.height < _PLAINLY_SEEN * last_window:
                faces = self.confirm([*self.scan(zoom)], _LIKELY, known=faces)
        return _sighting(faces[0], faces) if faces else None

    def look(
        self, centre: np.ndarray, angle: float, step: float, size: tuple[int, int]
    ) -> list[_Candidate]:
        """Detect the faces in one view, largest first."""
        to_photo = view_to_photo(centre, angle, step, size)
        view = sample(self.photo, to_photo, size)
        if self.hidden:
            middle = move(self.hidden.centre, cv2.invertAffineTransform(to_photo))
            axes = self.hidden.width / step, self.hidden.height / step
            oval = middle.tolist(), axes, math.degrees(self.hidden.angle - angle)
            view = cv2.ellipse(view.copy(), oval, (128, 128, 128), cv2.FILLED)
        candidates = []
        for found, confidence in self.detect(view):
            points = np.column_stack([move(found[:, :2], to_photo), step * found[:, 2]])
            box = face_box(points)
            tilt = math.remainder(box.angle - angle, math.tau)
            candidates.append(_Candidate(points, box, confidence, tilt, step))
        return _largest_first(candidates)

    def look_at_whole(self, angle: float) -> list[_Candidate]:
        step = max(max(self.photo.size) / _WHOLE_VIEW, 1)
        width, height = (max(round(side / step), 1) for side in self.photo.size)
        size = (height, width) if round(math.sin(angle)) else (width, height)
        return self.look((np.array(self.photo.size) - 1) / 2, angle, step, size)

    def look_at_window(
        self, centre: np.ndarray, angle: float, side: float
    ) -> list[_Candidate]:
        size = _WINDOW_VIEW, _WINDOW_VIEW
        return self.look(centre, angle, side / _WINDOW_VIEW, size)

    def scan(
        self, zoom: float, angles: Sequence[float] = (0, math.pi)
    ) -> Iterator[_Candidate]:
        """Search overlapping windows. The default angles find sideways faces too."""
        side = max(self.photo.size) / zoom
        if zoom > 1 and side < _SMALLEST_WINDOW:
            return
        xs, ys = (_window_centres(length, side) for length in self.photo.size)
        for x, y, angle in product(xs, ys, angles):
            yield from self.look_at_window(np.array([x, y]), angle, side)

    def close_up(self, face: _Candidate, rotation: float = 0) -> _Candidate | None:
        centre, angle, _, height = face.box
        seen = self.look_at_window(centre, angle + rotation, _CLOSE_UP * height)
        return next((again for again in seen if again.is_within(face)), None)

    def sharpen(self, face: _Candidate) -> _Candidate:
        """Look again if the photo holds more of the face's detail than the view did."""
        is_coarse = face.step > 1 and face.box.height / face.step < _SHARP_FACE
        return (self.close_up(face) or face) if is_coarse else face

    def confirm(
        self,
        candidates: list[_Candidate],
        least: float,
        known: Sequence[_Candidate] = (),
    ) -> list[_Candidate]:
        """Add the faces that are seen again in close-up, each the right way up."""
        faces = list(known)
        for candidate in sorted(candidates, key=_confidence, reverse=True):
            if any(map(candidate.is_within, faces)):
                continue
            views = (self.close_up(candidate, angle) for angle in _RIGHT_ANGLES)
            best = max(filter(None, views), key=_confidence, default=None)
            face = best and self.close_up(best)
            if face and face.confidence >= least:
                faces.append(face)
        return _largest_first(faces)


def _window_centres(length: int, side: float) -> np.ndarray:
    """Space the windows so that any face a third of their size fits whole in one."""
    spare = max(length - side, 0)
    n_windows = math.ceil(1.5 * spare / side) + 1
    return (length - 1 - spare) / 2 + np.linspace(0, spare, n_windows)


def _largest_first(faces: list[_Candidate]) -> list[_Candidate]:
    return sorted(faces, key=lambda face: -face.box.width * face.box.height)


def _sighting(largest: _Candidate, faces: list[_Candidate]) -> Sighting:
    n_others = sum(not face.is_within(faces[0]) for face in faces)
    return Sighting(largest.points.astype(np.float32), 1 + n_others)
