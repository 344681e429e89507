"""The base class of the displays, which finds the axes that they draw on."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes


class Display(ABC):
    """A figure of one or more panels. A subclass holds the data and draws it."""

    def plot(self, ax: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : Axes or sequence of Axes, default=None
            Where to draw. Give an Axes for each panel, or a single Axes, which is
            divided among the panels. By default, a new figure is made.

        Returns
        -------
        self : object
        """
        self._draw(ax)
        return self

    @abstractmethod
    def _draw(self, ax: Any) -> None:
        """Pass ``ax`` to ``_make_panels``, and draw on the axes that it returns."""

    def _make_panels(self, ax: Any, n_panels: int, size: tuple[float, float]) -> Any:
        """Return an Axes for each panel. A new figure measures ``size`` inches."""
        if ax is None:
            # Importing pyplot starts a backend, which a caller with axes may not want.
            import matplotlib.pyplot as plt

            ax = plt.figure(figsize=size, layout="compressed").subplots(1, n_panels)
        elif isinstance(ax, Axes) and n_panels > 1:
            ax = _divide(ax, n_panels)
        axes = np.ravel(ax)
        if len(axes) != n_panels or not all(isinstance(one, Axes) for one in axes):
            choice = f", or {n_panels} of them" if n_panels > 1 else ""
            raise ValueError(f"ax must be one matplotlib Axes{choice}; got {ax!r}.")
        self.axes_, self.ax_, self.figure_ = axes, axes[0], axes[0].figure
        return axes


def _divide(ax: Axes, n_panels: int) -> list[Axes]:
    """Hide ``ax``, and put a row of subplots in its place.

    Matplotlib makes room for the labels and colour bars of subplots, but not of insets.
    """
    ax.set_axis_off()
    box = ax.get_position()
    edges: Any = {"left": box.x0, "bottom": box.y0, "right": box.x1, "top": box.y1}
    whole = ax.get_subplotspec() or ax.figure.add_gridspec(**edges)[0]
    cells = whole.subgridspec(1, n_panels)
    return [ax.figure.add_subplot(cells[panel]) for panel in range(n_panels)]
