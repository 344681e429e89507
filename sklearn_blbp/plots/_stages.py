"""Plot what each step of a pipeline makes of one photo."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._core.records import CodeMap, Face
from .._features.block_layout import BlockLayout, locate_blocks
from .._features.view import steps_of
from .._landmarks.sources import split_sample
from .._mask.face_mask import FaceMaskTransformer
from .._model.parts import face_step, find_face, unwrap
from .._photo.photo import Photo
from .._photo.resampling import move
from ._display import Display
from ._drawing import draw_grid, masked, show_image

_GRID_COLOURS = ("white", "cyan", "yellow", "magenta")


@dataclass(eq=False, repr=False)
class StagesDisplay(Display):
    """The stages of one photo: its landmarks, mask, texture codes and grid.

    Create the display with :meth:`from_estimator`.

    Parameters
    ----------
    photo : uint8 array of shape (height, width, 3)
        The upright photo.
    face : Face
        The aligned face.
    code_map : CodeMap
        The face's texture codes. If there are several planes, the first is drawn.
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

    photo: np.ndarray
    face: Face
    code_map: CodeMap
    grids: Sequence[tuple[Face, tuple[int, int]]]

    @classmethod
    def from_estimator(cls, model: Any, photo: Any, *, ax: Any = None) -> Self:
        """Draw what a model's steps make of one photo.

        Parameters
        ----------
        model : Pipeline or fitted search
            A pipeline like a preset, fitted or not. If it has several views, the
            display shows the grid of every view, and the codes of the first view.
        photo : path, array or PIL image
            One photo, or a pair of a photo and its landmarks.
        ax : Axes or sequence of four Axes, default=None
            As for :meth:`plot`.

        Returns
        -------
        display : StagesDisplay
        """
        face = find_face(face_step(model), photo)
        located = [locate_blocks(steps, face) for steps in _block_views(unwrap(model))]
        code_map = next((g for _, g in located if isinstance(g, CodeMap)), None)
        if code_map is None:
            raise ValueError(
                "model must have an LBPRotTransformer and a BlockHistogramTransformer."
            )
        grids = [(layout.region, layout.grid) for layout, _ in located if layout]
        pixels = Photo(split_sample(photo)[0]).pixels()
        return cls(pixels, face, code_map, grids).plot(ax)

    def _draw(self, ax: Any) -> None:
        on_photo, on_mask, on_codes, on_grid = self._make_panels(ax, 4, (12, 3.4))

        points = move(self.face.landmarks, self.face.to_photo)
        show_image(on_photo, self.photo, f"{len(points)} landmarks")
        on_photo.autoscale(False)
        on_photo.scatter(*points.T, s=min(400 / len(points), 5), c="lime", linewidths=0)

        show_image(on_mask, masked(self.face), "Mask")

        mask, n_codes = self.code_map.mask, self.code_map.n_codes
        codes = np.ma.array(self.code_map.codes.reshape(-1, *mask.shape)[0], mask=~mask)
        title = f"{n_codes} texture codes"
        show_image(on_codes, codes, title, vmin=0, vmax=n_codes - 1)

        sizes = ", ".join(dict.fromkeys(f"{r}×{c}" for _, (r, c) in self.grids))
        sees_all = any(
            region.mask.sum() > self.face.mask.sum() for region, _ in self.grids
        )
        pixels = self.face.pixels if sees_all else masked(self.face)
        show_image(on_grid, pixels, f"{sizes} blocks")
        for index, (region, grid) in enumerate(self.grids):
            corner = BlockLayout(region, grid).corner_in(self.face)
            colour = _GRID_COLOURS[index % len(_GRID_COLOURS)]
            draw_grid(on_grid, region.mask.shape, grid, corner, colors=colour, lw=0.7)


def _block_views(part: Any) -> Iterator[list[Any]]:
    """For each step that makes blocks, yield the steps from the face up to it."""
    so_far = []
    for step in steps_of(part):
        if not isinstance(step, FaceMaskTransformer):
            so_far.append(step)
        if hasattr(step, "_layout"):
            yield so_far.copy()
        members = [member for _, member in getattr(step, "transformer_list", ())]
        for inner in members or [getattr(step, "transformer", None)]:
            yield from (so_far[:-1] + steps for steps in _block_views(inner))
