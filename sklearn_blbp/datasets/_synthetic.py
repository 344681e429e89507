"""Synthetic rated faces, for the demo, the examples and the tests."""

from typing import Any

import numpy as np
from matplotlib.cbook import get_sample_data
from skimage.data import astronaut
from sklearn.utils import Bunch, check_random_state

from .._core.opencv import cv2
from .._core.validation import check_integer
from .._photo.photo import Photo
from .._photo.resampling import view_to_photo, warp

_SIDE = 256
_FACE_HEIGHT = 150
_MOST_BLEMISHES = 500
# Patches of bare skin, as x and y from the face's centre, half the width and half the
# height. The unit is the height of the face.
_SKIN = np.array(
    [
        (-0.26, 0.1, 0.1, 0.13),
        (0.26, 0.1, 0.1, 0.13),
        (0, -0.36, 0.25, 0.07),
        (0, 0.4, 0.13, 0.05),
    ]
)


def make_rated_faces(n_samples: int = 100, *, random_state: Any = None) -> Bunch:
    """Generate photos with synthetic blemishes, which lower a synthetic score.

    Each photo is one of two public-domain portraits, which ship with scikit-image and
    matplotlib, varied in pose and light. Nobody rated them: the score is 5 for no
    blemish and 1 for 500, plus noise. It says nothing about the two people.

    Parameters
    ----------
    n_samples : int, default=100
        The number of photos.
    random_state : int, RandomState or None, default=None
        An int makes the result repeatable.

    Returns
    -------
    faces : Bunch
        ``data`` is a uint8 array of shape (n_samples, 256, 256, 3), ``target`` holds
        the synthetic scores, and ``portrait`` is 0 or 1 for each photo's source.

    Examples
    --------
    >>> faces = make_rated_faces(4, random_state=0)
    >>> faces.data.shape, faces.target.shape
    ((4, 256, 256, 3), (4,))
    """
    check_integer("n_samples", n_samples, 1)
    random = check_random_state(random_state)
    hopper = Photo(get_sample_data("grace_hopper.jpg", asfileobj=False)).pixels()
    portraits = [
        _centred(astronaut(), centre=(224, 123), angle=0.06, face_height=103),
        _centred(hopper, centre=(265, 231), angle=-0.05, face_height=201),
    ]

    sources = np.arange(n_samples) % len(portraits)
    n_blemishes = random.randint(_MOST_BLEMISHES + 1, size=n_samples)
    photos = np.empty((n_samples, _SIDE, _SIDE, 3), np.uint8)
    for photo, source, count in zip(photos, sources, n_blemishes, strict=True):
        photo[:] = _vary(_blemish(portraits[source], count, random), random)
    scores = 5 - 4 * n_blemishes / _MOST_BLEMISHES + random.normal(0, 0.15, n_samples)
    return Bunch(data=photos, target=scores.clip(1, 5), portrait=sources)


def _centred(
    pixels: np.ndarray, centre: tuple[int, int], angle: float, face_height: int
) -> np.ndarray:
    size, step = (_SIDE, _SIDE), face_height / _FACE_HEIGHT
    return warp(pixels, view_to_photo(np.array(centre), angle, step, size), size)


def _blemish(
    pixels: np.ndarray, count: int, random: np.random.RandomState
) -> np.ndarray:
    spots = np.zeros(pixels.shape[:2], np.float32)
    for patch in _SKIN[random.choice(len(_SKIN), count, p=(0.3, 0.3, 0.3, 0.1))]:
        offset = patch[:2] + patch[2:] * random.uniform(-1, 1, 2)
        x, y = (_SIDE / 2 + _FACE_HEIGHT * offset).astype(int).tolist()
        spots[y, x] = 3
    strength = cv2.GaussianBlur(spots, (0, 0), 0.8).clip(0, 1)[..., np.newaxis]
    # A blemish takes away more green and blue than red.
    return pixels * (1 - strength * (0.15, 0.35, 0.35))


def _vary(pixels: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    size = (_SIDE, _SIDE)
    centre = _SIDE / 2 + random.uniform(-10, 10, 2)
    pose = view_to_photo(
        centre, random.uniform(-0.2, 0.2), random.uniform(0.9, 1.1), size
    )
    side_light = np.linspace(-1, 1, _SIDE)[:, np.newaxis] * random.uniform(-0.2, 0.2)
    lit = warp(pixels, pose, size) * (random.uniform(0.75, 1.05) + side_light)
    return np.rint(lit).clip(0, 255)
