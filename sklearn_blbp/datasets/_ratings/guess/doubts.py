"""Notice ratings that may not be meant to count: rejected work, codes, votes."""

import re
from itertools import filterfalse

import numpy as np
import pandas as pd

from ...._core.messages import Parameter, ParameterError, some_of
from ..cells import form_of, is_number, is_word, words_of
from ..layout import Layout
from ..names import PhotoIndex
from ..pairing import RECIPES
from ..reading import Ratings
from ..table import Table, varies
from .labels import is_one_raters_label, is_score_label
from .raters import is_key

_REJECTED = re.compile(r"\b(reject|exclud)\w*", re.IGNORECASE)
_CODES = [9, 66, 77, 88, 97, 98, 99, 666, 777, 888, 997, 998, 999, 9999]
_USUAL_CODES = [-1, -7, -8, *_CODES, *np.negative(_CODES)]  # For "no answer".


def exclude_rejected(table: Table, layout: Layout) -> None:
    """Leave out the rows whose status is "rejected"."""
    statuses = [label for label in table.labels if "status" in words_of(label)]
    for label in filterfalse(layout.mentions, statuses):
        if marks := list(filter(_REJECTED.match, table.values(label))):
            layout.exclude = {**layout.exclude, label: marks}


def refuse_marks(ratings: Ratings, labels: list[str]) -> None:
    """Refuse a column that may mark some of the remaining work as rejected."""
    table = ratings.table
    for label in filterfalse(ratings.layout.mentions, labels):
        values, words = table.values(label), words_of(label)
        is_flag = len(values) == 2 or (len(values) > 2 and not all(values))
        is_status = words == "status" and any(map(is_word, values))
        if (
            any(map(_REJECTED.match, values))
            or (is_flag and (_REJECTED.search(words) or "approved" in words.split()))
            or (is_status and varies(table.levels(label), ratings.item))
        ):
            raise ParameterError(
                "the column '{}' may mark work that was rejected: it holds {}. To "
                "leave some out, set {exclude} or {where}. To keep all, set {}.",
                label,
                some_of(values, 3),
                Parameter("pool", label),
            )


def refuse_codes(ratings: Ratings) -> None:
    """Refuse a value that lies too far from a trait's other ratings to be one."""
    layout, n_traits = ratings.layout, len(ratings.layout.target_names)
    if layout.scale or layout.na_values == []:
        return
    for trait in range(n_traits):
        is_of_trait = ratings.item % n_traits == trait
        values, n = pd.unique(ratings.scores[is_of_trait]), is_of_trait.sum()
        low, middle, high = np.quantile(values, [0.25, 0.5, 0.75], method="nearest")
        is_off = abs(values - middle) > 10 * max(high - low, abs(middle) / 2, 1)
        # The usual codes for "no answer" need not lie as far off.
        if not (is_code := np.isin(values, _USUAL_CODES)).all():
            low, high = values[~is_code].min(), values[~is_code].max()
            margin = max(high - low, high / 2, 1) * (0.75 + 20 / n)
            if 0 < high - low <= 10 and n >= 20 and not (values % 1).any():
                margin = 1  # On a scale of a few points, an unused one marks the end.
            lowest = max(low - margin, -1) if low >= 0 else low - margin
            is_off[is_code] = ((values < lowest) | (values > high + margin))[is_code]
        if codes := [x if x % 1 else int(x) for x in values[is_off].tolist()]:
            row = ratings.table.rows[is_of_trait & (ratings.scores == codes[0])][0]
            raise ParameterError(
                f"the rating {codes[0]} in row {row} lies apart from the others. If it "
                "is a true rating, set {scale}. If it means no answer, set {}.",
                Parameter("na_values", codes[:5]),
            )


def refuse_questions_in_cells(ratings: Ratings, photos: PhotoIndex) -> None:
    """Refuse to average over questions that stand beside the names or the numbers."""
    question_in = {
        ratings.image: lambda cell: form_of(photos.split(cell)[1]).partition("?")[0],
        ratings.score: lambda cell: cell.partition(":")[0] * cell.startswith("{"),
    }
    for label, function in question_in.items():
        questions = {x: function(x) for x in ratings.table.values(label)}
        if label in ratings.layout.pool or len(set(questions.values())) == 1:
            continue
        if varies(ratings.table.map(questions.get, label, object), ratings.item):
            raise ParameterError(
                "a photo has several questions under '{}'. To keep one, set {}. To "
                "average them, set {pool}.",
                label,
                Parameter("where", {label: "*a word of the question*"}),
            )


def refuse_votes(labels: list[str], numbers: np.ndarray) -> None:
    """Refuse columns that may count the votes for each point of the scale."""
    frame = pd.DataFrame(numbers)
    if numbers.shape[1] < 3 or (numbers < 0).any():
        return
    # Votes add up to the number of raters, and they heap up where ratings would agree.
    is_heaped = frame.std().mean() > 0.6 * frame.mean().mean() and (numbers > 1).any()
    # Many votes for the lowest rating leave few for the highest. A rater who reverses
    # the scale looks the same, but seldom gives 0, or more than 10.
    beyond_chance = min(0.5, 2.3 / len(frame.columns) ** 0.5)
    is_opposed = frame.iloc[[0, -1]].T.corr().iat[0, 1] < -beyond_chance
    is_opposed &= ((numbers == 0) | (numbers > 10)).any()
    signs = [is_heaped, is_opposed, frame.sum().std() < 0.03 * frame.sum().mean()]
    if signs.count(True) >= (2 if any(map(is_one_raters_label, labels)) else 1):
        raise ParameterError(
            "the columns {} may count the votes for each rating. Set {score_column} to "
            "a column of means, or to them all if they are raters. " + RECIPES,
            some_of(labels),
        )


def refuse_tallies(ratings: Ratings, labels: list[str]) -> None:
    """Refuse a table with a row for each point of the scale, and its count of votes."""
    table, item, found = ratings.table, ratings.item, []
    if ratings.layout.photo_columns:
        found = list(filter(is_score_label, table.labels[:1]))
    elif not ratings.rater and len(item) >= max(3 * item.max(), 12):
        points = table.levels(ratings.score)
        # On a short scale, raters would give some photo the same rating twice.
        if points.max() <= 10 and is_key(item, points):
            found = [x for x in labels if all(map(is_number, table.values(x)))]
    if found := list(filterfalse(ratings.layout.mentions, found)):
        message = "the rows may count the votes for each rating. If not, set {}. "
        raise ParameterError(message + RECIPES, Parameter("pool", found))
