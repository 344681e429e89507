"""The landmark model of MediaPipe's Tasks API, which comes as a separate file."""

import io
import os
import warnings
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from .face_mesh import nearest_score
from .native_log import without_chatter

MODEL_VARIABLE = "SKLEARN_BLBP_LANDMARK_MODEL"
_MODEL_URL = (
    "https://storage.googleapis.com/mediapipe-models/face_landmarker/"
    "face_landmarker/float16/1/face_landmarker.task"
)
_MODEL_SHA256 = "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff"
_DETECTOR = "face_detector.tflite"
_N_POINTS = 468  # Those that it shares with the face mesh. Ten more are on the irises.


def read_task_model() -> bytes:
    """Read the model from the user's file, or from a checked, one-time download."""
    import pooch

    try:
        path = os.environ.get(MODEL_VARIABLE) or pooch.retrieve(
            _MODEL_URL, f"sha256:{_MODEL_SHA256}", path=pooch.os_cache("sklearn_blbp")
        )
        model = Path(path).read_bytes()
        ZipFile(io.BytesIO(model)).getinfo(_DETECTOR)
    except (OSError, ValueError, KeyError, BadZipFile) as error:
        raise RuntimeError(
            f"Cannot get MediaPipe's landmark model ({error}). Download {_MODEL_URL} "
            f"and set {MODEL_VARIABLE} to the file's path."
        ) from error
    return model


class FaceLandmarker:
    """A landmark model, as ``models.LandmarkModel`` describes."""

    @staticmethod
    def runs_on(mediapipe: tuple[int, ...]) -> bool:
        return True

    def __init__(self, max_faces: int) -> None:
        model = read_task_model()
        warnings.filterwarnings("ignore", r"SymbolDatabase\.GetPrototype")
        with without_chatter():
            self._start(max_faces, model)

    def _start(self, max_faces: int, model: bytes) -> None:
        from mediapipe.tasks.python import BaseOptions, vision

        # Bytes, because MediaPipe mangles Windows paths.
        whole = BaseOptions(model_asset_buffer=model)
        self._landmarker = vision.FaceLandmarker.create_from_options(
            vision.FaceLandmarkerOptions(whole, num_faces=max_faces)
        )
        # The landmarker hides its detector's score, so that part also runs alone.
        part = BaseOptions(
            model_asset_buffer=ZipFile(io.BytesIO(model)).read(_DETECTOR)
        )
        self._detector = vision.FaceDetector.create_from_options(
            vision.FaceDetectorOptions(part)
        )
        # They last as long as the process, and their destructors fail as it exits.
        self._landmarker.close = self._detector.close = lambda: None
        self(np.zeros((8, 8, 3), np.uint8))

    def __call__(self, image: np.ndarray) -> list[tuple[np.ndarray, float]]:
        from mediapipe import Image, ImageFormat

        frame, (height, width, _) = Image(ImageFormat.SRGB, image), image.shape
        centres = []
        for found in self._detector.detect(frame).detections:
            box = found.bounding_box
            x, y = box.origin_x + box.width / 2, box.origin_y + box.height / 2
            centres.append((x / width, y / height, found.categories[0].score))
        faces = self._landmarker.detect(frame).face_landmarks if centres else ()
        points = [
            np.array([(p.x, p.y, p.z) for p in face[:_N_POINTS]]) for face in faces
        ]
        return [(face, nearest_score(face, centres)) for face in points]
