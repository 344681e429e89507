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


class View:
    """A transformer, and the kinds of work that its steps do."""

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
    def fit(cls, transformer: Any, faces: list[Any]) -> "View":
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

        def run(rows: slice) -> np.ndarray:
            return finish(self._blocks(faces[rows], in_grey[rows]))

        on_threads = self.work <= {Work.PER_IMAGE, Work.LEARNT}
        n_threads = kernel_threads() if on_threads else 1
        batches = list(gen_batches(len(faces), _BATCH))
        return np.concatenate(map_threads(run, batches, n_threads))

    def _blocks(self, faces: Sequence[Any], in_grey: Sequence[bool]) -> np.ndarray:
        if self.work != {Work.PER_IMAGE}:
            return self._transform(faces, in_grey)
        keys = [
            derived_key(face, self.name, grey)
            for face, grey in zip(faces, in_grey, strict=True)
        ]

        def make(rows: list[int]) -> list[np.ndarray]:
            # A copy has no cache key, so the intermediate code maps are not cached.
            # Only the final blocks are reused.
            copies = [replace(faces[i]) if keys[i] else faces[i] for i in rows]
            made = self._transform(copies, [in_grey[i] for i in rows])
            return [blocks.copy() for blocks in made]

        return np.array(look_up_many(FEATURES, keys, make))

    def _transform(self, faces: Sequence[Any], in_grey: Sequence[bool]) -> np.ndarray:
        inputs = [
            grey_copy(face) if grey else face
            for face, grey in zip(faces, in_grey, strict=True)
        ]
        blocks = np.asarray(self.transformer.transform(inputs), np.float32)
        return blocks.reshape(len(blocks), -1, blocks.shape[-1])


def _fitted_attributes(step: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(step).items() if name.endswith("_")}


def grey_copy(face: Face) -> Face:
    """Return the face without its colour."""
    grey = cv2.cvtColor(face.pixels, cv2.COLOR_RGB2GRAY)
    pixels = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    return replace(face, pixels=pixels)._keyed(derived_key(face, "grey"))
