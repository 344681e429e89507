"""Take a model apart: its pipeline, the step that finds faces, and its views."""

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import _safe_indexing

from .._core.records import Face
from .._core.validation import describe
from .._features.block_pca import BlockPCATransformer
from .._features.view import steps_of
from .._landmarks.sources import split_sample
from .._mask.face_mask import FaceMaskTransformer, NoFaceError
from .._score.base import FaceRegressor
from .._score.kernel_ridge import KernelRidgeCV


class View(NamedTuple):
    """One branch of a model, and what it makes of some photos."""

    name: str
    # The steps from the face on. A BlockPCATransformer is replaced by those within it.
    steps: list[Any]
    pca: BlockPCATransformer | None
    faces: list[Face | None] | None  # None for a column that holds no photos.
    columns: slice  # Its features among the regressor's.
    weight: float

    @property
    def is_shape(self) -> bool:
        """Whether the view describes the landmarks, and not the pixels."""
        return any(getattr(step, "_describes_shape", False) for step in self.steps)


def unwrap(model: Any) -> Any:
    """Return the estimator that a fitted search chose, or else the model itself."""
    while hasattr(model, "best_estimator_"):
        model = model.best_estimator_
    return model


def face_step(model: Any) -> FaceMaskTransformer:
    """Return the step that turns the model's photos into faces."""
    pipeline = unwrap(model)
    first = steps_of(pipeline)[0] if isinstance(pipeline, Pipeline) else None
    if not isinstance(first, FaceMaskTransformer):
        raise ValueError(
            "model must be a pipeline that starts with FaceMaskTransformer, or a "
            f"search over one that was fitted with refit; got {type(model).__name__}."
        )
    return first


def regressor_of(model: Any) -> Any:
    """Return the model's last step."""
    last = steps_of(unwrap(model))[-1]
    return last if last is unwrap(last) else regressor_of(last)


def has_own_regressor(model: Any) -> bool:
    """Tell whether the model ends in one of this package's regressors."""
    return isinstance(regressor_of(model), FaceRegressor)


def photo_column(model: Any) -> Any:
    """Name the column of photos, if the model starts with a ``ColumnTransformer``."""
    while hasattr(model, "estimator"):  # A search.
        model = model.estimator
    for _, transformer, column in getattr(steps_of(model)[0], "transformers", ()):
        if any(isinstance(step, FaceMaskTransformer) for step in steps_of(transformer)):
            return column[0] if isinstance(column, list) else column
    return None


def faces_of(views: list[View]) -> list[Face | None] | None:
    """Return the faces of the first view that looks at photos."""
    return next((view.faces for view in views if view.faces), None)


def gives_intervals(model: Any) -> bool:
    """Tell whether the model's ``predict`` takes a ``coverage``."""
    return isinstance(steps_of(unwrap(model))[-1], KernelRidgeCV)


def find_face(step: FaceMaskTransformer, photo: Any) -> Face:
    """Find one photo's face as the step does, fitted or not, leaving it unchanged."""
    step = copy.copy(step).set_params(on_no_face="nan", verbose=0)
    if not hasattr(step, "landmarker_"):
        step.fit([photo])
    (face,) = step.transform([photo])
    if face is None:
        name = describe(split_sample(photo)[0], 0)
        raise NoFaceError(f"No face was found in {name}.")
    return face


def trace_views(model: Any, X: Any) -> tuple[Any, list[View]]:
    """Run photos up to the regressor. Return its features, and their views."""
    views, parts, start = [], [], 0
    for view, features in _branches("face", steps_of(unwrap(model))[:-1], X, None, 1):
        views.append(view._replace(columns=slice(start, start + features.shape[1])))
        parts.append(features if view.weight == 1 else view.weight * features)
        start += features.shape[1]
    if len(views) > 1 and not isinstance(regressor_of(model), KernelRidgeCV):
        # Other regressors cannot tell apart the views that they were given as one row.
        views = [View("features", [], None, faces_of(views), slice(0, start), 1)]
    return parts[0] if len(parts) == 1 else np.hstack(parts), views


def _branches(
    name: str, steps: list[Any], X: Any, faces: Any, weight: float
) -> Iterator[tuple[View, Any]]:
    if steps and isinstance(steps[0], FaceMaskTransformer):
        X, steps = steps[0].transform(X), steps[1:]
        faces = list(X)
    if len(steps) == 1 and isinstance(steps[0], FeatureUnion | ColumnTransformer):
        weights = steps[0].transformer_weights or {}
        for part, transformer, columns in _members(steps[0], X):
            own = weight * weights.get(part, 1)
            yield from _branches(part, steps_of(transformer), columns, faces, own)
        return
    for step in steps:
        X = step.transform(X)
    pca = steps[-1] if steps and isinstance(steps[-1], BlockPCATransformer) else None
    if pca:
        steps = steps[:-1] + steps_of(pca.transformer_)
    features = X.toarray() if hasattr(X, "toarray") else np.asanyarray(X)
    yield View(name, steps, pca, faces, slice(0), weight), features


def _members(union: Any, X: Any) -> Iterator[tuple[str, Any, Any]]:
    """Yield the name, transformer and input of each part that gives features."""
    if isinstance(union, FeatureUnion):
        yield from ((*part, X) for part in union.transformer_list if part[1] != "drop")
        return
    table = X if hasattr(X, "shape") else np.array(X, object)
    for name, transformer, columns in union.transformers_:
        if union.output_indices_[name].stop > union.output_indices_[name].start:
            yield name, transformer, _safe_indexing(table, columns, axis=1)
