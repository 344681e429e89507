"""The principal axes of many blocks at once."""

from ctypes import CFUNCTYPE, c_void_p

import numpy as np
from numba.extending import get_cython_function_address

from .._core.threads import kernel_threads, map_threads, one_blas_thread

_ROUNDING = 1e-6  # A variance this far below its block's largest is float32's noise.
# LAPACK takes each of its arguments by address.
_SSYEVR = CFUNCTYPE(None, *[c_void_p] * 21)(
    get_cython_function_address("scipy.linalg.cython_lapack", "ssyevr")
)
_C_TYPES = {int: np.intc, float: np.float32}


def principal_axes(blocks: np.ndarray, n_kept: int) -> tuple[np.ndarray, np.ndarray]:
    """Find the variances and axes of centred (faces, blocks, bins), largest first.

    Their shapes are (blocks, n_kept) and (blocks, bins, n_kept). An axis along which
    the faces do not vary is all zeros.
    """
    n_faces, n_blocks, n_bins = blocks.shape
    variances = np.empty((n_blocks, n_kept), np.float32)
    axes = np.empty((n_blocks, n_bins, n_kept), np.float32)

    def decompose(block: int) -> None:
        x = np.ascontiguousarray(blocks[:, block])
        # Both products have the same eigenvalues, so the smaller one is decomposed.
        product = x.T @ x if n_bins <= n_faces else x @ x.T
        values, vectors = _largest_eigenpairs(product, n_kept)
        varies = values > _ROUNDING * max(values[0], 0)
        if n_bins > n_faces:
            vectors = x.T @ vectors / np.sqrt(np.where(varies, values, 1))
        variances[block], axes[block] = varies * values / n_faces, varies * vectors

    n_threads = kernel_threads()
    with one_blas_thread():
        map_threads(decompose, range(n_blocks), n_threads)
    return variances, axes


def _largest_eigenpairs(
    matrix: np.ndarray, n_kept: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the largest eigenvalues of a symmetric matrix, and their vectors.

    Finding only these takes half the time of finding all. ``scipy.linalg.eigh`` calls
    the same routine, but holds the GIL, so that threads could not share the blocks.
    """
    n, n_work = len(matrix), 64 * len(matrix)
    values, vectors = np.zeros(n, np.float32), np.zeros((n_kept, n), np.float32)
    n_found, status = np.zeros((2, 1), np.intc)
    arguments = (
        *(b"V", b"I", b"L", n, np.array(matrix, np.float32), n),
        *(0.0, 0.0, n - n_kept + 1, n, 0.0),  # The range, and the default tolerance.
        *(n_found, values, vectors, n, np.empty(2 * n, np.intc)),
        *(np.empty(n_work, np.float32), n_work, np.empty(n_work, np.intc), n_work),
        status,
    )
    arrays = [np.asarray(each, _C_TYPES.get(type(each))) for each in arguments]
    _SSYEVR(*(array.ctypes.data for array in arrays))
    if n_found < n_kept < n:  # A range cannot end between equal eigenvalues.
        values, vectors = _largest_eigenpairs(matrix, n)
        return values[:n_kept], vectors[:, :n_kept]
    if status:
        raise np.linalg.LinAlgError("A block's principal axes did not converge.")
    return values[:n_kept][::-1], vectors[::-1].T
