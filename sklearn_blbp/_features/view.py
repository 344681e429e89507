"""Run a view: a transformer, or a pipeline of them, that turns faces into blocks.

This package's own steps are safe on threads, and their result depends only on the face
and on what they were fitted with, so it is cached. A user's step gets neither.
"""

import copy
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import gen_batches

from .._core.cache import CACHE, FEATURES
from .._core.opencv import cv2
from .._core.records import Face
from .._core.threads import kernel_threads, map_threads

_BATCH = 32


def steps_of(transformer: Any) -> list[Any]:
    """List the steps of a pipeline, with those of the pipelines within it."""
    if isinstance(transformer, Pipeline):
        return [inner for _, step in transformer.steps for inner in steps_of(step)]
    return [] if transformer in (None, "passthrough") else [transformer]


def fit_view(transformer: Any, faces: list[Any]) -> Any:
    """Fit a copy. Steps that only note the shape of their input need one face."""
    return clone(transformer).fit(faces[:1] if _is_fixed(transformer) else faces)


def _is_ours(transformer: Any) -> bool:
    return all(
        type(step).__module__.startswith("sklearn_blbp.")
        and not hasattr(step, "transformer")  # It could wrap a user's.
        for step in steps_of(transformer)
    )


def is_costly(transformer: Any) -> bool:
    """Tell whether a view has a step as slow as a neural network."""
    return any(getattr(step, "_is_costly", False) for step in steps_of(transformer))


def _is_fixed(transformer: Any) -> bool:
    return _is_ours(transformer) and not any(
        step._learns_from_images for step in steps_of(transformer)
    )


def view_key(transformer: Any) -> Hashable:
    """Name a fitted view in the cache. None if it has a user's step."""
    if not _is_ours(transformer):
        return None
    return joblib.hash(
        [
            (type(step), {k: v for k, v in vars(step).items() if k.endswith("_")})
            for step in steps_of(transformer)
        ]
    )


def map_blocks(
    finish: Callable[[np.ndarray], np.ndarray],
    transformer: Any,
    faces: Sequence[Any],
    in_grey: Sequence[bool],
) -> np.ndarray:
    """Join ``finish(blocks)`` over batches of (faces, blocks, bins).

    Only a batch at a time exists of the large results of the steps on the way.
    """
    # A costly step has a cache of its own.
    is_cached = _is_fixed(transformer) and not is_costly(transformer)
    key = view_key(transformer) if is_cached else None

    def run(rows: slice) -> np.ndarray:
        return finish(_blocks(transformer, key, faces[rows], in_grey[rows]))

    on_threads = _is_ours(transformer) and not is_costly(transformer)
    n_threads = kernel_threads() if on_threads else 1
    batches = list(gen_batches(len(faces), _BATCH))
    return np.concatenate(map_threads(run, batches, n_threads))


def _blocks(
    transformer: Any, key: Hashable, faces: Sequence[Any], in_grey: Sequence[bool]
) -> np.ndarray:
    keys = [
        key and getattr(face, "_key", None) and (face._key, grey, key)
        for face, grey in zip(faces, in_grey, strict=True)
    ]
    blocks: list[Any] = [CACHE.entries.get(key) for key in keys]
    if missing := [row for row, found in enumerate(blocks) if found is None]:
        inputs = [_as_input(faces[row], in_grey[row], keys[row]) for row in missing]
        made = np.asarray(transformer.transform(inputs), np.float32)
        made = made.reshape(len(made), -1, made.shape[-1])
        for row, values in zip(missing, made, strict=True):
            blocks[row] = values
            if keys[row]:
                CACHE.put(FEATURES, keys[row], values.copy())
    return np.array(blocks)


def _as_input(face: Any, in_grey: bool, key: Hashable) -> Any:
    """Drop the key of a face whose blocks are cached: its code maps need not be."""
    if in_grey:
        return grey_copy(face)
    return copy.copy(face)._keyed(None, face._folder) if key else face


def grey_copy(face: Face) -> Face:
    """Return the face without its colour."""
    grey = cv2.cvtColor(face.pixels, cv2.COLOR_RGB2GRAY)
    pixels = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    return replace(face, pixels=pixels)._keyed(None, face._folder)
