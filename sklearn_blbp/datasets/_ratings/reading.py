"""Read a table by its layout, into a row for each rating. Nothing is guessed here."""

from dataclasses import replace
from itertools import filterfalse

import numpy as np
import pandas as pd

from ..._core.messages import ParameterError, some_of
from .cells import (
    has_rating,
    is_missing,
    spelling_of,
    to_number,
    to_rating,
    unclear_number,
)
from .layout import Layout
from .names import PhotoIndex
from .pairing import RECIPES, pair_with_photos
from .table import Table, choose_one, choose_values

_FIX = "Correct it, or add it to {na_values} if it means no answer."


def data_rows(grid: Table, layout: Layout) -> Table:
    """Label the columns, and keep the rows that are neither header nor text."""
    codes = grid.codes[list(layout.labels)].rename(columns=layout.labels)
    table = replace(grid, codes=codes.loc[layout.first_row :])
    if starts := layout.stacked_tables:
        which = np.searchsorted(list(starts), table.rows, side="right") - 1
        label = "table" if "1" in starts.values() else "table title"
        table = table.with_column(label, starts.values(), which)
    return table.keep(~np.isin(table.rows, layout.skipped_rows["text"]))


class Ratings:
    """The ratings that a layout asks for, and a record of those left out.

    `table` has a row for each rating. `image`, `score`, `rater` and `trait` are the
    labels of its main columns. For each row, `scores` gives the rating, and `item`
    gives its position in the flattened grid of `photos` × traits.
    """

    def __init__(self, grid: Table, layout: Layout, index: PhotoIndex) -> None:
        self.layout = layout
        self.omitted: list[tuple[str, int, int, int, int]] = []
        self.rows_left_out = {"text": list(layout.skipped_rows["text"])}
        self.table = self.whole_table = self._unpivot(data_rows(grid, layout))
        self.scores = self.table.map(to_rating, self.score, float)
        self.scores[self.table.map(self._code_in, self.score)] = np.nan
        self._filter(index)
        self._check_cells()
        photo_of, self.dropped = pair_with_photos(
            self.table, self.image, ~np.isnan(self.scores), index, layout.on_missing
        )
        self._leave_out_unusable(photo_of)
        numbers, self.photos = pd.factorize(pd.Series(photo_of))
        number_of = dict(zip(photo_of, numbers, strict=True))
        self.item = self.table.map(number_of.get, self.image, int)
        if self.trait:
            self.item = self.item * len(layout.traits) + self._number_traits(self.trait)

    def check_scale(self) -> None:
        """Refuse a rating that is off the scale."""
        low, high = self.layout.scale or (-np.inf, np.inf)
        for text in self.table.values(self.score):
            if not low <= to_rating(text) <= high:
                self._refuse(text, f"is off the scale of {low:g} to {high:g}. {_FIX}")

    def number_raters(self) -> tuple[np.ndarray | None, list[str] | None]:
        """Give each rating's rater, and the raters' names in the order of the file."""
        if self.rater is None:
            return None, None
        remaining = set(self._filled_values(self.rater, "rater"))
        names = [x for x in self.whole_table.values(self.rater) if x in remaining]
        numbers = {name: n for n, name in enumerate(names)}
        return self.table.map(numbers.get, self.rater, np.int32), names

    def _unpivot(self, table: Table) -> Table:
        """Put all the ratings into one column."""
        layout, columns = self.layout, self.layout.score_columns
        self.image, self.score = str(layout.image_column), columns[0]
        self.rater, self.trait = layout.rater_column, layout.trait_column
        if layout.photo_columns:
            # A row with no name is still a rater of its own.
            given = table.map(str, self.rater, object) if self.rater else ""
            raters = np.where(given != "", given, [f"row {n}" for n in table.rows])
            table = table.with_column("row", raters.tolist(), slice(None))
            names, questions = zip(*layout.photo_columns.values(), strict=True)
            table = table.stack(columns, image=names, question=questions)
            self.rater, self.image, _, self.score = table.labels[-4:]
        elif layout.traits and not self.trait:
            table = table.stack(columns, trait=columns)
            self.trait, self.score = table.labels[-2:]
        elif len(columns) > 1:
            table = table.stack(columns, rater=columns)
            self.rater, self.score = table.labels[-2:]
        return table

    def _code_in(self, cell: str) -> str | None:
        codes, number = self.layout.na_values or (), to_rating(cell)
        return next((x for x in codes if x == cell or to_number(x) == number), None)

    def _filter(self, index: PhotoIndex) -> None:
        """Leave out the rows that the layout rules out."""
        layout, table = self.layout, self.table
        for label in index.table.columns.intersection([*layout.where, *layout.exclude]):
            photos = index.positions(table.values(self.image))
            texts = index.table[label].reindex(photos)
            table = table.with_column(label, texts.fillna(""), table.levels(self.image))
        self.table = table
        for kind, rows in layout.skipped_rows.items():
            is_skipped = np.isin(self.table.rows, rows)
            self.scores[is_skipped] = np.nan
            reason = "in rows that sum up the others" if kind == "summary" else None
            self._leave_out(is_skipped, kind, reason)
        if self.trait:
            # A row with no trait stays, to be refused if it has a rating.
            is_wanted = self.table.has(self.trait, ["", *layout.traits])
            self._leave_out(~is_wanted, "other trait", "of other traits")
        for parameter, verb in (("where", "is not"), ("exclude", "is")):
            for column, wanted in getattr(layout, parameter).items():
                label = choose_one(self.table.labels, column, parameter)
                values = choose_values(table.values(label), wanted, parameter)
                shown = f"one of {some_of(values)}" if values[1:] else some_of(values)
                is_out = self.table.has(label, values) == (parameter == "exclude")
                self._leave_out(is_out, "filtered out", f"where {label} {verb} {shown}")

    def _leave_out_unusable(self, photo_of: dict[str, int]) -> None:
        """Leave out the rows that have no rating, or no photo."""
        for code in self.layout.na_values or ():
            is_coded = self.table.map(self._code_in, self.score, object) == code
            self._leave_out(is_coded, "no answer", f"coded {code} for no answer")
        if self.layout.is_from_rating_page and np.isnan(self.scores).any():
            reason = "of photos that were skipped or failed to load"
            self._leave_out(np.isnan(self.scores), "no answer", reason)
        is_lost = ~self.table.map(photo_of.__contains__, self.image)
        reason = "whose name fits no single photo"
        has_ratings = np.isfinite(self.scores[is_lost]).any()
        self._leave_out(is_lost, "dropped name", reason if has_ratings else None)
        is_rated = ~np.isnan(self.scores)
        self.table, self.scores = self.table.keep(is_rated), self.scores[is_rated]

    def _leave_out(self, mask: np.ndarray, kind: str, reason: str | None) -> None:
        """Remove some rows, and count the ratings, raters and photos that are lost."""
        gone = self.table[mask]
        lost = gone if kind == "no answer" else gone[~np.isnan(self.scores[mask])]
        n_raters = n_photos = 0
        if len(gone):
            self.table, self.scores = self.table[~mask], self.scores[~mask]
            rest = self.table.keep(~np.isnan(self.scores))
            rows = pd.unique(gone.rows[~np.isin(gone.rows, rest.rows, kind="table")])
            self.rows_left_out.setdefault(kind, []).extend(rows)
            n_raters, n_photos = (
                len({*lost.values(label)} - {*rest.values(label)}) if label else 0
                for label in (
                    self.rater,
                    None if kind == "dropped name" else self.image,
                )
            )
        # What the user asked for is listed even if it removed nothing.
        if reason and (len(gone) or kind in ("filtered out", "no answer")):
            n_rows = len(set(gone.rows))
            self.omitted.append((reason, n_rows, len(lost), n_raters, n_photos))

    def _check_cells(self) -> None:
        """Refuse a cell that is no rating."""
        cells = self.table.values(self.score)
        texts = [x for x in cells if not is_missing(x) and not self._code_in(x)]
        if not texts:
            message = "there is no rating under {}. Check {score_column}. " + RECIPES
            raise ParameterError(message, some_of(self.layout.score_columns))
        if unclear := unclear_number(texts, self.table.separator):
            fault = "may have a thousands separator. Write only a decimal point."
            self._refuse(unclear, fault)
        for text in filterfalse(has_rating, texts):
            self._refuse(text, f"is not one number. {_FIX} {RECIPES}")

    def _refuse(self, text: str, fault: str) -> None:
        row = self.table.rows[self.table.has(self.score, [text])][0]
        raise ParameterError("the rating {} in row {} " + fault, some_of([text]), row)

    def _number_traits(self, label: str) -> np.ndarray:
        traits = [spelling_of(trait) for trait in self.layout.traits]
        texts = self._filled_values(label, "trait")
        numbers = {text: traits.index(spelling_of(text)) for text in texts}
        for n, trait in enumerate(self.layout.traits):
            if n not in numbers.values():
                raise ValueError(f"'{trait}' has no rating, or is asked for twice.")
        return self.table.map(numbers.get, label, int)

    def _filled_values(self, label: str, noun: str) -> np.ndarray:
        if len(rows := self.table.rows[self.table.codes[label] == 0]):
            raise ValueError(f"row {rows[0]} has a rating but no {noun}. Fill it in.")
        return self.table.values(label)
