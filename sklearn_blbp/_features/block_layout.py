"""Where a view's blocks lie on the face, for explanations and plots."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._core.records import Face
from .histogram_kernel import block_of_pixel


def output_grid(grid: tuple[int, int], mirrored: bool) -> tuple[int, int]:
    """Return the grid of a step's output. Mirroring keeps the left half and middle."""
    rows, columns = grid
    return rows, (columns + 1) // 2 if mirrored else columns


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
        return math.prod(output_grid(self.grid, self.mirrored))

    def on_grid(self, blocks: np.ndarray) -> np.ndarray:
        """Arrange the blocks' values on the grid. A pair's value fills both cells."""
        columns = np.arange(self.grid[1])
        if self.mirrored:
            columns = np.minimum(columns, columns[::-1])
        return blocks.reshape(self.grid[0], -1)[:, columns]

    def share_out(self, blocks: np.ndarray, leftward: Any = 0) -> np.ndarray:
        """Like ``on_grid``, but the two cells of a pair divide its value.

        The left cell gets half of the value plus ``leftward``, and the right the rest.
        """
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
    """Return where a view's blocks lie on the face, and the input of its last step.

    This package's steps answer through ``_layout``. Another step may have a ``grid_``
    of (rows, columns), which is taken to cover its input. Otherwise the layout is None.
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
