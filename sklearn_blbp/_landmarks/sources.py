"""Where a photo's landmarks come from: the user, their function, or MediaPipe."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from xxhash import xxh3_128_digest

from .._core.cache import LANDMARKS, look_up
from .._core.records import Key
from .._core.validation import is_path
from .._photo.photo import Photo, UnreadablePhotoError
from .files import check_landmarks, parse_landmarks, read_content
from .frame import check_frame
from .models import detect, model_identity
from .search import Sighting, count_faces, find_face


def split_sample(sample: Any) -> tuple[Any, Any]:
    """Return a sample's photo, and its own landmarks or None."""
    if isinstance(sample, tuple | list) and len(sample) == 2 and _is_photo(sample[0]):
        return sample[0], sample[1]
    return sample, None


def _is_photo(value: Any) -> bool:
    return is_path(value) or hasattr(value, "__array_interface__")


class ModelLandmarker(NamedTuple):
    """A landmark model. Its identity is part of the cache key of its faces."""

    name: str
    identity: str

    @classmethod
    def named(cls, name: str) -> Self:
        """Look up a model. This may download it, so call it before starting threads."""
        return cls(name, model_identity(name))

    def __call__(self, photo: Photo) -> Sighting | None:
        return find_face(photo, partial(detect, model=self.name))

    def count_faces(self, photo: Photo, sighting: Sighting) -> int:
        """Count the faces with a closer search than a pipeline needs."""
        detector = partial(detect, model=self.name)
        key = Key((photo.digest, self, "count"))
        return look_up(LANDMARKS, key, lambda: count_faces(photo, detector, sighting))


@dataclass(unsafe_hash=True)
class FunctionLandmarker:
    """A user's function, which the cache knows by its id. It need not be hashable."""

    function: Callable[[np.ndarray], Any] = field(compare=False)
    function_id: int

    def __call__(self, photo: Photo) -> Sighting | None:
        found = self.function(photo.pixels().copy())
        return None if found is None else GivenLandmarks(found)(photo)


@contextmanager
def _blaming_the_sample() -> Iterator[None]:
    try:
        yield
    except (OSError, TypeError, ValueError) as error:
        raise UnreadablePhotoError(str(error)) from error


@dataclass(init=False, unsafe_hash=True)
class GivenLandmarks:
    """The landmarks that came with one photo. They are parsed only on a cache miss."""

    _digest: bytes

    def __init__(self, landmarks: Any, pts_origin: int = 1) -> None:
        with _blaming_the_sample():
            if is_path(landmarks):
                content = read_content(landmarks)
                self._name = f"the landmarks in {landmarks}"
                self._parse = lambda: parse_landmarks(content, landmarks, pts_origin)
            else:
                points = np.array(landmarks, float)
                content = repr(points.shape).encode() + points.tobytes()
                self._name, self._parse = "the landmarks", lambda: points
        self._digest = xxh3_128_digest(content, seed=pts_origin)

    def __repr__(self) -> str:
        return self._digest.hex()

    def __call__(self, photo: Photo) -> Sighting:
        with _blaming_the_sample():
            points = check_landmarks(self._parse(), self._name)
            check_frame(points, photo)
        return Sighting(points)


Landmarker = ModelLandmarker | FunctionLandmarker | GivenLandmarks


def locate(photo: Photo, landmarker: Landmarker) -> Sighting | None:
    """Find the photo's face, once for each photo and landmarker."""
    key = Key((photo.digest, landmarker))
    return look_up(LANDMARKS, key, lambda: landmarker(photo))
