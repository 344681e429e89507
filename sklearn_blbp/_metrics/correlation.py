"""Pearson's and Spearman's correlations, with a weight for each photo."""

import numpy as np


def correlate(
    x: np.ndarray, y: np.ndarray, counts: np.ndarray | None = None, *, fewest: int = 3
) -> np.ndarray:
    """Return Pearson's r along the last axis, or NaN where it is undefined.

    ``counts`` says how often each pair is taken, as in a bootstrap sample.
    """
    counts = np.ones(x.shape[-1]) if counts is None else counts
    if x.shape[-1] < fewest:  # Two points always lie on a line.
        return np.full(np.broadcast_shapes(x.shape, counts.shape)[:-1], np.nan)
    products = _standardise(x, counts) * _standardise(y, counts)
    return np.vecdot(products, counts).clip(-1, 1)


def _standardise(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    total = counts.sum(axis=-1, keepdims=True)
    mean = np.vecdot(values, counts)[..., np.newaxis] / total
    centred = values - mean
    norm = np.sqrt(np.vecdot(centred**2, counts))[..., np.newaxis]
    # Values that differ only by rounding error count as constant.
    varies = norm > 1e-13 * np.abs(mean) * np.sqrt(total)
    return centred / np.where(varies, norm, np.nan)


def ranks(levels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Rank the photos of each sample without sorting. Ties share their mean rank.

    ``levels`` numbers the distinct values from 0, in rising order.
    """
    cells = levels + len(levels) * np.arange(len(counts))[:, np.newaxis]
    sizes = np.bincount(cells.ravel(), counts.ravel(), counts.size).reshape(
        counts.shape
    )
    return (sizes.cumsum(axis=1) - (sizes - 1) / 2).take(cells)
