"""Give each rating its photo, and drop or refuse the ratings that have none."""

import numpy as np
import pandas as pd

from ..._core.messages import ParameterError, some_of
from .cells import is_missing
from .names import PhotoIndex
from .table import Table


def pair_with_photos(
    table: Table, image: str, is_rated: np.ndarray, photos: PhotoIndex, drops: bool
) -> tuple[np.ndarray, dict[str, str]]:
    """Give each row's photo or -1, and the reason to drop each name that has none."""
    name, names = table.levels(image)
    matches = photos.match(names)
    photo = np.array([fits[0] if len(fits) == 1 else -1 for fits in matches.values()])
    has_rating = np.bincount(name, is_rated) > 0
    is_usable = np.isin(photo, photo[has_rating & (photo >= 0)])
    is_blank = np.array([is_missing(each) for each in names]) & (photo < 0)
    may_drop = drops and is_usable.any()

    rows = _nameless_rows(table, is_blank[name], is_rated, drops)
    dropped = {f"row {row}": "no name" for row in rows}
    for position in np.flatnonzero(~is_usable & ~is_blank):
        each = names[position]
        reason = "several photos" if matches[each] else "no photo"
        dropped[each] = reason if has_rating[position] else "no rating"
        if dropped[each] == "several photos" and not may_drop:
            raise ParameterError(
                "the name '{}' fits several photos: {}. Add the subfolder or extension "
                "to it, set {image_pattern}, or set {on_missing} to 'drop'.",
                each,
                some_of(photos.paths[n] for n in matches[each]),
            )
    unmatched = [each for each, reason in dropped.items() if reason == "no photo"]
    if not is_usable.any() or (unmatched and not drops):
        fix = "{on_missing} to 'drop'" if is_usable.any() else "{image_pattern}"
        if not all(each.isascii() for each in unmatched):
            fix += ". If letters look garbled, save the table as XLSX or in UTF-8"
        raise ParameterError(
            "{}. Check the folder and {image_column}, or set " + fix + ".",
            f"there is no photo for {len(unmatched)} of the {len(names)} names: "
            f"{some_of(unmatched)}. The photos in '{photos.folder}' are called "
            f"{some_of((path.name for path in photos.paths), 3)}",
        )
    return np.where(is_usable, photo, -1)[name], dropped


def _nameless_rows(
    table: Table, is_blank: np.ndarray, is_rated: np.ndarray, drops: bool
) -> np.ndarray:
    rows = pd.unique(table.rows[is_blank & is_rated])
    if not len(rows):
        return rows
    # Names in merged cells stand once, each above the other rows of its photo.
    named = pd.unique(table.rows[~is_blank])
    are_merged = 2 * np.isin(named + 1, rows).sum() > len(named)
    if are_merged or not drops:
        fix = "delete the rows" if are_merged else "set {on_missing} to 'drop'"
        raise ParameterError(
            f"row {rows[0]} has a rating but no name (rows like it: {len(rows)} in "
            "all). If names are in merged cells, unmerge them and fill each name down. "
            f"Otherwise, {fix}."
        )
    return rows
