"""A study's photos, ratings and labels, with a note of each photo that is left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from .._core.messages import Parameter, ParameterError, some_of
from .._core.validation import (
    as_ratings,
    as_samples,
    describe,
    number_people,
    trait_names,
)
from .._landmarks.sources import split_sample
from .._metrics.evaluation import check_scores
from .._model.parts import photo_input
from .._repeats.people import join_labels, same_label
from .check import FaceReport, check_faces, find_faults
from .covariates import typed_covariates

_PER_PHOTO = (
    *("photos", "names", "ratings", "columns", "rater_scores", "people"),
    *("person", "group", "split", "covariates", "is_alike"),
)


class Source(NamedTuple):
    """What the reader of the ratings knew, under the keys of its Bunch."""

    source: str | None = None
    scale: tuple[float, float] | None = None
    questions: Mapping[str, str] = {}
    pooled: Sequence[str] = ()
    n_repeats: int = 0


@dataclass(frozen=True)
class RatedPhotos:
    """Each table has a row for each photo, indexed by its place in the input."""

    photos: pd.Series
    names: pd.Series
    ratings: pd.DataFrame  # A column for each trait.
    columns: pd.DataFrame  # Whatever else is known of the photos.
    rater_scores: np.ndarray | None  # (photos, raters, traits)
    raters: list[str] | None
    left_out: pd.DataFrame  # The "photo" and "reason" of those that are not here.
    omitted: pd.DataFrame  # The ratings that the reader did not use, by reason.
    source: Source
    n_given: int
    people: np.ndarray  # A number for each photo. One person's photos share a number.
    is_alike: np.ndarray  # Whether a fitted model may have seen the photo's person.
    # The labels that the user gave, if any.
    person: pd.Series | None = None
    group: pd.Series | None = None
    split: pd.Series | None = None
    covariates: pd.DataFrame | None = None
    report: FaceReport | None = None

    @classmethod
    def of(
        cls,
        photos: Any,
        ratings: Any = None,
        rater_scores: Any = None,
        column: Any = None,
    ) -> Self:
        """Take what a loader returned, or photos and their ratings.

        With ``column``, ``photos`` is a DataFrame that has the photos in that column.
        """
        loaded: Mapping[str, Any] = {}
        if isinstance(photos, Mapping):
            loaded, photos = photos, photos["data"]
            if ratings is not None or rater_scores is not None:
                raise ValueError("With ratings or rater_scores, give the photos alone.")
            ratings, rater_scores = loaded["target"], loaded.get("rater_scores")
        elif column is not None:
            if column not in getattr(photos, "columns", ()):
                raise ValueError(
                    f"photos must be a DataFrame with the column {column!r}."
                )
            loaded, photos = {"frame": photos}, photos[column]
        samples = as_samples(photos)
        table = _ratings_table(ratings, len(samples), loaded.get("target_names"))
        names = [describe(split_sample(s)[0], row) for row, s in enumerate(samples)]
        scores = check_scores(rater_scores, *table.shape)
        numbered = (
            None if scores is None else [str(n + 1) for n in range(scores.shape[1])]
        )
        left_out = dict(loaded.get("dropped", {}))
        left_out |= dict.fromkeys(loaded.get("unrated", ()), "not named in the ratings")
        return cls(
            pd.Series(np.fromiter(samples, object, len(samples)), dtype=object),
            pd.Series(names, dtype=object),
            table,
            pd.DataFrame(loaded.get("frame"))
            .reset_index(drop=True)
            .reindex(table.index),
            scores,
            loaded.get("raters", numbered),
            pd.DataFrame([*left_out.items()], columns=["photo", "reason"]),
            pd.DataFrame(loaded.get("omitted")),
            Source(**{key: loaded[key] for key in Source._fields if key in loaded}),
            len(samples),
            np.arange(len(samples)),
            np.zeros(len(samples), bool),
        )

    def input_for(self, model: Any) -> Any:
        """Return the photos, in a table if the model takes other columns too."""
        if (column := photo_input(model)[1]) is None:
            return self.photos.tolist()
        table = self.columns.copy()
        table[column] = self.photos
        return table

    def with_labels(self, **labels: Any) -> Self:
        """Set ``person``, ``group`` or ``split``, from a column's name or an array."""
        given = {name: value for name, value in labels.items() if value is not None}
        return replace(
            self, **{name: self._labels(name, given[name]) for name in given}
        )

    def _labels(self, parameter: str, labels: Any) -> Any:
        if isinstance(labels, str):
            if labels not in self.columns:
                raise ParameterError(
                    "{} '{}' is not a column with one value for each photo. The "
                    "ratings have {}.",
                    Parameter(parameter),
                    labels,
                    some_of(self.columns, 20) or "no such column",
                )
            labels = self.columns[labels]
        number_people(labels, len(self.photos), parameter)  # It checks the shape.
        return pd.Series(labels).reset_index(drop=True)

    def with_covariates(self, covariates: Any) -> Self:
        """Set the covariates, from columns' names or from a table of their values."""
        if covariates is None or not len(covariates):
            return self
        if isinstance(covariates, str):
            covariates = [covariates]
        if not isinstance(covariates, Mapping | pd.DataFrame):
            covariates = {name: name for name in covariates}
        table = {name: self._labels("covariates", v) for name, v in covariates.items()}
        return replace(self, covariates=typed_covariates(pd.DataFrame(table)))

    def without(self, reasons: Any) -> Self:
        """Leave out each photo whose reason is not empty, and note the reason."""
        reasons = np.asarray(reasons, object)
        kept = reasons == ""
        more = pd.DataFrame({"photo": self.names[~kept], "reason": reasons[~kept]})
        left_out = pd.concat([self.left_out, more], ignore_index=True)
        tables = {name: getattr(self, name) for name in _PER_PHOTO}
        rest = {name: t[kept] for name, t in tables.items() if t is not None}
        return replace(self, left_out=left_out, **rest)

    def usable(self, n_jobs: int | None, verbose: int, guess_people: bool) -> Self:
        """Keep the rated photos with a face, and tell which show one person."""
        rated = self.without(np.where(self.ratings.isna().all(axis=1), "no rating", ""))
        check = check_faces if guess_people and rated.person is None else find_faults
        report = check(rated.photos.tolist(), n_jobs, verbose)
        known = number_people(rated.person, len(rated.photos))
        people = join_labels(report.groups, same_label(known))
        is_unreadable = report.status == "unreadable"
        faults = np.where(
            is_unreadable, "unreadable: " + report.messages, report.status
        )
        kept = replace(rated, people=people, report=report).without(
            np.where(report.usable, "", faults)
        )
        for trait, column in kept.ratings.items():
            if column.count() < 2:
                raise ValueError(
                    f"A model needs at least 2 usable photos; got {column.count()} for "
                    f"'{trait}'. {report}"
                )
            if column.nunique() == 1:
                raise ValueError(f"All the photos have the same rating for '{trait}'.")
        return kept


def _ratings_table(ratings: Any, n_photos: int, names: Any) -> pd.DataFrame:
    if ratings is None:
        raise ValueError("Give ratings, or the result of load_rated_faces as photos.")
    values = as_ratings(ratings, n_photos)
    names = trait_names(ratings) or names or ["score"]
    if len(set(names)) != values.shape[1]:
        names = [f"score_{trait + 1}" for trait in range(values.shape[1])]
    return pd.DataFrame(values, columns=[str(name) for name in names])
