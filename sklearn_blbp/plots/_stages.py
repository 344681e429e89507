"""One photo on its way through a pipeline."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from sklearn.pipeline import Pipeline

from .._core.records import CodeMap, Face
from .._core.validation import check_grid
from .._features.histogram import BlockHistogramTransformer
from .._features.lbp import LBPRotTransformer
from .._landmarks.sources import split_sample
from .._photo.photo import Photo
from .._photo.resampling import move
from ._drawing import draw_grid, masked, row_of_axes, show_image
from ._models import as_pipeline, cut_region, find_face, steps_of

_GRID_COLOURS = ("white", "cyan", "yellow", "magenta")


class StagesDisplay:
    """The stages of one photo: its landmarks, mask, texture codes and grid.

    Make one with :meth:`from_estimator`.

    Parameters
    ----------
    photo : uint8 array of shape (height, width, 3)
        The upright photo.
    face : Face
        Its aligned face.
    code_map : CodeMap
        Its codes. Of several planes, the first is drawn.
    grids : sequence of (Face, (int, int))
        Each region of the face that is cut into blocks, with its rows and columns.

    Attributes
    ----------
    axes_ : array of four Axes
        The panels.
    figure_ : Figure
        The figure that holds them.

    Examples
    --------
    >>> from skimage.data import astronaut
    >>> from sklearn_blbp import make_blbp_pipeline
    >>> display = StagesDisplay.from_estimator(make_blbp_pipeline(), astronaut())
    >>> [ax.get_title() for ax in display.axes_]
    ['468 landmarks', 'Mask', '36 texture codes', '8×8 blocks']
    """

    def __init__(
        self,
        photo: np.ndarray,
        face: Face,
        code_map: CodeMap,
        grids: Sequence[tuple[Face, tuple[int, int]]],
    ) -> None:
        self.photo = photo
        self.face = face
        self.code_map = code_map
        self.grids = grids

    @classmethod
    def from_estimator(cls, model: Any, photo: Any, *, ax: Any = None) -> Self:
        """Draw what a model's steps make of one photo.

        Parameters
        ----------
        model : Pipeline or fitted search
            A pipeline like either preset, fitted or not. Of several views, every
            grid is drawn, and the codes of the first.
        photo : path, array or PIL image
            One photo, or a pair of a photo and its landmarks.
        ax : Axes or sequence of four Axes, default=None
            As for :meth:`plot`.

        Returns
        -------
        display : StagesDisplay
        """
        pipeline = as_pipeline(model)
        views = list(_texture_views(pipeline))
        if not views:
            raise ValueError(
                "model must have an LBPRotTransformer and a BlockHistogramTransformer."
            )
        face = find_face(pipeline[0], photo)
        grids = [
            (cut_region(view, face), check_grid(blocks.n_blocks))
            for view, _, blocks in views
        ]
        _, codes, _ = views[0]
        (code_map,) = codes.transform([grids[0][0]])
        pixels = Photo(split_sample(photo)[0]).pixels()
        return cls(pixels, face, code_map, grids).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the four panels.

        Parameters
        ----------
        ax : Axes or sequence of four Axes, default=None
            Where to draw. One Axes is divided. By default, a new figure.

        Returns
        -------
        self : StagesDisplay
        """
        self.axes_ = row_of_axes(ax, 4, (12, 3.6))
        self.figure_ = self.axes_[0].figure
        on_photo, on_mask, on_codes, on_grid = self.axes_

        points = move(self.face.landmarks, self.face.to_photo)
        show_image(on_photo, self.photo, f"{len(points)} landmarks")
        on_photo.autoscale(False)
        on_photo.scatter(*points.T, s=min(400 / len(points), 5), c="lime", linewidths=0)

        show_image(on_mask, masked(self.face), "Mask")

        mask, n_codes = self.code_map.mask, self.code_map.n_codes
        codes = np.ma.array(self.code_map.codes.reshape(-1, *mask.shape)[0], mask=~mask)
        title = f"{n_codes} texture codes"
        show_image(on_codes, codes, title, vmin=0, vmax=n_codes - 1)

        self._draw_grids(on_grid)
        return self

    def _draw_grids(self, ax: Any) -> None:
        sizes = ", ".join(dict.fromkeys(f"{r}×{c}" for _, (r, c) in self.grids))
        sees_all = any(
            region.mask.sum() > self.face.mask.sum() for region, _ in self.grids
        )
        pixels = self.face.pixels if sees_all else masked(self.face)
        show_image(ax, pixels, f"{sizes} blocks")
        for index, (region, grid) in enumerate(self.grids):
            left, top = self.face.landmarks[0] - region.landmarks[0]
            colour = _GRID_COLOURS[index % len(_GRID_COLOURS)]
            draw_grid(ax, region.mask.shape, grid, (left, top), colors=colour, lw=0.7)


def _texture_views(pipeline: Pipeline) -> Iterator[tuple[Pipeline, Any, Any]]:
    """Yield each pipeline, at any depth, that counts codes, with those two steps."""
    for part in (pipeline, *pipeline.get_params().values()):
        if isinstance(part, Pipeline):
            for codes in steps_of(part, LBPRotTransformer):
                for blocks in steps_of(part, BlockHistogramTransformer):
                    yield part, codes, blocks
