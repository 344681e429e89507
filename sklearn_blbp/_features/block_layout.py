"""Where a view's blocks lie on the face, for explanations and plots."""

from typing import Any, NamedTuple

import numpy as np

from .._core.records import Face
from .histogram_kernel import block_of_pixel


class BlockLayout(NamedTuple):
    """A grid of (rows, columns) over a region of a face.

    If ``mirrored``, a step gives one block for each left-right pair of the grid.
    """

    region: Face
    grid: tuple[int, int]
    mirrored: bool = False

    @property
    def n_blocks(self) -> int:
        """The number of blocks that the step gives."""
        rows, columns = self.grid
        return rows * ((columns + 1) // 2 if self.mirrored else columns)

    def on_grid(self, blocks: np.ndarray) -> np.ndarray:
        """Lay a value for each block in rows and columns. A pair repeats its value."""
        columns = np.arange(self.grid[1])
        if self.mirrored:
            columns = np.minimum(columns, columns[::-1])
        return blocks.reshape(self.grid[0], -1)[:, columns]

    def share_out(self, blocks: np.ndarray, leftward: Any = 0) -> np.ndarray:
        """Like ``on_grid``, but a pair splits its value, ``leftward`` from evenly."""
        if not self.mirrored:
            return self.on_grid(blocks)
        side = np.sign((self.grid[1] - 1) / 2 - np.arange(self.grid[1]))
        evenly = self.on_grid(blocks) / (1 + np.abs(side))
        return evenly + side * self.on_grid(leftward + np.zeros_like(blocks))

    def by_pixel(self, cells: np.ndarray) -> np.ndarray:
        """Give each pixel of the region the value of its cell of the grid."""
        return cells[np.ix_(*map(block_of_pixel, self.region.mask.shape, self.grid))]

    def corner_in(self, face: Face) -> tuple[int, int]:
        """Return the x and y of the region's first pixel in the whole face."""
        left, top = np.rint(face.landmarks[0] - self.region.landmarks[0]).astype(int)
        return int(left), int(top)

    def spread(self, cells: np.ndarray, face: Face) -> np.ndarray:
        """Spread each cell's value evenly over its pixels, on the whole face."""
        labels = self.by_pixel(np.arange(cells.size).reshape(self.grid))
        areas = np.bincount(labels.ravel())[labels]
        left, top = self.corner_in(face)
        canvas = np.zeros(face.mask.shape)
        window = canvas[top : top + labels.shape[0], left : left + labels.shape[1]]
        window[:] = cells.ravel()[labels] / areas
        return canvas


def locate_blocks(steps: list[Any], face: Face) -> tuple[BlockLayout | None, Any]:
    """Ask a view where its blocks lie, and give what its last step gets of the face.

    A step of ours answers through ``_layout``. Any other may have a ``grid_`` of
    (rows, columns), which then covers its face. Otherwise the blocks have no place.
    """
    region = given = face
    for step in steps[:-1]:
        given = step.transform([given])[0]
        region = given if isinstance(given, Face) else region
    last = steps[-1]
    if hasattr(last, "_layout"):
        return last._layout(region), given
    grid = getattr(last, "grid_", None)
    return BlockLayout(region, grid) if grid else None, given
