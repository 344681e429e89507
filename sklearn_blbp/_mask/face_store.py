"""Get each photo's face: from memory, else from disk, else by finding it."""

from typing import Any, NamedTuple

from .._core.cache import CACHE, FACES, MISSING
from .._core.records import Face
from .._core.threads import map_threads
from .._landmarks.sources import FunctionLandmarker, GivenLandmarks, locate
from .._photo.photo import Photo, UnreadablePhotoError, known_digest
from .alignment import align_face
from .disk_cache import read_entry, write_entry


class Recipe(NamedTuple):
    """All that a face depends on besides its photo, and where to keep it."""

    landmarker: Any
    size: int | None
    margin: float
    folder: str | None
    format_1: bool  # Read own landmarks as the first release did.


def get_faces(
    samples: list[tuple[Any, Any]], recipe: Recipe, n_threads: int, verbose: bool
) -> list[Face | str | None]:
    """For each (photo, landmarks), give its face, None, or why it cannot be read."""
    # Hits are taken here, where threads would only contend for the interpreter.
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


def _cached_face(source: Any, landmarks: Any, recipe: Recipe) -> Any:
    if (digest := known_digest(source)) is None:
        return MISSING
    try:
        return CACHE.entries.get((digest, _recipe_for(landmarks, recipe)), MISSING)
    except UnreadablePhotoError:  # It is reported when the face is made.
        return MISSING


def _get_face(source: Any, landmarks: Any, recipe: Recipe) -> Face | None:
    recipe = _recipe_for(landmarks, recipe)
    photo = Photo(source)
    key = (photo.digest, recipe)

    def align() -> Face | None:
        sighting = locate(photo, recipe.landmarker)
        return sighting and align_face(
            photo, sighting.points, recipe.size, recipe.margin, recipe.format_1
        )

    def load_or_align() -> Face | None:
        # No file could tell that a user's function has since been edited.
        if recipe.folder is None or isinstance(recipe.landmarker, FunctionLandmarker):
            return align()
        disk_key = photo.digest, recipe._replace(folder=None)
        if (arrays := read_entry(recipe.folder, disk_key)) is not None:
            return Face(*arrays) if arrays else None
        face = align()
        write_entry(recipe.folder, disk_key, face._contents().values() if face else ())
        return face

    def make() -> Face | None:
        face = load_or_align()
        return face and face._keyed(key, recipe.folder)

    return CACHE.get_or_make(FACES, key, make)
