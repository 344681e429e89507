"""The photos that a command's arguments name."""

from pathlib import Path

from .._photo.folders import PHOTO_EXTENSIONS, find_photos


def photos_in(folder: Path) -> list[Path]:
    """List a folder's photos. To find none is a mistake."""
    if photos := find_photos(folder):
        return photos
    raise ValueError(
        f"'{folder}' holds no photo: no name ends in {', '.join(PHOTO_EXTENSIONS)}."
    )


def photos_named_by(paths: list[Path]) -> list[Path]:
    """Put each folder's photos in its place."""
    return [
        photo
        for path in paths
        for photo in (photos_in(path) if path.is_dir() else [path])
    ]
