"""Predicted against rated."""

from typing import Any, Self

import numpy as np

from .._metrics.correlation import correlate
from .._metrics.evaluation import check_predictions, rows_by_group
from ._drawing import N_COLOURS, add_legend, one_axes, plain


class RatingDisplay:
    """Each photo's prediction against its rating, with Pearson's r.

    Make one with :meth:`from_predictions` or :meth:`from_estimator`.

    Parameters
    ----------
    y_true, y_pred : array of shape (n_photos,)
        The ratings and the predictions. A prediction of NaN is left out.
    groups : array of shape (n_photos,), default=None
        A label for each photo, which sets its colour. Of more than ten groups, the
        smallest share one.

    Attributes
    ----------
    ax_ : Axes
        The axes of the scatter plot.
    figure_ : Figure
        The figure that holds it.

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
        y_true, y_pred : array of shape (n_photos,)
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
            Photos that it was not fitted on: the lookup rates those perfectly.
        y : array of shape (n_photos,)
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

    def plot(self, ax: Any = None) -> Self:
        """Draw the photos, and the line on which perfect predictions would lie.

        Parameters
        ----------
        ax : Axes, default=None
            Where to draw. By default, a new figure.

        Returns
        -------
        self : RatingDisplay
        """
        rated, predicted = check_predictions(self.y_true, self.y_pred)
        has_face = ~np.isnan(predicted)
        if not has_face.any():
            raise ValueError("y_pred is NaN for every photo: there is nothing to draw.")
        groups = {
            name: rows[has_face[rows]]
            for name, rows in _colour_groups(self.groups, len(rated)).items()
        }

        def summary(rows: np.ndarray) -> str:
            r = correlate(rated[rows], predicted[rows])
            return ("" if np.isnan(r) else f"r = {r:.2f}, ") + f"n = {len(rated[rows])}"

        self.ax_ = ax = one_axes(ax, (5 if self.groups is None else 7.5, 5))
        self.figure_ = ax.figure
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
            beside = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
            add_legend(ax, dots, labels, markerscale=6 / np.sqrt(area), **beside)

        ends = (*ax.get_xlim(), *ax.get_ylim())
        span = min(ends), max(ends)
        ax.plot(span, span, color="grey", linestyle="--", linewidth=1, zorder=0)
        ax.set(xlim=span, ylim=span, aspect="equal", xlabel="Rated", ylabel="Predicted")
        left_out = "" if has_face.all() else f" ({np.sum(~has_face)} with no face)"
        ax.set_title(summary(has_face) + left_out, fontsize="medium")
        return self


def _colour_groups(groups: Any, n_photos: int) -> dict[str, np.ndarray]:
    """Give the rows for each colour, of which there are few."""
    found = rows_by_group(groups, n_photos) or {"all": np.arange(n_photos)}
    if sum(map(len, found.values())) > n_photos:
        raise ValueError("groups must be a single column: a photo has one colour.")
    if len(found) > N_COLOURS:
        smallest = sorted(found, key=lambda name: -len(found[name]))[N_COLOURS - 1 :]
        others = np.concatenate([found.pop(name) for name in smallest])
        found[f"{len(smallest)} other groups"] = others
    return found
