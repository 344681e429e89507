"""A table of text in which work is done once for each distinct cell."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd

from ..._core.messages import ParameterError, some_of
from .labels import spelling_of, words_of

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
    left_out: dict[str, np.ndarray] = field(default_factory=dict)  # Rows, by reason.

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: np.ndarray | slice) -> "Table":
        return replace(self, codes=self.codes.iloc[rows])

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
        return None if wanted is None else choose_one(self.labels, wanted, parameter)

    def levels(self, label: str) -> tuple[np.ndarray, np.ndarray]:
        """Number a column's values from 0. Give each row's number, and the values."""
        numbers, codes = pd.factorize(self.codes[label].to_numpy())
        return numbers, self.texts[codes]

    def map(
        self,
        function: Callable[[str], Any],
        labels: Any = slice(None),
        dtype: Any = bool,
    ) -> np.ndarray:
        """Apply a function to the cells of one column, of a list of them, or of all."""
        codes = self.codes[labels].to_numpy(dtype=np.int32)
        numbers, distinct = pd.factorize(codes.ravel())
        values = np.fromiter(map(function, self.texts[distinct]), dtype, len(distinct))
        return values[numbers].reshape(codes.shape)

    def sample(self, size: int = 5000) -> "Table":
        if len(self) <= size:
            return self
        return self[np.sort(np.random.default_rng(0).choice(len(self), size, False))]

    def without(self, rows: np.ndarray, reason: str) -> "Table":
        """Leave out the rows of a mask, and record why."""
        if not rows.any():
            return self
        numbers = np.append(self.left_out.get(reason, self.rows[:0]), self.rows[rows])
        return replace(self[~rows], left_out={**self.left_out, reason: numbers})

    def rows_left_out(self) -> dict[str, np.ndarray]:
        """Give, by reason, the rows of which no rating remains."""
        gone = {
            reason: pd.unique(rows[~np.isin(rows, self.rows, kind="table")])
            for reason, rows in self.left_out.items()
        }
        return {reason: rows for reason, rows in gone.items() if len(rows)}

    def with_column(self, label: str, texts: Iterable[str], picks: Any) -> "Table":
        """Add a last column, which holds ``texts[picks]``."""
        numbers, new = pd.factorize(np.array(list(texts), dtype=object))
        codes = (numbers + len(self.texts)).astype(np.int32)[picks]
        frame = self.codes.assign(**{distinct_labels([*self.labels, label])[-1]: codes})
        return replace(self, codes=frame, texts=np.append(self.texts, new))

    def stack(
        self, labels: list[str], **headings: Sequence[str]
    ) -> tuple["Table", list[str]]:
        """Put several columns into one, with their headings. Give the new labels."""
        table = replace(self, codes=self.codes.drop(columns=labels))
        check_size(
            table.codes.size * len(labels), MAX_CELLS, "cells, in a row per rating"
        )
        table = table[np.repeat(np.arange(len(self)), len(labels))]
        origins = np.tile(np.arange(len(labels)), len(self))
        for label, texts in headings.items():
            table = table.with_column(label, texts, origins)
        last = distinct_labels([*table.labels, "score"])[-1]
        table.codes[last] = self.codes[labels].to_numpy().ravel()
        return table, table.labels[-len(headings) - 1 :]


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


def matching(choices: Sequence[str], wanted: object) -> list[str]:
    """Find labels or values by their exact text, else a pattern, else their words."""
    text = str(wanted).strip()
    return (
        [each for each in choices if each == text]
        or [
            each
            for each in choices
            if fnmatchcase(spelling_of(each), spelling_of(text))
        ]
        or [each for each in choices if words_of(each) == text.casefold()]
    )


def choose(
    choices: Sequence[str], wanted: str, parameter: str, noun: str = "column"
) -> list[str]:
    """Find what a parameter asks for, or list what there is."""
    if twins := [each for each in choices if each.startswith(f"{wanted} (column ")]:
        raise ValueError(
            f"'{wanted}' fits {len(twins) + 1} columns. Give them different labels."
        )
    if found := matching(choices, wanted):
        return found
    template = "there is no {} '{}'. Set {" + parameter + "} to one of {}."
    raise ParameterError(template, noun, wanted, some_of(choices, 40))


def choose_one(
    choices: Sequence[str], wanted: str, parameter: str, noun: str = "column"
) -> str:
    first, *others = found = choose(choices, wanted, parameter, noun)
    if others:
        template = "'{}' fits {}. Set {" + parameter + "} to one."
        raise ParameterError(template, wanted, some_of(found))
    return first
