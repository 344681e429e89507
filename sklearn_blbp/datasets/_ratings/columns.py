"""Choose the columns that hold the names and the ratings, or say why not."""

import re

import numpy as np

from ..._core.messages import ParameterError, some_of
from .cells import is_missing, looks_like_rating, to_number
from .design import is_crossed, is_key, varies
from .labels import (
    is_bookkeeping_label,
    is_measure_label,
    is_one_raters_label,
    is_photo_label,
    is_rater_label,
    is_remark_label,
    is_score_label,
    is_summary_label,
    is_unlabelled,
    words_of,
)
from .names import PhotoIndex
from .summaries import sums_up
from .table import Table


def find_name_column(table: Table, labels: list[str], photos: PhotoIndex) -> str:
    """Find the column, among some, that names the photos."""
    sample = table.sample()
    values = {label: sample.levels(label)[1] for label in labels}
    # The rater 007 or the trial 001 can look like a photo.
    free = [label for label in labels if not _is_about_something_else(label)]
    labelled = list(filter(is_photo_label, labels))
    if sure := _leaders({j: sum(map(photos.is_sure_name, values[j])) for j in labels}):
        named = [j for j in labelled if any(map(photos.has, values[j]))]
        candidates = [j for j in free if j in sure + named] or sure
    elif labelled or table.labels == ["column 1", "column 2"]:
        candidates = labelled or ["column 1"]
    elif sum(map(photos.has, table.labels)) > 1:
        raise ValueError(
            "both the rows and the columns are numbered like the photos. Label the "
            "column of numbers 'image' if each row is a photo, or 'rater' if each "
            "row is a rater."
        )
    else:  # The names are bare numbers, as ratings and row numbers are too.
        counts = {j: sum(map(photos.has, values[j])) for j in free}
        candidates = _leaders(counts)
        if len(candidates) == 1 and len(table.labels) > 2:
            candidates += _rivals_of_a_counter(
                table[:20_000], labels, candidates[0], counts
            )
    if not candidates:
        raise ParameterError(
            "no column names a photo in '{}', such as {}. The last row reads {}. "
            "Check the folder, or set {image_pattern} if a name is part of a file's.",
            photos.folder,
            some_of(path.name for path in photos.paths),
            some_of(filter(None, table[-1:].cells[0])),
        )

    def reading(label: str) -> list[list[int]]:
        matches = photos.match(values[label])
        return list(sample.map(matches.get, label, object))

    if any(reading(label) != reading(candidates[0]) for label in candidates[1:]):
        raise ParameterError(
            "several columns could name the photos. Set {image_column} to one of {}.",
            some_of(candidates, 20),
        )
    return candidates[0]


def _rivals_of_a_counter(
    table: Table, labels: list[str], counter: str, n_photos: dict[str, int]
) -> list[str]:
    """If a column may just count the rows, find the others that could be names."""

    def could_name(label: str) -> bool:
        values = table.levels(label)[1]
        is_person = is_rater_label(label) and len(values) == len(table)
        return (
            (is_person or not _is_about_something_else(label))
            and len(values) >= 0.9 * n_photos[counter]
            and not any(to_number(value) % 1 > 0 for value in values)
        )

    if not _counts_up(table.map(to_number, counter, float)):
        return []
    return [label for label in labels if label != counter and could_name(label)]


def find_score_columns(table: Table, labels: list[str], image: str) -> list[str]:
    """Find the ratings among some columns, provided that no other rivals them."""
    photo, names = table.levels(image)
    is_long = len(photo) >= 2 * len(names) > 2
    numbers = {label: table.map(to_number, label, float) for label in labels}
    numeric = [label for label in labels if _is_numeric(table.levels(label)[1])]
    series = list(filter(is_one_raters_label, labels))
    called = list(filter(is_score_label, labels))
    # In a row per rating, raters and traits meet each photo equally often.
    levels = {label: table.levels(label)[0] for label in labels if is_long}
    design = [level for level in levels.values() if is_crossed(photo, level)]

    def is_possible(label: str) -> bool:
        if label in series or label in called:
            return True
        if (
            is_bookkeeping_label(label)
            or is_rater_label(label)
            or is_photo_label(label)
        ):
            return False
        level, values = table.levels(label)
        if not all(varies(level, group) for group in design):  # As a rater's age.
            return False
        if label in numeric:  # Unless it is an exported index.
            return label != "column 1" or is_unlabelled(image)
        if series or called or is_remark_label(label):
            return False
        # Ratings may be in words, but not in codes, and not in very many.
        words = [word for word in values if not is_missing(word)]
        has_codes = all(re.fullmatch(r"\S*\d\S*", word) for word in words)
        is_design = is_long and (is_key(photo, level) or not varies(level, photo))
        return not (has_codes or is_design or len(words) > 20)

    def lookalikes(score: str) -> list[str]:
        # `SD` may be a rater's initials, and `Age` a word of another language.
        return [
            label
            for label in numeric
            if label not in candidates
            and " " not in words_of(label)
            and not (is_long or is_rater_label(label) or words_of(label) == "id")
            and _share_a_scale(numbers[label], numbers[score])
        ]

    candidates = list(filter(is_possible, labels))
    if len(series) > 1 and not any("(column" in label for label in series):
        scores = np.array([numbers[label] for label in series])
        candidates += lookalikes(series[0])
        if all(
            sums_up(numbers[label], scores, np.arange(len(series)))
            or (is_summary_label(label) and not _share_a_scale(numbers[label], scores))
            for label in candidates
            if label not in series
        ):
            return series
    # `score` outranks `bmi`, but not a column whose missing label may be the same.
    is_plain = [words_of(label) in ("score", "rating") for label in called] == [True]
    if is_plain and not series and not any(map(is_unlabelled, candidates)):
        return called
    if candidates and not called:
        candidates += lookalikes(candidates[0])
    if len(candidates) == 1:
        return candidates
    raise ParameterError(
        "it is not clear which column holds the ratings. Set {score_column} to one of "
        "{}, or to several if each is one rater's. If each is a trait, set {traits}.",
        some_of(candidates or numeric or table.labels, 20),
    )


def _is_about_something_else(label: str) -> bool:
    tests = is_measure_label, is_score_label, is_rater_label, is_one_raters_label
    return any(test(label) for test in tests)


def _leaders(counts: dict[str, int]) -> list[str]:
    """Give the columns whose count is more than half of the highest."""
    highest = max(counts.values(), default=0)
    return [label for label, count in counts.items() if 2 * count > highest]


def _is_numeric(values: np.ndarray) -> bool:
    filled = [value for value in values if not is_missing(value)]
    return 2 * sum(map(looks_like_rating, filled)) >= len(filled) > 0


def _counts_up(numbers: np.ndarray) -> bool:
    return 2 * (np.diff(numbers) == 1).sum() >= len(numbers)


def _share_a_scale(numbers: np.ndarray, scores: np.ndarray) -> bool:
    """Tell whether a column could be one more rater's whole ratings."""
    numbers, scores = numbers[np.isfinite(numbers)], scores[np.isfinite(scores)]
    if (numbers % 1).any() or (scores % 1).any() or _counts_up(numbers):
        return False
    # Two values are more likely a code, as for the sexes.
    is_varied = len(set(numbers)) > 2 or len(set(numbers) - {0, 1, 2}) == 2
    return is_varied and numbers.max() <= 2 * scores.max(initial=0)
