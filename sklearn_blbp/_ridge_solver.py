"""Gaussian kernel ridge regression, with leave-one-out residuals for every penalty.

Design: the model is a weighted sum of kernels around ``centres``. In a basis where
the training rows' features are orthogonal, ridge is one division per feature, so all
penalties come from one decomposition. When every row is a centre, that is exact
kernel ridge. With fewer centres it is Nystroem's method, in time linear in the rows.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import eigh
from sklearn.utils import gen_batches

_BATCH = 2000
_SMALLEST_EIGENVALUE = 1e-7  # Relative to the largest: below it is float32's noise.


def similarity(
    rows: np.ndarray, centres: np.ndarray, centre_lengths: np.ndarray
) -> np.ndarray:
    """Return ``exp(-squared distance)`` between each row and each centre."""
    kernel = rows @ centres.T
    kernel *= 2
    kernel -= squared_lengths(rows)[:, np.newaxis]
    kernel -= centre_lengths
    return np.exp(kernel, out=kernel)


def squared_lengths(rows: np.ndarray) -> np.ndarray:
    """Return each row's sum of squares."""
    return np.einsum("ij,ij->i", rows, rows)


def solve(
    rows: np.ndarray, centres: np.ndarray, targets: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the centres' weights and the rows' leave-one-out residuals.

    They are (centres, targets, penalties) and (rows, targets, penalties).
    """
    lengths = squared_lengths(centres)
    spectrum, axes = _decompose(similarity(centres, centres, lengths))
    basis = axes / np.sqrt(spectrum)

    def features() -> Iterator[tuple[slice, np.ndarray]]:
        for batch in gen_batches(len(rows), _BATCH):
            if rows is centres:
                yield batch, basis[batch] * spectrum
            else:
                yield batch, similarity(rows[batch], centres, lengths) @ basis

    if rows is centres:
        moments = spectrum[:, np.newaxis] * (basis.T @ targets)
    else:
        scatter = np.zeros((len(spectrum), len(spectrum)), np.float32)
        moments = np.zeros((len(spectrum), targets.shape[1]), np.float32)
        for batch, part in features():
            scatter += part.T @ part
            moments += part.T @ targets[batch]
        spectrum, rotation = _decompose(scatter)
        basis, moments = basis @ rotation, rotation.T @ moments

    shrinkage = 1 / (spectrum[:, np.newaxis] + penalties)
    weights = moments[:, :, np.newaxis] * shrinkage[:, np.newaxis]
    residuals = np.empty((*targets.shape, len(penalties)))
    for batch, part in features():
        errors = targets[batch, :, np.newaxis] - np.tensordot(part, weights, 1)
        leverage = np.square(part) @ shrinkage
        residuals[batch] = errors / (1 - leverage[:, np.newaxis])
    return np.tensordot(basis, weights, 1), residuals


def _decompose(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = eigh(matrix.T, driver="evd", overwrite_a=True, check_finite=False)
    noise = np.searchsorted(values, _SMALLEST_EIGENVALUE * values[-1])
    return values[noise:], vectors[:, noise:]
