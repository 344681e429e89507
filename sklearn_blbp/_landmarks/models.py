"""The landmark models, behind one function: ``detect``.

A running model serves one thread at a time, does not pickle, and does not survive a
fork. So they wait in a pool here, and a thread borrows one for each image.
"""

import os
import threading
from collections import defaultdict
from functools import cache
from importlib.metadata import version
from typing import NamedTuple, Protocol

import numpy as np

from .._core.opencv import SYSTEM_LIBRARIES
from .face_landmarker import FaceLandmarker
from .face_mesh import FaceMesh


class LandmarkModel(Protocol):
    """What a model offers. To add one, write such a class and list it in ``MODELS``."""

    def __init__(self, max_faces: int) -> None: ...

    @staticmethod
    def runs_on(mediapipe: tuple[int, ...]) -> bool:
        """Tell whether it works with that release of MediaPipe."""

    def __call__(self, image: np.ndarray) -> list[tuple[np.ndarray, float]]:
        """Give each face's points, as shares of the image's size, and its score."""


# The first that can run is the default.
MODELS: dict[str, type[LandmarkModel]] = {
    "face_mesh": FaceMesh,
    "face_landmarker": FaceLandmarker,
}
_MAX_FACES = 16


class Detection(NamedTuple):
    """A face's (468, 3) points in pixels, and the detector's confidence in it."""

    points: np.ndarray
    confidence: float


@cache
def installed_models() -> tuple[str, ...]:
    """List the models that this MediaPipe can run, best first, without importing it."""
    release = tuple(map(int, version("mediapipe").split(".")[:3]))
    return tuple(name for name, model in MODELS.items() if model.runs_on(release))


def choose_model(wanted: str | None) -> str:
    """Name the wanted model if it can run here, and otherwise the default."""
    installed = installed_models()
    return wanted if wanted in installed else installed[0]


class _Pool:
    def __init__(self) -> None:
        self.idle: defaultdict[str, list[LandmarkModel]] = defaultdict(list)
        self.starting = threading.Lock()

    def borrow(self, name: str) -> LandmarkModel:
        try:
            return self.idle[name].pop()
        except IndexError:
            pass
        try:
            with self.starting:
                return MODELS[name](_MAX_FACES)
        except (ImportError, OSError) as error:
            raise ImportError(
                f"MediaPipe cannot start ({error}). {SYSTEM_LIBRARIES}"
            ) from error


# By process, so that a forked child leaves its parent's models alone.
_pools: defaultdict[int, _Pool] = defaultdict(_Pool)


def detect(image: np.ndarray, model: str) -> list[Detection]:
    """Find the faces in an RGB image."""
    pool = _pools[os.getpid()]
    running = pool.borrow(model)
    faces = running(image)
    pool.idle[model].append(running)  # One that failed is not used again.
    height, width, _ = image.shape
    return [
        Detection(points * (width, height, width) - (0.5, 0.5, 0), score)
        for points, score in faces
    ]
