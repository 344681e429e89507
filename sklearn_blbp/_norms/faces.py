"""Open the photos, and choose those whose faces may inform the scores."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from .._model.parts import face_step, unwrap
from .._model.unusual import flag_outliers
from .._model.views import trace_views
from .._study.inspection import inspect_photos

_FEWEST_FACES = 5


class Described(NamedTuple):
    """What was seen in each photo. Only the photos that are used have features."""

    status: np.ndarray
    has_face: np.ndarray
    features: np.ndarray
    is_used: np.ndarray


def describe_faces(
    model: Any, photos: list[Any], n_jobs: int | None, verbose: int
) -> Described:
    """Fit the model's transformers, which never see a rating, to the usable photos."""
    model = unwrap(clone(model))
    finder = face_step(model).fit(photos)
    findings = inspect_photos(photos, n_jobs, verbose, model=finder.landmarker_)
    status = np.array([finding.status for finding in findings], object)
    has_face = np.array([finding.usable for finding in findings])
    usable, is_used = np.flatnonzero(has_face), np.zeros(len(photos), bool)
    if len(usable) < _FEWEST_FACES:
        return Described(status, has_face, np.empty((0, 0)), is_used)

    faces = finder.transform([photos[row] for row in usable])
    features = np.asarray(model[1:-1].fit_transform(faces))
    _, views = trace_views(model, [photos[usable[0]]])
    is_unusual = flag_outliers(list(faces), features, views)
    status[usable[is_unusual]] += ", unusual"
    rows = features[~is_unusual].reshape(-1, features[0].size)
    is_used[usable[~is_unusual]] = len(rows) >= _FEWEST_FACES and np.ptp(rows, 0).any()
    return Described(status, has_face, rows, is_used)
