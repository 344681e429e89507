"""What drives a model's predictions, summed up over held-out faces."""

from collections import defaultdict
from statistics import mode
from typing import Any, NamedTuple

import numpy as np

from .._core.records import Face
from .._features.block_layout import locate_blocks
from .._landmarks.layouts import outline
from .._mask.alignment import fill_hull
from .._model.explanation import attribute_views
from .._model.parts import offers_of
from .._model.views import View, faces_of, trace_views


class ContributionMap(NamedTuple):
    """The mean size of each pixel's contribution, around the faces' mean landmarks."""

    sizes: np.ndarray  # In rating points for each 1% of the face's area.
    landmarks: np.ndarray


class Drivers:
    """Collects what each block of each view adds, fold after fold."""

    def __init__(self) -> None:
        self._shares: dict[int, dict[str, list[np.ndarray]]] = defaultdict(dict)
        self._steps: dict[str, list[Any]] = {}
        self._outlines: list[tuple[np.ndarray, tuple[int, ...]]] = []

    def add(self, fitted: Any, photos: Any, traits: dict[int, int]) -> None:
        """Split a model's predictions, if it is one that can be split."""
        if not offers_of(fitted).gives_attribution:
            return
        features, views = trace_views(fitted, photos)
        for trait, column in traits.items():
            if attribution := attribute_views(fitted, features, views, column):
                for view in views:
                    blocks = view.by_block(attribution.shares)
                    self._shares[trait].setdefault(view.name, []).append(blocks)
        self._note_faces(views)

    def extend(self, later: "Drivers") -> None:
        """Take in what was collected for another fold."""
        for trait, views in later._shares.items():
            for name, blocks in views.items():
                self._shares[trait].setdefault(name, []).extend(blocks)
        self._steps |= later._steps
        self._outlines += later._outlines

    def _note_faces(self, views: list[View]) -> None:
        self._steps |= {view.name: view.steps for view in views if view.faces}
        for face in filter(None, faces_of(views) or ()):
            centred = face.landmarks - np.divide(face.mask.shape[::-1], 2)
            self._outlines.append((centred, face.mask.shape))

    def view_shares(self, trait: int) -> dict[str, float]:
        """Return each view's covariance with the prediction, as a share of 1."""
        sums = {
            name: np.nan_to_num(np.concatenate([fold.sum(axis=1) for fold in folds]))
            for name, folds in self._shares[trait].items()
        }
        total = sum(sums.values())
        if not np.var(total):
            return {}
        return {
            name: np.cov(s, total, ddof=0)[0, 1] / np.var(total)
            for name, s in sums.items()
        }

    def _mean_face(self) -> Face:
        """Return a blank face with the mean landmarks, which shows nobody."""
        # Photos may come with landmarks of several layouts. The commonest is drawn.
        n_points = mode(len(points) for points, _ in self._outlines)
        usual = (face for face in self._outlines if len(face[0]) == n_points)
        points, shapes = zip(*usual, strict=True)
        height, width = np.rint(np.mean(shapes, axis=0)).astype(int).tolist()
        landmarks = np.mean(points, axis=0) + np.divide((width, height), 2)
        mask = fill_hull(outline(landmarks), (width, height))
        return Face(np.zeros((height, width, 3), np.uint8), mask, landmarks)

    def mean_map(self, trait: int) -> ContributionMap | None:
        """Spread the mean size of each block's contribution over the mean face."""
        if not self._outlines:
            return None
        face, maps = self._mean_face(), []
        for name, folds in self._shares[trait].items():
            steps = self._steps.get(name)
            layout = locate_blocks(steps, face)[0] if steps else None
            # A search can choose another grid in each fold.
            if layout and {fold.shape[1] for fold in folds} == {layout.n_blocks}:
                sizes = np.nanmean(np.abs(np.concatenate(folds)), axis=0)
                maps.append(layout.spread(layout.share_out(sizes), face))
        if not maps:
            return None
        sizes = np.sum(maps, axis=0, dtype=np.float32) * face.mask.sum() / 100
        return ContributionMap(sizes, face.landmarks)
