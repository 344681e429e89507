"""The drawing that the displays share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._core.records import Face
from .._features.histogram_kernel import block_of_pixel

DIVERGING = "RdBu"  # Red lowers a rating, and blue raises it.
N_COLOURS = 10  # The length of matplotlib's default cycle.


def one_axes(ax: Any, size: tuple[float, float]) -> Axes:
    """Return ``ax``, or for None the axes of a new figure of ``size`` inches."""
    if ax is None:
        # Importing pyplot starts a backend, which a caller with axes may not want.
        import matplotlib.pyplot as plt

        return plt.figure(figsize=size, layout="compressed").add_subplot()
    if not isinstance(ax, Axes):
        raise ValueError(f"ax must be a matplotlib Axes; got {type(ax).__name__}.")
    return ax


def row_of_axes(ax: Any, n_panels: int, size: tuple[float, float]) -> np.ndarray:
    """Return axes for each panel: new ones, those given, or parts of the one given."""
    if ax is None:
        import matplotlib.pyplot as plt

        return plt.figure(figsize=size, layout="compressed").subplots(1, n_panels)
    if isinstance(ax, Axes):
        ax.set_axis_off()
        # True subplots, unlike insets, get room for their labels and colour bars.
        whole = ax.get_subplotspec() or _cell_of(ax)
        cells = whole.subgridspec(1, n_panels)
        ax = [ax.figure.add_subplot(cells[panel]) for panel in range(n_panels)]
    axes = np.ravel(ax)
    if len(axes) != n_panels or not all(isinstance(one, Axes) for one in axes):
        raise ValueError(f"ax must be one matplotlib Axes, or {n_panels} of them.")
    return axes


def _cell_of(ax: Axes) -> Any:
    left, bottom, right, top = ax.get_position().extents
    return ax.figure.add_gridspec(left=left, bottom=bottom, right=right, top=top)[0]


def plain(text: str, max_length: int = 60) -> dict[str, Any]:
    """Give the properties of a Text that shows a user's words as they are."""
    if len(text) > max_length:
        kept = (max_length - 1) // 2
        text = f"{text[:kept]}…{text[-kept:]}"
    # A file name can hold bytes that are no character, which no font can draw.
    text = text.encode(errors="replace").decode()
    return {"text": text, "parse_math": False, "usetex": False}


def add_legend(
    ax: Axes, handles: Sequence[Any], labels: Sequence[str], **options: Any
) -> None:
    """Add a legend of plain text. Matplotlib would hide a label like ``_this``."""
    legend = ax.legend(handles, ["-"] * len(labels), fontsize="small", **options)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(**plain(label))


def show_image(ax: Axes, image: np.ndarray, title: str, **options: Any) -> None:
    """Draw an image under a title, with no axis."""
    ax.imshow(image, **options)
    ax.set_title(title, fontsize="medium")
    ax.set_axis_off()


def masked(face: Face) -> np.ndarray:
    """Return the face's pixels, faded outside its mask."""
    return np.where(face.mask[..., np.newaxis], face.pixels, face.pixels // 4 + 191)


def show_map(
    ax: Axes, face: Face, values: np.ndarray, title: str, **colours: Any
) -> Any:
    """Draw a value for each pixel in diverging colours, over the face in grey."""
    show_image(ax, face.pixels.mean(axis=2), title, cmap="gray", vmin=0, vmax=255)
    return ax.imshow(
        values, cmap=DIVERGING, alpha=0.7, interpolation="nearest", **colours
    )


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
) -> Any:
    """Outline the blocks of a region of ``shape`` whose first pixel is ``corner``."""
    ys, xs = map(block_edges, shape, grid)
    xs, ys = xs + corner[0], ys + corner[1]
    ax.hlines(ys, xs[0], xs[-1], **style)
    return ax.vlines(xs, ys[0], ys[-1], **style)
