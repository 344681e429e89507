"""The landmark model inside MediaPipe's wheel, up to release 0.10.21.

This joins the parts that ``solutions.face_mesh`` uses, and gives the same landmarks.
That wrapper hides the detector's score, and spends some of its time on threads,
conversions and video tracking.
"""

from itertools import count
from pathlib import Path
from typing import Any

import mediapipe as mp
import numpy as np
from mediapipe.framework.formats.detection_pb2 import Detection

# The public getter calls a deprecated protobuf function, which warns each time.
from mediapipe.python._framework_bindings._packet_getter import (
    _get_serialized_proto_list,
)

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
# One landmark as protobuf writes it: a tag and a length, then x, y and z, each tagged.
_LANDMARK = np.dtype([("head", "V2"), ("xyz", [("tag", "V1"), ("value", "<f4")], 3)])


class FaceMesh:
    """Find each face's points, and each detection's centre and score, from 0 to 1."""

    def __init__(self, max_faces: int) -> None:
        mp.resource_util.set_resource_dir(str(Path(mp.__file__).parent.parent))
        self._graph = mp.CalculatorGraph(graph_config=_GRAPH)
        self._outputs: dict[str, Any] = {}
        self._clock = count()
        for stream in ("faces", "boxes"):
            self._graph.observe_output_stream(stream, self._outputs.__setitem__)
        settings = {
            "max_faces": mp.packet_creator.create_int(max_faces),
            "irises": mp.packet_creator.create_bool(False),
        }
        self._graph.start_run(settings)

    def __call__(self, image: np.ndarray) -> tuple[list[np.ndarray], list[Any]]:
        frame = mp.packet_creator.create_image_frame(
            image, image_format=mp.ImageFormat.SRGB, copy=True
        )
        self._graph.add_packet_to_input_stream("image", frame.at(next(self._clock)))
        self._graph.wait_until_idle()
        faces = [
            np.frombuffer(face, _LANDMARK)["xyz"]["value"]
            for face in self._take("faces")
        ]
        centres = []
        for found in map(Detection.FromString, self._take("boxes")):
            box = found.location_data.relative_bounding_box
            centres.append(
                (box.xmin + box.width / 2, box.ymin + box.height / 2, found.score[0])
            )
        return faces, centres

    def _take(self, stream: str) -> list[bytes]:
        packet = self._outputs.pop(stream, None)
        return [] if packet is None else _get_serialized_proto_list(packet)
