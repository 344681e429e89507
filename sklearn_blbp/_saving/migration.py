"""Bring a model of format 1 up to date, so that it predicts as it did."""

import numpy as np
from sklearn.base import BaseEstimator

from .._core.base import StatelessImageTransformer, TakesImages
from .._features.block_pca import BlockPCATransformer
from .._features.shape import FaceShapeTransformer
from .._mask.face_mask import FaceMaskTransformer
from .._mask.region import FaceRegionTransformer
from .._score.kernel_ridge import KernelRidgeCV
from .._score.nearest import BlockNearestScoreRegressor


def migrate_format_1(step: BaseEstimator) -> None:
    """Upgrade one step in place."""
    is_fitted = any(name.endswith("_") for name in vars(step))
    is_stateless = isinstance(step, StatelessImageTransformer)
    if isinstance(step, TakesImages) and (is_fitted or is_stateless):
        step._note_parameters()
    match step:
        # With a user's landmarks, format 1 cropped to the layout's own outline, counted
        # text .pts files from 0, and used every point for the shape.
        case FaceMaskTransformer() if is_fitted:
            step._format_1_ = True
        case FaceRegionTransformer():
            step._format_1_ = True
        case FaceShapeTransformer() if is_fitted:
            step.on_face_ = np.ones(len(step.mean_shape_), bool)
        case BlockPCATransformer() if is_fitted:
            # Format 1 treated grey and colour faces alike.
            step.colour_imputer_, step.all_grey_ = None, False
        case BlockNearestScoreRegressor() if is_fitted:
            _migrate_lookup(step)
        case KernelRidgeCV():
            step.alphas = None
            if is_fitted:
                step.target_names_ = None


def _migrate_lookup(step: BlockNearestScoreRegressor) -> None:
    state = step.__dict__
    del state["n_faces_"]
    # Format 1 held (blocks, panels, bins, 64 faces), padded to whole panels.
    panels, ratings = state.pop("index_"), step.ratings_
    by_face = panels.transpose(1, 3, 0, 2).reshape(-1, *panels.shape[::2])
    histograms = by_face[: len(ratings)]
    has_face = ~np.isnan(histograms).all(axis=(1, 2))
    step.weights_, step.target_names_ = (np.ones(ratings.T.shape) * has_face).T, None
    step.__setstate__(state | {"histograms_": histograms})
    step._note_parameters()
