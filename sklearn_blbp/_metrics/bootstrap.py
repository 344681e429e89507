"""Percentile intervals that resample people, each with all of their photos.

scipy.stats.bootstrap draws rows of equal length, so it cannot draw people who differ
in their number of photos. Here a sample says how many times each photo was drawn.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit
from sklearn.utils import gen_batches

from .._core.threads import one_blas_thread

_BATCH_VALUES = 2**16  # A batch of this size fits in the processor's cache.
_FEWEST_PEOPLE = 5  # Fewer people give too few different samples for an interval.


class Bootstrap(NamedTuple):
    """The settings of the intervals."""

    n_resamples: int = 2000
    confidence: float = 0.95
    seed: int = 0

    def __call__(
        self, measure: Callable[[np.ndarray], dict[str, np.ndarray]], people: np.ndarray
    ) -> dict[str, float]:
        """Return each figure, with its interval as ``<name>_low`` and ``<name>_high``.

        ``measure`` maps counts of shape (samples, photos) to each sample's figures.
        """
        labels, person = np.unique(people, return_inverse=True)
        random, draws = np.random.default_rng(self.seed), []
        # On busy cores, waking threads for each sample costs far more than its sums.
        with one_blas_thread(), np.errstate(invalid="ignore"):
            figures = measure(np.ones((1, len(people))))
            if len(labels) >= _FEWEST_PEOPLE:
                for rows in gen_batches(
                    self.n_resamples, _BATCH_VALUES // len(people) + 1
                ):
                    counts = _draw(random, rows.stop - rows.start, len(labels))
                    draws.append(measure(counts.take(person, axis=1)))
        # With few people, a plain percentile interval is too narrow. It is widened in
        # the same way as a t interval (Hesterberg, 2015).
        n = max(len(labels), 2)
        tail = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, (1 - self.confidence) / 2))
        results: dict[str, float] = {}
        for name, (figure,) in figures.items():
            values = np.concatenate([[], *(draw[name] for draw in draws)])
            values = values[~np.isnan(values)]  # A small sample can be constant.
            low, high = np.quantile(values if len(values) else np.nan, [tail, 1 - tail])
            results |= {name: figure, f"{name}_low": low, f"{name}_high": high}
        return results


def _draw(random: np.random.Generator, n_samples: int, n_people: int) -> np.ndarray:
    drawn = random.integers(n_people, size=(n_samples, n_people))
    drawn += n_people * np.arange(n_samples)[:, np.newaxis]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape) * 1.0
