"""Find a model's steps, however they are nested in pipelines and searches."""

import copy
from typing import Any

from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object

from .._core.records import Face
from .._core.validation import describe
from .._features.view import steps_of
from .._landmarks.sources import split_sample
from .._mask.face_mask import FaceMaskTransformer, NoFaceError
from .._score.base import FaceRegressor


def is_search(estimator: Any) -> bool:
    """Tell whether the estimator is a search, such as a ``GridSearchCV``."""
    return all(hasattr(estimator, name) for name in ("estimator", "cv", "refit"))


def all_steps(model: Any) -> list[Any]:
    """List a model's steps, with each search replaced by the estimator that it chose.

    A search that is not fitted is replaced by the estimator that it will try.
    """
    steps = []
    for step in steps_of(model):
        if is_search(step):
            steps += all_steps(getattr(step, "best_estimator_", step.estimator))
        else:
            steps.append(step)
    return steps


def unwrap(model: Any) -> Pipeline:
    """Return the model as one flat pipeline, which shares the model's steps."""
    return Pipeline([(f"step{n}", step) for n, step in enumerate(all_steps(model))])


def regressor_of(model: Any) -> Any:
    """Return the model's last step."""
    return all_steps(model)[-1]


def offers_of(model: Any) -> FaceRegressor:
    """Return the model's regressor, so that the caller can ask what it offers.

    For another library's regressor, return the base class, which offers nothing.
    """
    regressor = regressor_of(model)
    return regressor if isinstance(regressor, FaceRegressor) else FaceRegressor()


def face_step(model: Any) -> FaceMaskTransformer:
    """Return the first step, which must turn photos into faces."""
    first = all_steps(model)[0]
    if first is model or not isinstance(first, FaceMaskTransformer):
        raise ValueError(
            "model must be a pipeline that starts with FaceMaskTransformer, or a "
            f"search over one that was fitted with refit; got {type(model).__name__}."
        )
    return first


def photo_input(model: Any) -> tuple[FaceMaskTransformer | None, Any]:
    """Return the step that finds faces, and its column if the model takes a table."""
    first = all_steps(model)[0]
    columns = getattr(first, "transformers_", getattr(first, "transformers", None))
    for _, transformer, column in columns or [("photos", first, None)]:
        for step in all_steps(transformer):
            if isinstance(step, FaceMaskTransformer):
                return step, column[0] if isinstance(column, list) else column
    return None, None


def find_face(step: FaceMaskTransformer, photo: Any) -> Face:
    """Find one photo's face with a copy of the step, which need not be fitted."""
    step = copy.copy(step).set_params(on_no_face="nan", verbose=0)
    if not hasattr(step, "landmarker_"):
        step.fit([photo])
    (face,) = step.transform([photo])
    if face is None:
        name = describe(split_sample(photo)[0], 0)
        raise NoFaceError(f"No face was found in {name}.")
    return face


def fit_copy(model: Any, X: Any, y: Any, people: Any = None) -> Any:
    """Fit a copy of a model, and pass ``people`` to each part that takes ``groups``."""
    model = clone(model)
    if people is None:
        return model.fit(X, y)
    if len(set(people)) < len(people):
        for search in filter(is_search, [model, *model.get_params().values()]):
            # A cv that is a number would put one person's photos in several folds.
            if isinstance(search.cv, int | None):
                search.cv = GroupKFold(min(search.cv or 5, len(set(people))))
    with config_context(enable_metadata_routing=True):
        if get_routing_for_object(model).consumes("fit", ["groups"]):
            return model.fit(X, y, groups=people)
    return model.fit(X, y)
