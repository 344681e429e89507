"""Take from a model the steps and the faces that a display needs."""

import copy
from collections.abc import Iterator
from typing import Any

from sklearn.pipeline import Pipeline

from .._core.records import Face
from .._core.validation import describe
from .._landmarks.sources import split_sample
from .._mask.face_mask import FaceMaskTransformer, NoFaceError
from .._mask.region import FaceRegionTransformer


def as_pipeline(model: Any) -> Pipeline:
    """Return the pipeline from photos that ``model`` is, or that its search chose."""
    pipeline = getattr(model, "best_estimator_", model)
    if not (
        isinstance(pipeline, Pipeline) and isinstance(pipeline[0], FaceMaskTransformer)
    ):
        raise ValueError(
            "model must be a pipeline that starts with FaceMaskTransformer, or a "
            f"search over one that was fitted with refit; got {type(model).__name__}."
        )
    return pipeline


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


def steps_of(pipeline: Pipeline, kind: type) -> Iterator[Any]:
    """Yield the pipeline's own steps of one class."""
    return (step for _, step in pipeline.steps if isinstance(step, kind))


def cut_region(pipeline: Pipeline, face: Face) -> Face:
    """Return the part of the face on which the pipeline lays its blocks."""
    for step in steps_of(pipeline, FaceRegionTransformer):
        (face,) = step.transform([face])
    return face
