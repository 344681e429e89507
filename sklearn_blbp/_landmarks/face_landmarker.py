"""MediaPipe's Face Landmarker: a detector, then a landmark network on each face.

These are the steps of MediaPipe's own ``FaceLandmarker``, and give its landmarks. That
class hides the detector's score and is slower, so the two networks are run directly on
LiteRT, which is the engine inside MediaPipe.
"""

import math
from importlib.util import find_spec

import numpy as np
from scipy.special import expit

from .._core.opencv import cv2
from .._photo.resampling import move
from . import task_file
from .network_input import cut_view

_N_POINTS = 468  # The points of the face mesh. Ten more are on the irises.
_SAME_BOX = 0.5  # Boxes with a larger intersection over union are averaged.
_SAME_FACE = 0.3  # Boxes with a larger intersection over union share their best score.
_CROP = 1.5  # The side of the landmark network's view, in sides of the detector's box.
# The detector gives offsets from these centres: 2 to each cell of a 16×16 grid, then 6
# to each of an 8×8 one.
_ANCHORS = np.concatenate(
    [
        (np.mgrid[:cells, :cells].T.reshape(-1, 2).repeat(each, axis=0) + 0.5) / cells
        for cells, each in ((16, 2), (8, 6))
    ]
)


class _Network:
    """A network from a square RGB view to flat arrays.

    Its input is scaled so that black has the value ``black``, and white has 1.
    """

    def __init__(self, content: bytes, black: int) -> None:
        from ai_edge_litert.interpreter import Interpreter

        self._engine = Interpreter(model_content=content, num_threads=1)
        self._engine.allocate_tensors()
        (image,) = self._engine.get_input_details()
        self._input, self.side = image["index"], int(image["shape"][1])
        self._outputs = [
            output["index"] for output in self._engine.get_output_details()
        ]
        self._black = black

    def __call__(self, view: np.ndarray) -> list[np.ndarray]:
        levels = view * np.float32((1 - self._black) / 255) + self._black
        self._engine.set_tensor(self._input, levels[np.newaxis])
        self._engine.invoke()
        return [self._engine.get_tensor(index).ravel() for index in self._outputs]


class FaceLandmarker:
    """Finds each face's points, as fractions of the image's size, and its score."""

    ENGINE = "ai-edge-litert"
    read_networks = staticmethod(task_file.read_networks)

    @staticmethod
    def is_installed() -> bool:
        return find_spec("ai_edge_litert") is not None

    def __init__(self, max_faces: int) -> None:
        detector, landmarker = self.read_networks()
        self._detector = _Network(detector, black=-1)
        self._landmarker = _Network(landmarker, black=0)
        self._max_faces = max_faces

    def __call__(self, image: np.ndarray) -> list[tuple[np.ndarray, float]]:
        height, width, _ = image.shape
        faces, side = [], self._landmarker.side
        for (centre, size, left_eye, right_eye), score in self._detect(image):
            x, y = right_eye - left_eye
            crop = centre, _CROP * size, math.degrees(math.atan2(y, x))
            view, to_image = cut_view(image, crop, side, cv2.BORDER_REPLICATE)
            outputs, presence_logit, _ = self._landmarker(view)
            if presence_logit[0] > 0:
                points = outputs.reshape(-1, 3)[:_N_POINTS].astype(float)
                points[:, :2] = move(points[:, :2], to_image)
                points[:, 2] *= _CROP * size[0] / side
                faces.append((points / (width, height, width), score))
        return faces

    def _detect(self, image: np.ndarray) -> list[tuple[np.ndarray, float]]:
        """Find each face's centre, size and two eyes in pixels, and its score."""
        height, width, _ = image.shape
        side = max(height, width)
        whole = (width / 2, height / 2), (side, side), 0
        view, to_image = cut_view(
            image, whole, self._detector.side, cv2.BORDER_CONSTANT
        )
        offsets, logits = self._detector(view)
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
