"""Judge whether each photo can be used, and what is doubtful about its face.

``inspect_photos`` gives each photo's status without the search for duplicates, as the
command line's ``predict`` needs. ``check_faces`` is built on it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .._core.threads import job_threads, map_threads
from .._core.validation import as_samples, describe
from .._landmarks.layouts import face_box
from .._landmarks.models import choose_model
from .._landmarks.search import Sighting
from .._landmarks.sources import GivenLandmarks, ModelLandmarker, locate, split_sample
from .._photo.photo import Photo, UnreadablePhotoError
from .._repeats.copies import Thumbnail, make_thumbnail

FAULTS = ("unreadable", "no face", "several faces", "too small", "far from frontal")

_LEAST_HEIGHT = 64  # Half the default size of an aligned face.
# In degrees. 99.8% of SCUT-FBP5500's frontal portraits lie within both.
_MOST_YAW, _MOST_PITCH = 25, 30
# MediaPipe's points at the viewer's left and right, and at the top and bottom.
_LEFT, _RIGHT = [33, 133, 234], [263, 362, 454]
_TOP, _BOTTOM = [10], [152]


class Finding(NamedTuple):
    """What was seen in one photo. A measure that could not be taken is NaN."""

    photo: str
    status: str
    message: str
    n_faces: int = 0
    face_height: float = math.nan
    yaw: float = math.nan
    pitch: float = math.nan
    thumbnail: Thumbnail | None = None

    @property
    def usable(self) -> bool:
        """Whether a pipeline can rate the photo."""
        return self.n_faces > 0


def inspect_photos(
    photos: Any,
    n_jobs: int | None = None,
    verbose: int = 0,
    *,
    model: str | None = None,
    thumbnails: bool = False,
) -> list[Finding]:
    """Inspect each photo, and leave its landmarks in the cache.

    ``model`` is the ``landmarker_`` of a fitted FaceMaskTransformer. If that landmark
    model is not installed, the default is used, as it is by the transformer.
    """
    samples = [split_sample(sample) for sample in as_samples(photos)]
    if any(own is None for _, own in samples):
        default = ModelLandmarker.named(choose_model(model))

    def inspect(row: int) -> Finding:
        source, own = samples[row]
        name = describe(source, row)
        try:
            photo = Photo(source)
            sighting = locate(photo, default if own is None else GivenLandmarks(own))
            if sighting and own is None:
                sighting = sighting._replace(
                    n_faces=default.count_faces(photo, sighting)
                )
            box = sighting and face_box(sighting.points)
            thumbnail = make_thumbnail(photo, box) if thumbnails else None
        except UnreadablePhotoError as error:
            return Finding(name, "unreadable", str(error))
        return _judge(name, sighting)._replace(thumbnail=thumbnail)

    progress = "Checking photos" if verbose else None
    return map_threads(inspect, range(len(samples)), job_threads(n_jobs), progress)


def _judge(name: str, sighting: Sighting | None) -> Finding:
    if sighting is None:
        return Finding(name, "no face", "no face was found")
    points, n_faces = sighting
    height = face_box(points).height
    yaw, pitch = _recession(points, _LEFT, _RIGHT), _recession(points, _TOP, _BOTTOM)

    faults = {}
    if n_faces > 1:
        faults["several faces"] = f"the largest of {n_faces} faces is used"
    if height < _LEAST_HEIGHT:
        faults["too small"] = (
            f"the face is {int(height)} pixels high, under {_LEAST_HEIGHT}"
        )
    if abs(yaw) > _MOST_YAW or abs(pitch) > _MOST_PITCH:
        faults["far from frontal"] = (
            f"the head has a yaw of {yaw:.0f} and a pitch of {pitch:.0f} degrees"
        )
    status, message = ", ".join(faults) or "ok", "; ".join(faults.values())
    return Finding(name, status, message, n_faces, height, yaw, pitch)


def _recession(points: np.ndarray, start: list[int], end: list[int]) -> float:
    """Measure in degrees how steeply a line across the face leaves the camera."""
    if points.shape[1] < 3:  # A user's own landmarks have no depth.
        return math.nan
    x, y, depth = (points[end] - points[start]).sum(axis=0)
    return math.degrees(math.atan2(depth, math.hypot(x, y)))
