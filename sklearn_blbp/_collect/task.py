"""What raters are asked: the traits, their wording and the scale."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

from .text import as_cell, clean_name

Value = TypeVar("Value")

MAX_SCORES = 101


class Wording(NamedTuple):
    """The question about one trait, and the words at the ends of its scale."""

    question: str
    low_label: str
    high_label: str


_DEFAULT = Wording(
    "How {trait} is this face?", "Not at all {trait}", "Extremely {trait}"
)


@dataclass(frozen=True)
class RatingTask:
    """What each rater is asked to do. Each of the ``traits`` has a block of photos.

    ``wordings`` may also hold traits that were rated earlier and are no longer asked.
    """

    scale: Sequence[int] = (1, 10)
    masked: bool = False
    wordings: dict[str, Wording] = field(default_factory=dict)
    traits: Sequence[str] = ()
    shuffle_traits: bool = False
    per_rater: int | None = None
    intro: str = ""
    code_parameter: str = ""
    finish: str = ""

    @property
    def scores(self) -> range:
        """The scores of the scale, from the lowest to the highest."""
        return range(self.scale[0], self.scale[1] + 1)


Task = TypeVar("Task", bound=RatingTask)


def apply_options(
    task: Task,
    traits: Sequence[str] | None = None,
    questions: Sequence[str] | None = None,
    labels: Sequence[Sequence[str]] | None = None,
    **options: Any,
) -> Task:
    """Check the command's options and apply them. None keeps what the task has."""
    given = {name: value for name, value in options.items() if value is not None}
    task = replace(task, **given)
    low, high = task.scale
    if not 0 < high - low < MAX_SCORES:
        raise ValueError(
            f"--scale needs the lowest score and then the highest, with 2 to "
            f"{MAX_SCORES} scores in all; got {low} {high}."
        )
    if task.per_rater is not None and task.per_rater < 1:
        raise ValueError(f"--per-rater must be at least 1; got {task.per_rater}.")

    names = _trait_names(task, traits)
    wordings = {}
    for name, question, ends in zip(
        names,
        _one_per_trait("--question", questions or [""], len(names)),
        _one_per_trait("--labels", labels or [()], len(names)),
        strict=True,
    ):
        known = task.wordings.get(as_cell(name), _DEFAULT)
        texts = (question or known.question, *(ends or known[1:]))
        wordings[as_cell(name)] = Wording(*(t.replace("{trait}", name) for t in texts))
    if len(set(wordings.values())) < len(wordings):
        raise ValueError(
            "Raters could not tell the traits apart. Give --question once per trait, "
            "or write {trait} in it."
        )
    return replace(task, traits=list(wordings), wordings=task.wordings | wordings)


def _trait_names(task: RatingTask, given: Sequence[str] | None) -> list[str]:
    """List the traits to ask. A known trait keeps its spelling, in any letter case."""
    spelling: dict[str, str] = {}
    for known in (*task.traits, *task.wordings):
        spelling.setdefault(known.casefold(), known)
    if not given:
        return list(task.traits or spelling.values() or ["attractive"])
    names = [clean_name(trait, "--trait") for trait in given]
    if len({as_cell(name).casefold() for name in names}) < len(names):
        raise ValueError("--trait names the same trait twice.")
    return [
        name if name in task.wordings else spelling.get(name.casefold(), name)
        for name in names
    ]


def _one_per_trait(option: str, values: Sequence[Value], n_traits: int) -> list[Value]:
    if len(values) not in (1, n_traits):
        raise ValueError(
            f"Give {option} once, or once per --trait; got {len(values)} for "
            f"{n_traits}."
        )
    return list(values) * (n_traits // len(values))
