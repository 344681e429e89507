"""Gaussian kernel ridge regression, with held-out residuals for every penalty.

Design: the model is a weighted sum of kernels around ``centres``. In a basis where
the training rows' features are orthogonal, ridge is one division per feature, so all
penalties come from one decomposition. When every row is a centre, that is exact
kernel ridge. With fewer centres it is Nystroem's method, in time linear in the rows.

A second photo of a person gives away the rating of the first, so rows are held out a
group at a time. That too has a closed form, from the group's block of the hat matrix.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from sklearn.utils import gen_batches

_BATCH = 2000
_SMALLEST_EIGENVALUE = 1e-7  # Relative to the largest: below it is float32's noise.


class Solution(NamedTuple):
    """Each target's best penalty, its weights on the centres, and its residuals."""

    penalties: np.ndarray
    coefficients: np.ndarray
    residuals: np.ndarray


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
    rows: np.ndarray,
    centres: np.ndarray | None,
    targets: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    penalties: np.ndarray,
) -> Solution:
    """Fit centred rows to (rows, targets). With no centres, every row is one.

    A row whose group is -1 is fitted but never held out, and its residual is NaN.
    """
    roots = np.sqrt(weights, dtype=np.float32)[:, np.newaxis]
    targets = targets.astype(np.float32) * roots
    features, spectrum, to_centres = (
        _exact_basis(rows, roots)
        if centres is None
        else _nystroem_basis(rows, roots, centres)
    )
    moments = sum(features(b).T @ targets[b] for b in gen_batches(len(rows), _BATCH))
    shrinkage = 1 / (spectrum[:, np.newaxis] + penalties.astype(np.float32))
    fits = np.asarray(moments)[:, :, np.newaxis] * shrinkage[:, np.newaxis]

    residuals = np.full((*targets.shape, len(penalties)), np.nan)
    labels = np.unique(groups[groups >= 0])
    for some_labels in np.array_split(labels, len(labels) // _BATCH + 1):
        batch = np.flatnonzero(np.isin(groups, some_labels))
        part = features(batch)
        errors = targets[batch, :, np.newaxis] - np.tensordot(part, fits, 1)
        residuals[batch] = _held_out(part, errors, groups[batch], shrinkage)
    best = np.nansum(np.square(residuals), axis=0).argmin(axis=1)
    chosen = np.s_[:, np.arange(len(best)), best]
    return Solution(
        penalties[best], to_centres @ fits[chosen], residuals[chosen] / roots
    )


# The weighted, orthogonal features of some rows; their squared lengths over all rows;
# and the matrix from coefficients of the features to those of the centres.
_Basis = tuple[Callable[[np.ndarray | slice], np.ndarray], np.ndarray, np.ndarray]


def _exact_basis(rows: np.ndarray, roots: np.ndarray) -> _Basis:
    kernel = similarity(rows, rows, squared_lengths(rows))
    kernel *= roots
    kernel *= roots.T
    spectrum, basis = _decompose(kernel)
    basis = np.multiply(basis, roots / np.sqrt(spectrum), order="C")
    return lambda some: basis[some] * spectrum / roots[some], spectrum, basis


def _nystroem_basis(rows: np.ndarray, roots: np.ndarray, centres: np.ndarray) -> _Basis:
    lengths = squared_lengths(centres)
    spectrum, basis = _decompose(similarity(centres, centres, lengths))
    basis /= np.sqrt(spectrum)

    def features(some: np.ndarray | slice) -> np.ndarray:
        return similarity(rows[some], centres, lengths) @ basis * roots[some]

    scatter = np.zeros((len(spectrum), len(spectrum)), np.float32)
    for part in map(features, gen_batches(len(rows), _BATCH)):
        scatter += part.T @ part
    spectrum, rotation = _decompose(scatter)
    basis = basis @ rotation
    return features, spectrum, basis


def _held_out(
    features: np.ndarray, errors: np.ndarray, groups: np.ndarray, shrinkage: np.ndarray
) -> np.ndarray:
    """Turn (rows, targets, penalties) errors into those of fits without each group."""
    residuals = errors / (1 - np.square(features) @ shrinkage)[:, np.newaxis]
    labels, sizes = np.unique(groups, return_counts=True)
    by_penalty = np.ascontiguousarray(shrinkage.T)[:, np.newaxis]
    for label in labels[sizes > 1]:
        members = np.flatnonzero(groups == label)
        own = features[members]
        remainder = np.eye(len(members)) - (own * by_penalty) @ own.T
        solved = np.linalg.solve(remainder, errors[members].transpose(2, 0, 1))
        residuals[members] = solved.transpose(1, 2, 0)
    return residuals


def _decompose(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = eigh(matrix.T, driver="evd", overwrite_a=True, check_finite=False)
    noise = np.searchsorted(values, _SMALLEST_EIGENVALUE * values[-1])
    return values[noise:], vectors[:, noise:]
