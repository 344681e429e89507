"""What the label of a column says about its content."""

import re
import unicodedata
from collections.abc import Callable

_ID = r"( ?(id|name|no|nr|num|number|code))?"
_PHOTO = r"(image|img|photo|picture|pic|face|stimulus|stim|file|path)"
_RATER = r"(rater|participant|subject|subj|judge|observer|respondent|annotator|worker)"
_MEAN = r"(mean|average|avg)"
_SCORE = r"(score|rating)s?"


def _label_test(pattern: str) -> Callable[[str], bool]:
    compiled = re.compile(pattern)
    return lambda label: compiled.fullmatch(words_of(label)) is not None


def words_of(label: str) -> str:
    """Reduce a label to its words: ``Mean_Rating (1-7)`` is ``mean rating``."""
    label = unicodedata.normalize("NFKC", label)
    label = re.sub(r"(?<=.)[(\[][^(\[]*[)\]]$", "", label)
    label = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label)
    return " ".join(re.findall(r"[^\W_]+", label.casefold()))


is_photo_label = _label_test(rf"{_PHOTO}s?( ?{_PHOTO})?{_ID}|name")
is_rater_label = _label_test(rf"{_RATER}{_ID}")
is_score_label = _label_test(rf"({_MEAN} ?)?{_SCORE}|{_SCORE} ?{_MEAN}|{_MEAN}")
is_mean_label = _label_test(rf"({_SCORE} ?)?{_MEAN}( ?{_SCORE})?")

# One of a series of raters: `rater 1`, `R2`, `judge_b`, or a bare number.
is_one_raters_label = _label_test(rf"({_RATER}|{_SCORE}|[jprs])? ?\d+|{_RATER} [a-z]")

# Numbers that often stand beside ratings, and are never taken for them unasked.
is_bookkeeping_label = _label_test(
    r"(.* )?(age|sex|gender|id|index|trial|block|order|session|year|date|time|rt"
    r"|n|count|sd|std|se|sem|var|variance|width|height)"
    r"|(n|num|number|sd|std|rt|time|trials?|unnamed) .*"
)

# A row that sums up the rows above it.
is_summary_label = _label_test(rf"(grand )?({_MEAN}|total|sum|median|sd|std|count)")
