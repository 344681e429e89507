"""The principal axes of many blocks at once."""

import numpy as np

from .._core.jit import kernel
from .._core.threads import kernel_threads, map_threads, one_blas_thread

_ROUNDING = 1e-6  # A variance this far below its block's largest is float32's noise.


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
        values, vectors = _eigh(x.T @ x if n_bins <= n_faces else x @ x.T)
        values, vectors = values[::-1][:n_kept], vectors[:, ::-1][:, :n_kept]
        varies = values > _ROUNDING * max(values[0], 0)
        if n_bins > n_faces:
            vectors = x.T @ vectors / np.sqrt(np.where(varies, values, 1))
        variances[block], axes[block] = varies * values / n_faces, varies * vectors

    n_threads = kernel_threads()
    with one_blas_thread():
        map_threads(decompose, range(n_blocks), n_threads)
    return variances, axes


@kernel
def _eigh(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # SciPy's eigh holds the GIL, and NumPy's uses float64, which takes twice as long.
    return np.linalg.eigh(matrix)
