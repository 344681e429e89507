"""Open the photos, and choose those whose faces may inform the scores."""

from typing import Any

import numpy as np
from sklearn.base import clone

from .._model.parts import face_step, unwrap
from .._model.unusual import flag_outliers
from .._model.views import trace_views
from .._study.inspection import inspect_photos

_FEWEST_FACES = 5


def describe_faces(
    model: Any, photos: list[Any], n_jobs: int | None, verbose: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the features of the faces that are used, which those are, and a status.

    Only the model's transformers are fitted, and they never see a rating.
    """
    model = unwrap(clone(model))
    finder = face_step(model).fit(photos)
    findings = inspect_photos(photos, n_jobs, verbose, model=finder.landmarker_)
    status = np.array([finding.status for finding in findings], object)
    usable = np.flatnonzero([finding.usable for finding in findings])
    is_used = np.zeros(len(photos), bool)
    if len(usable) < _FEWEST_FACES:
        return np.empty((0, 0)), is_used, status

    faces = finder.transform([photos[row] for row in usable])
    features = np.asarray(model[1:-1].fit_transform(faces))
    _, views = trace_views(model, [photos[usable[0]]])
    is_unusual = flag_outliers(list(faces), features, views)
    status[usable[is_unusual]] += ", unusual"
    rows = features[~is_unusual].reshape(-1, features[0].size)
    is_used[usable[~is_unusual]] = len(rows) >= _FEWEST_FACES and np.ptp(rows, 0).any()
    return rows, is_used, status
