"""Split photos into folds, with each person in one of them."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, check_cv

from .._core.messages import ParameterError, some_of
from .._core.validation import check_integer
from .rated_photos import RatedPhotos

Folds = list[tuple[np.ndarray, np.ndarray]]

_YES, _NO = ("1", "true", "yes"), ("0", "false", "no")


def make_folds(cv: Any, people: np.ndarray, seed: int = 0) -> Folds:
    """List the (train, test) rows of a number of shuffled folds, or of any ``cv``."""
    if isinstance(cv, Integral):
        if (n_people := len(set(people))) < check_integer("cv", cv, 2):
            raise ValueError(
                f"{cv} folds need at least {cv} people, and these photos show "
                f"{n_people}. Use fewer folds, or say who is in each photo."
            )
        cv = GroupKFold(cv, shuffle=True, random_state=seed)
    splits = check_cv(cv).split(people, people, people if _takes_groups(cv) else None)
    rows = np.arange(len(people))  # A user's folds may be masks, or count from the end.
    return [(rows[list(train)], rows[list(test)]) for train, test in splits]


def _takes_groups(cv: Any) -> bool:
    """Tell whether ``cv`` is a splitter that keeps groups together."""
    routing = getattr(cv, "get_metadata_routing", None)
    return bool(routing and routing().consumes("split", ["groups"]))


def given_folds(labels: pd.Series, trains: bool) -> Folds:
    """Read "train" and "test" as one split, and any other labels as a fold each."""
    text = labels.convert_dtypes().astype("string").str.strip().str.lower()
    names = _spell_out(text.fillna(""), str(labels.name or "")).to_numpy(str)
    train, test = (
        np.flatnonzero(np.char.startswith(names, s)) for s in ("train", "test")
    )
    if len(test) and (len(train) or not trains):
        return [(train, test)]
    distinct = sorted(set(names) - {""}, key=lambda name: (len(name), name))
    if len(distinct) < 2 or len(train):
        raise ValueError(
            "The split must hold 'train' and 'test', or a label for each of two or "
            f"more folds; got {some_of(distinct) or 'no label'}."
        )
    return [
        (np.flatnonzero((names != name) & (names != "")), np.flatnonzero(names == name))
        for name in distinct
    ]


def _spell_out(labels: pd.Series, column: str) -> pd.Series:
    """Turn a column of yes and no, such as ``is_test``, into "train" and "test"."""
    if not set(labels) <= {"", *_YES, *_NO}:
        return labels
    roles = [role for role in ("test", "train", "fold") if role in column.lower()]
    if roles == ["fold"] or (not column and set(labels) <= {"", "0", "1"}):
        return labels
    if roles not in (["test"], ["train"]):
        raise ParameterError(
            "{split} holds {}, which could mark the test photos, the training photos "
            "or two folds. Write 'train' and 'test' instead, or call the column "
            "'is_test', 'is_train' or 'fold'.",
            some_of(sorted(set(labels) - {""})),
        )
    yes, no = ("test", "train") if roles == ["test"] else ("train", "test")
    return labels.replace(dict.fromkeys(_YES, yes) | dict.fromkeys(_NO, no))


def with_folds(
    study: RatedPhotos, cv: Any, seed: int, *, trains: bool = True
) -> tuple[RatedPhotos, Folds]:
    """Make a study's folds, and leave out the photos that are in none."""
    rows, split = np.arange(len(study.photos)), study.split
    if split is not None:
        folds = given_folds(split, trains)
    elif not trains:
        folds = [(rows[:0], rows)]
    elif isinstance(cv, Integral):
        _check_enough_photos(study, int(cv))
        folds = make_folds(cv, study.people, seed)
    else:
        # The user's splitter numbers the photos as they were given, with the unusable
        # ones included.
        people = np.full(study.n_given, study.people[0])
        people[study.photos.index] = study.people
        folds = _renumbered(make_folds(cv, people), study.photos.index)
    tested = np.concatenate([test for _, test in folds])
    if len(set(tested)) < len(tested):
        raise ValueError("cv must test each photo at most once.")
    if not trains:
        folds = [(rows[:0], tested)]
    is_used = np.isin(rows, np.concatenate([tested, *(train for train, _ in folds)]))
    reasons = np.where(is_used, "", "in no fold" if trains else "not in the test set")
    return study.without(reasons), _renumbered(folds, rows[is_used])


def _check_enough_photos(study: RatedPhotos, n_folds: int) -> None:
    assert study.report
    n_distinct = len(set(study.report.duplicates[study.report.usable]))
    if n_distinct < 2 * n_folds:  # Pearson's r needs two in each fold.
        raise ValueError(
            f"{n_folds} folds need at least {2 * n_folds} distinct usable photos; got "
            f"{n_distinct}. Add photos, or use fewer folds."
        )


def _renumbered(folds: Folds, kept: Any) -> Folds:
    """Number the folds' rows by their place among those that are kept."""
    places = [[np.flatnonzero(np.isin(kept, side)) for side in fold] for fold in folds]
    return [(train, test) for train, test in places if len(test)]
