"""Tell which faces are unlike any that a model was fitted on."""

from typing import Any

import numpy as np
from scipy.stats import median_abs_deviation
from sklearn.metrics import euclidean_distances, pairwise_distances_argmin_min
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from .._core.records import Face
from .._landmarks.layouts import outline
from .._mask.alignment import fill_hull
from .._score.kernel_ridge import KernelRidgeCV
from .._score.repeats import group_repeats, have_repeats
from .parts import View, faces_of, has_own_regressor, regressor_of, trace_views

_N_NEAREST = 5
_USUAL_SHARE = 0.98
_FEWEST_FACES = 20  # Fewer do not show how far apart usual faces lie.
_BATCH = 1000
_N_BANDS = 4  # The lookup has one view, which is cut from the forehead to the chin.
_COPY_DISTANCE = 0.5  # As a share of the usual distance to the nearest other face.
_LEAST_SHOWN = 0.95  # The share of a face that must lie inside its photo.


def flag_unusual(model: Any, photos: Any) -> np.ndarray:
    """Flag the faces on which a model's score and interval cannot be trusted.

    In each view, a face's mean distance to its five nearest training faces is compared
    with those distances among the training faces. It is unusual if its worst view is
    worse than that of 98% of them, as with a mask, dark glasses or heavy blur. So is a
    face that the photo's edge cuts off, or that is bluer than it is red, as in a BGR
    array. Only these two are flagged by a model of fewer than 20 faces.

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
        False for a photo with no face, if the model lets those pass.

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
    """``flag_unusual`` for one batch after another, with its limit found once."""

    def __init__(self, model: Any) -> None:
        check_is_fitted(model)
        self._model, self._regressor = model, regressor_of(model)
        if not has_own_regressor(self._regressor):
            raise ValueError(
                "model must end in BlockNearestScoreRegressor or KernelRidgeCV; got "
                f"{type(self._regressor).__name__}."
            )
        self._training = self._regressor._training_rows().astype(np.float32)
        self._usual: np.ndarray | None = None

    def __call__(self, photos: Any) -> np.ndarray:
        features, views = trace_views(self._model, photos)
        faces = faces_of(views)
        if faces is None:
            raise ValueError("model must have a FaceMaskTransformer.")
        flags = np.array([face is not None and _is_spoilt(face) for face in faces])
        parts = self._parts(views)
        kept = np.flatnonzero([face is not None for face in faces])
        if parts and len(self._training) >= _FEWEST_FACES:
            for batch in gen_batches(len(kept), _BATCH) if len(kept) else ():
                rows = self._regressor._scaled(features[kept[batch]])
                flags[kept[batch]] |= self._is_far(rows.astype(np.float32), parts)
        return flags

    def overlap(self, photos: Any) -> tuple[np.ndarray, np.ndarray]:
        """Mark the copies of training photos, and the likely photos of their people."""
        features, _ = trace_views(self._model, photos)
        rows = np.nan_to_num(self._regressor._scaled(features)).astype(np.float32)
        _, nearest = pairwise_distances_argmin_min(rows, self._training)
        among = euclidean_distances(self._training[:_BATCH], self._training)
        # A face's distance to itself is not quite 0 after rounding.
        others = np.where(among > 0.05 * among.mean(), among, np.inf).min(axis=1)
        is_copy = nearest < _COPY_DISTANCE * np.median(others)
        return is_copy, have_repeats(rows, self._training)

    def _parts(self, views: list[View]) -> list[slice]:
        """List the columns to compare: not shape, which mostly follows the pose."""
        if isinstance(self._regressor, KernelRidgeCV):
            return [view.columns for view in views if view.faces and not view.is_shape]
        width = self._training.shape[1]
        return list(gen_batches(width, -(-width // _N_BANDS)))

    def _is_far(self, rows: np.ndarray, parts: list[slice]) -> np.ndarray:
        if self._usual is None:
            # A new person has no second photo among the training faces.
            people = group_repeats(self._training, n_seeds=_BATCH)
            is_same = people[:_BATCH, np.newaxis] == people
            self._usual = self._distances(self._training[:_BATCH], parts, is_same)
        middle = np.median(self._usual, axis=0)
        spread = median_abs_deviation(self._usual) + 0.02 * middle + 1e-12
        usual, new = (
            ((distances - middle) / spread).max(axis=1)
            for distances in (self._usual, self._distances(rows, parts, False))
        )
        limit = np.quantile(usual, _USUAL_SHARE, method="higher")
        # Among few faces, even the worst may by chance be quite ordinary.
        return new > max(limit, 3 + _FEWEST_FACES / len(usual))

    def _distances(
        self, rows: np.ndarray, parts: list[slice], is_left_out: Any
    ) -> np.ndarray:
        """Give the (rows, parts) mean distances to the nearest training faces."""
        means = []
        for part in parts:
            distances = euclidean_distances(rows[:, part], self._training[:, part])
            distances = np.where(is_left_out, distances.max(), distances)
            means.append(np.partition(distances, _N_NEAREST)[:, :_N_NEAREST].mean(1))
        return np.column_stack(means)


def _is_spoilt(face: Face) -> bool:
    whole = fill_hull(outline(face.landmarks), face.mask.shape[::-1])
    if face.mask.sum() < _LEAST_SHOWN * whole.sum():
        return True
    red, _, blue = face.pixels[face.mask].mean(axis=0)
    return bool(blue > red and not face._is_monochrome)
