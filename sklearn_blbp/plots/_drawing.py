"""Functions that draw text, faces and grids for the displays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._core.records import Face
from .._features.histogram_kernel import block_of_pixel

N_COLOURS = 10  # Matplotlib repeats its default colours after this many.


def plain(text: str, max_length: int = 60) -> dict[str, Any]:
    """Return Text properties that show a user's words literally, never as TeX."""
    if len(text) > max_length:
        kept = (max_length - 1) // 2
        text = f"{text[:kept]}…{text[-kept:]}"
    # A file name can hold bytes that are not valid text, and no font can draw them.
    text = text.encode(errors="replace").decode()
    return {"text": text, "parse_math": False, "usetex": False}


def add_legend(
    ax: Axes, handles: Sequence[Any], labels: Sequence[str], **options: Any
) -> None:
    """Add a legend of plain text. Matplotlib alone would hide a label like ``_a``."""
    legend = ax.legend(handles, ["-"] * len(labels), fontsize="small", **options)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(**plain(label))


def show_image(ax: Axes, image: np.ndarray, title: str, **options: Any) -> None:
    """Draw an image with a title, and without ticks or a frame."""
    ax.imshow(image, **options)
    ax.set_title(title, fontsize="medium")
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
