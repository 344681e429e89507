"""Get each photo's face: from memory, else from disk, else by finding it."""

from typing import Any, NamedTuple

from .._core.cache import CACHE, FACES, MISSING, look_up
from .._core.records import Face, Key
from .._core.threads import map_threads
from .._landmarks.sources import FunctionLandmarker, GivenLandmarks, locate
from .._photo.photo import Photo, UnreadablePhotoError, known_digest
from .alignment import align_face


class Recipe(NamedTuple):
    """All that a face depends on besides its photo, and where to keep it."""

    landmarker: Any
    size: int | None
    margin: float
    folder: str | None
    format_1: bool  # Whether to read a user's landmarks as models of format 1 do.


def get_faces(
    samples: list[tuple[Any, Any]], recipe: Recipe, n_threads: int, verbose: bool
) -> list[Face | str | None]:
    """For each (photo, landmarks), give its face, None, or why it cannot be read."""
    # Cached faces are fetched first, as threads would only compete for the GIL there.
    faces = [_cached_face(source, landmarks, recipe) for source, landmarks in samples]

    def fill(row: int) -> None:
        try:
            faces[row] = _get_face(*samples[row], recipe)
        except UnreadablePhotoError as error:
            faces[row] = str(error)

    missing = [row for row, face in enumerate(faces) if face is MISSING]
    map_threads(fill, missing, n_threads, "Finding faces" if verbose else None)
    return faces


def _recipe_for(landmarks: Any, recipe: Recipe) -> Recipe:
    if landmarks is None:
        return recipe
    given = GivenLandmarks(landmarks, pts_origin=0 if recipe.format_1 else 1)
    return recipe._replace(landmarker=given)


def _key(digest: bytes, recipe: Recipe) -> Key:
    # The name leaves out the folder, so that a folder can be moved or copied.
    return Key((digest, recipe._replace(folder=None)), recipe.folder)


def _cached_face(source: Any, landmarks: Any, recipe: Recipe) -> Any:
    if (digest := known_digest(source)) is None:
        return MISSING
    try:
        return CACHE.entries.get(_key(digest, _recipe_for(landmarks, recipe)), MISSING)
    except UnreadablePhotoError:  # It is reported when the face is made.
        return MISSING


def _get_face(source: Any, landmarks: Any, recipe: Recipe) -> Face | None:
    recipe = _recipe_for(landmarks, recipe)
    photo = Photo(source)

    def align() -> Face | None:
        sighting = locate(photo, recipe.landmarker)
        return sighting and align_face(
            photo, sighting.points, recipe.size, recipe.margin, recipe.format_1
        )

    # A file on disk could not tell that a user's function has since been edited.
    on_disk = not isinstance(recipe.landmarker, FunctionLandmarker)
    return look_up(FACES, _key(photo.digest, recipe), align, on_disk)
