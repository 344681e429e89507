"""Count codes in a grid of blocks."""

from functools import lru_cache

import numpy as np

from .._core.jit import kernel
from .._core.records import CodeMap


@lru_cache(maxsize=4096)
def block_of_pixel(n_pixels: int, n_blocks: int) -> np.ndarray:
    """Cut a side into equal blocks, and find the block under each pixel's centre."""
    twice_centres = 2 * np.arange(n_pixels) + 1
    return (twice_centres * n_blocks // (2 * n_pixels)).astype(np.uint32)


def count_codes(code_map: CodeMap, grid: tuple[int, int], overlap: bool) -> np.ndarray:
    """Return the (rows, columns, planes * codes) votes of the pixels in the mask."""
    height, width = code_map.mask.shape
    codes, weights = code_map.codes.reshape(-1, height, width), code_map.weights
    rows, columns = (2 * grid[0], 2 * grid[1]) if overlap else grid
    vote_type = np.int32 if weights is None else np.float32
    votes = np.zeros((rows, columns, len(codes) * code_map.n_codes), vote_type)
    _count(
        codes,
        None if weights is None else weights.reshape(codes.shape),
        code_map.mask.copy(),  # Any other memory layout would compile a second kernel.
        block_of_pixel(height, rows),
        block_of_pixel(width, columns),
        votes,
    )
    return _share_quarters(votes) if overlap else votes.astype(np.float32)


@kernel
def _count(
    codes: np.ndarray,
    weights: np.ndarray | None,
    mask: np.ndarray,
    block_rows: np.ndarray,
    block_columns: np.ndarray,
    votes: np.ndarray,
) -> None:
    n_planes, height, width = codes.shape
    n_bins = votes.shape[2]
    # Unsigned indexes spare numba its check for negative ones.
    starts = (block_columns * n_bins).astype(np.uint32)
    for plane in range(n_planes):
        for row in range(height):
            bins = votes[block_rows[row]].ravel()[plane * (n_bins // n_planes) :]
            for column in range(width):
                if mask[row, column]:
                    vote = 1 if weights is None else weights[plane, row, column]
                    bins[starts[column] + codes[plane, row, column]] += vote


@kernel
def _share_quarters(quarters: np.ndarray) -> np.ndarray:
    """Along each axis, 3/4 of a quarter block stays and 1/4 goes to the next block."""
    rows, columns, n_bins = quarters.shape
    blocks = np.zeros((rows // 2, columns // 2, n_bins), np.float32)
    for row, column in np.ndindex(rows, columns):
        next_row = min(max(row + 2 * (row % 2) - 1, 0), rows - 1)
        next_column = min(max(column + 2 * (column % 2) - 1, 0), columns - 1)
        quarter = quarters[row, column]
        for to_row, row_share in ((row, 0.75), (next_row, 0.25)):
            for to_column, column_share in ((column, 0.75), (next_column, 0.25)):
                block = blocks[to_row // 2, to_column // 2]
                share = np.float32(row_share * column_share)
                for bin_ in range(n_bins):
                    block[bin_] += share * quarter[bin_]
    return blocks
