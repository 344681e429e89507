"""Plot the score of a search against the number of blocks."""

import math
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from .._core.validation import check_choice, check_grid
from ._display import Display
from ._drawing import N_COLOURS
from ._text import add_legend, letters_across, plain


@dataclass(eq=False, repr=False)
class BlockCountDisplay(Display):
    """The cross-validated score for each grid of blocks, as in the paper's Figure 8.

    Each curve has a band of one standard deviation over the folds. Create the display
    with :meth:`from_search`.

    Parameters
    ----------
    scores : DataFrame
        A row for each candidate. ``grid`` is its (rows, columns), and ``setting``
        describes its other parameters. ``mean`` and ``std`` summarise its scores over
        the folds. Each of the ten best settings is drawn as a curve.
    score_name : str, default="Score"
        What the scores measure.

    Attributes
    ----------
    ax_ : Axes
        The axes of the curves.
    figure_ : Figure
        The figure that holds the axes.

    Examples
    --------
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn_blbp import datasets, make_blbp_pipeline, pearson_scorer
    >>> faces = datasets.make_rated_faces(12, random_state=0)
    >>> grid = {"blockhistogramtransformer__n_blocks": [4, (2, 3)]}
    >>> search = GridSearchCV(make_blbp_pipeline(), grid, scoring=pearson_scorer, cv=2)
    >>> display = BlockCountDisplay.from_search(search.fit(faces.data, faces.target))
    >>> [label.get_text() for label in display.ax_.get_xticklabels()]
    ['2×3', '4×4']
    """

    scores: pd.DataFrame
    score_name: str = "Score"

    @classmethod
    def from_search(
        cls, search: Any, *, metric: str | None = None, ax: Any = None
    ) -> Self:
        """Draw the results of a search over ``n_blocks``.

        Parameters
        ----------
        search : fitted search
            For example, a :class:`~sklearn.model_selection.GridSearchCV`. If it varied
            ``n_blocks`` in several steps, the step with most values is on the x axis.
        metric : str, default=None
            The scorer to draw, if the search has several. The default is the scorer
            that ``refit`` names, or else the first.
        ax : Axes, default=None
            As for :meth:`plot`.

        Returns
        -------
        display : BlockCountDisplay
        """
        if not hasattr(search, "cv_results_"):
            raise ValueError("search must be a fitted search, such as GridSearchCV.")
        results, metric = search.cv_results_, _choose_metric(search, metric)
        candidates = results["params"]
        on_axis, *others = _searched_parameters(candidates)
        means, stds = results[f"mean_test_{metric}"], results[f"std_test_{metric}"]
        rows = [
            (check_grid(values[on_axis]), _setting(values, others), mean, std)
            for values, mean, std in zip(candidates, means, stds, strict=True)
            if on_axis in values
        ]
        scores = pd.DataFrame(rows, columns=["grid", "setting", "mean", "std"])
        # A halving search lists a candidate again for each round that it survives.
        scores = scores.drop_duplicates(["grid", "setting"], keep="last")
        return cls(scores, _score_name(search, metric)).plot(ax)

    def _draw(self, ax: Any) -> None:
        (ax,) = self._make_panels(ax, 1, (6, 3.8))
        grids = sorted(set(self.scores["grid"]), key=lambda g: (math.prod(g), g))
        scores = self.scores.assign(x=list(map(grids.index, self.scores["grid"])))
        peaks = scores.groupby("setting")["mean"].max().sort_values(ascending=False)
        settings, lines = list(peaks.index[:N_COLOURS]), []
        for setting in settings:
            curve = scores[scores["setting"] == setting].sort_values("x")
            x, mean, std = curve[["x", "mean", "std"]].to_numpy().T
            lines += ax.plot(x, mean, marker="o", markersize=4)
            colour = lines[-1].get_color()
            ax.fill_between(x, mean - std, mean + std, color=colour, alpha=0.15, lw=0)

        labels = [f"{rows}×{columns}" for rows, columns in grids]
        is_crowded = len("  ".join(labels)) > letters_across(ax, "medium")
        ax.set_xticks(range(len(grids)), labels, rotation=90 if is_crowded else 0)
        ax.set_xlabel("Blocks (rows × columns)")
        ax.yaxis.label.set(**plain(f"{self.score_name}, mean ± SD over folds", 40))
        ax.grid(alpha=0.3)
        if len(peaks) > 1:
            title = f"The best {N_COLOURS} of {len(peaks)}"
            shows_all = len(peaks) <= N_COLOURS
            add_legend(ax, lines, settings, title=None if shows_all else title)


def _choose_metric(search: Any, metric: str | None) -> str:
    keys, prefix = search.cv_results_, "mean_test_"
    metrics = [key.removeprefix(prefix) for key in keys if key.startswith(prefix)]
    if metric is None:
        return search.refit if search.refit in metrics else metrics[0]
    check_choice("metric", metric, metrics)
    return metric


def _score_name(search: Any, metric: str) -> str:
    if metric != "score":
        return metric
    if isinstance(search.scoring, str):
        return search.scoring
    # A search that was saved holds a copy of our scorer, so look at the scorer's name.
    return "Pearson's r" if "pearson_r" in repr(search.scoring) else "Score"


def _searched_parameters(candidates: list[dict[str, Any]]) -> list[str]:
    """Name the ``n_blocks`` parameter for the x axis, then the others that vary."""
    n_values = pd.DataFrame(candidates).map(repr).nunique()
    names = list(n_values.index)
    grids = [name for name in names if name.split("__")[-1] == "n_blocks"]
    if not grids:
        raise ValueError(f"search must vary n_blocks; it varied {names}.")
    on_axis = n_values[grids].idxmax()
    return [on_axis, *(n for n in names if n != on_axis and n_values[n] > 1)]


def _setting(values: dict[str, Any], names: list[str]) -> str:
    """Write a label such as ``radius=2``. Add the steps' names if two would clash."""
    short = [name.split("__")[-1] for name in names]
    labels = short if len({*short, "n_blocks"}) > len(short) else names
    described = [
        f"{label}={values[name]}"
        for label, name in zip(labels, names, strict=True)
        if name in values
    ]
    return ", ".join(described) or "default"
