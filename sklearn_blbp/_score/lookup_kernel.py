"""The exact nearest training rows of each block.

Design: a block's training histograms lie in panels of 64 faces, one face per vector
lane. Four queries at a time sum their distances to a panel in registers, and only a
distance that beats a query's current best is ever stored, so there is no distance
matrix. Sums run over differences, not products: that keeps float32 accurate between
near-equal histograms. An empty block is NaN, which is never below anything.
"""

from typing import Any, NamedTuple

import numpy as np

from .._core.jit import kernel
from .._core.threads import kernel_threads, map_threads
from .simd import LANES, first_lane, lane, lanes_below, load, magnitude, repeat

_PANEL = 64
_QUERIES_PER_TASK = 2048  # Their histograms stay in the second-level cache.
_TERMS_WORTH_THREADS = 30_000_000
# A later row must win by more than float32's rounding, so ties go to the first.
_CLEARLY = np.float32(1 - 2**-20)
_TINY = np.float32(1e-30)

_AS_GIVEN, _UNIT_LENGTH, _UNIT_SUM, _ROOT_OF_UNIT_SUM = range(4)
_SQUARED, _ABSOLUTE, _CHI_SQUARED = range(3)


class Metric(NamedTuple):
    """A distance: ``(factor * sum of terms between scaled histograms) ** power``."""

    scaling: int
    term: int
    factor: float
    power: float

    @property
    def needs_counts(self) -> bool:
        """Whether negative values are meaningless."""
        return self.scaling in (_UNIT_SUM, _ROOT_OF_UNIT_SUM)


METRICS = {
    "cosine": Metric(_UNIT_LENGTH, _SQUARED, 0.5, 1.0),
    "hellinger": Metric(_ROOT_OF_UNIT_SUM, _SQUARED, 0.5, 0.5),
    "chi2": Metric(_UNIT_SUM, _CHI_SQUARED, 0.5, 1.0),
    "intersection": Metric(_UNIT_SUM, _ABSOLUTE, 0.5, 1.0),
    "euclidean": Metric(_AS_GIVEN, _SQUARED, 1.0, 0.5),
}


