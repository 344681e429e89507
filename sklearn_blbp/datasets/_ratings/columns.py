"""Choose the columns that hold the names and the ratings, or say why not."""

import re

import numpy as np

from ..._core.messages import some_of
from .cells import is_missing, looks_like_rating, to_number
from .design import is_crossed, is_key, varies
from .labels import (
    is_bookkeeping_label,
    is_one_raters_label,
    is_photo_label,
    is_rater_label,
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
        if len(candidates) == 1 < len(table.labels) - 1 and _counts_up(
            table, candidates[0]
        ):
            candidates = [
                j
                for j in free
                if len(values[j]) >= 0.9 * counts[candidates[0]]
                and not any(to_number(value) % 1 > 0 for value in values[j])
            ]
    if not candidates:
        raise ValueError(
            f"no column names a photo in '{photos.folder}'. The last row reads "
            f"{some_of(filter(None, table[-1:].cells[0]))}, and the photos are called "
            f"{some_of(path.name for path in photos.paths)}. Check the folder, or set "
            "image_pattern if a name is only a part of a file's name."
        )

    def reading(label: str) -> list[list[int]]:
        matches = photos.match(values[label])
        return list(sample.map(matches.get, label, object))

    if any(reading(label) != reading(candidates[0]) for label in candidates[1:]):
        raise ValueError(
            "it is not clear which column names the photos. Set image_column to one "
            f"of {some_of(candidates, 20)}."
        )
    return candidates[0]


def find_score_columns(table: Table, labels: list[str], image: str) -> list[str]:
    """Find the ratings among some columns, provided that no other rivals them."""
    photo = table.levels(image)[0]
    is_long = len(photo) >= 2 * (photo.max(initial=0) + 1) > 2
    values = {j: [v for v in table.levels(j)[1] if not is_missing(v)] for j in labels}
    numeric = [
        j
        for j in labels
        if 2 * sum(map(looks_like_rating, values[j])) >= len(values[j]) > 0
    ]
    numbers = {j: table.map(to_number, j, float) for j in labels}
    series = list(filter(is_one_raters_label, labels))
    called = list(filter(is_score_label, labels))

    def is_possible(label: str) -> bool:
        if label in series or label in called:
            return True
        if (
            is_bookkeeping_label(label)
            or is_rater_label(label)
            or is_photo_label(label)
        ):
            return False
        level = table.levels(label)[0]
        if is_long and is_crossed(photo, level):  # It is a part of the design.
            return False
        if label in numeric:  # Unless it numbers the rows.
            is_index = label == "column 1" and not is_unlabelled(image)
            return not is_index
        # Ratings may be in words, but not in codes, and not in very many.
        has_codes = all(re.fullmatch(r"\S*\d\S*", value) for value in values[label])
        is_design = is_long and (is_key(photo, level) or not varies(level, photo))
        return not (
            series or called or has_codes or is_design or len(values[label]) > 20
        )

    candidates = list(filter(is_possible, labels))
    if len(series) > 1 and not any("(column" in label for label in series):
        scores = np.array([numbers[label] for label in series])
        everyone = np.arange(len(series))
        others = [j for j in candidates if j not in series and not is_summary_label(j)]
        if all(sums_up(numbers[label], scores, everyone) for label in others):
            return series
    # `score` outranks `bmi`, but not a column whose missing label may be the same.
    is_plain = [words_of(label) in ("score", "rating") for label in called] == [True]
    if is_plain and not series and not any(map(is_unlabelled, candidates)):
        return called
    if len(candidates) == 1 and not called:
        # A label such as `SD` may be a rater's initials, or a word of another language.
        candidates += [
            label
            for label in numeric
            if label not in candidates
            and len(words_of(label)) < 3
            and words_of(label) != "id"
            and _share_a_scale(numbers[label], numbers[candidates[0]])
        ]
    if len(candidates) == 1:
        return candidates
    raise ValueError(
        "it is not clear which column holds the ratings. Set score_column to one of "
        f"{some_of(candidates or numeric or table.labels, 20)}, or to several if each "
        "is one rater's. If each is a trait, set traits to those that you want."
    )


def _is_about_something_else(label: str) -> bool:
    if is_bookkeeping_label(label) and not words_of(label).endswith("id"):
        return True
    return is_score_label(label) or is_rater_label(label) or is_one_raters_label(label)


def _leaders(counts: dict[str, int]) -> list[str]:
    """Give the columns whose count is more than half of the highest."""
    highest = max(counts.values(), default=0)
    return [label for label, count in counts.items() if 2 * count > highest]


def _counts_up(table: Table, label: str) -> bool:
    steps = np.diff(table[:1000].map(to_number, label, float))
    return 2 * (steps == 1).sum() > len(steps)


def _share_a_scale(numbers: np.ndarray, scores: np.ndarray) -> bool:
    numbers, scores = numbers[np.isfinite(numbers)], scores[np.isfinite(scores)]
    is_whole = not (numbers % 1).any() and not (scores % 1).any()
    return (
        is_whole
        and len(set(numbers)) > 1
        and numbers.max() <= 2 * scores.max(initial=0)
    )
