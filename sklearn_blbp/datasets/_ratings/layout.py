"""The description of a table, which guessing writes and reading follows."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..._core.messages import some_of
from .table import matching


@dataclass
class Layout:
    """Where a table keeps its ratings, and which of them count."""

    # The parameters of load_rated_faces. Guessing fills in those that are empty.
    image_column: str | None = None
    score_columns: list[str] = field(default_factory=list)
    rater_column: str | None = None
    trait_column: str | None = None  # Without it, each of the traits is a column.
    traits: list[str] = field(default_factory=list)
    where: dict[str, list[str]] = field(default_factory=dict)
    exclude: dict[str, list[str]] = field(default_factory=dict)
    pool: list[str] = field(default_factory=list)
    described_by: list[str] = field(default_factory=list)
    na_values: list[str] | None = None
    scale: tuple[float, float] | None = None
    on_missing: str = "raise"

    # What only the table can tell. Rows are numbered as in a spreadsheet.
    shape: str = "a row per photo"
    labels: dict[int, str] = field(default_factory=dict)  # By the column's position.
    first_row: int = 1
    skipped_rows: dict[str, list[int]] = field(default_factory=dict)  # By reason.
    stacked_tables: dict[int, str] = field(default_factory=dict)  # Titles by first row.
    # In a row per rater: the photo's name and the question in each column's label.
    photo_columns: dict[str, tuple[str, str]] = field(default_factory=dict)
    questions: dict[str, str] = field(default_factory=dict)  # Their texts, by trait.
    is_from_rating_page: bool = False

    @property
    def target_names(self) -> list[str]:
        is_one_column = len(self.score_columns) == 1
        return self.traits or (self.score_columns if is_one_column else ["score"])

    def mentions(self, label: str) -> bool:
        """Tell whether any parameter names a column."""
        roles = self.image_column, self.rater_column, self.trait_column
        others = *self.where, *self.exclude, *self.pool, *self.described_by
        wanted = filter(None, [*roles, *others, *self.score_columns])
        return any(matching([label], each) for each in wanted)

    def skip(self, rows: Iterable[int], reason: str) -> None:
        self.skipped_rows.setdefault(reason, []).extend(map(int, rows))

    def __str__(self) -> str:
        text = f"{self.shape}, with the ratings under {some_of(self.score_columns, 3)}"
        columns = self.image_column, self.rater_column, self.trait_column
        roles = zip(("names", "raters", "traits"), columns, strict=True)
        return text + "".join(f", the {what} under '{x}'" for what, x in roles if x)
