"""What the English label of a column says about its content."""

import re
from collections.abc import Callable

from ..cells import words_of

STACKS = ("table", "table title")  # Labels of the column added to stacked tables.
_ID = r"( ?(id|name|no|nr|num|number|code))?"
_PHOTO = r"(image|img|photo|picture|pic|face|stimulus|stim|file|path)"
_RATER = r"(rater|participant|subject|subj|judge|observer|respondent|annotator|worker)"
_ONE_RATER = rf"({_RATER}|[jprs]|vp) ?\d+|{_RATER} [a-z]"
_MEAN = r"(mean|average|avg)s?"
_SPREAD = r"(sd|std|(st|std|standard) ?(dev|deviation|err|error)|sem|var|variance)"
_SCORE = r"((attractiveness|beauty)( ?(score|rating)s?)?|(score|rating)s?)"


def _label_test(pattern: str) -> Callable[[str], bool]:
    compiled = re.compile(pattern)
    return lambda label: compiled.fullmatch(words_of(label)) is not None


is_photo_label = _label_test(rf"{_PHOTO}s?( ?{_PHOTO})?{_ID}|name")
is_rater_label = _label_test(rf"{_RATER}{_ID}")
is_score_label = _label_test(rf"({_MEAN} ?)?{_SCORE}|{_SCORE} ?{_MEAN}|{_MEAN}")
_is_remark_label = _label_test(r"(.* )?(notes|comments?)")
is_unlabelled = _label_test(r"column \d+")
# The reader itself gives the last two, to survey questions and to stacked tables.
is_trait_label = _label_test(r"trait|condition|question|table title")
# One of a series of raters, such as `rater 1`, `R2` or `judge_b`.
is_one_raters_label = _label_test(_ONE_RATER)
# `3` or `rating 3` may be a rater too, or a photo, or a point of the scale.
is_in_series = _label_test(rf"{_ONE_RATER}|{_SCORE}? ?\d+")
# Columns that often stand beside ratings.
is_bookkeeping_label = _label_test(
    r"(.* )?(age|sex|gender|ethnicity|id|index|trial|block|order|session|year|date"
    rf"|time|timestamp|duration|rt|n|count|se|{_SPREAD}|width|height)"
    r"|(n|num|number|sd|std|rt|time|trials?|unnamed) .*"
)
# A row or a column that sums up the others: `Total`, `Mean score`, `Std. Dev.`.
is_summary_label = _label_test(
    rf"((grand|overall|{_SCORE}) ?)?({_MEAN}|{_SPREAD}|totals?|sum|median|count)"
    rf"( ?{_SCORE}| (of|per|across) .*)?"
)


def is_measure_label(label: str) -> bool:
    """Tell whether a column is bookkeeping other than an ID, and so names nothing."""
    return is_bookkeeping_label(label) and not words_of(label).endswith("id")


def may_name_photos(label: str) -> bool:
    tests = is_measure_label, is_score_label, is_rater_label, is_in_series
    return not any(test(label) for test in tests)


def may_name_raters(label: str) -> bool:
    tests = is_measure_label, is_trait_label, is_score_label
    return label not in STACKS and not any(test(label) for test in tests)


def may_rate(label: str) -> bool:
    tests = is_bookkeeping_label, is_rater_label, is_photo_label, _is_remark_label
    return not any(test(label) for test in tests)
