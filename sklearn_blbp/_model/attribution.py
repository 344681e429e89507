"""Split predictions into what each block of each view adds."""

from typing import Any, NamedTuple

import numpy as np

from .._core.threads import blas_threads_for
from .._score.nearest import BlockNearestScoreRegressor
from .parts import View


class Attribution(NamedTuple):
    """Each photo's prediction, before clipping, is ``baseline`` plus its ``shares``."""

    baseline: float
    shares: list[np.ndarray]  # For each view, (photos, blocks).
    slopes: np.ndarray | None  # Of kernel ridge, (photos, features).


def attribute(
    regressor: Any, features: np.ndarray, views: list[View], target: int
) -> Attribution:
    """Split one trait's predictions for the output of ``trace_views``."""
    if isinstance(regressor, BlockNearestScoreRegressor):
        return _attribute_lookup(regressor, features, target)
    with blas_threads_for(len(features) * regressor.centres_.size):
        baseline, slopes = regressor._mean_slopes(features, target)
    by_feature = slopes * (features - regressor.mean_)
    shares = [
        by_feature[:, view.columns].reshape(len(features), _n_blocks(view), -1).sum(2)
        for view in views
    ]
    return Attribution(baseline, shares, slopes)


def _attribute_lookup(
    lookup: BlockNearestScoreRegressor, features: np.ndarray, target: int
) -> Attribution:
    scores, votes = (
        np.atleast_3d(values)[..., target]
        for values in lookup._block_votes(lookup._check_queries(features))
    )
    mean, slope, intercept = (
        np.ravel(value)[target % np.size(value)]
        for value in (lookup.mean_rating_, lookup.slope_, lookup.intercept_)
    )
    shares = slope * np.nan_to_num(scores - mean) * votes / votes.sum(1, keepdims=True)
    return Attribution(float(slope * mean + intercept), [shares], None)


def _n_blocks(view: View) -> int:
    if view.pca:
        return len(view.pca.mean_)
    grid = getattr(view.steps[-1], "grid_", None) if view.steps else None
    return grid[0] * grid[1] if grid else 1
