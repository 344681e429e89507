"""The landmark model inside MediaPipe's wheel, up to release 0.10.21.

This joins the parts that ``solutions.face_mesh`` uses, and gives the same landmarks.
That wrapper hides the detector's score, and spends some of its time on threads,
conversions and video tracking.
"""

from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from .native_log import without_chatter

_GRAPH = """
input_stream: "image"
executor { type: "ApplicationThreadExecutor" }
node {
  calculator: "FaceDetectionShortRangeCpu"
  input_stream: "IMAGE:image"  output_stream: "DETECTIONS:all_boxes"
}
node {
  calculator: "ClipDetectionVectorSizeCalculator"  input_side_packet: "max_faces"
  input_stream: "all_boxes"  output_stream: "boxes"
}
node {
  calculator: "BeginLoopDetectionCalculator"
  input_stream: ["ITERABLE:boxes", "CLONE:image"]
  output_stream: ["ITEM:box", "CLONE:same_image", "BATCH_END:end"]
}
node {
  calculator: "ImagePropertiesCalculator"
  input_stream: "IMAGE:same_image"  output_stream: "SIZE:size"
}
node {
  calculator: "FaceDetectionFrontDetectionToRoi"
  input_stream: ["DETECTION:box", "IMAGE_SIZE:size"]  output_stream: "ROI:region"
}
node {
  calculator: "FaceLandmarkCpu"  input_side_packet: "WITH_ATTENTION:irises"
  input_stream: ["IMAGE:same_image", "ROI:region"]  output_stream: "LANDMARKS:face"
}
node {
  calculator: "EndLoopNormalizedLandmarkListVectorCalculator"
  input_stream: ["ITEM:face", "BATCH_END:end"]  output_stream: "ITERABLE:faces"
}
"""
_NETWORKS = (
    "mediapipe/modules/face_detection/face_detection_short_range.tflite",
    "mediapipe/modules/face_landmark/face_landmark.tflite",
)
# One landmark as protobuf writes it: a tag and a length, then x, y and z, each tagged.
_LANDMARK = np.dtype([("head", "V2"), ("xyz", [("tag", "V1"), ("value", "<f4")], 3)])


class FaceMesh:
    """A landmark model, as ``models.LandmarkModel`` describes."""

    @staticmethod
    def runs_on(mediapipe: tuple[int, ...]) -> bool:
        return mediapipe <= (0, 10, 21)

    @staticmethod
    def read_networks() -> list[bytes]:
        wheel = distribution("mediapipe")
        return [Path(str(wheel.locate_file(name))).read_bytes() for name in _NETWORKS]

    def __init__(self, max_faces: int) -> None:
        import mediapipe
        from mediapipe.framework.formats.detection_pb2 import Detection

        self._mp, self._parse_detection = mediapipe, Detection.FromString
        self._outputs: dict[str, Any] = {}
        self._clock = count()
        # Starting a graph touches EGL, which corrupts the heap of a forked child if the
        # same thread touched it in the parent. So a thread of its own does it.
        with without_chatter(), ThreadPoolExecutor(1) as thread:
            thread.submit(self._start, max_faces).result()

    def _start(self, max_faces: int) -> None:
        mp = self._mp
        mp.resource_util.set_resource_dir(str(Path(mp.__file__).parent.parent))
        self._graph = mp.CalculatorGraph(graph_config=_GRAPH)
        for stream in ("faces", "boxes"):
            self._graph.observe_output_stream(stream, self._outputs.__setitem__)
        settings = {
            "max_faces": mp.packet_creator.create_int(max_faces),
            "irises": mp.packet_creator.create_bool(False),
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
        centres = []
        for found in map(self._parse_detection, self._take("boxes")):
            box = found.location_data.relative_bounding_box
            centres.append(
                (box.xmin + box.width / 2, box.ymin + box.height / 2, found.score[0])
            )
        return [(points, _nearest_score(points, centres)) for points in faces]

    def _take(self, stream: str) -> list[bytes]:
        # The public getter calls a deprecated protobuf function, which warns each time.
        read = self._mp.packet_getter._packet_getter._get_serialized_proto_list
        packet = self._outputs.pop(stream, None)
        return [] if packet is None else read(packet)


def _nearest_score(points: np.ndarray, boxes: list[Any]) -> float:
    """Of boxes as (x, y, score), take the score of the nearest to the nose's tip."""
    x, y = points[1, :2]
    return min(boxes, key=lambda box: (box[0] - x) ** 2 + (box[1] - y) ** 2)[2]
