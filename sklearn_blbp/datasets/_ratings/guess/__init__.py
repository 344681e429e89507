"""Complete a layout by looking at the table. What the user stated stays as it is."""

import re
from dataclasses import replace
from functools import reduce

import numpy as np

from ...._core.messages import ParameterError, some_of
from ..cells import looks_like_rating, spelling_of
from ..layout import Layout
from ..names import PhotoIndex
from ..pairing import RECIPES
from ..reading import Ratings, data_rows
from ..table import Table, choose, choose_one, matching, varies
from . import doubts
from .columns import find_name_column, find_score_columns
from .header import find_header
from .labels import STACKS, is_trait_label
from .photo_columns import find_photo_columns
from .raters import find_rater_column, pairs, refuse_conditions
from .summaries import summaries_among_photos, summaries_among_raters

_QUESTION = re.compile(r"[?\N{FULLWIDTH QUESTION MARK}]|(\w+ ){3}")
_PAGE_LABELS = ["rater", "image", "trait", "score", "response_time_ms", "timestamp"]


def guess_layout(grid: Table, photos: PhotoIndex, stated: Layout) -> Layout:
    """Describe how a table is laid out, or raise an error that says what to state."""
    layout = find_header(grid, photos, replace(stated))
    table = data_rows(grid, layout)
    if table.labels[:6] == _PAGE_LABELS and layout.score_columns in ([], ["score"]):
        layout.is_from_rating_page, layout.score_columns = True, ["score"]
        layout.image_column = layout.image_column or "image"
        layout.rater_column = layout.rater_column or "rater"
        if "trait" not in (*layout.pool, *layout.where) or layout.traits:
            layout.trait_column = layout.trait_column or "trait"
    layout.image_column = table.column(layout.image_column, "image_column")
    layout.rater_column = table.column(layout.rater_column, "rater_column")
    found = [choose(table.labels, x, "score_column") for x in layout.score_columns]
    layout.score_columns = list(dict.fromkeys(x for labels in found for x in labels))
    doubts.exclude_rejected(table, layout)

    if not layout.image_column:
        layout.photo_columns = find_photo_columns(table, photos, layout)
    if layout.photo_columns:
        layout.shape, layout.score_columns = "a row per rater", [*layout.photo_columns]
        names, questions = map(list, zip(*layout.photo_columns.values(), strict=True))
        table = table.stack(layout.score_columns, image=names, question=questions)
        _find_traits(table, table.labels[-3], layout)
    else:
        _find_columns(table, photos, layout)
        questions = layout.score_columns
    texts = layout.traits or (questions if len(set(questions)) == 1 else [])
    asked = zip(layout.target_names, texts, strict=False)
    layout.questions = {name: text for name, text in asked if _QUESTION.search(text)}
    if not layout.is_from_rating_page:
        _find_raters(grid, photos, layout)
    return layout


def _find_traits(table: Table, image: str, layout: Layout) -> None:
    """Find the column that holds the traits, unless each trait is a column."""
    traits, label = layout.traits, table.column(layout.trait_column, "trait_column")
    if traits and not label:
        label = _trait_column(table.sample(100_000), image, traits)
    if label:
        # Where a trait is spelled in several ways, the first stands for them all.
        firsts: dict[str, str] = {}
        for text in filter(None, table.values(label)):
            firsts.setdefault(spelling_of(text), text)
        held = list(firsts.values())
        if not traits and len(held) != 1:
            raise ParameterError("'{}' holds {}. Set {traits}.", label, some_of(held))
        layout.traits = [choose_one(held, x, "traits", "trait") for x in traits or held]
        layout.trait_column = label
    elif traits:
        if layout.score_columns:
            raise ParameterError("the traits are columns. Remove {score_column}.")
        layout.traits = [choose_one(table.labels, x, "traits") for x in traits]
        layout.score_columns = layout.traits


def _trait_column(table: Table, image: str, traits: list[str]) -> str | None:
    values = {label: table.values(label)[:1000] for label in table.labels}
    holders = [x for x in values if any(matching(values[x], y) for y in traits)]
    likely = [x for x in holders if is_trait_label(x)]
    likely += [x for x in holders if varies(table.levels(x), table.levels(image))]
    if not likely and matching(table.labels, traits[0]):
        return None
    return next(iter(likely or holders or filter(is_trait_label, values)), None)


def _find_columns(table: Table, photos: PhotoIndex, layout: Layout) -> None:
    """Find the names and the ratings in a table that names a photo in each row."""
    taken = layout.rater_column, layout.trait_column, *layout.score_columns, *STACKS
    free = [label for label in table.labels if label not in (*taken, *layout.traits)]
    image = layout.image_column or find_name_column(table, free, photos)
    _find_traits(table, image, layout)
    is_named = table.map(photos.is_name, image)
    free = [x for x in free if x != image and not layout.mentions(x)]
    named = table.keep(is_named | ~is_named.any())[:20_000]
    scores = layout.score_columns or find_score_columns(named, free, image)
    layout.image_column, layout.score_columns = image, scores
    if scores[1:] and scores != layout.traits:
        layout.shape = "a column per rater"
        if layout.rater_column:
            raise ParameterError("with {rater_column}, set only one {score_column}.")
    elif not named.codes[image].is_unique:
        layout.shape = "a row per rating"

    # Experiment software also logs its instructions, and its other questions.
    others = table[~is_named]
    is_rated = others.map(lambda x: looks_like_rating(x) and x[0] != "{", scores)
    is_idle = ~is_rated.any(axis=1) | others.map(lambda x: x.startswith("<"), image)
    if len(others) >= len(named) > 2 and len(named.values(scores[0])) == 1:
        raise ValueError(f"every photo's row has the same rating, or none. {RECIPES}")
    layout.skip(summaries_among_photos(table, layout, is_named), "summary")
    layout.skip(others.rows[is_idle], "no photo and no rating")


def _find_raters(grid: Table, photos: PhotoIndex, layout: Layout) -> None:
    """Find the raters and any summaries among them, and refuse what is in doubt."""
    ratings, is_stated = Ratings(grid, layout, photos), bool(layout.rater_column)
    pooled = [x for y in layout.pool for x in choose(ratings.table.labels, y, "pool")]
    taken = {ratings.image, ratings.score, ratings.rater, ratings.trait, *pooled}
    others = [label for label in ratings.table.labels if label not in taken]

    def items() -> np.ndarray:
        # Raters and further conditions are looked for within each pooled condition.
        return reduce(pairs, map(ratings.table.levels, pooled), ratings.item)

    if not is_stated and layout.shape != "a column per rater":
        layout.rater_column = find_rater_column(ratings, items(), others)
        ratings.rater = ratings.rater or layout.rater_column
    if layout.photo_columns and layout.rater_column:
        ratings = Ratings(grid, layout, photos)  # Now a rater may have several rows.
    if rows := summaries_among_raters(ratings, items(), is_stated):
        layout.skip(rows, "summary")
        ratings = Ratings(grid, layout, photos)
    doubts.refuse_marks(ratings, others)
    doubts.refuse_tallies(ratings, others)
    doubts.refuse_codes(ratings)
    doubts.refuse_questions_in_cells(ratings, photos)
    refuse_conditions(ratings, items(), [x for x in others if x != layout.rater_column])
