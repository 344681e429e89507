"""Intervals from how far a figure moves when each person is left out.

Means and correlations are made of sums, so leaving a person out is a subtraction and
needs no resampling. The moves are kept beside the figure. Those of a difference are
the differences of the moves, which allows for the people whom two figures share.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from .correlation import correlate, standardise

FEWEST_PEOPLE = 5  # Fewer people say too little about the spread for an interval.


class Estimate(NamedTuple):
    """A figure, and its moves for each way of leaving photos out, such as by person."""

    value: float
    moves: list[np.ndarray]
    n_people: int
    bound: float = np.inf  # The largest size that the figure can have.

    def minus(self, others: Sequence["Estimate"]) -> "Estimate":
        """Subtract the mean of other figures, weighted by their numbers of people."""
        others = [other for other in others if not np.isnan(other.value)]
        if not others or np.isnan(self.value):
            return Estimate(np.nan, [], 0)
        sizes = np.array([other.n_people for other in others])
        weights = sizes / sizes.sum()
        theirs = zip(*(other.moves for other in others), strict=True)
        return Estimate(
            self.value - weights @ [other.value for other in others],
            [a - weights @ b for a, b in zip(self.moves, theirs, strict=True)],
            min(self.n_people, sizes.sum()),
            2 * self.bound,
        )

    def columns(self, name: str, confidence: float) -> dict[str, float]:
        """Give the figure, with its interval as ``<name>_low`` and ``<name>_high``."""
        reach = np.array([np.nan, np.nan])
        if self.n_people >= FEWEST_PEOPLE:
            error = max(np.sqrt(moves @ moves) for moves in self.moves)
            t = stdtrit(self.n_people - 1, (1 + confidence) / 2)
            reach = np.array([-t, t]) * error
        low, high = self.value + reach
        if abs(share := self.value / self.bound) < 1 and np.isfinite(self.bound):
            # Fisher's transformation keeps the interval within the bounds.
            z = np.arctanh(share) + reach / self.bound / (1 - share**2)
            low, high = self.bound * np.tanh(z)
        return {name: self.value, f"{name}_low": low, f"{name}_high": high}


def mean_moves(values: np.ndarray, labels: np.ndarray, n_labels: int) -> np.ndarray:
    """Give the change in the mean when the photos of each label are left out."""
    centred = values - values.sum() / max(len(values), 1)
    return _scaled(_means_without(labels, n_labels, centred)[0], labels)


def correlation_moves(
    x: np.ndarray, y: np.ndarray, labels: np.ndarray, n_labels: int
) -> np.ndarray:
    """Give the change in Pearson's r when the photos of each label are left out."""
    x, y = standardise(x), standardise(y)
    mx, my, xx, yy, xy = _means_without(labels, n_labels, x, y, x * x, y * y, x * y)
    variances = (xx - mx**2) * (yy - my**2)
    # The photos that remain can be constant. Their correlation then counts as 0.
    r = (xy - mx * my) / np.sqrt(np.where(variances > 1e-12, variances, np.inf))
    return _scaled(r - correlate(x, y), labels)


def _means_without(
    labels: np.ndarray, n_labels: int, *columns: np.ndarray
) -> list[np.ndarray]:
    n_left = (len(labels) - np.bincount(labels, minlength=n_labels)).clip(1)
    return [(c.sum() - np.bincount(labels, c, n_labels)) / n_left for c in columns]


def _scaled(changes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Scale the changes so that their squares add up to the figure's variance."""
    return changes * np.sqrt(1 - 1 / max(len(np.unique(labels)), 1))
