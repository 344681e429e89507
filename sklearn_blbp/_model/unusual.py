"""Tell which faces are unlike any that a model was fitted on."""

import math
from typing import Any

import numpy as np
from scipy.stats import median_abs_deviation
from sklearn.metrics import euclidean_distances
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from .._core.records import Face
from .._landmarks.layouts import outline
from .._mask.alignment import fill_hull
from .._repeats.look_alikes import group_look_alikes
from .parts import offers_of, regressor_of
from .views import View, faces_of, trace_views

_N_NEAREST = 5
_USUAL_SHARE = 0.98
_FEWEST_FACES = 20  # Fewer do not show how far apart usual faces lie.
_OUTLYING = 5  # In median deviations.
_BATCH = 1000
_N_BANDS = 4  # A model's only view is compared in bands, from the forehead to the chin.
_LEAST_SHOWN = 0.95  # The share of a face that must lie inside its photo.


def flag_unusual(model: Any, photos: Any) -> np.ndarray:
    """Flag the faces on which a model's score and interval cannot be trusted.

    In each view, we measure a face's mean distance to its five nearest training faces.
    The face is unusual if, in its worst view, it is further away than 98% of the
    training faces are from each other. Masks, dark glasses and heavy blur do that. This
    test needs a model that was fitted on at least 20 faces.

    A face is also unusual if the photo's edge cuts it off, or if it is more blue than
    red, as it is in a BGR array.

    A face that is not flagged may still come from another studio or another group of
    people, for which the model's interval need not hold.

    Parameters
    ----------
    model : Pipeline or fitted search
        A fitted pipeline that ends in one of this package's regressors.
    photos : sequence of shape (n_photos,)
        As for its ``predict``.

    Returns
    -------
    is_unusual : bool array of shape (n_photos,)
        With ``on_no_face="nan"``, it is False for a photo with no face.

    See Also
    --------
    check_faces : Finds the faults that need no model.

    Examples
    --------
    >>> from sklearn_blbp import datasets, make_blbp_pipeline
    >>> faces = datasets.make_rated_faces(30, random_state=0)
    >>> model = make_blbp_pipeline("accurate").fit(faces.data, faces.target)
    >>> flag_unusual(model, [faces.data[0], faces.data[0][..., ::-1]]).tolist()
    [False, True]
    """
    return UnusualFaces(model)(photos)


class UnusualFaces:
    """Does the work of ``flag_unusual``, and measures the training faces only once."""

    def __init__(self, model: Any) -> None:
        check_is_fitted(model)
        if not (known := offers_of(model).training_faces()):
            raise ValueError(
                "model must end in BlockNearestScoreRegressor or KernelRidgeCV; got "
                f"{type(regressor_of(model)).__name__}."
            )
        self._model, self._as_rows = model, known.as_rows
        self._training = known.rows.astype(np.float32)
        self._usual: np.ndarray | None = None

    def __call__(self, photos: Any) -> np.ndarray:
        features, views = trace_views(self._model, photos)
        faces = faces_of(views)
        if faces is None:
            raise ValueError("model must have a FaceMaskTransformer.")
        flags = np.array([face is not None and _is_spoilt(face) for face in faces])
        parts = _parts(views, features.shape[1], self._training.shape[1])
        kept = np.flatnonzero([face is not None for face in faces])
        if parts and len(self._training) >= _FEWEST_FACES:
            for batch in gen_batches(len(kept), _BATCH) if len(kept) else ():
                rows = self._as_rows(features[kept[batch]])
                flags[kept[batch]] |= self._is_far(rows.astype(np.float32), parts)
        return flags

    def _is_far(self, rows: np.ndarray, parts: list[slice]) -> np.ndarray:
        if self._usual is None:
            # Leave out a training face's own person, who would not be there for a new
            # face.
            people = group_look_alikes(self._training, n_seeds=_BATCH)
            is_same = people[:_BATCH, np.newaxis] == people
            self._usual = _distances(
                self._training[:_BATCH], self._training, parts, is_same
            )
        usual = _oddness(self._usual, self._usual)
        new = _oddness(_distances(rows, self._training, parts, False), self._usual)
        limit = np.quantile(usual, _USUAL_SHARE, method="higher")
        # Among few faces, even the worst may by chance be quite ordinary.
        return new > max(limit, 3 + _FEWEST_FACES / len(usual))


def flag_outliers(
    faces: list[Face], features: np.ndarray, views: list[View]
) -> np.ndarray:
    """Flag the faces that are spoilt, or far from the other people of their own set."""
    flags = np.array([_is_spoilt(face) for face in faces])
    rows = features.reshape(len(faces), -1)
    parts = _parts(views, features.shape[1], rows.shape[1])
    if not parts or len(faces) < _FEWEST_FACES:
        return flags
    people = group_look_alikes(rows, n_seeds=_BATCH)
    known = np.s_[:: math.ceil(len(rows) / _BATCH)]
    is_same = people[:, np.newaxis] == people[known]
    distances = _distances(rows, rows[known], parts, is_same)
    return flags | (_oddness(distances, distances) > _OUTLYING)


def _parts(views: list[View], n_columns: int, width: int) -> list[slice]:
    """List the columns to compare. Shape is left out, as it follows the pose."""
    parts = [view.columns for view in views if view.faces and not view.is_shape]
    if parts != [slice(0, n_columns)]:
        return parts
    return list(gen_batches(width, math.ceil(width / _N_BANDS)))


def _distances(
    rows: np.ndarray, known: np.ndarray, parts: list[slice], is_left_out: Any
) -> np.ndarray:
    """Return the (rows, parts) mean distances to the nearest of the known rows."""
    means = []
    for part in parts:
        distances = euclidean_distances(rows[:, part], known[:, part])
        distances = np.where(is_left_out, distances.max(), distances)
        means.append(np.partition(distances, _N_NEAREST)[:, :_N_NEAREST].mean(1))
    return np.column_stack(means)


def _oddness(distances: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Return how many median deviations beyond the usual each row's worst part is."""
    middle = np.median(usual, axis=0)
    spread = median_abs_deviation(usual) + 0.02 * middle + 1e-12
    return ((distances - middle) / spread).max(axis=1)


def _is_spoilt(face: Face) -> bool:
    whole = fill_hull(outline(face.landmarks), face.mask.shape[::-1])
    if face.mask.sum() < _LEAST_SHOWN * whole.sum():
        return True
    red, _, blue = face.pixels[face.mask].mean(axis=0)
    return bool(blue > red and not face._is_monochrome)
