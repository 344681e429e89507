"""Wording that messages share."""

from collections.abc import Callable, Iterable
from string import Formatter
from typing import Any, NamedTuple


class Parameter(NamedTuple):
    """A parameter that a message names, with the value that it advises, if any."""

    name: str
    value: Any = None

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value!r}"


class ParameterError(ValueError):
    """An error that names parameters, which a command shows as its own options.

    The first argument is a template, in which a named field is a parameter. The other
    arguments fill each ``{}``. Users' text belongs there, and never in the template.

    >>> print(ParameterError("Set {traits} to {}, or {}.", 1, Parameter("pool", "a")))
    Set traits to 1, or pool='a'.
    """

    def __str__(self) -> str:
        return self.render(str)

    def render(self, spell: Callable[[Parameter], str]) -> str:
        """Write the message, with each parameter as `spell` writes it."""

        def fill(value: object) -> object:
            if isinstance(value, ParameterError):
                return value.render(spell)
            return spell(value) if isinstance(value, Parameter) else value

        template, *values = self.args
        fields = (field for _, field, _, _ in Formatter().parse(template) if field)
        names = {field: spell(Parameter(field)) for field in fields}
        return str(template.format(*map(fill, values), **names))


def some_of(items: Iterable[object], limit: int = 5) -> str:
    """Quote the first few items and count the rest: ``'a', 'b' and 7 more``."""
    texts = [str(item) for item in items]
    shown = ", ".join(f"'{_one_line(text)}'" for text in texts[:limit])
    return shown if len(texts) <= limit else f"{shown} and {len(texts) - limit} more"


def _one_line(text: str) -> str:
    text = text.replace("\n", " ")
    return text if len(text) <= 100 else f"{text[:40]}...{text[-57:]}"


def count(number: int, noun: str) -> str:
    """Write ``1 photo`` or ``1,200 photos``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
