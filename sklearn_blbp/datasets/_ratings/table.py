"""A table of text in which work is done once for each distinct cell."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd

from ..._core.messages import Parameter, ParameterError, some_of
from .cells import spelling_of, to_number, words_of

MAX_CELLS = 100_000_000


@dataclass(frozen=True)
class Table:
    """Cells as positions in `texts`, under their labels and their row numbers.

    Cells stay text, so that a photo called ``001`` keeps its name.
    """

    codes: pd.DataFrame
    texts: np.ndarray  # Position 0 is the empty cell.
    separator: str | None = None
    widths: Sequence[int] = ()  # In text, the number of cells in the first rows.
    has_header: bool = False  # Whether the first row is known to hold the labels.

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: np.ndarray | slice) -> "Table":
        return replace(self, codes=self.codes.iloc[rows])

    def keep(self, mask: np.ndarray) -> "Table":
        """Select rows by a mask, without a copy if that is all of them."""
        return self if mask.all() else self[mask]

    @property
    def labels(self) -> list[str]:
        return list(self.codes.columns)

    @property
    def rows(self) -> np.ndarray:
        return self.codes.index.to_numpy()

    @property
    def cells(self) -> np.ndarray:
        return self.texts[self.codes.to_numpy()]

    def column(self, wanted: str | None, parameter: str) -> str | None:
        """Give the label of the column that a parameter asks for, if it is set."""
        return wanted and choose_one(self.labels, wanted, parameter)

    def values(self, label: str) -> np.ndarray:
        """Give a column's distinct texts, in the order in which they appear."""
        return self.texts[self.codes[label].unique()]

    def levels(self, label: str) -> np.ndarray:
        """Give the position of each row's text in ``values(label)``."""
        return pd.factorize(self.codes[label].to_numpy())[0]

    def map(
        self, function: Callable[[str], Any], labels: Any, dtype: Any = bool
    ) -> Any:
        """Apply a function to the cells of one column, or of a list of columns."""
        codes = self.codes[labels].to_numpy(dtype=np.int32)
        distinct, results = pd.unique(codes.ravel()), np.empty(len(self.texts), dtype)
        results[distinct] = [function(text) for text in self.texts[distinct]]
        return results[codes]

    def has(self, label: str, texts: Iterable[str]) -> np.ndarray:
        """Mark the rows that have one of some texts in a column, however spelled."""
        spellings = set(map(spelling_of, texts))
        return self.map(lambda cell: spelling_of(cell) in spellings, label)

    def sample(self, size: int = 5000) -> "Table":
        return self.keep(np.random.default_rng(0).random(len(self)) * len(self) < size)

    def with_column(self, label: str, texts: Iterable[str], picks: Any) -> "Table":
        """Add a last column, which holds ``texts[picks]``."""
        numbers, new = pd.factorize(np.array(list(texts), dtype=object))
        codes = (numbers + len(self.texts)).astype(np.int32)[picks]
        frame = self.codes.assign(**{distinct_labels([*self.labels, label])[-1]: codes})
        return replace(self, codes=frame, texts=np.append(self.texts, new))

    def stack(self, labels: list[str], **headings: Sequence[str]) -> "Table":
        """Put several columns into one last column, after a column for each heading."""
        table = replace(self, codes=self.codes.drop(columns=labels))
        check_size(table.codes.size * len(labels), MAX_CELLS, "cells once unpivoted")
        table = table[np.repeat(np.arange(len(self)), len(labels))]
        origins = np.tile(np.arange(len(labels)), len(self))
        for label, texts in headings.items():
            table = table.with_column(label, texts, origins)
        last = distinct_labels([*table.labels, "score"])[-1]
        table.codes[last] = self.codes[labels].to_numpy().ravel()
        return table


def varies(level: np.ndarray, group: np.ndarray) -> bool:
    """Tell whether a numbered column has several values within any group."""
    last = np.empty(group.max(initial=0) + 1, dtype=level.dtype)
    last[group] = level
    return bool((last[group] != level).any())


def check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise ValueError(
            f"the table has more than the limit of {limit:,} {unit}. Keep only the "
            "columns with photo names, raters and ratings."
        )


def distinct_labels(labels: Iterable[str]) -> list[str]:
    """Give each column a label by which a user can ask for it."""
    unique: dict[str, None] = {}
    for number, label in enumerate(labels, start=1):
        label = label or f"column {number}"
        unique[f"{label} (column {number})" if label in unique else label] = None
    return list(unique)


def matching(choices: Iterable[str], wanted: str) -> list[str]:
    """Find labels or values by their exact text, else a pattern, else their words."""
    text, pattern = wanted.strip(), spelling_of(wanted.strip())
    return (
        [each for each in choices if each == text]
        or [each for each in choices if fnmatchcase(spelling_of(each), pattern)]
        or [each for each in choices if words_of(each) == text.casefold()]
    )


def choose(
    choices: Sequence[str], wanted: str, parameter: str, noun: str = "column"
) -> list[str]:
    """Find what a parameter asks for, or suggest what it may mean."""
    if any(each.startswith(f"{wanted} (column ") for each in choices):
        raise ValueError(f"'{wanted}' fits several columns. Give each its own label.")
    if found := matching(choices, wanted):
        return found
    # Most columns of an export are no candidates, so only similar labels are offered.
    offers = get_close_matches(wanted, choices) if noun == "column" else choices
    advice = "Set {} to one of {}." if offers else "Check {}."
    values = noun, wanted, Parameter(parameter), some_of(offers, 20)
    raise ParameterError("there is no {} '{}'. " + advice, *values)


def choose_values(texts: np.ndarray, wanted: list[str], parameter: str) -> list[str]:
    """Find the cells that a filter means. The value 1 also means ``1.0``."""
    found: list[str] = []
    for value in wanted:
        equal = [text for text in texts if to_number(text) == to_number(value)]
        found += equal or choose(list(texts), value, parameter, "value")
    return found


def choose_one(
    choices: Sequence[str], wanted: str, parameter: str, noun: str = "column"
) -> str:
    found = choose(choices, wanted, parameter, noun)
    if found[1:]:
        message = "'{}' fits {}. Set {} to one."
        raise ParameterError(message, wanted, some_of(found), Parameter(parameter))
    return found[0]
