"""Trace which view of the face each of a regressor's features comes from."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion
from sklearn.utils import _safe_indexing

from .._core.records import Face
from .._features.block_pca import BlockPCATransformer
from .._features.view import steps_of
from .._mask.face_mask import FaceMaskTransformer
from .parts import all_steps

_UNIONS = FeatureUnion, ColumnTransformer


class View(NamedTuple):
    """One branch of a model, and the faces that it was given."""

    name: str
    # The steps after the face is found. A BlockPCATransformer's inner steps stand in
    # its place, and the transformer itself is ``pca``.
    steps: list[Any]
    pca: BlockPCATransformer | None
    faces: list[Face | None] | None  # None for a column that holds no photos.
    columns: slice  # Where its features are among the regressor's.
    gain: Any = 1  # The factor by which later steps multiply each of its features.

    @property
    def is_shape(self) -> bool:
        """Whether the view describes the landmarks, and not the pixels."""
        return any(getattr(step, "_describes_shape", False) for step in self.steps)

    @property
    def is_mixed(self) -> bool:
        """Whether its last step, such as PCA, mixes up earlier views or blocks."""
        return any(
            isinstance(step, (*_UNIONS, BlockPCATransformer)) or hasattr(step, "grid_")
            for step in self.steps[:-1]
        )

    def by_block(self, shares: np.ndarray) -> np.ndarray:
        """Sum the (photos, features) shares of a prediction over each of its blocks."""
        grid = getattr(self.steps[-1], "grid_", None) if self.steps else None
        n_blocks = len(self.pca.mean_) if self.pca else np.prod(grid or 1)
        return shares[:, self.columns].reshape(len(shares), n_blocks, -1).sum(axis=2)


def trace_views(model: Any, X: Any) -> tuple[Any, list[View]]:
    """Run photos through all steps but the last. Return the features and the views."""
    return _trace("face", all_steps(model)[:-1], X, None)


def faces_of(views: list[View]) -> list[Face | None] | None:
    """Return the faces of the first view that looks at photos."""
    return next((view.faces for view in views if view.faces), None)


def _trace(name: str, steps: list[Any], X: Any, faces: Any) -> tuple[Any, list[View]]:
    if steps and isinstance(steps[0], FaceMaskTransformer):
        X = steps[0].transform(X)
        return _trace(name, steps[1:], X, list(X))
    if len(steps) > 1 and isinstance(steps[-1], OneToOneFeatureMixin):
        return _rescale(steps[-1], *_trace(name, steps[:-1], X, faces))
    if len(steps) == 1 and isinstance(steps[0], _UNIONS):
        return _join(steps[0], X, faces)
    for step in steps:
        X = step.transform(X)
    pca = steps[-1] if steps and isinstance(steps[-1], BlockPCATransformer) else None
    if pca:
        steps = steps[:-1] + steps_of(pca.transformer_)
    features = X.toarray() if hasattr(X, "toarray") else np.asanyarray(X)
    return features, [View(name, steps, pca, faces, slice(0, features.shape[1]))]


def _rescale(scaler: Any, features: Any, views: list[View]) -> tuple[Any, list[View]]:
    """Follow the views through a step that changes each column on its own."""
    table = pd.DataFrame(features, columns=getattr(scaler, "feature_names_in_", None))
    scaled = np.asarray(scaler.transform(table))
    nudge = 0.01
    gains = (np.asarray(scaler.transform(table[:1] + nudge))[0] - scaled[0]) / nudge
    return scaled, [v._replace(gain=v.gain * gains[v.columns]) for v in views]


def _join(union: Any, X: Any, faces: Any) -> tuple[Any, list[View]]:
    """Put the features of a union's parts side by side, as the union does."""
    parts, views, start = [], [], 0
    for name, transformer, inputs in _members(union, X):
        weight = (union.transformer_weights or {}).get(name, 1)
        features, inner_views = _trace(name, steps_of(transformer), inputs, faces)
        for view in inner_views:
            columns = slice(start + view.columns.start, start + view.columns.stop)
            views.append(view._replace(columns=columns, gain=weight * view.gain))
        parts.append(features if weight == 1 else weight * features)
        start += features.shape[1]
    return np.hstack(parts), views


def _members(union: Any, X: Any) -> Iterator[tuple[str, Any, Any]]:
    """Yield the name, transformer and input of each part that gives features."""
    if isinstance(union, FeatureUnion):
        yield from ((*part, X) for part in union.transformer_list if part[1] != "drop")
        return
    table = X if hasattr(X, "shape") else np.array(X, object)
    for name, transformer, columns in union.transformers_:
        if union.output_indices_[name].stop > union.output_indices_[name].start:
            yield name, transformer, _safe_indexing(table, columns, axis=1)
