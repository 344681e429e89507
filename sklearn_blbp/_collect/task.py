"""What raters are asked: the traits, their wording and the scale."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from .text import as_cell, clean_name

Value = TypeVar("Value")

MAX_SCORES = 101


class Wording(NamedTuple):
    """The question about one trait, and the words at the ends of its scale."""

    question: str
    low_label: str
    high_label: str


class RatingTask(NamedTuple):
    """What each rater is asked to do. Each trait has one block of photos, in order."""

    traits: dict[str, Wording]
    scores: range
    per_rater: int | None
    masked: bool


def make_task(
    traits: Sequence[str] | None = None,
    questions: Sequence[str] | None = None,
    labels: Sequence[Sequence[str]] | None = None,
    scale: Sequence[int] = (1, 10),
    per_rater: int | None = None,
    masked: bool = False,
) -> RatingTask:
    """Check the command's options, and write out the question about each trait."""
    names = [clean_name(trait, "--trait") for trait in traits or ["attractive"]]
    if len({as_cell(name).casefold() for name in names}) < len(names):
        raise ValueError("--trait names the same trait twice.")
    low, high = scale
    if not 0 < high - low < MAX_SCORES:
        raise ValueError(
            f"--scale needs the lowest score and then the highest, with 2 to "
            f"{MAX_SCORES} scores in all; got {low} {high}."
        )
    if per_rater is not None and per_rater < 1:
        raise ValueError(f"--per-rater must be at least 1; got {per_rater}.")

    questions = questions or ["How {trait} is this face?"]
    labels = labels or [("Not at all {trait}", "Extremely {trait}")]
    wordings = [
        Wording(*(text.replace("{trait}", name) for text in (question, *ends)))
        for name, question, ends in zip(
            names,
            _one_per_trait("--question", questions, len(names)),
            _one_per_trait("--labels", labels, len(names)),
            strict=True,
        )
    ]
    if len(set(wordings)) < len(wordings):
        raise ValueError(
            "Raters could not tell the traits apart. Give --question once per trait, "
            "or write {trait} in it."
        )
    worded = dict(zip(map(as_cell, names), wordings, strict=True))
    return RatingTask(worded, range(low, high + 1), per_rater, masked)


def _one_per_trait(option: str, values: Sequence[Value], n_traits: int) -> list[Value]:
    if len(values) not in (1, n_traits):
        raise ValueError(
            f"Give {option} once, or once per --trait; got {len(values)} for "
            f"{n_traits}."
        )
    return list(values) * (n_traits // len(values))
