"""Choose the columns that hold the names and the ratings, or say why not."""

from collections import Counter

import numpy as np

from ...._core.messages import ParameterError, some_of
from ..cells import (
    form_of,
    has_rating,
    is_missing,
    is_word,
    looks_like_rating,
    to_rating,
    words_of,
)
from ..names import PhotoIndex
from ..pairing import RECIPES
from ..table import Table, varies
from . import labels as called
from .doubts import refuse_votes
from .raters import is_crossed
from .summaries import sums_up


def find_name_column(table: Table, labels: list[str], photos: PhotoIndex) -> str:
    """Find the column, among some, that names the photos."""
    table = table.sample()
    values = {label: table.values(label) for label in labels}
    # The rater 007 or the trial 001 can look like a photo.
    free = [label for label in labels if called.may_name_photos(label)]
    labelled = list(filter(called.is_photo_label, labels))
    if sure := _leaders({x: sum(map(photos.is_sure_name, values[x])) for x in labels}):
        named = [x for x in labelled if any(map(photos.has, values[x]))]
        found = [x for x in free if x in sure + named] or sure
    elif labelled or table.labels == ["column 1", "column 2"]:
        found = labelled or ["column 1"]
    else:
        forms = Counter(map(form_of, labels))  # A numbered series holds ratings.
        free = [x for x in free if forms[form_of(x)] < 3 or called.is_unlabelled(x)]
        found = _leaders({x: sum(map(photos.has, values[x])) for x in free})
        # Bare numbers may just count the rows, if each row also has a name in words.
        worded = [x for x in labels if sum(map(is_word, values[x])) == len(table)]
        found += worded if found else []
    if not found:
        message = "nothing names a photo. {}. Check the folder, or set {image_pattern}."
        raise ParameterError(f"{message} {RECIPES}", photos)
    named_by = {x: np.take(photos.positions(values[x]), table.levels(x)) for x in found}
    if any((named_by[label] != named_by[found[0]]).any() for label in found):
        message = "the names are in doubt. Set {image_column} to one of {}. " + RECIPES
        raise ParameterError(message, some_of(found))
    return found[0]


def find_score_columns(table: Table, labels: list[str], image: str) -> list[str]:
    """Find the ratings among some columns, provided that no other rivals them."""
    numeric = [label for label in labels if _is_numeric(table.values(label))]
    known = [x for x in labels if called.is_in_series(x) or called.is_score_label(x)]
    # Without a telling label, the ratings may be in words, beside other numbers.
    worded = [x for x in labels if not known and _is_few_words(table.values(x))]
    found = [x for x in labels if x in known + numeric + worded and called.may_rate(x)]
    if not called.is_unlabelled(image) and "column 1" in found:
        found.remove("column 1")  # It is an exported index.
    photo = table.levels(image)
    if len(photo) >= 2 * (photo.max() + 1) > 2:
        found = _varying(table, found, photo) or found
    elif found and not any(map(called.is_score_label, found)):
        # `SD` may be a rater's initials, and `Age` a word of another language.
        alike = [x for x in labels if _is_like_rater(table, x)]
        if found[0] in alike:
            found += [x for x in alike if x not in found and x.isalpha()]

    series = list(filter(called.is_in_series, found))
    if series[1:] and not any("(column" in label for label in series):
        others = [label for label in found if label not in series]
        scores = table.map(to_rating, series, float).T
        refuse_votes(series, scores)
        if sums_up(table.map(to_rating, others, float).T, scores).all():
            return series
    # `score` outranks `bmi`, but not a column whose missing label may be the same.
    rivals = [x for x in found if x in known or called.is_unlabelled(x)]
    if list(map(words_of, rivals)) in (["score"], ["rating"]):
        return rivals
    if len(found) == 1:
        return found
    numeric = [label for label in numeric if not called.is_rater_label(label)]
    if not (offers := [x for x in found if x in numeric + known] or numeric):
        raise ValueError(f"no column has numbers beside the names. {RECIPES}")
    raise ParameterError(
        "it is not clear which column holds the ratings. Set {score_column} to one of "
        "{}, or to several if each is one rater's. If each is a trait, set {traits}.",
        some_of(offers, 20),
    )


def _varying(table: Table, labels: list[str], photo: np.ndarray) -> list[str]:
    """Drop a photo's norm and a rater's own score, which repeat on each trial."""
    level = {label: table.levels(label) for label in table.labels}
    groups = [photo, *(x for x in level.values() if is_crossed(photo, x))]
    groups += [level[label] for label in filter(called.is_rater_label, level)]
    return [x for x in labels if all(varies(level[x], group) for group in groups)]


def _leaders(counts: dict[str, int]) -> list[str]:
    """Give the columns whose count is more than half of the highest."""
    return [label for label in counts if 2 * counts[label] > max(counts.values())]


def _is_numeric(values: np.ndarray) -> bool:
    filled = [value for value in values if not is_missing(value)]
    return 2 * sum(map(looks_like_rating, filled)) >= len(filled) > 0


def _is_like_rater(table: Table, label: str) -> bool:
    """Tell whether a column holds points of a short scale, and not codes or IDs."""
    points = {to_rating(value) for value in table.values(label) if value}
    return points <= set(range(11)) and 2 < len(points) < len(table)


def _is_few_words(values: np.ndarray) -> bool:
    words = filter(is_word, values) if len(values) <= 20 else ()
    return any(x.replace(" ", "").isalpha() or has_rating(x) for x in words)
