"""Gather rows of ratings into one mean, and one row of raters' scores, per photo."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .cells import parse_attribute
from .labels import is_rater_label
from .layout import Ratings

# Crowds rate sparsely, so photos × raters can dwarf the table itself.
MAX_RATER_SCORES = 50_000_000


@dataclass(frozen=True)
class PhotoScores:
    mean: np.ndarray
    by_rater: np.ndarray | None = None
    raters: list[str] | None = None


def gather_scores(ratings: Ratings, photo_of_row: np.ndarray) -> PhotoScores:
    """Average by rater, then by photo. Photos are numbered from 0, with no gap."""
    rows, columns = np.nonzero(~np.isnan(ratings.scores))
    photo, score = photo_of_row[rows], ratings.scores[rows, columns]
    n_photos = photo.max() + 1
    if ratings.scores.shape[1] == 1 and len(score) == n_photos:
        return PhotoScores(score[np.argsort(photo)])

    raters = ratings.raters
    if raters is not None:
        rater_of_column, ids = pd.factorize(np.array(raters, dtype=object))
        rater, raters = rater_of_column[columns], list(ids)
    elif (rater_of_row := _rater_ids(ratings, photo_of_row)) is not None:
        rater, ids = pd.factorize(rater_of_row[rows])
        raters = list(ids)
    else:  # Nobody is named, so a photo's k-th rating goes to column k.
        rater = pd.Series(photo).groupby(photo).cumcount().to_numpy()
    n_raters = rater.max() + 1 if raters is None else len(raters)

    by_pair = pd.Series(score).groupby(photo * n_raters + rater).mean()
    if n_repeats := len(score) - len(by_pair):
        warnings.warn(
            f"{n_repeats} of the ratings repeat a rater and a photo, and were "
            "averaged. If they answer different questions, keep the rows of one.",
            stacklevel=3,
        )
    photo, rater = np.divmod(by_pair.index.to_numpy(), n_raters)
    mean = np.bincount(photo, by_pair.to_numpy()) / np.bincount(photo)
    if n_photos * n_raters > MAX_RATER_SCORES:
        warnings.warn(
            f"rater_scores is None: {n_photos:,} photos by {n_raters:,} raters pass "
            f"its limit of {MAX_RATER_SCORES:,} cells. The target is not affected.",
            stacklevel=3,
        )
        return PhotoScores(mean)
    by_rater = np.full((n_photos, n_raters), np.nan)
    by_rater[photo, rater] = by_pair.to_numpy()
    return PhotoScores(mean, by_rater, raters)


def gather_attributes(
    ratings: Ratings, photo_of_row: np.ndarray, decimal_comma: bool
) -> pd.DataFrame:
    """Keep the columns that describe the photo, and so never vary within one."""
    columns = {}
    for label, cells in ratings.attributes.items():
        values = _value_per_photo(cells, photo_of_row)
        if values is not None:
            columns[label] = parse_attribute(values, decimal_comma)
    return pd.DataFrame(columns, index=pd.RangeIndex(photo_of_row.max() + 1))


def _rater_ids(ratings: Ratings, photo_of_row: np.ndarray) -> np.ndarray | None:
    # A `subject` that never varies within a photo is the person in the photo.
    columns = [
        cells
        for label, cells in ratings.attributes.items()
        if is_rater_label(label) and _value_per_photo(cells, photo_of_row) is None
    ]
    if not columns:
        return None
    return np.array([" ".join(ids) for ids in zip(*columns, strict=True)], dtype=object)


def _value_per_photo(cells: np.ndarray, photo_of_row: np.ndarray) -> np.ndarray | None:
    """Give each photo's value in a column, or None if a photo has several."""
    filled = cells != ""
    values = np.full(photo_of_row.max() + 1, "", dtype=object)
    values[photo_of_row[filled]] = cells[filled]
    return values if (values[photo_of_row[filled]] == cells[filled]).all() else None
