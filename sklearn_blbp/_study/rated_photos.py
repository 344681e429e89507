"""A study's photos and ratings, checked, and without those that cannot be used."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from .._core.messages import some_of
from .._core.validation import (
    as_floats,
    as_samples,
    describe,
    number_people,
    trait_names,
)
from .._landmarks.sources import split_sample
from .._metrics.evaluation import check_scores
from .._model.parts import photo_column
from .check import FaceReport, check_faces, find_faults
from .people import join_labels, same_label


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
    n_given: int
    people: np.ndarray  # A number for each photo, which those of one person share.
    report: FaceReport | None = None

    @classmethod
    def of(
        cls,
        photos: Any,
        ratings: Any = None,
        rater_scores: Any = None,
        column: Any = None,
    ) -> Self:
        """Take what a loader returned, or ratings with photos or a table of them."""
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
        table = _as_ratings(ratings, len(samples), loaded.get("target_names"))
        names = [describe(split_sample(s)[0], row) for row, s in enumerate(samples)]
        scores = check_scores(rater_scores, *table.shape)
        numbered = (
            None if scores is None else [str(n + 1) for n in range(scores.shape[1])]
        )
        return cls(
            pd.Series(np.fromiter(samples, object, len(samples)), dtype=object),
            pd.Series(names, dtype=object),
            table,
            pd.DataFrame(loaded.get("frame")).reset_index(drop=True),
            scores,
            loaded.get("raters", numbered),
            pd.DataFrame(
                [*loaded.get("dropped", {}).items()], columns=["photo", "reason"]
            ),
            len(samples),
            np.arange(len(samples)),
        )

    def input_for(self, model: Any, rows: Any) -> Any:
        """Give some rows' photos, in a table if the model takes other columns too."""
        if (column := photo_column(model)) is None:
            return self.photos.iloc[rows].tolist()
        table = self.columns.reindex(self.photos.index)
        table = table.loc[:, ~table.columns.astype(str).str.startswith("@")]
        table[column] = self.photos
        return table.iloc[rows]

    def with_labels(self, parameter: str, labels: Any) -> Self:
        """Keep a parameter's column, or its labels, as the column ``@parameter``."""
        if labels is None:
            return self
        if isinstance(labels, str):
            if labels not in self.columns:
                known = [name for name in self.columns if not str(name).startswith("@")]
                raise ValueError(
                    f"{parameter} '{labels}' is not a column with one value for each "
                    f"photo. The ratings have {some_of(known, 20) or 'no such column'}."
                )
            labels = self.columns[labels]
        number_people(labels, len(self.photos), parameter)
        column = {f"@{parameter}": pd.Series(labels).to_numpy()}
        return replace(self, columns=self.columns.assign(**column))

    def labels(self, parameter: str) -> np.ndarray | None:
        """Return what ``with_labels`` kept."""
        column = self.columns.get(f"@{parameter}")
        return None if column is None else column.to_numpy()

    def without(self, reasons: Any) -> Self:
        """Leave out each photo that has a reason, and note why."""
        reasons = np.asarray(reasons, object)
        kept = reasons == ""
        more = pd.DataFrame({"photo": self.names[~kept], "reason": reasons[~kept]})
        return replace(
            self,
            photos=self.photos[kept],
            names=self.names[kept],
            ratings=self.ratings[kept],
            columns=self.columns[kept] if len(self.columns) else self.columns,
            rater_scores=None if self.rater_scores is None else self.rater_scores[kept],
            people=self.people[kept],
            left_out=pd.concat([self.left_out, more], ignore_index=True),
        )

    def usable(self, n_jobs: int | None, verbose: int, guess_people: bool) -> Self:
        """Keep the rated photos with a face, and tell which show one person."""
        rated = self.without(np.where(self.ratings.isna().all(axis=1), "no rating", ""))
        person = rated.labels("person")
        check = check_faces if guess_people and person is None else find_faults
        report = check(rated.photos.tolist(), n_jobs, verbose)
        known = number_people(person, len(rated.photos))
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


def _as_ratings(ratings: Any, n_photos: int, names: Any) -> pd.DataFrame:
    if ratings is None:
        raise ValueError("Give ratings, or the result of load_rated_faces as photos.")
    values = as_floats("ratings", ratings)
    if values.ndim not in (1, 2) or len(values) != n_photos:
        raise ValueError(
            f"ratings must have a row for each of the {n_photos} photos; got the shape "
            f"{values.shape}."
        )
    values = values.reshape(n_photos, -1)
    names = trait_names(ratings) or names or ["score"]
    if len(set(names)) != values.shape[1]:
        names = [f"score_{trait + 1}" for trait in range(values.shape[1])]
    return pd.DataFrame(values, columns=[str(name) for name in names])
