"""Bring every layout of ratings to one form: rows that each name a photo."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..._photo.folders import has_photo_extension
from .cells import is_missing, is_number, is_word, parse_ratings
from .columns import find_name_column, find_score_columns
from .header import Sheet, sheet_with_photos_across, sheet_with_photos_down
from .labels import (
    is_maybe_summary_label,
    is_rater_label,
    is_sex_label,
    is_summary_label,
)
from .names import PhotoIndex
from .table import Table


@dataclass(frozen=True)
class Ratings:
    """Ratings by row. Several rows may name the same photo."""

    names: np.ndarray  # Of shape (n_rows,).
    scores: np.ndarray  # Of shape (n_rows, n_scores), with NaN where missing.
    score_labels: list[str]  # The columns of the file that the scores come from.
    raters: list[str] | None  # Who gave each column of scores, if there are several.
    attributes: dict[str, np.ndarray]  # The cells of the other columns.

    def select(self, rows: np.ndarray) -> "Ratings":
        attributes = {label: cells[rows] for label, cells in self.attributes.items()}
        return replace(
            self,
            names=self.names[rows],
            scores=self.scores[rows],
            attributes=attributes,
        )


def find_ratings(
    table: Table,
    photos: PhotoIndex,
    image_column: str | None,
    score_column: str | Sequence[str] | None,
) -> Ratings:
    """Find out how a table is laid out, and take its ratings."""
    across = None if image_column else sheet_with_photos_across(table, photos)
    if across is None:
        sheet = sheet_with_photos_down(table, photos)
        return _read_down(
            sheet, photos, image_column, score_column, table.decimal_comma
        )
    if score_column is not None:
        raise ValueError(
            "the table has a column for each photo, so none holds all the ratings. "
            f"Remove score_column={score_column!r}."
        )
    return _read_across(across, photos, table.decimal_comma)


def _read_down(
    sheet: Sheet,
    photos: PhotoIndex,
    image_column: str | None,
    score_column: str | Sequence[str] | None,
    decimal_comma: bool,
) -> Ratings:
    """Read a row per photo or a row per rating, with one or more score columns."""
    name_column = find_name_column(sheet, photos, image_column)
    is_photo = {name: photos.is_name(name) for name in set(sheet.cells[:, name_column])}
    is_data = [is_photo[row[name_column]] or not _is_remark(row) for row in sheet.cells]
    sheet = sheet.select(np.array(is_data, dtype=bool))

    columns = find_score_columns(sheet, name_column, score_column)
    scores = parse_ratings(sheet.cells[:, columns], sheet.lines, decimal_comma)
    names = sheet.cells[:, name_column]
    # Experiment software also logs its instruction screens, with no name or rating.
    named = np.array([is_photo[n] or not is_missing(n) for n in names], dtype=bool)
    orphans = sheet.lines[~named & ~np.isnan(scores).all(axis=1)]
    if len(orphans):
        raise ValueError(
            f"row {orphans[0]} has a rating but no name under "
            f"'{sheet.titles[name_column]}' (rows like it: {len(orphans)} in all). "
            "If names are in merged cells or written once per photo, unmerge them "
            "and fill each name down. Delete the rows that rate no photo."
        )

    titles = _numbered_if_repeated(sheet.titles)
    used = {name_column, *columns}
    attributes = {
        title: sheet.cells[:, j]
        for j, title in enumerate(titles)
        if j not in used and (sheet.labels[j] or any(sheet.cells[:, j]))
    }
    labels = [titles[j] for j in columns]
    raters = labels if len(labels) > 1 else None
    return Ratings(names, scores, labels, raters, attributes).select(named)


def _read_across(sheet: Sheet, photos: PhotoIndex, decimal_comma: bool) -> Ratings:
    """Read a row per rater and a column per photo."""
    columns = _photo_columns(sheet, photos)
    # Survey software puts rows of question text under the header.
    has_number = [any(map(is_number, row)) for row in sheet.cells[:, columns]]
    is_data = np.logical_or.accumulate(has_number, dtype=bool)
    for position, row in enumerate(sheet.cells):
        is_data[position] &= has_number[position] or not _is_remark(row)
    sheet = _without_summaries(sheet.select(is_data), columns)

    scores = parse_ratings(sheet.cells[:, columns], sheet.lines, decimal_comma)
    id_columns = [j for j, label in enumerate(sheet.labels) if is_rater_label(label)]
    ids = sheet.cells[:, id_columns[0]] if id_columns else [""] * len(scores)
    raters = [id_ or f"row {line}" for id_, line in zip(ids, sheet.lines, strict=True)]
    names = [sheet.labels[j] for j in columns]
    return Ratings(np.array(names, dtype=object), scores.T, names, raters, {})


def _without_summaries(sheet: Sheet, photo_columns: list[int]) -> Sheet:
    """Leave out the rows that sum up the raters. Refuse last rows that only may."""
    firsts = [next(filter(None, row)) for row in sheet.cells]
    is_summary = np.array([is_summary_label(first) for first in firsts], dtype=bool)
    others = sorted(set(range(len(sheet.labels))) - set(photo_columns))
    id_columns = [j for j in others if is_rater_label(sheet.labels[j])] or others
    if not id_columns or is_sex_label(sheet.labels[id_columns[0]]):  # M is male.
        return sheet.select(~is_summary)

    ids = list(sheet.cells[:, id_columns[0]])
    end = len(ids)  # Of the rows that are surely raters.
    while end and (
        is_summary[end - 1] or not ids[end - 1] or is_maybe_summary_label(ids[end - 1])
    ):
        end -= 1
    # A label, or the lack of one, is no sign if it is also found among the raters.
    among_raters = set(sheet.cells[:end, id_columns[0]][~is_summary[:end]])
    for position in range(end, len(ids)) if end else ():
        if is_summary[position] or ids[position] in among_raters:
            continue
        if not is_summary[end:position].any():
            label = f"the label '{ids[position]}'" if ids[position] else "no label"
            raise ValueError(
                f"row {sheet.lines[position]}, with {label}, may be a rater or a "
                "summary of the raters above it. Delete the row if it is a summary, "
                "or give it a label such as 'rater 99'."
            )
        is_summary[position] = True  # As N is below Mean.
    return sheet.select(~is_summary)


def _photo_columns(sheet: Sheet, photos: PhotoIndex) -> list[int]:
    """Find the photos' columns, also of photos that are not in the folder."""
    known = {j for j, label in enumerate(sheet.labels) if photos.is_name(label)}
    forms = [re.sub(r"\d+", "0", label.casefold()) for label in sheet.labels]
    known_forms = {forms[j] for j in known}
    span = range(min(known), max(known))
    has_extensions = all(has_photo_extension(sheet.labels[j]) for j in known)

    def is_amid_photos(j: int) -> bool:
        is_numeric = any(sheet.cells[:, j]) and not any(map(is_word, sheet.cells[:, j]))
        return j in span and is_numeric and not has_extensions

    return [
        j for j, form in enumerate(forms) if form in known_forms or is_amid_photos(j)
    ]


def _is_remark(row: np.ndarray) -> bool:
    """Tell whether a row is a total, or a line of text such as a footnote."""
    first, *others = filter(None, row)
    return is_summary_label(first) or (not others and is_word(first))


def _numbered_if_repeated(titles: list[str]) -> list[str]:
    unique: dict[str, None] = {}
    for number, title in enumerate(titles, start=1):
        unique[f"{title} (column {number})" if title in unique else title] = None
    return list(unique)
