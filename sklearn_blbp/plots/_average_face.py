"""Plot the average of the highest rated faces, and of the lowest rated."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.interpolate import griddata
from sklearn.base import clone

from .._core.opencv import cv2
from .._core.records import Face
from .._core.validation import (
    as_ratings,
    as_samples,
    check_integer,
    number_people,
    trait_index,
    trait_names,
)
from .._mask.face_mask import FaceMaskTransformer, NoFaceError
from .._model.parts import face_step, find_face
from ._display import Display
from ._drawing import show_image

_FACE_HEIGHT = 280
# The y and x of each pixel of an average, from the centre of the face. There is room
# above the face for the hair.
_FRAME = np.s_[-262:178, -175:175]


@dataclass(eq=False, repr=False)
class AverageFaceDisplay(Display):
    """The average of the highest rated faces, beside the average of the lowest rated.

    Each face is warped to the mean landmarks of its set before the pixels are averaged,
    so an average has the mean shape and the mean colours of its faces. The two averages
    differ in everything that goes with the ratings in your photos, such as sex, age or
    lighting. They do not show what caused the ratings.

    The titles say how many photos were averaged. A person may be recognised in an
    average of few photos, so publish it only if you may publish the photos. Create the
    display with :meth:`from_photos`.

    Parameters
    ----------
    images : pair of uint8 arrays of shape (height, width, 3)
        The average of the highest rated faces, and of the lowest rated.
    ratings : pair of arrays
        The ratings of the photos in each average.

    Attributes
    ----------
    axes_ : array of two Axes
        The highest and the lowest average.
    figure_ : Figure
        The figure that holds them.

    Examples
    --------
    >>> from sklearn_blbp.datasets import make_rated_faces
    >>> faces = make_rated_faces(20, random_state=0)
    >>> display = AverageFaceDisplay.from_photos(faces.data, faces.target)
    >>> display.axes_[0].get_title().splitlines()[0]
    '10 highest rated photos'
    """

    images: Sequence[np.ndarray]
    ratings: Sequence[np.ndarray]

    @classmethod
    def from_photos(
        cls,
        photos: Any,
        ratings: Any,
        *,
        n_faces: int | None = None,
        target: int | str = 0,
        people: Any = None,
        model: Any = None,
        ax: Any = None,
    ) -> Self:
        """Average the faces at each end of the ratings. No other photo is read.

        Parameters
        ----------
        photos : sequence of shape (n_photos,)
            Photos, or pairs of a photo and its landmarks. A photo with no face is
            skipped, and the photo with the next rating takes its place.
        ratings : array or DataFrame of shape (n_photos,) or (n_photos, n_traits)
            Ratings or predictions. A photo with NaN is skipped.
        n_faces : int, default=None
            The number of faces in each average, at least 2. The default is a fifth of
            the photos, but from 10 to 50. An average has fewer faces if its half of the
            photos does not have enough.
        target : int or str, default=0
            The number or the name of the trait, if there are several.
        people : array of shape (n_photos,), default=None
            Who is in each photo, such as ``check_faces(photos).groups``. If it is
            given, each average takes at most one photo of a person.
        model : Pipeline or fitted search, default=None
            Find the landmarks as this model does.
        ax : Axes or sequence of two Axes, default=None
            As for :meth:`plot`.

        Returns
        -------
        display : AverageFaceDisplay
        """
        samples = as_samples(photos)
        table = as_ratings(ratings, len(samples))
        scores = table[:, trait_index(target, trait_names(ratings), table.shape[1])]
        people = number_people(people, len(samples))
        rising = np.argsort(scores, kind="stable")[: np.isfinite(scores).sum()]
        if n_faces is None:
            n_faces = int(np.clip(len(rising) // 5, 10, 50))
        check_integer("n_faces", n_faces, 2)
        step = FaceMaskTransformer() if model is None else clone(face_step(model))
        step.set_params(size=_FACE_HEIGHT, margin=0.45, memory=None)

        images, averaged = [], []
        for order in (rising[::-1], rising):
            half = order[: len(order) // 2]
            faces = _first_faces(step, samples, people, half, n_faces)
            images.append(_average(list(faces.values())))
            averaged.append(scores[list(faces)])
        return cls(images, averaged).plot(ax)

    def _draw(self, ax: Any) -> None:
        axes = self._make_panels(ax, 2, (5.4, 3.45))
        for panel, end, image, ratings in zip(
            axes, ("highest", "lowest"), self.images, self.ratings, strict=True
        ):
            title = f"{len(ratings)} {end} rated photos"
            show_image(panel, image, f"{title}\nMean rating {np.mean(ratings):.2f}")


def _first_faces(
    step: Any, samples: list[Any], people: np.ndarray, rows: np.ndarray, n_faces: int
) -> dict[int, Face]:
    """Go through ``rows`` until ``n_faces`` people have a face. Return them by row."""
    faces: dict[int, Face] = {}
    for row in rows:
        if len(faces) < n_faces and people[row] not in people[list(faces)]:
            with suppress(NoFaceError):
                faces[row] = find_face(step, samples[row])
    if len(faces) < 2:
        raise ValueError(
            "An average needs the faces of at least 2 people in the higher rated half "
            f"of the photos, and 2 in the lower rated half; one half has {len(faces)}."
        )
    return faces


def _average(faces: list[Face]) -> np.ndarray:
    """Warp each face to the mean landmarks, triangle by triangle, and average them."""
    if len(counts := {len(face.landmarks) for face in faces}) > 1:
        raise ValueError(
            "Faces can be averaged only if they have the same landmarks; got sets of "
            f"{sorted(counts)} points. Give landmarks of one kind for every photo."
        )
    # The faces are already level and equally high, but their widths differ.
    centres = [(np.array(face.mask.shape[::-1]) - 1) / 2 for face in faces]
    shapes = np.array([face.landmarks for face in faces]) - np.array(centres)[:, None]
    mean_shape = shapes.mean(axis=0)
    # A ring of fixed points outside the frame extends the warp to the hair.
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ring = 1.5 * _FACE_HEIGHT * np.column_stack([np.cos(angles), np.sin(angles)])
    ys, xs = np.mgrid[_FRAME]
    total = np.zeros((*xs.shape, 3))
    for face, centre, shape in zip(faces, centres, shapes, strict=True):
        start, end = np.vstack([mean_shape, ring]), np.vstack([shape, ring]) + centre
        sources = griddata(start, end, (xs, ys)).astype(np.float32)
        total += cv2.remap(
            face.pixels, sources, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
    return np.rint(total / len(faces)).astype(np.uint8)
