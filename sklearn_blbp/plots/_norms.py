"""Plot each photo's estimated score with its interval."""

from typing import Any, Self

import numpy as np
import pandas as pd

from ._display import Display
from ._text import add_legend, set_title

_COLUMNS = ["trait", "mean", "score", "low", "high"]


class NormsDisplay(Display):
    """The photos in the order of their scores, with their intervals and plain means.

    Each trait gets a panel. Create the display with :meth:`from_norms`.

    Parameters
    ----------
    table : DataFrame
        The ``table`` of :class:`~sklearn_blbp.Norms`, or some of its rows.

    Attributes
    ----------
    ax_ : Axes
        The axes of the first trait.
    axes_ : array of Axes
        The axes of each trait.
    figure_ : Figure
        The figure that holds the axes.

    Examples
    --------
    >>> from sklearn_blbp import datasets, estimate_norms
    >>> faces = datasets.make_rated_faces(5, random_state=0)
    >>> faces.rater_scores = [[1, 2], [2, 3], [4, 4], [3, 5], [5, 5]]
    >>> NormsDisplay.from_norms(estimate_norms(faces, None)).ax_.get_title()
    'score'
    """

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table

    @classmethod
    def from_norms(cls, norms: Any, *, ax: Any = None) -> Self:
        """Draw norms.

        Parameters
        ----------
        norms : Norms or DataFrame
            The result of :func:`~sklearn_blbp.estimate_norms`, or rows of its table.
        ax : Axes, default=None
            As for :meth:`plot`.

        Returns
        -------
        display : NormsDisplay
        """
        return cls(getattr(norms, "table", norms)).plot(ax)

    def _draw(self, ax: Any) -> None:
        table = pd.DataFrame(self.table)
        if not set(_COLUMNS) <= set(table) or table.score.isna().all():
            raise ValueError(f"norms must have a score, and the columns {_COLUMNS}.")
        traits = table.dropna(subset="score").groupby("trait", sort=False)
        axes = self._make_panels(ax, len(traits), (1 + 4 * len(traits), 3.5))
        for ax, (trait, rows) in zip(axes, traits, strict=True):
            rows, ranks = rows.sort_values("score"), np.arange(1, len(rows) + 1)
            size = np.clip(1000 / len(rows), 1, 16)
            handles = {
                "Score": ax.scatter(ranks, rows.score, size, "C0", lw=0, zorder=3),
                "Interval": ax.vlines(ranks, rows.low, rows.high, "C0", alpha=0.3),
                "Plain mean": ax.scatter(ranks, rows["mean"], size, "C1", lw=0),
            }
            ax.set(xlabel="Photos, in the order of their scores", ylabel="Rating")
            ax.locator_params(axis="x", integer=True)
            set_title(ax, str(trait))
            scale = 4 / np.sqrt(size)
            add_legend(ax, [*handles.values()], [*handles], markerscale=scale)
