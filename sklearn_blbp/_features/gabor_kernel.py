"""Filter an image with a bank of Gabor kernels, and pool the magnitudes by blocks.

Convolution is done by FFT. A round Gabor kernel is the product of a column and a row,
so two short spectra stand for each filter, and stay cached for images of any size.
"""

from functools import lru_cache

import numpy as np
from scipy import fft
from skimage.filters import gabor_kernel

from .histogram_kernel import block_of_pixel


def gabor_magnitudes(
    image: np.ndarray, frequency: float, n_orientations: int
) -> np.ndarray:
    """Return the (orientations, height, width) magnitudes of a float32 grey image."""
    height, width = image.shape
    reach = _reach(frequency)
    n_rows, n_columns = (fft.next_fast_len(n + 2 * reach, True) for n in image.shape)
    border = (reach, n_rows - height - reach), (reach, n_columns - width - reach)
    spectrum = fft.fft2(np.pad(image, border, "symmetric"))

    down, across = _spectra(frequency, n_orientations, n_rows, n_columns)
    responses = fft.ifft(spectrum * down, axis=1, overwrite_x=True)
    responses = responses[:, reach : reach + height] * across
    responses = fft.ifft(responses, axis=2, overwrite_x=True)
    return np.abs(responses[..., reach : reach + width])


@lru_cache(maxsize=256)
def _reach(frequency: float) -> int:
    """Count the pixels from a kernel's centre to its edge, at its widest."""
    return max(gabor_kernel(frequency).shape) // 2


@lru_cache(maxsize=256)
def _spectra(
    frequency: float, n_orientations: int, n_rows: int, n_columns: int
) -> tuple[np.ndarray, np.ndarray]:
    """Transform each kernel's middle column and row, whose product is the kernel."""
    down, across = [], []
    for turn in range(n_orientations):
        kernel = gabor_kernel(frequency, np.pi * turn / n_orientations)
        row, column = (side // 2 for side in kernel.shape)
        down.append(_centred_spectrum(kernel[:, column], n_rows))
        across.append(_centred_spectrum(kernel[row] / kernel[row, column], n_columns))
    return np.array(down)[:, :, np.newaxis], np.array(across)[:, np.newaxis]


def _centred_spectrum(taps: np.ndarray, length: int) -> np.ndarray:
    centred = np.roll(np.pad(taps, (0, length - len(taps))), -(len(taps) // 2))
    return fft.fft(centred).astype(np.complex64)


def block_moments(
    planes: np.ndarray, mask: np.ndarray, grid: tuple[int, int]
) -> np.ndarray:
    """Return the (blocks, planes, 2) mean and deviation of the pixels in the mask."""
    rows, columns = (
        np.eye(n_blocks)[block_of_pixel(n_pixels, n_blocks)]
        for n_pixels, n_blocks in zip(mask.shape, grid, strict=True)
    )
    # In float32, the variance of a smooth block would be lost in the subtraction.
    inside = (planes * mask).astype(np.float64)
    areas = np.maximum(rows.T @ mask @ columns, 1)
    mean = rows.T @ inside @ columns / areas
    variance = rows.T @ np.square(inside, out=inside) @ columns / areas - mean**2
    moments = np.stack([mean, np.sqrt(variance.clip(0))], axis=-1)
    return moments.reshape(len(planes), -1, 2).swapaxes(0, 1)
