"""Plot predictions against ratings."""

from typing import Any, Self

import numpy as np

from .._metrics.correlation import correlate
from .._metrics.evaluation import check_predictions, rows_by_group
from ._display import Display
from ._drawing import N_COLOURS, add_legend, plain


class RatingDisplay(Display):
    """Each photo's prediction against its rating, with Pearson's r.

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
    >>> display = RatingDisplay.from_predictions([1, 2, 3, 4], [1.5, 1.5, 3.5, 3.5])
    >>> display.ax_.get_title()
    'r = 0.89, n = 4'
    """

    def __init__(self, y_true: Any, y_pred: Any, groups: Any = None) -> None:
        self.y_true = y_true
        self.y_pred = y_pred
        self.groups = groups

    @classmethod
    def from_predictions(
        cls, y_true: Any, y_pred: Any, groups: Any = None, *, ax: Any = None
    ) -> Self:
        """Draw predictions that are already made.

        Parameters
        ----------
        y_true, y_pred : array of shape (n_photos,) or (n_photos, n_traits)
            The ratings and the held-out predictions.
        groups : array of shape (n_photos,), default=None
            A label for each photo.
        ax : Axes, default=None
            As for :meth:`plot`.

        Returns
        -------
        display : RatingDisplay
        """
        return cls(y_true, y_pred, groups).plot(ax)

    @classmethod
    def from_estimator(
        cls, model: Any, X: Any, y: Any, groups: Any = None, *, ax: Any = None
    ) -> Self:
        """Draw a model's predictions for some photos.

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
        return cls.from_predictions(y, model.predict(X), groups, ax=ax)

    def _draw(self, ax: Any) -> None:
        rated, predicted, traits = check_predictions(self.y_true, self.y_pred)
        if np.isnan(predicted).all():
            raise ValueError("y_pred is NaN for every photo: there is nothing to draw.")
        # A legend outside the caller's axes would cover the axes next to them.
        has_room = ax is None and len(traits) == 1
        size = 5 if self.groups is None else 7.5, 5.0
        if len(traits) > 1:
            size = 4 * len(traits), 4.2
        self._make_panels(ax, len(traits), size)
        for trait, ax in enumerate(self.axes_):
            title = self._draw_trait(ax, rated[:, trait], predicted[:, trait], has_room)
            if len(traits) > 1:
                title = f"{plain(traits[trait], 25)['text']}\n{title}"
            ax.set_title("", fontsize="medium").set(**plain(title, 80))

    def _draw_trait(
        self, ax: Any, rated: np.ndarray, predicted: np.ndarray, has_room: bool
    ) -> str:
        """Draw one trait, and return its title."""
        is_drawn = ~np.isnan(rated + predicted)
        groups = {
            name: rows[is_drawn[rows]]
            for name, rows in _colour_groups(self.groups, len(rated)).items()
        }

        def summary(rows: np.ndarray) -> str:
            r = correlate(rated[rows], predicted[rows])
            return ("" if np.isnan(r) else f"r = {r:.2f}, ") + f"n = {len(rated[rows])}"

        area = np.clip(8000 / len(rated), 5, 25)
        dots = [
            ax.scatter(rated[rows], predicted[rows], s=area, alpha=0.6, linewidths=0)
            for rows in groups.values()
        ]
        if self.groups is not None:
            labels = [
                f"{plain(name, 30)['text']} ({summary(rows)})"
                for name, rows in groups.items()
            ]
            place = {"bbox_to_anchor": (1, 1), "frameon": False} if has_room else {}
            scale = 6 / np.sqrt(area)
            add_legend(ax, dots, labels, markerscale=scale, loc="upper left", **place)
        if is_drawn.any():
            # This line gives x and y the same range. Setting the limits instead would
            # also change every panel that shares an axis with this one.
            values = np.concatenate([rated[is_drawn], predicted[is_drawn]])
            span = values.min(), values.max()
            ax.plot(span, span, color="grey", linestyle="--", linewidth=1, zorder=0)
        ax.set(box_aspect=1, xlabel="Rated", ylabel="Predicted")
        n_left_out = np.sum(np.isnan(predicted) & ~np.isnan(rated))
        note = f" ({n_left_out} with no face)" if n_left_out else ""
        return summary(is_drawn) + note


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
