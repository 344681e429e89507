"""What the label of a column says about its content."""

import re
import unicodedata
from collections.abc import Callable

_ID = r"( ?(id|name|no|nr|num|number|code))?"
_PHOTO = r"(image|img|photo|picture|pic|face|stimulus|stim|file|path)"
_RATER = r"(rater|participant|subject|subj|judge|observer|respondent|annotator|worker)"
_MEAN = r"(mean|average|avg)s?"
_SPREAD = r"(sd|std|(st|std|standard) ?(dev|deviation|err|error)|sem|var|variance)"
_SCORE = r"((attractiveness|beauty)( ?(score|rating)s?)?|(score|rating)s?)"


def _label_test(pattern: str) -> Callable[[str], bool]:
    compiled = re.compile(pattern)
    return lambda label: compiled.fullmatch(words_of(label)) is not None


def spelling_of(value: str) -> str:
    """Give the form that ``warm``, ``Warm`` and ``warm.`` share."""
    return unicodedata.normalize("NFKC", value).casefold().rstrip(". ") or value


def is_measure_label(label: str) -> bool:
    """Tell whether a column is bookkeeping other than an ID, and so names nothing."""
    return is_bookkeeping_label(label) and not words_of(label).endswith("id")


def words_of(label: str) -> str:
    """Reduce a label to its words: ``Mean_Rating (1-7)`` is ``mean rating``."""
    label = unicodedata.normalize("NFKC", label)
    label = re.sub(r"(?<=.)[(\[][^(\[]*[)\]]$", "", label)
    label = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label)
    return " ".join(re.findall(r"[^\W_]+", label.casefold()))


is_photo_label = _label_test(rf"{_PHOTO}s?( ?{_PHOTO})?{_ID}|name")
is_rater_label = _label_test(rf"{_RATER}{_ID}")
is_score_label = _label_test(rf"({_MEAN} ?)?{_SCORE}|{_SCORE} ?{_MEAN}|{_MEAN}")
is_remark_label = _label_test(r"(.* )?(note|comment)s?")
is_unlabelled = _label_test(r"column \d+")

# The reader itself gives the last two, to survey questions and to stacked tables.
is_trait_label = _label_test(r"trait|condition|question|table title")

# One of a series of raters: `rater 1`, `R2`, `judge_b`, or a bare number.
is_one_raters_label = _label_test(
    rf"({_RATER}|{_SCORE}|[jprs]|vp)? ?\d+|{_RATER} [a-z]"
)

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
