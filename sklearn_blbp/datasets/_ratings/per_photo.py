"""Gather a row for each rating into means, and raters' scores, for each photo."""

import warnings
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.utils import Bunch

from ..._core.messages import ParameterError, some_of
from .cells import check_scale, parse_attribute, parse_ratings
from .design import RaterFinder, pairs, varies
from .labels import spelling_of
from .layout import Ratings
from .names import PhotoIndex
from .pairing import pair_with_photos
from .request import Request
from .summaries import summaries_among_ratings
from .table import Table, choose

# Crowds rate sparsely, so photos × raters can dwarf the table itself.
MAX_RATER_SCORES = 50_000_000


def gather(ratings: Ratings, photos: PhotoIndex, ask: Request) -> Bunch:
    """Give the result of ``load_rated_faces``, with a last axis for the traits."""
    table, own, columns = ratings.table, ratings.own_columns, ratings.score_columns
    scores = parse_ratings(table, ratings.score, ask.na_values)
    is_rated = ~np.isnan(scores)
    if not is_rated.any():
        raise ParameterError(
            "there is no rating under {}. Set {score_column}.", some_of(columns)
        )
    photo, dropped = pair_with_photos(table, ratings.image, is_rated, photos, ask.drops)
    table = table.without(photo < 0, "dropped name")
    scores, is_rated = scores[photo >= 0], is_rated[photo >= 0]
    photo, used = pd.factorize(photo[photo >= 0])
    paths = [photos.paths[position] for position in used]

    roles = {ratings.image, ratings.score, ratings.rater, ratings.trait}
    others = [label for label in table.labels if label not in roles]
    frame = _describe_photos(table, [] if ratings.is_across else others, photo)
    folders = [path.parent.relative_to(photos.folder).as_posix() for path in paths]
    if set(folders) != {"."} and "subfolder" not in own:
        frame["subfolder"] = folders

    if not is_rated.all():
        table, scores, photo = table[is_rated], scores[is_rated], photo[is_rated]
    trait = _number_traits(table, ratings)
    n_traits = max(len(ratings.traits), 1)
    item = photo * n_traits + trait
    del photo

    pooled = [x for each in ask.pool for x in choose(table.labels, each, "pool")]
    others = [label for label in others if label not in pooled]
    # Raters and further conditions are looked for within each pooled condition.
    within = reduce(pairs, (table.levels(label)[0] for label in pooled), item)
    has_traits, is_filtered = ratings.trait in own, bool(ask.where or pooled)
    finder = RaterFinder(
        table, scores, within, has_traits, is_filtered, ratings.is_across
    )
    rater_column = ratings.rater or finder.find_rater_column(others)
    rater, raters = _number_raters(table, ratings, rater_column)
    if rater_column and rater_column in own and not ratings.is_across:
        summaries = summaries_among_ratings(table, rater_column, within, scores)
        if summaries:  # Start again without them.
            is_summary = ratings.table.map(summaries.__contains__, rater_column)
            table = ratings.table.without(is_summary, "summary")
            return gather(replace(ratings, table=table), photos, ask)
    for number in range(n_traits) if ask.checks_scale else ():
        check_scale(scores[trait == number], table.rows[trait == number])
    finder.check_one_trait(others, rater, rater_column)
    if rater is None:  # Nobody is named, so a photo's k-th rating goes to column k.
        rater = pd.Series(item).groupby(item).cumcount().to_numpy()

    shape = (len(paths), n_traits, len(raters) if raters else rater.max() + 1)
    target, n_ratings, by_rater = _average(scores, item, rater, shape)
    if (n_repeats := len(scores) - n_ratings.sum()) and not pooled:
        warnings.warn(
            f"{n_repeats} of the ratings repeat a rater and a photo, and were "
            "averaged. If they answer different questions, keep the rows of one.",
            stacklevel=3,
        )
    return Bunch(
        data=np.array(list(map(str, paths)), dtype=object),
        target=target,
        target_names=ratings.traits or (columns if len(columns) == 1 else ["score"]),
        n_ratings=n_ratings,
        frame=frame,
        rater_scores=by_rater,
        raters=None if by_rater is None else raters,
        image_column=ratings.image if ratings.image in own else None,
        score_columns=columns,
        rater_column=rater_column if rater_column in own else None,
        trait_column=ratings.trait if ratings.trait in own else None,
        dropped=dropped,
        n_dropped=len(dropped),
        rows_left_out=table.rows_left_out(),
    )