def build_index(histograms: np.ndarray, metric: Metric) -> np.ndarray:
    """Arrange (n, blocks, bins) training histograms as (blocks, panels, bins, 64)."""
    n_faces, n_blocks, n_bins = histograms.shape
    index = np.empty((n_blocks, -(-n_faces // _PANEL), n_bins, _PANEL), np.float32)

    def arrange(panel: int) -> None:
        _fill_panel(histograms, metric.scaling, panel, index)

    n_threads = _threads_for(histograms.size * 16)
    map_threads(arrange, range(index.shape[1]), n_threads)
    return index


def scaled_histograms(index: np.ndarray, n_faces: int) -> np.ndarray:
    """Read the (n, blocks, bins) histograms back, as the metric has scaled them."""
    return index.transpose(1, 3, 0, 2).reshape(-1, *index.shape[::2])[:n_faces]


def index_scaled(histograms: np.ndarray) -> np.ndarray:
    """Rebuild exactly the index that gave these ``scaled_histograms``."""
    return build_index(np.ascontiguousarray(histograms), METRICS["euclidean"])


def find_nearest(
    index: np.ndarray,
    queries: np.ndarray,
    n_neighbors: int,
    metric: Metric,
    candidates: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return distances and training rows, both (n, blocks, n_neighbors), nearest first.

    Only the rows that ``candidates`` marks are matched. Where there is no match, the
    distance is NaN and the row is -1.
    """
    # A sum starts at NaN for a row that is no candidate, so that it never wins.
    starts = np.full(index.shape[1] * _PANEL, np.nan, np.float32)
    starts[: len(candidates)][candidates] = 0
    n_queries, n_blocks, _ = queries.shape
    sums = np.full((n_blocks, n_queries, n_neighbors), np.inf, np.float32)
    rows = np.full(sums.shape, -1, np.int32)
    n_threads = _threads_for(index.size * max(n_queries, 4))
    block_step = max(n_blocks // (4 * n_threads), 1)
    query_step = min(_QUERIES_PER_TASK, -(-n_queries * n_blocks // n_threads))

    def search(task: tuple[int, int]) -> None:
        block, query = task
        blocks = (block, min(block + block_step, n_blocks))
        span = (query, min(query + query_step, n_queries))
        _search(
            index,
            starts,
            queries,
            metric.scaling,
            metric.term,
            blocks,
            span,
            sums,
            rows,
        )

    tasks = [
        (block, query)
        for block in range(0, n_blocks, block_step)
        for query in range(0, n_queries, query_step)
    ]
    map_threads(search, tasks, n_threads)
    sums[rows < 0] = np.nan
    return ((metric.factor * sums) ** metric.power).swapaxes(0, 1), rows.swapaxes(0, 1)


def _threads_for(n_terms: int) -> int:
    return kernel_threads() if n_terms > _TERMS_WORTH_THREADS else 1


@kernel
def _scale(
    histograms: np.ndarray, block: int, start: int, scaling: int, out: np.ndarray
) -> None:
    """Write one block of the faces from ``start`` on as the columns of ``out``."""
    n_bins, width = out.shape
    n_faces = min(width, len(histograms) - start)
    for face in range(n_faces):
        histogram = histograms[start + face, block]
        for bin_ in range(n_bins):
            out[bin_, face] = histogram[bin_]
    out[:, n_faces:] = 0

    totals = np.zeros(width)
    for bin_ in range(n_bins):
        for face in range(width):
            value = np.float64(out[bin_, face])
            totals[face] += value * value if scaling == _UNIT_LENGTH else abs(value)
    for face in range(width):
        total = np.sqrt(totals[face]) if scaling == _UNIT_LENGTH else totals[face]
        totals[face] = (
            (1.0 if scaling == _AS_GIVEN else 1 / total) if total > 0 else np.nan
        )
    for bin_ in range(n_bins):
        for face in range(width):
            value = out[bin_, face] * totals[face]
            out[bin_, face] = np.sqrt(value) if scaling == _ROOT_OF_UNIT_SUM else value


@kernel
def _fill_panel(
    histograms: np.ndarray, scaling: int, panel: int, index: np.ndarray
) -> None:
    for block in range(len(index)):
        _scale(histograms, block, panel * _PANEL, scaling, index[block, panel])


@kernel
def _term(kind: int, value: float, training: Any) -> Any:
    query = repeat(value)
    difference = query - training
    if kind == _SQUARED:
        return difference * difference
    if kind == _ABSOLUTE:
        return magnitude(difference)
    return difference * difference / (repeat(value + _TINY) + training)


@kernel
def _search(
    index: np.ndarray,
    starts: np.ndarray,
    queries: np.ndarray,
    scaling: int,
    kind: int,
    blocks: tuple[int, int],
    span: tuple[int, int],
    sums: np.ndarray,
    rows: np.ndarray,
) -> None:
    _, n_panels, n_bins, _ = index.shape
    n_queries = span[1] - span[0]
    last = sums.shape[2] - 1
    # A width that is an odd multiple of four spreads the rows over the CPU's cache.
    scaled = np.empty((n_bins, 4 * ((n_queries + 3) // 4 | 1)), np.float32)

    def keep_nearest(block: int, query: int, candidates: Any, first_row: int) -> None:
        if query >= span[1]:
            return
        limit = repeat(sums[block, query, last] * _CLEARLY)
        closer = lanes_below(candidates, limit)
        while closer:
            winner = first_lane(closer)
            total = lane(candidates, winner)
            rank = last
            while rank > 0 and total < sums[block, query, rank - 1] * _CLEARLY:
                sums[block, query, rank] = sums[block, query, rank - 1]
                rows[block, query, rank] = rows[block, query, rank - 1]
                rank -= 1
            sums[block, query, rank] = total
            rows[block, query, rank] = first_row + winner
            limit = repeat(sums[block, query, last] * _CLEARLY)
            closer &= (closer - 1) & lanes_below(candidates, limit)

    for block in range(*blocks):
        _scale(queries, block, span[0], scaling, scaled)
        for row in range(0, n_panels * _PANEL, LANES):
            start = (block * n_panels + row // _PANEL) * n_bins * _PANEL + row % _PANEL
            for query in range(0, n_queries, 4):
                a = b = c = d = load(starts, row)
                for bin_ in range(n_bins):
                    training = load(index, start + bin_ * _PANEL)
                    a = a + _term(kind, scaled[bin_, query], training)
                    b = b + _term(kind, scaled[bin_, query + 1], training)
                    c = c + _term(kind, scaled[bin_, query + 2], training)
                    d = d + _term(kind, scaled[bin_, query + 3], training)
                keep_nearest(block, span[0] + query, a, row)
                keep_nearest(block, span[0] + query + 1, b, row)
                keep_nearest(block, span[0] + query + 2, c, row)
                keep_nearest(block, span[0] + query + 3, d, row)
