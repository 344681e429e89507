"""Plot predictions against ratings."""

from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from .._metrics.correlation import correlate
from .._metrics.evaluation import check_predictions, rows_by_group
from .._metrics.predictions import FEWEST_FOR_R
from ._display import Display
from ._drawing import N_COLOURS
from ._text import add_legend, set_title


@dataclass(eq=False, repr=False)
class RatingDisplay(Display):
    """Each photo's prediction against its rating.

    Perfect predictions would lie on the dashed line. Create the display with
    :meth:`from_predictions` or :meth:`from_estimator`.

    Parameters
    ----------
    y_true, y_pred : array of shape (n_photos,) or (n_photos, n_traits)
        The ratings and the predictions. A prediction of NaN is left out. Each trait
        gets a panel, named by its column if ``y_true`` is a DataFrame.
    groups : array of shape (n_photos,), default=None
        A label for each photo, which sets its colour. If there are more than ten
        groups, the smallest groups share the tenth colour.
    r : bool, float or Series, default=False
        The Pearson's r to print. Give a number, or the column ``"pearson"`` of
        :func:`~sklearn_blbp.evaluate_predictions`, which also has the r of each group
        and trait. True prints the r of the points, if there are at least eight. Use
        True only if one fitted model made all the predictions. If they come from the
        folds of a cross-validation, the r of the points is too low.

    Attributes
    ----------
    ax_ : Axes
        The axes of the scatter plot, or of the first trait if there are several.
    axes_ : array of Axes
        The axes of each trait.
    figure_ : Figure
        The figure that holds the axes.

    Examples
    --------
    >>> display = RatingDisplay.from_predictions([1, 2, 3, 4], [2, 2, 3, 3], r=0.894)
    >>> display.ax_.get_title()
    'r = 0.89, n = 4'
    """

    y_true: Any
    y_pred: Any
    groups: Any = None
    _: KW_ONLY
    r: Any = False

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        y_pred: Any,
        groups: Any = None,
        *,
        r: Any = False,
        ax: Any = None,
    ) -> Self:
        """Draw predictions that are already made.

        Parameters
        ----------
        y_true, y_pred : array of shape (n_photos,) or (n_photos, n_traits)
            The ratings and the held-out predictions.
        groups : array of shape (n_photos,), default=None
            A label for each photo.
        r : bool, float or Series, default=False
            The Pearson's r to print, as for :class:`RatingDisplay`.
        ax : Axes, default=None
            As for :meth:`plot`.

        Returns
        -------
        display : RatingDisplay
        """
        return cls(y_true, y_pred, groups, r=r).plot(ax)

    @classmethod
    def from_estimator(
        cls, model: Any, X: Any, y: Any, groups: Any = None, *, ax: Any = None
    ) -> Self:
        """Draw a model's predictions for some photos, with their Pearson's r.

        Parameters
        ----------
        model : estimator or search
            A fitted model.
        X : sequence of shape (n_photos,)
            Photos that the model was not fitted on. Training photos would make it look
            too good: the paper's method predicts their ratings perfectly.
        y : array of shape (n_photos,) or (n_photos, n_traits)
            Their ratings.
        groups : array of shape (n_photos,), default=None
            A label for each photo.
        ax : Axes, default=None
            As for :meth:`plot`.

        Returns
        -------
        display : RatingDisplay
        """
        return cls.from_predictions(y, model.predict(X), groups, r=True, ax=ax)

    def _draw(self, ax: Any) -> None:
        rated, predicted, traits = check_predictions(self.y_true, self.y_pred)
        if np.isnan(predicted).all():
            raise ValueError("y_pred is NaN for every photo: there is nothing to draw.")
        axes = self._make_panels(ax, len(traits), (3.5 * len(traits), 3.5))
        for panel, trait, *pair in zip(axes, traits, rated.T, predicted.T, strict=True):
            self._draw_trait(panel, trait if len(traits) > 1 else None, *pair)

    def _draw_trait(
        self, ax: Any, trait: str | None, rated: np.ndarray, predicted: np.ndarray
    ) -> None:
        is_drawn = ~np.isnan(rated + predicted)
        groups = {
            name: rows[is_drawn[rows]]
            for name, rows in _colour_groups(self.groups, len(rated)).items()
        }
        area = np.clip(8000 / len(rated), 5, 25)
        dots = [
            ax.scatter(rated[rows], predicted[rows], s=area, alpha=0.6, linewidths=0)
            for rows in groups.values()
        ]
        if is_drawn.any():
            # This line gives x and y the same range. Setting the limits instead would
            # also change every panel that shares an axis with this one.
            values = np.concatenate([rated[is_drawn], predicted[is_drawn]])
            span = values.min(), values.max()
            ax.plot(span, span, color="grey", linestyle="--", linewidth=1, zorder=0)
        ax.set(box_aspect=1, xlabel="Rated", ylabel="Predicted")

        def summary(group: str, rows: np.ndarray) -> str:
            r = self._r_to_print(trait, group, rated[rows], predicted[rows])
            return ("" if np.isnan(r) else f"r = {r:.2f}, ") + f"n = {len(rated[rows])}"

        title = summary("all", is_drawn)
        if n_left_out := np.sum(np.isnan(predicted) & ~np.isnan(rated)):
            title += f" ({n_left_out} with no face)"
        set_title(ax, title if trait is None else f"{trait}\n{title}")
        if self.groups is not None:
            # After a long name, start a new line, so that no figure is split in two.
            gap = "\n" if max(map(len, groups)) > 14 else " "
            labels = [f"{g}{gap}({summary(g, rows)})" for g, rows in groups.items()]
            add_legend(ax, dots, labels, markerscale=6 / np.sqrt(area))

    def _r_to_print(
        self, trait: str | None, group: str, rated: np.ndarray, predicted: np.ndarray
    ) -> float:
        """Return the r of one group, or NaN if none is to be printed."""
        if isinstance(self.r, bool):
            r = correlate(rated, predicted, fewest=FEWEST_FOR_R)
            return float(r) if self.r else np.nan
        figures = {"all": self.r} if isinstance(self.r, Real) else self.r
        key = group if trait is None else (trait, group)
        if not hasattr(figures, "get") or (group == "all" and key not in figures):
            raise ValueError(
                "r must be True, False, a number for a single trait, or the column "
                "'pearson' that evaluate_predictions gives for the same traits."
            )
        return float(figures.get(key, np.nan))


def _colour_groups(groups: Any, n_photos: int) -> dict[str, np.ndarray]:
    """Return the rows of each group. If colours run out, join the smallest groups."""
    found = rows_by_group(groups, n_photos) or {"all": np.arange(n_photos)}
    if sum(map(len, found.values())) > n_photos:
        raise ValueError("groups must be a single column: a photo has one colour.")
    if len(found) > N_COLOURS:
        smallest = sorted(found, key=lambda name: -len(found[name]))[N_COLOURS - 1 :]
        others = np.concatenate([found.pop(name) for name in smallest])
        found[f"{len(smallest)} other groups"] = others
    return found
