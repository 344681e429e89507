"""The landmark models, behind one function: ``detect``.

A running model serves one thread at a time, cannot be pickled, and does not survive a
fork. So the running models wait in a pool, and a thread borrows one for each image.
"""

import os
import threading
from collections import defaultdict
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_128_hexdigest

from .face_landmarker import FaceLandmarker
from .face_mesh import FaceMesh
from .native_log import without_chatter

LandmarkModel = FaceMesh | FaceLandmarker

# The first model that is installed is the default.
MODELS: dict[str, type[LandmarkModel]] = {
    "face_mesh": FaceMesh,
    "face_landmarker": FaceLandmarker,
}
_MAX_FACES = 16

# Both are kept by process id, so that a forked child does not use its parent's.
_idle_models: defaultdict[tuple[int, str], list[LandmarkModel]] = defaultdict(list)
_starting: dict[int, threading.Lock] = {}


class Detection(NamedTuple):
    """A face's (468, 3) points in pixels, and the detector's confidence in it."""

    points: np.ndarray
    confidence: float


@cache
def installed_models() -> tuple[str, ...]:
    """List the models that can run here, without importing their engines."""
    names = tuple(name for name, model in MODELS.items() if model.is_installed())
    if not names:
        raise ImportError(
            "Finding faces needs LiteRT: pip install ai-edge-litert. Intel macOS has "
            "no LiteRT, so use Python 3.11 or 3.12 there."
        )
    return names


def choose_model(wanted: str | None) -> str:
    """Name the wanted model if it can run here, and otherwise the default."""
    installed = installed_models()
    return wanted if wanted in installed else installed[0]


@cache
def model_identity(name: str) -> str:
    """Describe all that a model's landmarks depend on. This may download the model."""
    model = MODELS[name]
    digest = xxh3_128_hexdigest(b"".join(model.read_networks()))
    return f"{name} {digest} on {model.ENGINE} {version(model.ENGINE)}"


def detect(image: np.ndarray, model: str) -> list[Detection]:
    """Find the faces in an RGB image."""
    idle = _idle_models[os.getpid(), model]
    try:
        running = idle.pop()
    except IndexError:
        with _starting.setdefault(os.getpid(), threading.Lock()), without_chatter():
            running = MODELS[model](_MAX_FACES)
    faces = running(image)
    idle.append(running)  # A model that raised an error is not used again.
    height, width, _ = image.shape
    return [
        Detection(points * (width, height, width) - (0.5, 0.5, 0), score)
        for points, score in faces
    ]
