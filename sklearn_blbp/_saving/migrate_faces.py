"""Bring the steps that find faces from format 1 up to date."""

import numpy as np
from sklearn.base import BaseEstimator

from .._features.shape import FaceShapeTransformer
from .._mask.face_mask import FaceMaskTransformer
from .._mask.region import FaceRegionTransformer


def migrate_faces(step: BaseEstimator) -> None:
    """Keep one step on the features that it was fitted on.

    With own landmarks, format 1 cropped to the layout's own outline, counted text
    ``.pts`` files from 0, and took every point into the shape.
    """
    match step:
        case FaceMaskTransformer() if hasattr(step, "landmarker_"):
            step._format_1_ = True
            step._note_parameters()
        case FaceRegionTransformer():
            step._format_1_ = True
        case FaceShapeTransformer() if hasattr(step, "mean_shape_"):
            step.on_face_ = np.ones(len(step.mean_shape_), bool)
