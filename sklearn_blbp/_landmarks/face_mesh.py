"""The landmark model inside MediaPipe's wheel, up to release 0.10.21.

MediaPipe's own wrapper, ``solutions.face_mesh``, hides the detector's score, and spends
time on threads and conversions. This module runs the same graph without those costs.
"""

import math
import traceback
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import PackageNotFoundError, distribution
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from .._core.opencv import SYSTEM_LIBRARIES

_GRAPH = """
input_stream: "image"
executor { type: "ApplicationThreadExecutor" }
node {
  calculator: "FaceLandmarkFrontCpu"
  input_stream: "IMAGE:image"
  input_side_packet: ["NUM_FACES:max_faces", "WITH_ATTENTION:irises"]
  input_side_packet: "USE_PREV_LANDMARKS:tracking"
  output_stream: ["LANDMARKS:faces", "DETECTIONS:boxes"]
}
"""
_NETWORKS = (
    "mediapipe/modules/face_detection/face_detection_short_range.tflite",
    "mediapipe/modules/face_landmark/face_landmark.tflite",
)
_MEND_PROTOBUF = (
    "It conflicts with the installed protobuf, which a package such as TensorFlow may "
    "have changed. Run: pip install mediapipe==0.10.14, which restores its protobuf, "
    "or give that package an environment of its own."
)
# One landmark as protobuf writes it: a tag and a length, then x, y and z, each tagged.
_LANDMARK = np.dtype([("head", "V2"), ("xyz", [("tag", "V1"), ("value", "<f4")], 3)])


class FaceMesh:
    """Finds each face's points, as fractions of the image's size, and its score."""

    ENGINE = "MediaPipe"

    @staticmethod
    def read_networks() -> list[bytes]:
        return [_in_wheel(name).read_bytes() for name in _NETWORKS]

    @staticmethod
    def is_installed() -> bool:
        # The releases that send usage metrics lack this model, so are never imported.
        try:
            return _in_wheel(_NETWORKS[1]).exists()
        except PackageNotFoundError:
            return False

    def __init__(self, max_faces: int) -> None:
        self._outputs: dict[str, Any] = {}
        self._clock = count()
        # Starting a graph touches EGL, which corrupts the heap of a forked child if the
        # same thread touched EGL in the parent. So the graph starts on a new thread.
        with ThreadPoolExecutor(1) as thread:
            error = thread.submit(self._start, max_faces).exception()
        if error:
            # A conflict over protobuf raises errors of many kinds.
            is_conflict = "protobuf" in "".join(traceback.format_exception(error))
            advice = _MEND_PROTOBUF if is_conflict else SYSTEM_LIBRARIES
            raise ImportError(f"MediaPipe cannot start ({error}). {advice}") from error

    def _start(self, max_faces: int) -> None:
        import mediapipe as mp
        from mediapipe.framework.formats.detection_pb2 import Detection

        self._mp, self._parse_detection = mp, Detection.FromString
        mp.resource_util.set_resource_dir(str(Path(mp.__file__).parent.parent))
        self._graph = mp.CalculatorGraph(graph_config=_GRAPH)
        for stream in ("faces", "boxes"):
            self._graph.observe_output_stream(stream, self._outputs.__setitem__)
        settings = {
            "max_faces": mp.packet_creator.create_int(max_faces),
            "irises": mp.packet_creator.create_bool(False),
            "tracking": mp.packet_creator.create_bool(False),
        }
        self._graph.start_run(settings)
        self(np.zeros((8, 8, 3), np.uint8))  # Its networks log on their first use.

    def __call__(self, image: np.ndarray) -> list[tuple[np.ndarray, float]]:
        frame = self._mp.packet_creator.create_image_frame(
            image, image_format=self._mp.ImageFormat.SRGB, copy=True
        )
        self._graph.add_packet_to_input_stream("image", frame.at(next(self._clock)))
        self._graph.wait_until_idle()
        faces = [
            np.frombuffer(face, _LANDMARK)["xyz"]["value"]
            for face in self._take("faces")
        ]
        boxes = [*map(self._parse_detection, self._take("boxes"))]
        return [(points, _nearest_score(points, boxes)) for points in faces]

    def _take(self, stream: str) -> list[bytes]:
        # The public getter calls a deprecated protobuf function, which warns each time.
        read = self._mp.packet_getter._packet_getter._get_serialized_proto_list
        packet = self._outputs.pop(stream, None)
        return [] if packet is None else read(packet)


def _in_wheel(name: str) -> Path:
    return Path(str(distribution("mediapipe").locate_file(name)))


def _nearest_score(points: np.ndarray, boxes: list[Any]) -> float:
    """Return the score of the detected box that is nearest to the tip of the nose."""

    def distance(found: Any) -> float:
        box = found.location_data.relative_bounding_box
        centre = box.xmin + box.width / 2, box.ymin + box.height / 2
        return math.dist(centre, points[1, :2])

    return min(boxes, key=distance).score[0]
