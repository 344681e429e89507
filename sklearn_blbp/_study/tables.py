"""Turn held-out predictions and raters' scores into a study's tables."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from .._metrics.evaluation import rows_by_group
from .._metrics.figures import (
    compare_groups,
    compare_models,
    correct_for_noise,
    measure_predictions,
)
from .._metrics.predictions import Predictions
from .._metrics.reliability import (
    Reliability,
    measure_reliability,
    rater_agreement,
    spearman_brown,
)
from .covariates import BASELINE
from .folds import Folds
from .held_out import HeldOut
from .rated_photos import RatedPhotos

_MORE_RATERS = (1, 2, 4)
_Row = dict[str, Any]


def make_tables(
    study: RatedPhotos, folds: Folds, held_out: dict[str, HeldOut]
) -> dict[str, pd.DataFrame]:
    """Make the tables of a ``StudyResult``, by name. Each starts with its trait."""
    traits = [_Trait(study, folds, held_out, n) for n in range(study.ratings.shape[1])]
    names = (
        *("figures", "comparisons", "group_differences", "learning_curve", "views"),
        *("reliability", "raters", "more_raters"),
    )
    tables = {
        name: pd.DataFrame(
            {"trait": trait.name} | row
            for trait in traits
            for row in getattr(trait, name)()
        )
        for name in names
    }
    # The released figures.csv starts with the group.
    tables["figures"].insert(0, "group", tables["figures"].pop("group"))
    predictions = [table for trait in traits for table in trait.predictions()]
    return tables | {"predictions": pd.concat(predictions).rename_axis("row")}


class _Trait:
    """One trait of a study. Each public method yields its rows of one table."""

    def __init__(
        self,
        study: RatedPhotos,
        folds: Folds,
        held_out: dict[str, HeldOut],
        column: int,
    ) -> None:
        self.name, self._column = study.ratings.columns[column], column
        self._study, self._folds, self._held_out = study, folds, held_out
        self._rated = study.ratings[self.name].to_numpy()
        self._fold = np.full(len(self._rated), -1)
        for fold, (_, test) in enumerate(folds):
            self._fold[test] = fold
        people = pd.factorize(study.people)[0]
        self._models = {
            name: Predictions(self._rated, h.predicted[..., column], self._fold, people)
            for name, h in held_out.items()
        }
        self._groups = rows_by_group(study.group, len(people))
        self._of_all_photos = self._reliability_of(np.arange(len(people)))

    def figures(self) -> Iterator[_Row]:
        subsets = {"all": np.arange(len(self._rated))} | self._groups
        baselines = {name: self._baseline(rows) for name, rows in subsets.items()}
        # A ceiling belongs to the photos that were tested, as their r does.
        tested = {name: rows[self._fold[rows] >= 0] for name, rows in subsets.items()}
        ceilings = {
            name: self._of_all_photos
            if len(rows) == len(self._rated)
            else self._reliability_of(rows)
            for name, rows in tested.items()
        }
        for preset, model in self._models.items():
            for group, rows in subsets.items():
                row = measure_predictions(model, rows, baselines[group])
                if found := ceilings[group]:
                    row |= {"reliability": found.reliability, "ceiling": found.ceiling}
                    row |= correct_for_noise(row, found._asdict())
                coverage = self._coverage(preset, model.scored(rows))
                yield {"preset": preset, "group": group, **row, "coverage": coverage}

    def predictions(self) -> Iterator[pd.DataFrame]:
        study = self._study
        for preset, model in self._models.items():
            low, high = self._held_out[preset].intervals[:, self._column].T
            table = {"path": study.names, "rated": self._rated}
            table |= {"predicted": model.predicted, "fold": self._fold + 1}
            if study.group is not None:
                table["group"] = study.group
            table |= {"trait": self.name, "preset": preset, "person": study.people}
            yield pd.DataFrame(table | {"low": low, "high": high})[model.is_scored]

    def comparisons(self) -> Iterator[_Row]:
        names = [name for name in self._models if not self._is_baseline(name)]
        families = [[(second, first) for first, second in combinations(names, 2)]]
        if self._study.covariates is not None:
            families.append([(name, BASELINE) for name in names])
        for pairs in families:
            for preset, versus in pairs:
                models = self._models[preset], self._models[versus]
                row: _Row = compare_models(*models, n_comparisons=len(pairs))
                row["verdict"] = _verdict(row, "better", "worse")
                row["n_comparisons"] = len(pairs)
                yield {"preset": preset, "versus": versus, **row}

    def group_differences(self) -> Iterator[_Row]:
        groups = {g: rows for g, rows in self._groups.items() if g != "(missing)"}
        for preset, model in self._models.items():
            if self._is_baseline(preset):
                continue
            for pair in compare_groups(model, groups).to_dict("records"):
                names = {key: pair[key] for key in ("group", "versus")}
                for measure in ("mean_rating", "pearson", "bias"):
                    row = {
                        f"difference{end}": pair[measure + end]
                        for end in ("", "_low", "_high")
                    }
                    row["verdict"] = _verdict(row, "higher", "lower")
                    yield {"preset": preset, "measure": measure, **names, **row}

    def learning_curve(self) -> Iterator[_Row]:
        n_training = round(np.mean([len(train) for train, _ in self._folds]))
        for preset, model in self._models.items():
            held_out = self._held_out[preset]
            if held_out.curve is None:
                continue
            points = held_out.curve | {n_training: held_out.predicted}
            for n_photos, predicted in points.items():
                smaller = replace(model, by_fold=predicted[..., self._column])
                if not np.isnan(r := smaller.correlation().value):
                    yield {"preset": preset, "n_photos": n_photos, "pearson": r}

    def views(self) -> Iterator[_Row]:
        for preset, held_out in self._held_out.items():
            for view, share in held_out.drivers.view_shares(self._column).items():
                yield {"preset": preset, "view": view, "share": share}

    def reliability(self) -> Iterator[_Row]:
        if found := self._of_all_photos:
            # Split halves estimate the same quantity, and once gave this column.
            yield found._asdict() | {"split_half": found.reliability}

    def raters(self) -> list[_Row]:
        study = self._study
        if study.rater_scores is None or not (study.raters and self._of_all_photos):
            return []
        scores = study.rater_scores[..., self._column]
        return rater_agreement(scores, study.raters).to_dict("records")

    def more_raters(self) -> Iterator[_Row]:
        if (found := self._of_all_photos) and not np.isnan(found.reliability):
            for factor in _MORE_RATERS:
                better = spearman_brown(found.reliability, factor)
                size = {"ratings_per_photo": factor * found.ratings_per_photo}
                yield size | {"reliability": better, "ceiling": better**0.5}

    def _is_baseline(self, name: str) -> bool:
        return name == BASELINE and self._study.covariates is not None

    def _reliability_of(self, rows: np.ndarray) -> Reliability | None:
        """Return the reliability of some photos, if any of them has two ratings."""
        if (scores := self._study.rater_scores) is None:
            return None
        scores = scores[rows, :, self._column]
        if not (np.count_nonzero(~np.isnan(scores), axis=1) > 1).any():
            return None
        return measure_reliability(scores, has_raters=self._study.raters is not None)

    def _baseline(self, rows: np.ndarray) -> np.ndarray:
        """Predict each photo by the mean of its fold's training photos among ``rows``.

        If the fold has none, take the mean of all its training photos. If it has no
        training photos at all, as when a fitted model is scored, take the rows' mean.
        """
        rated, means = pd.Series(self._rated), []
        for train, _ in self._folds:
            choices = rated[np.intersect1d(train, rows)], rated[train], rated[rows]
            means.append(next((c.mean() for c in choices if c.count()), np.nan))
        return np.array(means)[self._fold]

    def _coverage(self, preset: str, rows: np.ndarray) -> float:
        """Return the share of ratings within their interval, of those that have one."""
        low, high = self._held_out[preset].intervals[rows, self._column].T
        holds = pd.Series(self._rated[rows]).between(low, high)
        return holds[np.isfinite(low)].astype(float).mean()


def _verdict(row: _Row, above: str, below: str) -> str:
    """Say in a word or two on which side of 0 a difference's interval lies."""
    if np.isnan(row["difference_low"]):
        return "cannot be computed"
    if row["difference_low"] > 0:
        return above
    return below if row["difference_high"] < 0 else "no clear difference"
