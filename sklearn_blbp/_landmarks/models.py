"""The landmark models, behind one function: ``detect``.

A running model serves one thread at a time, does not pickle, and does not survive a
fork. So they wait in a pool here, and a thread borrows one for each image.
"""

import os
import re
import sys
import threading
import traceback
from collections import defaultdict
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import NamedTuple, Protocol

import numpy as np
from xxhash import xxh3_128_hexdigest

from .._core.opencv import SYSTEM_LIBRARIES
from .face_landmarker import FaceLandmarker
from .face_mesh import FaceMesh


class LandmarkModel(Protocol):
    """What a model offers. To add one, write such a class and list it in ``MODELS``."""

    def __init__(self, max_faces: int) -> None: ...

    @staticmethod
    def runs_on(mediapipe: tuple[int, ...]) -> bool:
        """Tell whether it works with that release of MediaPipe."""

    @staticmethod
    def read_networks() -> list[bytes]:
        """Give the content of its files."""

    def __call__(self, image: np.ndarray) -> list[tuple[np.ndarray, float]]:
        """Give each face's points, as shares of the image's size, and its score."""


# The first that can run is the default.
MODELS: dict[str, type[LandmarkModel]] = {
    "face_mesh": FaceMesh,
    "face_landmarker": FaceLandmarker,
}
_MAX_FACES = 16
_FIRST_WITH_METRICS = (0, 10, 35)
_PINNED = "0.10.14" if sys.version_info < (3, 13) else "0.10.33"
_MEND_PROTOBUF = (
    "It conflicts with this protobuf, or with a package such as TensorFlow that needs "
    f"another. Run: pip install mediapipe=={_PINNED}, which restores its protobuf, or "
    "give that package an environment of its own."
)


class Detection(NamedTuple):
    """A face's (468, 3) points in pixels, and the detector's confidence in it."""

    points: np.ndarray
    confidence: float


@cache
def installed_models() -> tuple[str, ...]:
    """List the models that this MediaPipe can run, best first, without importing it."""
    try:
        installed = version("mediapipe")
    except PackageNotFoundError:
        raise ImportError(
            f"Finding faces needs MediaPipe: pip install mediapipe=={_PINNED}. On "
            "Intel macOS and ARM Linux, that needs Python 3.11 or 3.12."
        ) from None
    release = tuple(map(int, re.findall(r"\d+", installed)[:3]))
    if release >= _FIRST_WITH_METRICS:
        raise ImportError(
            f"MediaPipe {installed} sends usage metrics to Google, so it is not used. "
            f"Run: pip install mediapipe=={_PINNED}"
        )
    return tuple(name for name, model in MODELS.items() if model.runs_on(release))


def choose_model(wanted: str | None) -> str:
    """Name the wanted model if it can run here, and otherwise the default."""
    installed = installed_models()
    return wanted if wanted in installed else installed[0]


@cache
def model_identity(name: str) -> str:
    """Name all that a model's landmarks depend on. This downloads it if need be."""
    digest = xxh3_128_hexdigest(b"".join(MODELS[name].read_networks()))
    return f"{name} {digest} on MediaPipe {version('mediapipe')}"


def _start(name: str) -> LandmarkModel:
    try:
        return MODELS[name](_MAX_FACES)
    except Exception as error:  # A protobuf conflict raises errors of many kinds.
        if "protobuf" in "".join(traceback.format_exception(error)).lower():
            advice = _MEND_PROTOBUF
        elif isinstance(error, ImportError | OSError):
            advice = SYSTEM_LIBRARIES
        else:
            raise
        raise ImportError(f"MediaPipe cannot start ({error}). {advice}") from error


class _Pool:
    def __init__(self) -> None:
        self.idle: defaultdict[str, list[LandmarkModel]] = defaultdict(list)
        self.starting = threading.Lock()

    def borrow(self, name: str) -> LandmarkModel:
        with suppress(IndexError):
            return self.idle[name].pop()
        with self.starting:
            return _start(name)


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
