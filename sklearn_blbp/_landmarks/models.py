"""MediaPipe's two landmark models, behind one function: ``detect``.

Its graphs do not pickle, do not survive a fork, and leak when made often. So they
live in a pool here, and a thread borrows one for each image.
"""

import os
import threading
import warnings
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from .._core.opencv import SYSTEM_LIBRARIES
from .face_landmarker import FaceLandmarker, read_task_model
from .native_log import without_chatter

MODELS = ("face_mesh", "face_landmarker")
_MAX_FACES = 16


class Detection(NamedTuple):
    """A face's (468, 3) points in pixels, and the detector's confidence in it."""

    points: np.ndarray
    confidence: float


@cache
def installed_models() -> tuple[str, ...]:
    """List the models that this MediaPipe can run, best first, without importing it."""
    release = tuple(map(int, version("mediapipe").split(".")[:3]))
    return MODELS if release <= (0, 10, 21) else MODELS[1:]


def _start(model: str) -> Any:
    task_model = read_task_model() if model == "face_landmarker" else None
    if task_model:  # MediaPipe 0.10.14 raises this on every call.
        warnings.filterwarnings("ignore", r"SymbolDatabase\.GetPrototype")
    with (
        without_chatter(),
        warnings.catch_warnings(action="ignore", category=DeprecationWarning),
    ):
        try:
            if task_model:
                graph: Any = FaceLandmarker(_MAX_FACES, task_model)
            else:
                from .face_mesh import FaceMesh

                graph = FaceMesh(_MAX_FACES)
        except (ImportError, OSError) as error:
            raise ImportError(
                f"MediaPipe cannot start ({error}). {SYSTEM_LIBRARIES}"
            ) from error
        # Its models log as they load, on first use.
        graph(np.zeros((8, 8, 3), np.uint8))
    return graph


class _Pool:
    def __init__(self) -> None:
        self.idle: defaultdict[str, list[Any]] = defaultdict(list)
        self.starting = threading.Lock()


# By process, so that a forked child leaves its parent's graphs alone.
_pools: defaultdict[int, _Pool] = defaultdict(_Pool)


def detect(image: np.ndarray, model: str) -> list[Detection]:
    """Find the faces in an RGB image."""
    pool = _pools[os.getpid()]
    try:
        graph = pool.idle[model].pop()
    except IndexError:
        # Starting a graph touches EGL, which corrupts the heap of a forked child if the
        # same thread touched it in the parent. So a thread of its own does it.
        with pool.starting, ThreadPoolExecutor(1) as thread:
            graph = thread.submit(_start, model).result()
    faces, boxes = graph(image)
    pool.idle[model].append(graph)  # One that failed is not used again.

    height, width, _ = image.shape
    detections = []
    for points in faces:
        x, y = points[1, :2]  # The tip of the nose.
        _, _, score = min(boxes, key=lambda box: (box[0] - x) ** 2 + (box[1] - y) ** 2)
        detections.append(
            Detection(points * (width, height, width) - (0.5, 0.5, 0), score)
        )
    return detections
