"""The photos as raters see them: upright JPEGs that are made in memory."""

import hashlib
import io
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image, ImageCms, ImageFilter

from .._core.threads import job_threads, map_threads
from .._photo.image_file import read_header
from .._photo.photo import Photo, UnreadablePhotoError
from .text import as_cell, is_plain, opaque_id

_LONG_SIDE = 1000
_FACE_HEIGHT = 720
_PAGE_GREY = (232, 232, 232)  # The background in page.css.
_PHOTOS_KEPT = 400  # About 100 MB. Other photos are encoded again when needed.


class Gallery:
    """The usable photos of a folder, numbered from 0.

    The ratings file calls the photos by their ``names``. A browser gets only their
    ``ids``, which change with a photo's name or content. ``digests`` has the SHA-256
    of each name's file. ``faults`` says why each unusable photo was left out.
    ``aspect`` is the median ratio of width to height.
    """

    def __init__(
        self,
        folder: Path,
        paths: Sequence[Path],
        seed: str,
        masked: bool = False,
        verbose: bool = False,
    ) -> None:
        self._draw = _masked_face if masked else _whole_photo
        self._encoded = lru_cache(_PHOTOS_KEPT)(self._encode)
        progress = "Reading photos" if verbose else None
        names = {path: path.relative_to(folder).as_posix() for path in paths}
        self.faults: dict[Path, str] = {}
        self._first_digests: dict[Path, str] = {}

        def aspect_of(path: Path) -> float | None:
            if not is_plain(names[path]):
                self.faults[path] = "its name cannot be written in a table"
                return None
            try:
                width, height = Image.open(io.BytesIO(self._encoded(path))).size
            except ValueError as error:
                self.faults[path] = str(error)
                return None
            return width / height

        aspects = map_threads(aspect_of, paths, job_threads(-1), progress)
        self.aspect = median([aspect for aspect in aspects if aspect] or [1])
        self._paths = [path for path in paths if path not in self.faults]
        self.names = [_image_cell(names[path]) for path in self._paths]
        digests = [self._first_digests[path] for path in self._paths]
        self.digests = dict(zip(self.names, digests, strict=True))
        self.ids = [opaque_id(seed, name + self.digests[name]) for name in self.names]
        self.number_of_id = {id_: number for number, id_ in enumerate(self.ids)}

    def jpeg(self, number: int) -> bytes:
        """Return a photo's pixels, with none of its file's metadata."""
        return self._encoded(self._paths[number])

    def _encode(self, path: Path) -> bytes:
        encoded = io.BytesIO()
        self._draw(path).save(encoded, "JPEG", quality=92, subsampling="4:4:4")
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        if self._first_digests.setdefault(path, digest) != digest:
            raise ValueError("the file has changed since the server started")
        return encoded.getvalue()


def _image_cell(name: str) -> str:
    return name if as_cell(name) == name else f"./{name}"


def _whole_photo(path: Path) -> Image.Image:
    photo = Photo(path)
    image = Image.fromarray(photo.pixels(max(photo.size) / _LONG_SIDE))
    image.thumbnail((_LONG_SIDE, _LONG_SIDE), Image.Resampling.LANCZOS)
    return _in_srgb(image, path)


def _masked_face(path: Path) -> Image.Image:
    from .._mask.face_mask import FaceMaskTransformer  # Slow to import.

    masker = FaceMaskTransformer(_FACE_HEIGHT, on_no_face="nan", margin=0.04)
    try:
        (face,) = masker.fit_transform([path])
    except UnreadablePhotoError:
        _ = Photo(path).size  # Raises a shorter error, about this photo alone.
        raise
    if face is None:
        raise ValueError("no face was found")
    mask = Image.fromarray(face.mask * np.uint8(255))
    image = Image.new("RGB", mask.size, _PAGE_GREY)
    pixels = _in_srgb(Image.fromarray(face.pixels), path)
    image.paste(pixels, mask=mask.filter(ImageFilter.BoxBlur(1)))
    return image


def _in_srgb(image: Image.Image, path: Path) -> Image.Image:
    """Apply the file's colour profile, as a browser takes a plain JPEG to be sRGB."""
    with path.open("rb") as file:
        profile = getattr(read_header(file), "info", {}).get("icc_profile")
    if profile:
        with suppress(
            ImageCms.PyCMSError
        ):  # The profile is damaged, or is not for RGB.
            srgb = ImageCms.createProfile("sRGB")
            ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, inPlace=True)
    return image
