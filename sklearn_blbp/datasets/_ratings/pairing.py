"""Give each name its photo, and drop or refuse the ratings that have none."""

import numpy as np
import pandas as pd

from ..._core.messages import ParameterError, some_of
from .cells import is_missing
from .names import PhotoIndex
from .table import Table

RECIPES = 'For other kinds of table, see "Recipes" in the manual\'s page on ratings.'


def pair_with_photos(
    table: Table, image: str, is_rated: np.ndarray, photos: PhotoIndex, on_missing: str
) -> tuple[dict[str, int], dict[str, str]]:
    """Give the photo of each usable name, and the reason to drop each other name."""
    matches = photos.match(table.values(image))
    rated = set(table.keep(is_rated).values(image))
    usable = {matches[name][0] for name in rated if len(matches[name]) == 1}
    drops = on_missing == "drop" and bool(usable)
    photo_of: dict[str, int] = {}
    dropped: dict[str, str] = {}
    for name, fits in matches.items():
        if len(fits) == 1 and fits[0] in usable:
            photo_of[name] = fits[0]
        elif is_missing(name) and not fits:
            rows = _nameless_rows(table, table.has(image, [name]), is_rated, drops)
            dropped |= {f"row {row}": "no name" for row in rows}
        elif name not in rated:
            dropped[name] = "no rating"
        elif fits and not drops:
            raise ParameterError(
                "the name {} fits several photos: {}. Add the subfolder or extension "
                "to it, set {image_pattern}, or set {on_missing} to 'drop'.",
                some_of([name]),
                some_of(photos.paths[n] for n in fits),
            )
        else:
            dropped[name] = "several photos" if fits else "no photo"
    unmatched = [name for name, reason in dropped.items() if reason == "no photo"]
    if unmatched and not drops:
        fix = "{on_missing} to 'drop'" if usable else "{image_pattern}"
        if not all(name.isascii() for name in unmatched):
            fix += ". If letters look garbled, save the table as XLSX or in UTF-8"
        raise ParameterError(
            "{}. Check the folder and {image_column}, or set " + fix + ".",
            f"there is no photo for {len(unmatched)} of the {len(matches)} names: "
            f"{some_of(unmatched)}. {photos}",
        )
    return photo_of, dropped


def _nameless_rows(
    table: Table, is_blank: np.ndarray, is_rated: np.ndarray, drops: bool
) -> np.ndarray:
    rows = pd.unique(table.rows[is_blank & is_rated])
    named = pd.unique(table.rows[~is_blank])
    # Names in merged cells stand once, each above the other rows of its photo.
    are_merged = 2 * np.isin(named + 1, rows).sum() > len(named)
    if are_merged or (len(rows) and not drops):
        fix = RECIPES if are_merged else "Otherwise, set {on_missing} to 'drop'."
        raise ParameterError(
            f"row {rows[0]} has a rating but no name. If names are in merged cells, "
            f"unmerge them and fill each name down. {fix}"
        )
    return rows