def _average(
    scores: np.ndarray, item: np.ndarray, rater: np.ndarray, shape: tuple[int, int, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Average by rater, then by photo and trait. Give means, counts and raters."""
    n_photos, n_traits, n_raters = shape
    n_items = n_photos * n_traits
    # A sparse matrix sums repeats. The imaginary part counts them in the same pass.
    sums = csr_array((scores + 1j, (item, rater)), shape=(n_items, n_raters)).tocoo()
    means = sums.data.real / sums.data.imag
    counts = np.bincount(sums.row, minlength=n_items)
    target = np.bincount(sums.row, means, n_items) / np.where(counts, counts, np.nan)
    by_rater = None
    if n_items * n_raters > MAX_RATER_SCORES:
        warnings.warn(
            f"rater_scores is None: it would pass its limit of {MAX_RATER_SCORES:,} "
            "cells. The target is not affected.",
            stacklevel=4,
        )
    elif n_raters > 1:
        by_rater = np.full((n_photos, n_raters, n_traits), np.nan)
        by_rater[sums.row // n_traits, sums.col, sums.row % n_traits] = means
    return target.reshape(-1, n_traits), counts.reshape(-1, n_traits), by_rater


def _number_traits(table: Table, ratings: Ratings) -> np.ndarray:
    if ratings.trait is None:
        return np.zeros(len(table), dtype=np.int8)
    level, texts = _filled_levels(table, ratings.trait, "trait")
    numbers = {spelling_of(trait): n for n, trait in enumerate(ratings.traits)}
    if len(numbers) < len(ratings.traits):
        raise ValueError(f"a trait is asked for twice: {some_of(ratings.traits)}.")
    rated = [numbers[spelling_of(text)] for text in texts]
    if unrated := [x for n, x in enumerate(ratings.traits) if n not in rated]:
        raise ValueError(f"there is no rating for the trait {some_of(unrated)}.")
    return np.array(rated)[level]


def _number_raters(
    table: Table, ratings: Ratings, label: str | None
) -> tuple[np.ndarray | None, list[str] | None]:
    if label in ratings.own_columns:
        return _filled_levels(table, label, "rater")
    if label is not None:  # A column per rater, in the order of the file.
        positions = {name: n for n, name in enumerate(ratings.score_columns)}
        return table.map(positions.get, label, int), ratings.score_columns
    if ratings.is_across:
        rater, rows = pd.factorize(table.rows)
        return rater, [f"row {row}" for row in rows]
    return None, None


def _filled_levels(table: Table, label: str, noun: str) -> tuple[np.ndarray, list[str]]:
    level, texts = table.levels(label)
    if "" in texts:
        raise ValueError(
            f"row {table.rows[(texts == '')[level]][0]} has a rating but no {noun} "
            f"under '{label}'. Fill each {noun} down."
        )
    return level, list(texts)


def _describe_photos(
    table: Table, labels: list[str], photo: np.ndarray
) -> pd.DataFrame:
    """Keep the columns that describe the photo, and so never vary within one."""
    columns, n_photos = {}, photo.max() + 1
    for label in labels:
        codes = table.codes[label].to_numpy()
        filled = codes != 0
        if not varies(codes[filled], photo[filled]):
            values = np.zeros(n_photos, dtype=codes.dtype)
            values[photo[filled]] = codes[filled]
            columns[label] = parse_attribute(table.texts[values], table.separator)
    return pd.DataFrame(columns, index=pd.RangeIndex(n_photos))
