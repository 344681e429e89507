"""Percentile intervals that resample people, each with all of their photos.

scipy.stats.bootstrap draws rows of equal length, so it cannot draw people who differ
in their number of photos. Here a sample is a count for each photo.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit
from sklearn.utils import gen_batches

from .._core.threads import one_blas_thread

_BATCH_VALUES = 2**16  # Bounds the memory, and keeps it in the processor's cache.
_FEWEST_PEOPLE = 5  # Fewer give too few different samples for any interval.


class Bootstrap(NamedTuple):
    """The settings of the intervals."""

    n_resamples: int = 2000
    confidence: float = 0.95
    seed: int = 0

    def __call__(
        self, measure: Callable[[np.ndarray], dict[str, np.ndarray]], people: np.ndarray
    ) -> dict[str, float]:
        """Give each figure, and its ends as ``<name>_low`` and ``<name>_high``.

        ``measure`` takes (samples, photos) counts, and gives each figure by sample.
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
        # Plain percentiles run narrow for few people, so they are widened as a t
        # interval is (Hesterberg, 2015).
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
