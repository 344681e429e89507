"""Check that a user's landmarks are in the pixels of the photo that they came with.

Points from a smaller copy of a photo still lie inside it, so only the pixels can tell.
The points are refused if no face is seen where they lie, but a clear face is seen where
they would lie at another scale. OpenCV's cascade does this, as it needs no download.
"""

import math
import threading
from pathlib import Path
from typing import Any

import numpy as np

from .._core.opencv import cv2
from .._photo.photo import Photo
from .._photo.resampling import sample, view_to_photo
from .layouts import LAYOUTS, Box, face_box

_VIEW, _FACE = 76, 52  # The side of a close-up, and its face's height, in pixels.
# How far the cascade's box may lie from the landmarks', in face heights. The first
# notices a small error of scale. The second allows for a face whose box is off centre.
_RADII = 0.07, 0.12
_LEAST_VOTES = 14  # Nearly all faces get this many. Hair and background get fewer.
_MOST_ZOOM, _FINEST_STEP = 16, 0.015

_this_thread = threading.local()


def check_frame(points: np.ndarray, photo: Photo) -> None:
    """Raise a ValueError if the landmarks cannot belong to the photo as it is."""
    pixels = "{}×{} pixels".format(*photo.size)
    inside = ((points >= 0) & (points <= photo.size)).all(axis=1)
    if inside.mean() < 0.5 or np.ptp(points) > 4 * max(photo.size):
        raise ValueError(f"the landmarks lie outside its {pixels}")
    # The cascade's box is centred a little below the eyes. In a turned head, that point
    # is not the middle of the outline.
    layout = LAYOUTS[len(points)]
    eyes, mouth = points[layout.left_eye + layout.right_eye], points[layout.mouth]
    centre = 0.72 * eyes.mean(axis=0) + 0.28 * mouth.mean(axis=0)
    box = face_box(points)._replace(centre=centre)
    own = _votes_for_face(photo, box, zoom=1)
    if own.min() >= _LEAST_VOTES:
        return
    others = {zoom: _votes_for_face(photo, box, zoom) for zoom in _zooms(photo, box)}
    for radius in np.flatnonzero(own < _LEAST_VOTES):
        votes = {zoom: counts[radius] for zoom, counts in others.items()}
        zoom = max(votes, key=votes.__getitem__, default=1)
        if votes.get(zoom, 0) >= max(_LEAST_VOTES, 3 * own[radius]):
            raise ValueError(
                "the landmarks miss the face, and would fit it if multiplied by about "
                f"{zoom:.2g}; give them in this photo's {pixels}"
            )


def _zooms(photo: Photo, box: Box) -> list[float]:
    """List scales that move the face in small steps, and keep it in the photo."""
    distance = max(math.hypot(*box.centre), box.height)
    step = max(min(_RADII) * box.height / distance, _FINEST_STEP)
    larger = np.exp(np.arange(2 * step, math.log(_MOST_ZOOM), step))
    return [
        zoom
        for zoom in (*larger, *1 / larger)
        if zoom * box.height >= _FACE / 2 and (zoom * box.centre < photo.size).all()
    ]


def _votes_for_face(photo: Photo, box: Box, zoom: float) -> np.ndarray:
    """Count the windows that see a face within each radius of the box, once zoomed."""
    size, step = (_VIEW, _VIEW), zoom * box.height / _FACE
    view = sample(photo, view_to_photo(zoom * box.centre, box.angle, step, size), size)
    windows = _cascade().detectMultiScale(
        view, scaleFactor=1.1, minNeighbors=0, minSize=(44, 44), maxSize=(70, 70)
    )
    offsets = [
        math.dist((x + side / 2, y + side / 2), (_VIEW / 2, _VIEW / 2)) / _FACE
        for x, y, side, _ in windows
    ]
    return np.less.outer(offsets, _RADII).sum(axis=0)


def _cascade() -> Any:
    """Load the cascade once for each thread, as it cannot be shared."""
    if not hasattr(_this_thread, "cascade"):
        # Through memory, because OpenCV cannot open every path on Windows.
        path = Path(cv2.__file__).parent / "data/haarcascade_frontalface_alt2.xml"
        file = cv2.FileStorage(path.read_text("latin-1"), cv2.FILE_STORAGE_MEMORY)
        _this_thread.cascade = cv2.CascadeClassifier()
        _this_thread.cascade.read(file.getFirstTopLevelNode())
    return _this_thread.cascade
