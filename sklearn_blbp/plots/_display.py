"""The base class of the displays, which finds the axes that they draw on."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure


class Display(ABC):
    """A figure of one or more panels. A subclass holds the data and draws it."""

    def plot(self, ax: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : Axes, sequence of Axes or Figure, default=None
            Where to draw. Give an Axes for each panel, or a single Axes, which is
            divided among the panels. An empty Figure is resized to fit the display. By
            default, a new figure is made.

        Returns
        -------
        self : object
        """
        self._draw(ax)
        if ax is None or isinstance(ax, Figure):
            # Make the figure taller, so that long titles and legends shrink no panel.
            extra = max(map(_text_height, self.axes_)) / self.figure_.dpi
            self.figure_.set_figheight(self.figure_.get_figheight() + extra)
        return self

    @abstractmethod
    def _draw(self, ax: Any) -> None:
        """Pass ``ax`` to ``_make_panels``, and draw on the axes that it returns."""

    def _make_panels(self, ax: Any, n_panels: int, size: tuple[float, float]) -> Any:
        """Return an Axes for each panel.

        ``size`` is the width and height in inches, without titles and legends, that the
        display takes if it has a figure to itself.
        """
        if ax is None:
            # Importing pyplot starts a backend, which a caller with axes may not want.
            import matplotlib.pyplot as plt

            ax = plt.figure()
        if isinstance(ax, Figure):
            ax.set(size_inches=size, layout_engine="compressed")
            ax = ax.subplots(1, n_panels)
        elif isinstance(ax, Axes) and n_panels > 1:
            # Matplotlib makes room for the labels of subplots, but not of insets.
            ax.set_axis_off()
            cells = cell_of(ax).subgridspec(1, n_panels)
            ax = [ax.figure.add_subplot(cells[panel]) for panel in range(n_panels)]
        axes = np.ravel(ax)
        if len(axes) != n_panels or not all(isinstance(one, Axes) for one in axes):
            choice = f", or {n_panels} of them" if n_panels > 1 else ""
            raise ValueError(f"ax must be one matplotlib Axes{choice}; got {ax!r}.")
        self.axes_, self.ax_, self.figure_ = axes, axes[0], axes[0].figure
        return axes


def _text_height(ax: Axes) -> float:
    """Return the pixels that the title and the legend add to a panel's height."""
    parts = filter(None, (ax.title, ax.get_legend()))
    return sum(part.get_window_extent().height for part in parts)


def cell_of(ax: Axes) -> Any:
    """Return the place of the axes as the cell of a grid, which can be divided."""
    box = ax.get_position(original=True)
    edges: Any = {"left": box.x0, "bottom": box.y0, "right": box.x1, "top": box.y1}
    return ax.get_subplotspec() or ax.figure.add_gridspec(**edges)[0]
