"""Gaussian kernel ridge regression, with leave-one-out residuals for every penalty.

Design: the model is a weighted sum of kernels around ``centres``. In a basis where
the training rows' features are orthogonal, ridge is one division per feature, so all
penalties come from one decomposition. When every row is a centre, that is exact
kernel ridge. With fewer centres it is Nystroem's method, in time linear in the rows.

A copy of a photo gives away its rating when only the one row is left out, which would
shrink the intervals. So in the residuals a centre is left out with its twins. The
penalty is chosen without that: twins may be morphs, whose differences are the study.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import eigh
from sklearn.utils import gen_batches

_BATCH = 2000
_SMALLEST_EIGENVALUE = 1e-7  # Relative to the largest: below it is float32's noise.
# As a share of the mean squared distance, resized, re-encoded and mirrored copies of a
# face lie about 0.05 apart, and different people more than 0.4.
_TWIN_DISTANCE = 0.25
_MOST_TWINS = 12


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
    rows: np.ndarray, n_centres: int, targets: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit centred rows, of which the first are the centres.

    Return each target's best penalty, the (centres, targets) weights, and the (rows,
    targets) held-out residuals.
    """
    centres, is_exact = rows[:n_centres], n_centres == len(rows)
    lengths = squared_lengths(centres)
    kernel = similarity(centres, centres, lengths)
    twins = list(_find_twins(kernel, mean_distance=2 * lengths.mean()))
    spectrum, basis = _decompose(kernel)
    basis /= np.sqrt(spectrum)
    batches = list(gen_batches(len(rows), _BATCH))

    def features(selected: slice) -> np.ndarray:
        if is_exact:
            return basis[selected] * spectrum
        return similarity(rows[selected], centres, lengths) @ basis

    moments = np.zeros((len(spectrum), targets.shape[1]), np.float32)
    if is_exact:
        moments += spectrum[:, np.newaxis] * (basis.T @ targets)
    else:
        scatter = np.zeros((len(spectrum), len(spectrum)), np.float32)
        for batch in batches:
            part = features(batch)
            scatter += part.T @ part
            moments += part.T @ targets[batch]
        spectrum, rotation = _decompose(scatter)
        basis, moments = basis @ rotation, rotation.T @ moments

    shrinkage = 1 / (spectrum[:, np.newaxis] + penalties.astype(np.float32))
    weights = moments[:, :, np.newaxis] * shrinkage[:, np.newaxis]
    errors = np.empty((*targets.shape, len(penalties)))
    residuals = np.empty_like(errors)
    for batch in batches:
        part = features(batch)
        errors[batch] = targets[batch, :, np.newaxis] - np.tensordot(part, weights, 1)
        leverage = np.square(part) @ shrinkage
        residuals[batch] = errors[batch] / (1 - leverage[:, np.newaxis])
    best = np.square(residuals).mean(axis=0).argmin(axis=1)

    if twins:
        of_centres = features(slice(n_centres))
        for group in twins:
            residuals[group[0]] = _held_out(of_centres[group], errors[group], shrinkage)
    chosen = np.s_[:, np.arange(len(best)), best]
    return penalties[best], basis @ weights[chosen], residuals[chosen]


def _find_twins(kernel: np.ndarray, mean_distance: float) -> Iterator[np.ndarray]:
    """For each centre that has twins, yield it and then the nearest of them."""
    is_near = kernel > np.exp(-_TWIN_DISTANCE * mean_distance)
    np.fill_diagonal(is_near, False)
    for row in np.flatnonzero(is_near.any(axis=1)):
        near = np.flatnonzero(is_near[row])
        yield np.r_[row, near[np.argsort(-kernel[row, near])[:_MOST_TWINS]]]


def _held_out(
    features: np.ndarray, errors: np.ndarray, shrinkage: np.ndarray
) -> np.ndarray:
    """Give the first row's residuals in fits without any of these rows."""
    leverage = (features[:, np.newaxis] * features) @ shrinkage
    remainder = np.eye(len(features)) - leverage.transpose(2, 0, 1)
    return np.linalg.solve(remainder, errors.transpose(2, 0, 1))[:, 0].T


def _decompose(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = eigh(matrix.T, driver="evd", overwrite_a=True, check_finite=False)
    noise = np.searchsorted(values, _SMALLEST_EIGENVALUE * values[-1])
    return values[noise:], vectors[:, noise:]
