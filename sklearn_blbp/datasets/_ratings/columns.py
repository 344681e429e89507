"""Choose the columns that hold the names and the ratings, or say why not."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import chain

from ..._core.messages import some_of
from .cells import is_missing, looks_like_rating
from .header import Sheet, is_sure_name
from .labels import (
    is_bookkeeping_label,
    is_maybe_summary_label,
    is_one_raters_label,
    is_photo_label,
    is_rater_label,
    is_score_label,
    is_summary_label,
    words_of,
)
from .names import PhotoIndex


def find_name_column(sheet: Sheet, photos: PhotoIndex, wanted: str | None) -> int:
    """Give the position of the column that names the photos."""
    if wanted is not None:
        candidates = _columns_called(sheet, wanted, "image_column")
    else:
        candidates = _columns_of_names(sheet, photos) or _columns_of_ids(sheet, photos)
    if len(candidates) == 1 or _name_the_same_photos(sheet, candidates, photos):
        return candidates[0]
    raise ValueError(
        "it is not clear which column names the photos. Set image_column to one of "
        f"{_titles(sheet, candidates)}."
    )


def find_score_columns(
    sheet: Sheet, name_column: int, wanted: str | Sequence[str] | None
) -> list[int]:
    """Give the position of the column of ratings, or of each rater's column."""
    if wanted is not None:
        patterns = [wanted] if isinstance(wanted, str) else wanted
        found = [_columns_called(sheet, each, "score_column") for each in patterns]
        columns = [j for j in dict.fromkeys(chain(*found)) if j != name_column]
        if not columns:
            raise ValueError(f"score_column={wanted!r} selects no column of ratings.")
        return columns

    return _only_possible_scores(sheet, name_column)


def _only_possible_scores(sheet: Sheet, name_column: int) -> list[int]:
    """Find the ratings unasked, provided that no other column rivals them."""
    labels = {j: label for j, label in enumerate(sheet.labels) if j != name_column}
    filled = {j: [c for c in sheet.cells[:, j] if not is_missing(c)] for j in labels}
    numeric = {j for j, cells in filled.items() if _are_mostly_ratings(cells)}
    raters = {j for j, label in labels.items() if is_one_raters_label(label)}
    scores = {j for j, label in labels.items() if is_score_label(label)}

    possible = set(numeric)
    if not raters and not scores:  # Nothing says that the ratings are not in words.
        possible |= {j for j, label in labels.items() if label and filled[j]}
    if any(sheet.labels) and not sheet.labels[0]:  # An exported index.
        possible.discard(0)
    possible = {j for j in possible if not _is_never_a_score(labels[j])}
    candidates = possible | raters | scores

    is_series = len({labels[j] for j in raters}) == len(raters) > 1
    if is_series and all(
        is_summary_label(labels[j]) or is_maybe_summary_label(labels[j])
        for j in candidates - raters
    ):
        return sorted(raters)
    if len(candidates) == 1:
        return list(candidates)
    # `score` outranks `bmi`, but not a column whose missing label may be the same.
    is_plain = [words_of(labels[j]) in ("score", "rating") for j in scores] == [True]
    if is_plain and not raters and all(labels[j] for j in candidates):
        return list(scores)
    raise ValueError(
        "it is not clear which column holds the ratings. Set score_column to one of "
        f"{_titles(sheet, sorted(candidates or numeric))}, or to several if each is "
        "one rater's."
    )


def _is_never_a_score(label: str) -> bool:
    return is_bookkeeping_label(label) or is_rater_label(label) or is_photo_label(label)


def _columns_called(sheet: Sheet, wanted: str, parameter: str) -> list[int]:
    """Find columns by their exact label, else by a pattern, else by their words."""
    wanted = str(wanted)
    for fits in (
        lambda title: title == wanted,
        lambda title: fnmatchcase(title.casefold(), wanted.casefold()),
        lambda title: "*" not in wanted and words_of(title) == words_of(wanted),
    ):
        found = [j for j, title in enumerate(sheet.titles) if fits(title)]
        if len(found) > 1 and "*" not in wanted:
            raise ValueError(
                f"{parameter}={wanted!r} fits {len(found)} columns: "
                f"{_titles(sheet, found)}. Give them different labels."
            )
        if found:
            return found
    raise ValueError(
        f"there is no column {wanted!r}. Set {parameter} to one of {_titles(sheet)}."
    )


def _columns_of_names(sheet: Sheet, photos: PhotoIndex) -> list[int]:
    """Find the columns with names that no rating or age could pass for."""
    distinct = [set(column) for column in sheet.cells.T]
    counts = [sum(is_sure_name(cell, photos) for cell in cells) for cells in distinct]
    leaders = _leaders(dict(enumerate(counts)))
    if not leaders:
        return []
    # The rater 007 or the trial 001 can look like a photo.
    likely = [
        j
        for j, label in enumerate(sheet.labels)
        if (j in leaders and not _is_about_something_else(label))
        or (is_photo_label(label) and any(map(photos.has, distinct[j])))
    ]
    return likely or leaders


def _columns_of_ids(sheet: Sheet, photos: PhotoIndex) -> list[int]:
    """Find the names when they are bare numbers, as ratings and ages are too."""
    if labelled := [j for j, label in enumerate(sheet.labels) if is_photo_label(label)]:
        return labelled
    if sheet.labels == ["", ""]:  # Headerless `name score`.
        return [0]
    if sum(map(photos.has, sheet.labels)) > 1:
        raise ValueError(
            "both the rows and the columns are numbered like the photos. Label the "
            "column of numbers 'image' if each row is a photo, or 'rater' if each "
            "row is a rater."
        )
    return _leaders(
        {
            j: sum(map(photos.has, set(sheet.cells[:, j])))
            for j, label in enumerate(sheet.labels)
            if not _is_about_something_else(label)
        }
    )


def _is_about_something_else(label: str) -> bool:
    if is_bookkeeping_label(label) and not words_of(label).endswith("id"):
        return True
    return is_score_label(label) or is_rater_label(label) or is_one_raters_label(label)


def _leaders(counts: dict[int, int]) -> list[int]:
    """Give the columns whose count is more than half of the highest."""
    highest = max(counts.values(), default=0)
    return [j for j, count in counts.items() if 2 * count > highest]


def _name_the_same_photos(sheet: Sheet, columns: list[int], photos: PhotoIndex) -> bool:
    readings = set()
    for column in sheet.cells.T[columns]:
        matches = photos.match(dict.fromkeys(column))
        readings.add(tuple(map(matches.get, column)))
    return len(readings) == 1


def _are_mostly_ratings(cells: list[str]) -> bool:
    return 2 * sum(map(looks_like_rating, cells)) >= len(cells) > 0


def _titles(sheet: Sheet, columns: Sequence[int] = ()) -> str:
    """List some columns for a message, or all if none is given."""
    titles = sheet.titles
    return some_of([titles[j] for j in columns] or titles, limit=20)
