"""Where a photo's landmarks come from: the user, their function, or MediaPipe."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from xxhash import xxh3_128_digest

from .._core.cache import CACHE, LANDMARKS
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
    """A landmark model. Its identity keeps another's faces out of the caches."""

    name: str
    identity: str

    @classmethod
    def named(cls, name: str) -> Self:
        """Get the model ready. Do it before any thread starts, as it may download."""
        return cls(name, model_identity(name))

    def __call__(self, photo: Photo) -> Sighting | None:
        return find_face(photo, partial(detect, model=self.name))

    def count_faces(self, photo: Photo, sighting: Sighting) -> int:
        """Count the photo's faces with care, which a pipeline has no need to."""
        return CACHE.get_or_make(
            LANDMARKS,
            (photo.digest, self, "count"),
            lambda: count_faces(photo, partial(detect, model=self.name), sighting),
        )


@dataclass(frozen=True, eq=False)
class FunctionLandmarker:
    """A user's function. It equals another only if the function is the same object."""

    function: Callable[[np.ndarray], Any]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FunctionLandmarker) and self.function is other.function

    def __hash__(self) -> int:
        return id(self.function)

    def __call__(self, photo: Photo) -> Sighting | None:
        found = self.function(photo.pixels().copy())
        return None if found is None else GivenLandmarks(found)(photo)


@contextmanager
def _blaming_the_sample() -> Iterator[None]:
    try:
        yield
    except (OSError, TypeError, ValueError) as error:
        raise UnreadablePhotoError(str(error)) from error


class GivenLandmarks:
    """The landmarks that came with one photo. Only a cache miss parses them."""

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

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GivenLandmarks) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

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
    key: Hashable = (photo.digest, landmarker)
    return CACHE.get_or_make(LANDMARKS, key, lambda: landmarker(photo))
