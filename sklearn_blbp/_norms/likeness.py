"""How alike the photos look, which says how alike their scores are likely to be."""

import math

import numpy as np

from .._score.ridge_solver import similarity, squared_lengths

_GAMMA = 0.15
_MOST_REFERENCES = 1000
_BROAD_SHARE = 0.4


class Likeness:
    """A centred kernel between photos, whose diagonal is 1 on average.

    It mixes a Gaussian kernel with that kernel's matrix square. The square stresses the
    broad ways in which faces differ, such as sex and age, as raters do.

    ``features`` has a row for each photo that is marked in ``has_features``. Any other
    photo is like no photo but itself.
    """

    def __init__(self, features: np.ndarray, has_features: np.ndarray) -> None:
        rows = (features - features.mean(axis=0)).astype(np.float32)
        rows *= np.sqrt(_GAMMA / squared_lengths(rows).mean())
        self._rows, self._lengths = rows, squared_lengths(rows)
        self._has_features = has_features
        self._row_of_photo = np.cumsum(has_features) - 1

        references = np.s_[:: math.ceil(len(rows) / _MOST_REFERENCES)]
        kernel = similarity(rows, rows[references], self._lengths[references])
        self._means = kernel.mean(axis=1, dtype=float)
        self._mean = self._means[references].mean()
        self._scale = (1 - _BROAD_SHARE) / (1 - self._mean)
        broad = kernel - self._means[:, np.newaxis]
        broad -= broad.mean(axis=0)
        self._broad = broad * np.sqrt(_BROAD_SHARE / squared_lengths(broad).mean())

    def between(self, photos: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return the (photos, others) block of the kernel."""
        left, right = self._row_of_photo[photos], self._row_of_photo[others]
        block = similarity(self._rows[left], self._rows[right], self._lengths[right])
        block = block - self._means[right]
        block -= self._means[left, np.newaxis] - self._mean
        block *= self._scale
        block += self._broad[left] @ self._broad[right].T
        block[:, ~self._has_features[others]] = 0
        is_alone = ~self._has_features[photos]
        block[is_alone] = photos[is_alone, np.newaxis] == others
        return block
