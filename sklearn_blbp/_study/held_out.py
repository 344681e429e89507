"""Predict photos by models that have not seen them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._core.messages import count, some_of
from .._metrics.correlation import correlate
from .._model.parts import fit_copy, offers_of, unwrap
from .drivers import Drivers
from .folds import Folds
from .rated_photos import RatedPhotos

COVERAGE = 0.9
_SHARES_OF_TRAINING = (1 / 8, 1 / 4, 1 / 2)
_FEWEST_TRAINING = 10


class HeldOut(NamedTuple):
    """Arrays of (photos, traits), with NaN for a photo that was in no test set."""

    predicted: np.ndarray
    low: np.ndarray
    high: np.ndarray
    baseline: np.ndarray  # The training photos' mean rating.
    drivers: Drivers

    @classmethod
    def empty(cls, shape: tuple[int, int]) -> "HeldOut":
        predicted, low, high, baseline = np.full((4, *shape), np.nan)
        return cls(predicted, low, high, baseline, Drivers())

    def fill(
        self, fitted: Any, study: RatedPhotos, rows: np.ndarray, traits: dict[int, int]
    ) -> None:
        """Predict some rows. ``traits`` maps the study's traits to the model's."""
        photos = study.input_for(fitted, rows)
        if offers_of(fitted).gives_intervals:
            predicted, ends = unwrap(fitted).predict(photos, coverage=COVERAGE)
            columns = [predicted, ends[..., 0], ends[..., 1]]
        else:
            columns = [fitted.predict(photos)]
        for table, values in zip(self[:3], columns, strict=False):
            values = np.reshape(values, (len(rows), -1))[:, [*traits.values()]]
            table[rows[:, np.newaxis], [*traits]] = values
        self.drivers.add(fitted, photos, traits)


def fit_traits(
    model: Any, study: RatedPhotos, rows: np.ndarray, traits: list[int], people: Any
) -> Any:
    """Fit a copy of a model to some traits, on the rows that have any of them.

    If ``people`` is None, a regressor that needs to know them makes its own guess.
    """
    ratings = study.ratings.iloc[:, traits]
    rows = rows[ratings.iloc[rows].notna().any(axis=1)]
    y = ratings.iloc[rows] if len(traits) > 1 else ratings.iloc[rows, 0]
    groups = None if people is None else people[rows]
    return fit_copy(model, study.input_for(model, rows), y, groups)


def _fits(
    model: Any, study: RatedPhotos, rows: np.ndarray
) -> Iterator[tuple[Any, dict[int, int]]]:
    """Fit all traits at once if the regressor allows gaps, and else one at a time."""
    present = np.flatnonzero(study.ratings.iloc[rows].notna().any()).tolist()
    at_once = offers_of(model).takes_gaps
    for traits in [present] if at_once else [[trait] for trait in present]:
        own = {trait: column for column, trait in enumerate(traits)}
        yield fit_traits(model, study, rows, traits, study.people), own


def cross_validate(model: Any, study: RatedPhotos, folds: Folds, bar: Any) -> HeldOut:
    """Fit a copy of the model for each fold, and predict its test photos."""
    held_out = HeldOut.empty(study.ratings.shape)
    for train, test in folds:
        for fitted, traits in _fits(model, study, train):
            held_out.fill(fitted, study, test, traits)
        held_out.baseline[test] = study.ratings.iloc[train].mean()
        bar.update()
    return held_out


def apply_fitted(model: Any, study: RatedPhotos) -> HeldOut:
    """Predict with a model as it stands. Its traits are matched by name."""
    names = offers_of(model).target_names_
    wanted = study.ratings.columns.tolist()
    n_outputs = np.size(model.predict(study.input_for(model, [0])))
    if names and set(wanted) <= set(names):
        traits = {trait: names.index(name) for trait, name in enumerate(wanted)}
    elif n_outputs == len(wanted) and (n_outputs == 1 or not names):
        traits = {trait: trait for trait in range(n_outputs)}
    else:
        has = some_of(names) if names else count(n_outputs, "trait")
        raise ValueError(
            f"The model predicts {has}, but the traits to score are {some_of(wanted)}."
        )
    held_out = HeldOut.empty(study.ratings.shape)
    held_out.fill(model, study, np.arange(len(study.photos)), traits)
    held_out.baseline[:] = study.ratings.mean()
    return held_out


def learning_curve(
    model: Any, study: RatedPhotos, folds: Folds, full: HeldOut, seed: int, bar: Any
) -> pd.DataFrame:
    """Score the same test photos after training on ever more of the other people."""
    # Each fold draws its own order of people, as one lucky draw could bend the curve.
    random, n_people = np.random.default_rng(seed), study.people.max() + 1
    places = [random.permutation(n_people)[study.people] for _ in folds]
    size, points = np.mean([len(train) for train, _ in folds]), []
    for share in _SHARES_OF_TRAINING:
        predicted = np.full(study.ratings.shape, np.nan)
        for (train, test), place in zip(folds, places, strict=True):
            rows = train[np.argsort(place[train])][: round(share * size)]
            if len(rows) >= _FEWEST_TRAINING:
                _predict_few(model, study, np.sort(rows), test, predicted)
                # The draws differ in mean rating, which would lower the pooled r.
                drawn_mean = study.ratings.iloc[rows].mean().to_numpy()
                predicted[test] += full.baseline[test] - drawn_mean
            bar.update()
        points.append((round(share * size), predicted))
    table = []
    for n_photos, predicted in [*points, (round(size), full.predicted)]:
        for column, (trait, rated) in enumerate(study.ratings.items()):
            pair = np.stack([rated, predicted[:, column]])
            r = float(correlate(*pair[:, ~np.isnan(pair.sum(axis=0))]))
            table.append({"trait": trait, "n_photos": n_photos, "pearson": r})
    return pd.DataFrame(table).dropna()


def _predict_few(
    model: Any, study: RatedPhotos, train: np.ndarray, test: np.ndarray, out: np.ndarray
) -> None:
    # A step such as PCA(50) refuses so few photos. The curve then lacks this point.
    with suppress(ValueError):
        for fitted, traits in _fits(model, study, train):
            predicted = fitted.predict(study.input_for(model, test))
            out[test[:, np.newaxis], [*traits]] = np.reshape(predicted, (len(test), -1))


def n_fits(folds: Folds, with_curve: bool) -> int:
    """Count the steps of one model's progress bar."""
    return len(folds) * (1 + with_curve * len(_SHARES_OF_TRAINING))
