"""Bring every layout to one form: a row for each rating."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..._core.messages import ParameterError, some_of
from ..._photo.folders import has_photo_extension
from .cells import form_of, is_number, is_word, rating_or_nan
from .columns import find_name_column, find_score_columns
from .header import STACK_LABELS, split_with_photos_across, split_with_photos_down
from .names import PhotoIndex
from .request import Request, keep_traits, keep_where
from .summaries import row_labels, summaries_of_photos, summaries_of_raters
from .table import Table, choose, choose_one, matching


@dataclass(frozen=True)
class Ratings:
    """A table with a row for each rating, and the labels of its columns."""

    table: Table
    image: str
    score: str
    rater: str | None
    trait: str | None
    traits: list[str]  # The wanted values of the trait's column.
    score_columns: list[str]  # Where the file has the ratings.
    own_columns: list[str]  # Those of the columns that the file has too.
    is_across: bool = False


def find_ratings(table: Table, photos: PhotoIndex, ask: Request) -> Ratings:
    """Find out how a table is laid out, and take the ratings that are asked for."""
    across = None if ask.image_column else split_with_photos_across(table, photos)
    if across is not None:
        return _read_across(across, photos, ask)
    return _read_down(split_with_photos_down(table, photos), photos, ask)


def _read_down(table: Table, photos: PhotoIndex, ask: Request) -> Ratings:
    """Read a row per photo or per rating, with one or more columns of ratings."""
    table, labels = keep_where(table, ask.where), table.labels
    rater = table.column(ask.rater_column, "rater_column")
    taken = {rater, ask.trait_column, *ask.traits, *ask.score_columns, *STACK_LABELS}
    image = table.column(ask.image_column, "image_column") or find_name_column(
        table, [label for label in labels if label not in taken], photos
    )
    table, trait, traits = keep_traits(table, image, ask)
    is_named = table.map(photos.is_name, image)

    free = [label for label in labels if label not in (image, rater, trait)]
    chosen = [choose(free, each, "score_column") for each in ask.score_columns]
    scores = list(dict.fromkeys(label for found in chosen for label in found))
    if ask.traits and trait is None:
        if scores:
            raise ParameterError("the traits are columns. Remove {score_column}.")
        scores = traits = [choose_one(free, each, "traits") for each in ask.traits]
    elif not scores:
        taken = set(STACK_LABELS)
        for wanted in (*ask.where, *ask.pool, *ask.described_by):
            taken.update(matching(labels, wanted))
        rated = table[np.flatnonzero(is_named)[:20_000]] if is_named.any() else table
        scores = find_score_columns(rated, [x for x in free if x not in taken], image)

    # Experiment software also logs its instructions and surveys.
    is_idle = ~is_named
    is_idle[is_idle] = ~table[is_idle].map(is_number, scores).any(axis=1)
    is_summary = summaries_of_photos(table, image, scores, is_named)
    table = table.without(is_summary, "summary")
    table = table.without(is_idle[~is_summary], "no photo and no rating")

    if traits and trait is None:
        table, (trait, score) = table.stack(scores, trait=scores)
    elif len(scores) == 1:
        score = scores[0]
    elif rater is None:
        table, (rater, score) = table.stack(scores, rater=scores)
    else:
        raise ParameterError(
            "{}. Set {score_column} to one of them, or set {traits} to those you want.",
            f"the raters are under '{rater}', so {some_of(scores)} cannot be raters",
        )
    own = [label for label in labels if label not in scores]
    return Ratings(table, image, score, rater, trait, traits, scores, own)


def _read_across(table: Table, photos: PhotoIndex, ask: Request) -> Ratings:
    """Read a row per rater and a column per photo."""
    if ask.score_columns:
        raise ParameterError("there is a column for each photo. Remove {score_column}.")
    names = _photo_columns(table, photos)
    own = [label for label in table.labels if label not in names]
    scores = table.map(lambda x: rating_or_nan(x, ask.na_values), list(names), float)
    described = [label for label in own if label not in STACK_LABELS]
    labels = row_labels(table, described)
    is_summary = summaries_of_raters(labels, scores, table.rows, is_sheet=True)
    table = table.without(is_summary, "summary")

    # A second column with the same label answers another question, for all we know.
    questions, seen = [], Counter[str]()
    for name in names.values():
        seen[name] += 1
        repeat = f" ({seen[name]})" if seen[name] > 1 else ""
        questions.append(f"{photos.question_in(name) or 'rating'}{repeat}")
    table, (image, _, score) = table.stack(
        list(names), image=list(names.values()), question=questions
    )
    table, trait, traits = keep_traits(keep_where(table, ask.where), image, ask)
    if ask.traits and trait is None:
        raise ParameterError("no question is {}. Remove {traits}.", some_of(ask.traits))
    rater = table.column(ask.rater_column, "rater_column")
    return Ratings(table, image, score, rater, trait, traits, list(names), own, True)


def _photo_columns(table: Table, photos: PhotoIndex) -> dict[str, str]:
    """Give the name in each photo's label, also if it is not in the folder."""
    names = [label.partition(" (column ")[0] for label in table.labels]
    known = [j for j, name in enumerate(names) if photos.is_name(name)]
    forms = {form_of(names[j]) for j in known}
    first = names[known[0]]
    are_bare = not has_photo_extension(first) and not photos.question_in(first)

    def is_amid_photos(j: int) -> bool:
        values = table.levels(table.labels[j])[1]
        return (
            known[0] < j < known[-1] and any(values) and not any(map(is_word, values))
        )

    return {
        label: names[j]
        for j, label in enumerate(table.labels)
        if form_of(names[j]) in forms or (are_bare and is_amid_photos(j))
    }
