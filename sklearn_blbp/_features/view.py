"""Run a view: a transformer, or a pipeline of them, that turns faces into blocks.

This package's steps declare what their result depends on, so they can be cached and run
on threads. Nothing is known about a user's step, so a view with one gets neither.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import gen_batches

from .._core.base import Work, work_of
from .._core.cache import FEATURES, look_up_many
from .._core.opencv import cv2
from .._core.records import Face, derived_key
from .._core.threads import kernel_threads, map_threads

_BATCH = 32


def steps_of(transformer: Any) -> list[Any]:
    """List the steps of a pipeline, with those of the pipelines within it."""
    if isinstance(transformer, Pipeline):
        return [inner for _, step in transformer.steps for inner in steps_of(step)]
    return [] if transformer in (None, "passthrough") else [transformer]


class ViewRunner:
    """Runs a view, with the caching and the threads that its steps allow."""

    def __init__(self, transformer: Any) -> None:
        self.transformer = transformer
        self.work = set(map(work_of, steps_of(transformer)))

    @cached_property
    def name(self) -> str | None:
        """The view's name in the cache, or None if it has a user's step."""
        if Work.UNKNOWN in self.work:
            return None
        steps = steps_of(self.transformer)
        return joblib.hash([(type(step), _fitted_attributes(step)) for step in steps])

    @classmethod
    def fit(cls, transformer: Any, faces: list[Any]) -> "ViewRunner":
        """Fit a copy. Steps that only note the shape of their input need one face."""
        learns_nothing = cls(transformer).work <= {Work.PER_IMAGE, Work.NETWORK}
        return cls(clone(transformer).fit(faces[:1] if learns_nothing else faces))

    def map_blocks(
        self,
        finish: Callable[[np.ndarray], np.ndarray],
        faces: Sequence[Any],
        in_grey: Sequence[bool],
    ) -> np.ndarray:
        """Apply ``finish`` to batches of (faces, blocks, bins), and join the results.

        The steps' intermediate results are large, so only a few batches exist at once.
        """
        inputs = list(zip(faces, in_grey, strict=True))
        batches = [inputs[rows] for rows in gen_batches(len(inputs), _BATCH)]
        on_threads = self.work <= {Work.PER_IMAGE, Work.LEARNT}
        n_threads = kernel_threads() if on_threads else 1
        finished = map_threads(lambda b: finish(self._blocks(b)), batches, n_threads)
        return np.concatenate(finished)

    def _blocks(self, batch: list[tuple[Any, bool]]) -> np.ndarray:
        is_cached = self.work == {Work.PER_IMAGE}
        keys = [derived_key(*item, self.name) if is_cached else None for item in batch]

        def as_input(row: int) -> Any:
            face, in_grey = batch[row]
            # A copy has no cache key, so the intermediate code maps are not cached.
            # Only the final blocks are reused.
            face = replace(face) if keys[row] else face
            return grey_copy(face) if in_grey else face

        def make(rows: list[int]) -> list[np.ndarray]:
            made = self.transformer.transform([as_input(row) for row in rows])
            made = np.asarray(made, np.float32)
            return [blocks.reshape(-1, made.shape[-1]).copy() for blocks in made]

        return np.array(look_up_many(FEATURES, keys, make))


def _fitted_attributes(step: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(step).items() if name.endswith("_")}


def grey_copy(face: Face) -> Face:
    """Return the face without its colour."""
    grey = cv2.cvtColor(face.pixels, cv2.COLOR_RGB2GRAY)
    pixels = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    return replace(face, pixels=pixels)._keyed(derived_key(face, "grey"))
