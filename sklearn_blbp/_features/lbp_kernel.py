"""Circular local binary patterns, in exact integer arithmetic.

Design: the image is padded and flattened, so each neighbour is a fixed shift and one
vectorised pass. Bilinear weights are integers and share the circle's symmetry, so a
brightness offset or a quarter turn cannot change a comparison. A table then turns
each bit pattern into its label.
"""

import math
from functools import cache, lru_cache
from itertools import product

import numpy as np

from .._core.jit import kernel
from .._core.opencv import cv2

MAX_POINTS = 16
_POSITION_UNIT = 100_000  # Neighbours are placed to five decimals, as in scikit-image.
_WEIGHT_UNIT = 2**23  # The most that keeps sums of 8-bit pixels within int32.
_STRIP = 4096  # Pixels per pass: a strip stays in the first-level cache.


@cache
def label_table(n_points: int, method: str) -> np.ndarray:
    """Give every bit pattern a dense label."""
    patterns = np.arange(2**n_points)
    rotations = [
        (patterns >> step | patterns << (n_points - step)) & (2**n_points - 1)
        for step in range(n_points)
    ]
    if method == "ror":
        classes = np.min(rotations, axis=0)
    else:
        n_transitions = np.bitwise_count(patterns ^ rotations[1])
        classes = np.where(n_transitions <= 2, patterns, 2**n_points)
    labels = np.unique(classes, return_inverse=True)[1]
    return labels.astype(np.min_scalar_type(labels.max()))


@cache
def mirror_labels(n_points: int, method: str) -> np.ndarray | None:
    """Map each label to its left-right mirror image. An odd circle has none."""
    if n_points % 2:
        return None
    points, table = np.arange(n_points), label_table(n_points, method)
    bits = np.arange(2**n_points)[:, np.newaxis] >> points & 1
    labels = np.empty(int(table.max()) + 1, table.dtype)
    labels[table] = table[bits @ (1 << (n_points // 2 - points) % n_points)]
    return np.frombuffer(labels.tobytes(), labels.dtype)


def label_pixels(
    channels: list[np.ndarray],
    n_points: int,
    radii: tuple[float, ...],
    table: np.ndarray,
    weighted: bool,
) -> tuple[np.ndarray, np.ndarray | None]:
    """Label the pixels of uint8 or int32 images, and give their contrast if asked.

    Both have a first axis of planes when there are several channels or radii.
    """
    labels = np.empty((len(channels) * len(radii), *channels[0].shape), table.dtype)
    contrast = np.empty(labels.shape, np.float32) if weighted else None
    pattern_type = np.uint8 if n_points <= 8 else np.uint16
    for plane, (levels, radius) in enumerate(product(channels, radii)):
        pad = math.ceil(radius)
        border = pad, pad + 1, pad, pad
        padded = cv2.copyMakeBorder(levels, *border, cv2.BORDER_REPLICATE)
        corners, weights = _neighbours(n_points, radius, levels.dtype)
        patterns = np.empty(_STRIP + padded.shape[1], pattern_type)
        outputs = labels[plane], None if contrast is None else contrast[plane]
        _label(padded, pad, corners, weights, table, patterns, *outputs)
    planes = slice(None) if len(labels) > 1 else 0
    return labels[planes], None if contrast is None else contrast[planes]


@lru_cache(maxsize=256)
def _neighbours(
    n_points: int, radius: float, dtype: np.dtype
) -> tuple[np.ndarray, np.ndarray]:
    """Find the top-left pixel around each neighbour, and the weights of its four."""
    angles = 2 * np.pi * np.arange(n_points) / n_points
    positions = radius * np.column_stack([-np.sin(angles), np.cos(angles)])
    units = np.rint(positions * _POSITION_UNIT).astype(np.int64)
    corners, past = np.divmod(units, _POSITION_UNIT)
    shares = np.stack([_POSITION_UNIT - past, past], axis=-1)
    areas = (shares[:, 0, :, None] * shares[:, 1, None, :]).reshape(n_points, 4)
    weights = np.rint(areas * (_WEIGHT_UNIT / _POSITION_UNIT**2))
    return corners, weights.astype(np.int32 if dtype == np.uint8 else np.int64)


@kernel
def _label(
    padded: np.ndarray,
    pad: int,
    corners: np.ndarray,
    weights: np.ndarray,
    table: np.ndarray,
    patterns: np.ndarray,
    labels: np.ndarray,
    contrast: np.ndarray | None,
) -> None:
    height, width = labels.shape
    stride = padded.shape[1]
    pixels = padded.ravel()
    # numba widens integers to 64 bits. Narrower ones fit more pixels in a vector.
    sum_type, pattern_type = weights.dtype.type, patterns.dtype.type
    rows_per_strip = len(patterns) // stride
    gaps = np.empty(len(patterns), np.float32)
    per_unit = np.float32(1 / _WEIGHT_UNIT)

    for top in range(0, height, rows_per_strip):
        n_rows = min(rows_per_strip, height - top)
        n_pixels = (n_rows - 1) * stride + width
        start = (top + pad) * stride + pad
        centre = pixels[start:]
        patterns[:] = 0
        if contrast is not None:
            gaps[:] = 0
        for point in range(len(corners)):
            bit, no_bit = pattern_type(1 << point), pattern_type(0)
            corner = start + corners[point, 0] * stride + corners[point, 1]
            upper, lower = pixels[corner:], pixels[corner + stride :]
            w0, w1, w2, w3 = weights[point]
            if w0 == _WEIGHT_UNIT and contrast is None:  # It lies on a pixel.
                for i in range(n_pixels):
                    patterns[i] |= bit if upper[i] >= centre[i] else no_bit
                continue
            total = sum_type(w0 + w1 + w2 + w3)
            for i in range(n_pixels):
                above = w0 * upper[i] + w1 * upper[i + 1]
                below = w2 * lower[i] + w3 * lower[i + 1]
                gap = sum_type(above + below - total * centre[i])
                patterns[i] |= bit if gap >= 0 else no_bit
                if contrast is not None:
                    gaps[i] += abs(np.float32(gap)) * per_unit
        for row in range(n_rows):
            row_patterns, row_gaps = patterns[row * stride :], gaps[row * stride :]
            row_labels = labels[top + row]
            for column in range(width):
                row_labels[column] = table[row_patterns[column]]
            if contrast is not None:
                row_contrast = contrast[top + row]
                for column in range(width):
                    row_contrast[column] = row_gaps[column]
