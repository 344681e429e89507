"""Predict photos by models that have not seen them."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils import _safe_indexing

from .._core.messages import count, some_of
from .._core.threads import kernel_threads, map_threads, one_blas_thread
from .._model.parts import fit_copy, offers_of, unwrap
from .drivers import Drivers
from .folds import Folds
from .rated_photos import RatedPhotos

COVERAGE = 0.9
_SHARES_OF_TRAINING = (1 / 8, 1 / 4, 1 / 2)
_FEWEST_TRAINING = 10
# Folds that run side by side each hold their own features and kernel matrix in memory.
_MOST_PHOTOS_SIDE_BY_SIDE = 1500

# Maps each trait's column in the study to its column in a model's predictions.
Traits = dict[int, int]


class Candidate(NamedTuple):
    """A model to cross-validate, and its input for all the study's photos."""

    model: Any
    X: Any
    # Steps that come before the model and never look at the ratings. They are fitted
    # once for each fold, and the learning curve refits only the model.
    features: Any = None


class HeldOut:
    """What each fold's model predicts for every photo, in its test set or not."""

    def __init__(self, study: RatedPhotos, folds: Folds) -> None:
        self.predicted = np.full((len(folds), *study.ratings.shape), np.nan)
        # The interval of each (photo, trait), from the fold that tested the photo.
        self.intervals = np.full((*study.ratings.shape, 2), np.nan)
        self.drivers = Drivers()
        # Predictions like ``predicted``, by the number of photos that were trained on.
        self.curve: dict[int, np.ndarray] | None = None

    def add(self, fold: int, test: Any, fitted: Any, X: Any, traits: Traits) -> None:
        """Note a fold's predictions, and its test photos' intervals."""
        if offers_of(fitted).gives_intervals:
            predicted, ends = unwrap(fitted).predict(X, coverage=COVERAGE)
            ends = np.reshape(ends, (len(X), -1, 2))
            self.intervals[np.ix_(test, [*traits])] = ends[test][:, [*traits.values()]]
        else:
            predicted = fitted.predict(X)
        _store(predicted, traits, self.predicted[fold])


def cross_validate(
    candidate: Candidate, study: RatedPhotos, folds: Folds, seed: int | None, bar: Any
) -> HeldOut:
    """Fit a copy of the model for each fold. With a seed, fit a learning curve too."""
    held_out, random = HeldOut(study, folds), np.random.default_rng(seed)
    if seed is not None:
        n_training = np.mean([len(train) for train, _ in folds])
        sizes = (round(share * n_training) for share in _SHARES_OF_TRAINING)
        held_out.curve = {
            n: held_out.predicted.copy() for n in sizes if n >= _FEWEST_TRAINING
        }
    # The curve trains on the first people in a random order. Each fold has its own
    # order, because one lucky order could bend the whole curve.
    places = [random.permutation(study.people.max() + 1)[study.people] for _ in folds]

    def run(fold: int) -> Drivers:
        (train, test), drivers = folds[fold], Drivers()
        first_steps, X = _fit_features(candidate, train)
        for fitted, traits in _fits(candidate.model, X, study, train):
            held_out.add(fold, test, fitted, X, traits)
            whole = make_pipeline(*first_steps, fitted)
            drivers.add(whole, _safe_indexing(candidate.X, test), traits)
        shuffled = train[np.argsort(places[fold][train])]
        for n_photos, predicted in (held_out.curve or {}).items():
            rows = np.sort(shuffled[:n_photos])
            # A step such as PCA(50) refuses so few photos. The curve then lacks them.
            with suppress(ValueError):
                for fitted, traits in _fits(candidate.model, X, study, rows):
                    _store(fitted.predict(X), traits, predicted[fold])
        bar.update()
        return drivers

    for drivers in _map_folds(run, candidate, folds):
        held_out.drivers.extend(drivers)
    return held_out


def _map_folds(
    run: Callable[[int], Drivers], candidate: Candidate, folds: Folds
) -> list[Drivers]:
    """Run a preset's folds side by side, if each is too small to use all the cores.

    A user's model may not be safe on threads, so its folds run one after another.
    """
    numbers, n_threads = range(len(folds)), min(kernel_threads(), len(folds))
    is_small = len(candidate.X) <= _MOST_PHOTOS_SIDE_BY_SIDE
    if candidate.features is None or not is_small or n_threads == 1:
        return [*map(run, numbers)]
    # This caches every face's blocks, which each thread would otherwise compute.
    _fit_features(candidate, folds[0][0])
    # scikit-learn clears and refills the process's warning filters around each step.
    # Threads that overlap would leave them half filled, so they are restored here.
    with one_blas_thread(), warnings.catch_warnings():
        return map_threads(run, numbers, n_threads)


def apply_fitted(model: Any, study: RatedPhotos, folds: Folds) -> HeldOut:
    """Predict with a model as it stands. Its traits are matched by name."""
    X, names = study.input_for(model), offers_of(model).target_names_
    wanted = study.ratings.columns.tolist()
    n_outputs = np.size(model.predict(X[:1]))
    if names and set(wanted) <= set(names):
        traits = {trait: names.index(name) for trait, name in enumerate(wanted)}
    elif n_outputs == len(wanted) and (n_outputs == 1 or not names):
        traits = {trait: trait for trait in range(n_outputs)}
    else:
        has = some_of(names) if names else count(n_outputs, "trait")
        raise ValueError(
            f"The model predicts {has}, but the traits to score are {some_of(wanted)}."
        )
    held_out = HeldOut(study, folds)
    held_out.add(0, np.arange(len(X)), model, X, traits)
    held_out.drivers.add(model, X, traits)
    return held_out


def _fit_features(candidate: Candidate, train: np.ndarray) -> tuple[list[Any], Any]:
    """Fit the feature steps on the training rows, and return them with all features."""
    if candidate.features is None:
        return [], candidate.X
    steps = clone(candidate.features)
    others = np.setdiff1d(np.arange(len(candidate.X)), train)
    # Fitting computes the training photos' features anyway, so they are reused.
    known = steps.fit_transform(_safe_indexing(candidate.X, train))
    features = np.empty_like(known, shape=(len(candidate.X), *known.shape[1:]))
    features[train] = known
    features[others] = steps.transform(_safe_indexing(candidate.X, others))
    return [steps], features


def _fits(
    model: Any, X: Any, study: RatedPhotos, rows: np.ndarray
) -> Iterator[tuple[Any, Traits]]:
    """Fit all traits at once if the regressor allows gaps, and else one at a time."""
    present = np.flatnonzero(study.ratings.iloc[rows].notna().any()).tolist()
    for traits in [present] if offers_of(model).takes_gaps else zip(present):
        ratings = study.ratings.iloc[rows, list(traits)]
        rated = rows[ratings.notna().any(axis=1)]
        y = ratings.dropna(how="all").squeeze(axis=1)
        fitted = fit_copy(model, _safe_indexing(X, rated), y, study.people[rated])
        yield fitted, {trait: column for column, trait in enumerate(traits)}


def _store(predicted: Any, traits: Traits, table: np.ndarray) -> None:
    table[:, [*traits]] = np.reshape(predicted, (len(table), -1))[:, [*traits.values()]]
