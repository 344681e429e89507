"""One trait's held-out predictions, and a correlation that the folds do not bias.

When a fold's test photos are rated high, its training photos are rated low, and so its
model predicts low. Folds' models also differ in how far they shrink. Both effects pull
down the r of pooled predictions. So each prediction is first expressed as a z-score
among the predictions that its own model makes for all the photos. That uses no rating
of the fold's test photos, and works for folds of any size. docs/statistics.rst has the
simulations behind the constants.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.stats import rankdata

from .correlation import correlate, standardise
from .jackknife import Estimate, correlation_moves, mean_moves

FEWEST_FOR_R = 8  # People. With fewer, chance alone often gives an r near 1 or -1.
# Each fold's test photos train the other folds' models, so the folds' errors are
# correlated. Leaving out a person's predictions cannot show this.
_WIDENING = 1.5
_WIDENING_BY_FOLD = 1.2


@dataclass(frozen=True)
class Predictions:
    """What each fold's model predicts for every photo, beside the ratings.

    ``by_fold`` has the shape (folds, photos). ``fold`` gives the row that holds each
    photo's held-out prediction, or -1 if it has none. A single split, or a model that
    was fitted elsewhere, is one fold. ``people`` are numbered from 0. A photo whose
    rating or held-out prediction is NaN takes no part in any figure.
    """

    rated: np.ndarray
    by_fold: np.ndarray
    fold: np.ndarray
    people: np.ndarray
    fewest_people: int = FEWEST_FOR_R

    @cached_property
    def predicted(self) -> np.ndarray:
        """Each photo's held-out prediction."""
        own = self.by_fold[self.fold, np.arange(len(self.fold))]
        return np.where(self.fold < 0, np.nan, own)

    @cached_property
    def is_scored(self) -> np.ndarray:
        """Whether each photo has both a rating and a held-out prediction."""
        return ~np.isnan(self.rated + self.predicted)

    def scored(self, rows: np.ndarray | None = None) -> np.ndarray:
        """Keep the scored photos among some rows, or among all."""
        kept = self.is_scored
        return np.flatnonzero(kept) if rows is None else rows[kept[rows]]

    def shared_with(self, other: "Predictions") -> Self:
        """Leave out the photos that another model has not scored."""
        return replace(self, fold=np.where(other.is_scored, self.fold, -1))

    def mean(self, values: np.ndarray, rows: np.ndarray | None = None) -> Estimate:
        """Average some value of the photos, such as their errors."""
        rows = self.scored(rows)
        values, people = values[rows], self.people[rows]
        moves = mean_moves(values, people, len(self.people))
        mean = values.mean() if len(rows) else np.nan
        return Estimate(mean, [moves], len(np.unique(people)))

    def correlation(
        self,
        rows: np.ndarray | None = None,
        *,
        ranked: bool = False,
        widening: float = _WIDENING,
    ) -> Estimate:
        """Estimate the mean r that the folds' models would reach on new photos."""
        rows = self.scored(rows)
        people, fold, n = self.people[rows], self.fold[rows], len(self.people)
        if (n_people := len(np.unique(people))) < self.fewest_people:
            return Estimate(np.nan, [], 0, 1)
        x, y, discord = self.predicted[rows], self.rated[rows], 0.0
        if np.ptp(self.fold[self.is_scored]) == 0:
            widening = 1
        elif self._is_centred():
            x, discord = self._z_scores(rows)
        # A model that predicts a constant has an r of 0, which lowers the mean r.
        factor = np.sqrt(np.mean(~np.isnan(x)))
        x = np.nan_to_num(x)
        if ranked:
            x, y = rankdata(x), rankdata(y)
        r = float(factor * correlate(x, y))
        by_person = factor * widening * correlation_moves(x, y, people, n)
        # Folds that differ in kind, such as sites, vary more than their people do.
        by_fold = factor * correlation_moves(x, y, fold, len(self.by_fold))
        # If the folds' models contradict each other, all of r may be due to the folds.
        moves = [np.append(by_person, discord**2 * r), _WIDENING_BY_FOLD * by_fold]
        return Estimate(r, moves, n_people, 1)

    def _z_scores(self, rows: np.ndarray) -> tuple[np.ndarray, float]:
        """Place each prediction among those of its model for the same group of photos.

        Also return the share of their variance on which the folds' models disagree.
        """
        folds, fold = np.unique(self.fold[rows], return_inverse=True)
        table = self.by_fold[folds]
        known = self.is_scored & ~np.isnan(table).any(axis=0)
        in_group = np.isin(np.arange(len(known)), rows)
        # Most of the group's photos were trained on. If a model spreads those more
        # widely than new photos, they mislead, and all photos partly take their place.
        deviations, sds = self._deviations
        own_z = deviations[sds > 0] / sds[sds > 0]
        trust = min(np.sqrt(own_z @ own_z / max(len(own_z), 1)), 1)
        weights = trust * in_group / len(rows) + (1 - trust) / known.sum()
        z = standardise(np.nan_to_num(table), weights * known)[:, rows]
        z[np.isnan(standardise(table[:, rows]))] = np.nan
        discord = np.nan_to_num(z).var(axis=0).mean()
        return z[fold, np.arange(len(rows))].round(12), discord  # Ties stay ties.

    @cached_property
    def _deviations(self) -> tuple[np.ndarray, np.ndarray]:
        """Each held-out prediction less the mean of its model, and that model's SD."""
        rows = self.scored()
        folds, fold = np.unique(self.fold[rows], return_inverse=True)
        table = self.by_fold[np.ix_(folds, rows)]
        means, sds = np.nanmean(table, axis=1), np.nanstd(table, axis=1)
        return self.predicted[rows] - means[fold], sds[fold]

    def _is_centred(self) -> bool:
        """Tell whether the held-out predictions lie around the means of their models.

        A narrow kernel with no intercept predicts 0 for every new photo. Its z-scores
        would only mirror the training ratings, so its predictions stay as they are.
        """
        variance = self.predicted[self.is_scored].var()
        return np.mean(self._deviations[0] ** 2) <= 2 * variance
