"""Pearson's correlation, which is NaN for constant values and gives no warning."""

import numpy as np


def correlate(x: np.ndarray, y: np.ndarray, *, fewest: int = 3) -> np.ndarray:
    """Return Pearson's r along the last axis, or NaN where it is undefined."""
    if x.shape[-1] < fewest:  # Two points always lie on a line.
        return np.full(x.shape[:-1], np.nan)
    return np.mean(standardise(x) * standardise(y), axis=-1).clip(-1, 1)


def standardise(values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Give each row a weighted mean of 0 and an SD of 1. A constant row is NaN."""
    mean = np.average(values, -1, weights, keepdims=True)
    sd = np.sqrt(np.average((values - mean) ** 2, -1, weights, keepdims=True))
    # Values that differ only by rounding error count as constant.
    return (values - mean) / np.where(sd > 1e-13 * np.abs(mean), sd, np.nan)
