"""Bring the later steps from format 1 up to date."""

from sklearn.base import BaseEstimator

from .._core.base import FittedParameters, StatelessImageTransformer
from .._score.nearest import BlockNearestScoreRegressor


def migrate_features(step: BaseEstimator) -> None:
    """Upgrade one step in place."""
    state = vars(step)
    if isinstance(step, BlockNearestScoreRegressor) and "index_" in state:
        # Format 1 held (blocks, panels, bins, 64 faces), padded to whole panels.
        panels = state.pop("index_")
        by_face = panels.transpose(1, 3, 0, 2).reshape(-1, *panels.shape[::2])
        step.__setstate__(state | {"histograms_": by_face[: len(step.ratings_)]})
    is_fitted = any(name.endswith("_") for name in state)
    if isinstance(step, FittedParameters) and (
        is_fitted or isinstance(step, StatelessImageTransformer)
    ):
        step._note_parameters()
