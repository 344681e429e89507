"""Find the photos in a folder, without importing anything heavy."""

import os
from collections.abc import Iterator
from pathlib import Path

PHOTO_EXTENSIONS = (
    ".avif",
    ".bmp",
    ".gif",
    ".heic",
    ".heif",
    ".jfif",
    ".jp2",
    ".jpeg",
    ".jpg",
    ".pgm",
    ".png",
    ".ppm",
    ".tif",
    ".tiff",
    ".webp",
)


def has_photo_extension(name: str) -> bool:
    """Tell whether a file name ends like a photo's, in any letter case."""
    return name.lower().endswith(PHOTO_EXTENSIONS)


def find_photos(folder: str | os.PathLike[str]) -> list[Path]:
    """List the photos in a folder and its subfolders.

    A photo is known by its extension, in any letter case. Hidden files and
    folders, and what macOS leaves in archives (``._name.jpg``, ``__MACOSX``),
    are left out. Links to folders are followed.

    Parameters
    ----------
    folder : str or path-like
        The folder to search.

    Returns
    -------
    photos : list of Path
        Sorted paths that start with `folder`. Empty if there is no photo.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     for name in ["b.PNG", "a.jpg", "._a.jpg", "notes.txt"]:
    ...         Path(folder, name).touch()
    ...     [photo.name for photo in find_photos(folder)]
    ['a.jpg', 'b.PNG']
    """
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        fault = "is a file" if folder.exists() else "does not exist"
        raise FileNotFoundError(
            f"'{folder}' {fault}. Give the folder that holds the photos."
        )
    return sorted(_walk(folder, ancestors=frozenset()), key=lambda path: path.parts)


def _walk(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    real_folder = folder.resolve()
    if real_folder in ancestors:  # A link to a parent folder would loop for ever.
        return
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "__MACOSX":
                continue
            if entry.is_dir():
                yield from _walk(folder / entry.name, ancestors | {real_folder})
            elif has_photo_extension(entry.name):
                yield folder / entry.name
