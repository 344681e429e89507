"""Functions that draw faces and grids for the displays."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._core.records import Face
from .._features.histogram_kernel import block_of_pixel
from ._text import set_title

N_COLOURS = 10  # Matplotlib repeats its default colours after this many.


def show_image(ax: Axes, image: np.ndarray, title: str, **options: Any) -> None:
    """Draw an image with a title, and without ticks or a frame."""
    ax.imshow(image, **options)
    set_title(ax, title)
    ax.set_axis_off()


def masked(face: Face) -> np.ndarray:
    """Return the face's pixels, faded outside its mask."""
    return np.where(face.mask[..., np.newaxis], face.pixels, face.pixels // 4 + 191)


def show_map(ax: Axes, face: Face, values: np.ndarray, title: str, norm: Any) -> Any:
    """Draw a value for each pixel over a grey face. Low is red, and high is blue."""
    show_image(ax, face.pixels.mean(axis=2), title, cmap="gray", vmin=0, vmax=255)
    return ax.imshow(values, "RdBu", norm, alpha=0.7, interpolation="nearest")


def block_edges(n_pixels: int, n_blocks: int) -> np.ndarray:
    """Return where the blocks along one side begin and end, in image coordinates."""
    blocks = block_of_pixel(n_pixels, n_blocks)
    return np.searchsorted(blocks, np.arange(n_blocks + 1)) - 0.5


def draw_grid(
    ax: Axes,
    shape: tuple[int, ...],
    grid: tuple[int, ...],
    corner: tuple[float, float] = (0, 0),
    **style: Any,
) -> None:
    """Outline a region's blocks. ``corner`` is the x and y of its top left pixel."""
    ys, xs = map(block_edges, shape, grid)
    xs, ys = xs + corner[0], ys + corner[1]
    ax.hlines(ys, xs[0], xs[-1], **style)
    ax.vlines(xs, ys[0], ys[-1], **style)
