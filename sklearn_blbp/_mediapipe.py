"""MediaPipe's two landmark models, behind one function: ``detect``.

Its graphs do not pickle, do not survive a fork, and leak when made often. So they
live in a pool here, and a thread borrows one for each image.
"""

import io
import os
import threading
import warnings
import zipfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ._native_log import without_chatter
from ._opencv import SYSTEM_LIBRARIES

MODELS = ("face_mesh", "face_landmarker")
MODEL_VARIABLE = "SKLEARN_BLBP_LANDMARK_MODEL"
_MODEL_URL = (
    "https://storage.googleapis.com/mediapipe-models/face_landmarker/"
    "face_landmarker/float16/1/face_landmarker.task"
)
_MODEL_SHA256 = "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff"
_MAX_FACES = 16
_N_POINTS = 468  # Both models share these. One adds ten points on the irises.
# One landmark as protobuf writes it: a tag and a length, then x, y and z, each tagged.
_LANDMARK_MESSAGE = np.dtype(
    [("head", "V2"), ("fields", [("tag", "V1"), ("value", "<f4")], 3)]
)

# Each face's x, y, z, as shares of the image; each detection's centre x, y and score.
_Found = tuple[list[np.ndarray], list[tuple[float, float, float]]]


class Detection(NamedTuple):
    """A face's (468, 3) points in pixels, and the detector's confidence in it."""

    points: np.ndarray
    confidence: float


@cache
def installed_models() -> tuple[str, ...]:
    """List the models that this MediaPipe can run, best first, without importing it."""
    release = tuple(map(int, version("mediapipe").split(".")[:3]))
    return MODELS if release <= (0, 10, 21) else MODELS[1:]


class _FaceMesh:
    """The model inside MediaPipe's wheel.

    This runs the graph of ``solutions.face_mesh`` directly. That wrapper hides the
    detector's score, and spends a quarter of its time on threads and conversions.
    """

    def __init__(self) -> None:
        import mediapipe as mp
        from mediapipe.framework.calculator_pb2 import CalculatorGraphConfig
        from mediapipe.python import solution_base  # noqa: F401 (registers the graph's options)

        package = Path(mp.__file__).parent
        mp.resource_util.set_resource_dir(str(package.parent))
        graph_file = package / "modules/face_landmark/face_landmark_front_cpu.binarypb"
        config = CalculatorGraphConfig.FromString(graph_file.read_bytes())
        config.executor.add(type="ApplicationThreadExecutor")
        self._graph = mp.CalculatorGraph(graph_config=config)
        self._outputs: dict[str, Any] = {}
        self._clock = count()
        for stream in ("multi_face_landmarks", "face_detections"):
            self._graph.observe_output_stream(stream, self._outputs.__setitem__)
        self._graph.start_run(
            {
                "num_faces": mp.packet_creator.create_int(_MAX_FACES),
                "with_attention": mp.packet_creator.create_bool(False),
                "use_prev_landmarks": mp.packet_creator.create_bool(False),
            }
        )

    def __call__(self, image: np.ndarray) -> _Found:
        from mediapipe import ImageFormat, packet_creator
        from mediapipe.framework.formats.detection_pb2 import Detection

        frame = packet_creator.create_image_frame(
            image, image_format=ImageFormat.SRGB, copy=True
        )
        self._graph.add_packet_to_input_stream("image", frame.at(next(self._clock)))
        self._graph.wait_until_idle()
        boxes = [
            (found.location_data.relative_bounding_box, found.score[0])
            for found in map(Detection.FromString, self._messages("face_detections"))
        ]
        faces = self._messages("multi_face_landmarks")
        return (
            [
                np.frombuffer(face, _LANDMARK_MESSAGE)["fields"]["value"]
                for face in faces
            ],
            [
                (box.xmin + box.width / 2, box.ymin + box.height / 2, score)
                for box, score in boxes
            ],
        )

    def _messages(self, stream: str) -> list[bytes]:
        # The public getter calls a deprecated protobuf function, which warns each time.
        from mediapipe.python._framework_bindings._packet_getter import (
            _get_serialized_proto_list,
        )

        packet = self._outputs.pop(stream, None)
        return [] if packet is None else _get_serialized_proto_list(packet)


class _FaceLandmarker:
    """The model of MediaPipe's Tasks API, which is a separate file."""

    def __init__(self, model: bytes) -> None:
        from mediapipe.tasks.python import BaseOptions, vision

        # Bytes, because MediaPipe mangles Windows paths.
        self._landmarker = vision.FaceLandmarker.create_from_options(
            vision.FaceLandmarkerOptions(
                BaseOptions(model_asset_buffer=model), num_faces=_MAX_FACES
            )
        )
        detector = zipfile.ZipFile(io.BytesIO(model)).read("face_detector.tflite")
        self._detector = vision.FaceDetector.create_from_options(
            vision.FaceDetectorOptions(BaseOptions(model_asset_buffer=detector))
        )
        # They last as long as the process, and their destructors fail as it exits.
        self._landmarker.close = self._detector.close = lambda: None

    def __call__(self, image: np.ndarray) -> _Found:
        from mediapipe import Image, ImageFormat

        frame = Image(ImageFormat.SRGB, image)
        boxes = [
            (d.bounding_box, d.categories[0].score)
            for d in self._detector.detect(frame).detections
        ]
        faces = self._landmarker.detect(frame).face_landmarks if boxes else ()
        height, width, _ = image.shape
        return (
            [_to_array(face[:_N_POINTS]) for face in faces],
            [
                (
                    (box.origin_x + box.width / 2) / width,
                    (box.origin_y + box.height / 2) / height,
                    score,
                )
                for box, score in boxes
            ],
        )


def _to_array(landmarks: Any) -> np.ndarray:
    return np.array([(point.x, point.y, point.z) for point in landmarks])


def read_task_model() -> bytes:
    """Read the Tasks model from the user's file, or from a one-time download."""
    import pooch

    try:
        path = os.environ.get(MODEL_VARIABLE) or pooch.retrieve(
            _MODEL_URL, f"sha256:{_MODEL_SHA256}", path=pooch.os_cache("sklearn_blbp")
        )
        model = Path(path).read_bytes()
        zipfile.ZipFile(io.BytesIO(model)).getinfo("face_detector.tflite")
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise RuntimeError(
            f"Cannot get MediaPipe's landmark model ({error}). Download {_MODEL_URL} "
            f"and set {MODEL_VARIABLE} to the file's path."
        ) from error
    return model


def _start(model: str) -> Any:
    task_model = read_task_model() if model == "face_landmarker" else None
    if task_model:  # MediaPipe 0.10.14 raises this on every call.
        warnings.filterwarnings("ignore", r"SymbolDatabase\.GetPrototype")
    with (
        without_chatter(),
        warnings.catch_warnings(action="ignore", category=DeprecationWarning),
    ):
        try:
            graph = _FaceLandmarker(task_model) if task_model else _FaceMesh()
        except (ImportError, OSError) as error:
            raise ImportError(
                f"MediaPipe cannot start ({error}). {SYSTEM_LIBRARIES}"
            ) from error
        graph(
            np.zeros((8, 8, 3), np.uint8)
        )  # Its models log as they load, on first use.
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
