"""Get the file of MediaPipe's Face Landmarker, which no package includes."""

import io
import os
import time
from pathlib import Path
from zipfile import BadZipFile, ZipFile

MODEL_VARIABLE = "SKLEARN_BLBP_LANDMARK_MODEL"
_URL = (
    "https://storage.googleapis.com/mediapipe-models/face_landmarker/"
    "face_landmarker/float16/1/face_landmarker.task"
)
_SHA256 = "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff"
_NETWORKS = ("face_detector.tflite", "face_landmarks_detector.tflite")
_SECONDS_BETWEEN_TRIES = 60  # Otherwise each fold of a search would wait to connect.

_next_try = 0.0


def read_networks() -> list[bytes]:
    """Read the detector and the landmark network, from the user's file or ours."""
    path = os.environ.get(MODEL_VARIABLE) or _download()
    try:
        archive = ZipFile(io.BytesIO(Path(path).expanduser().read_bytes()))
        return [archive.read(name) for name in _NETWORKS]
    except (OSError, KeyError, BadZipFile):
        raise _failure(f"'{path}' is missing, or is not the landmark model") from None


def _download() -> str:
    """Fetch the file once for this user, and check its hash at each use."""
    global _next_try
    import pooch

    fault = "The landmark model could not be downloaded"
    if time.monotonic() >= _next_try:
        try:
            folder = pooch.os_cache("sklearn_blbp")
            return pooch.retrieve(_URL, f"sha256:{_SHA256}", path=folder)
        except ValueError:
            fault = "The download of the landmark model has the wrong checksum"
        except OSError as error:
            fault += f" ({type(error).__name__})"
        _next_try = time.monotonic() + _SECONDS_BETWEEN_TRIES
    raise _failure(fault)


def _failure(fault: str) -> RuntimeError:
    return RuntimeError(f"{fault}. Get {_URL} and set {MODEL_VARIABLE} to its path.")
