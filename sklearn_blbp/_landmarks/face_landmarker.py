"""MediaPipe's Face Landmarker: a detector, then a landmark network on each face.

These are the steps of MediaPipe's own ``FaceLandmarker``, and give its landmarks. That
class hides the detector's score and takes three times as long, so the two networks run
on our kernel.
"""

import math

import numpy as np
from scipy.special import expit

from .._photo.resampling import move
from . import task_file
from .network import Network
from .network_input import fill_view

_N_POINTS = 468  # The points of the face mesh. Ten more are on the irises.
_SAME_BOX = 0.5  # Boxes with a larger intersection over union are averaged.
_SAME_FACE = 0.3  # Boxes with a larger one share their best score.
_CROP = 1.5  # The side of the landmark network's view, in sides of the detector's box.
# The detector gives offsets from these centres: 2 to each cell of a 16×16 grid, then 6
# to each of an 8×8 one.
_ANCHORS = np.concatenate(
    [
        (np.mgrid[:cells, :cells].T.reshape(-1, 2).repeat(each, axis=0) + 0.5) / cells
        for cells, each in ((16, 2), (8, 6))
    ]
)


class FaceLandmarker:
    """A landmark model, as ``models.LandmarkModel`` describes."""

    @staticmethod
    def runs_on(mediapipe: tuple[int, ...]) -> bool:
        return True

    @staticmethod
    def read_networks() -> list[bytes]:
        return task_file.read_networks()

    def __init__(self, max_faces: int) -> None:
        self._max_faces = max_faces
        self._detector, self._landmarker = map(Network, self.read_networks())

    def __call__(self, image: np.ndarray) -> list[tuple[np.ndarray, float]]:
        height, width, _ = image.shape
        faces, view = [], self._landmarker.image
        for (centre, size, left_eye, right_eye), score in self._detect(image):
            x, y = right_eye - left_eye
            crop = centre, _CROP * size, math.degrees(math.atan2(y, x))
            to_image = fill_view(view, image, crop, black=0, pad=False)
            outputs, presence, *_ = self._landmarker.run()
            if presence[0] > 0:  # A logit.
                points = outputs.reshape(-1, 3)[:_N_POINTS].astype(float)
                points[:, :2] = move(points[:, :2], to_image)
                points[:, 2] *= _CROP * size[0] / len(view)
                faces.append((points / (width, height, width), score))
        return faces

    def _detect(self, image: np.ndarray) -> list[tuple[np.ndarray, float]]:
        """Find each face's centre, size and two eyes in pixels, and its score."""
        height, width, _ = image.shape
        side, view = max(height, width), self._detector.image
        whole = (width / 2, height / 2), (side, side), 0
        to_image = fill_view(view, image, whole, black=-1, pad=True)
        offsets, logits = self._detector.run()
        found = np.flatnonzero(logits >= 0)
        found = found[np.argsort(-logits[found])]
        boxes = offsets.reshape(len(logits), -1, 2)[found, :4].astype(float)
        boxes *= side / len(view)
        boxes[:, (0, 2, 3)] += side * _ANCHORS[found, np.newaxis] + to_image[:, 2]
        return _merge(boxes, expit(logits[found]))[: self._max_faces]


def _merge(boxes: np.ndarray, scores: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """Average the boxes that overlap, best first: weighted non-maximum suppression."""
    centres, sizes = boxes[:, 0], boxes[:, 1]
    lows, highs, areas = centres - sizes / 2, centres + sizes / 2, sizes.prod(axis=1)
    merged, is_left = [], sizes.min(axis=1) > 0
    while is_left.any():
        best = is_left.argmax()
        sides = np.minimum(highs, highs[best]) - np.maximum(lows, lows[best])
        shared = np.maximum(sides, 0).prod(axis=1)
        overlaps = shared / (areas + areas[best] - shared)
        group = is_left & (overlaps > _SAME_BOX)
        weights = scores[group] / scores[group].sum()
        mean = (boxes[group].T @ weights).T
        merged.append((mean, float(scores[overlaps > _SAME_FACE][0])))
        is_left &= ~group
    return merged
