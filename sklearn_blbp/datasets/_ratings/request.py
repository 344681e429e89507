"""Keep the rows and the traits that the user asks for."""

from dataclasses import dataclass

from ..._core.messages import ParameterError, some_of
from .cells import to_number
from .design import MAX_LEVELS, varies
from .labels import is_trait_label, spelling_of
from .table import Table, choose, choose_one, matching


@dataclass(frozen=True)
class Request:
    """The parameters of ``load_rated_faces`` that say how to read a table."""

    image_column: str | None
    score_columns: list[str]
    traits: list[str]
    trait_column: str | None
    rater_column: str | None
    where: dict[str, list[str]]
    pool: list[str]
    na_values: list[str]
    described_by: list[str]
    checks_scale: bool
    drops: bool


def keep_where(table: Table, where: dict[str, list[str]]) -> Table:
    for wanted, values in where.items():
        label = choose_one(table.labels, wanted, "where")
        texts = list(table.levels(label)[1])
        kept: set[str] = set()
        for value in values:
            equal = [text for text in texts if to_number(text) == to_number(value)]
            kept.update(equal or choose(texts, value, "where", "value"))
        table = _keep(table, label, kept, "filtered out")
    return table


def keep_traits(
    table: Table, image: str, ask: Request
) -> tuple[Table, str | None, list[str]]:
    """Give the traits' rows, their column and their values, if a column has them."""
    label = table.column(ask.trait_column, "trait_column")
    if label is None and ask.traits:
        label = _find_trait_column(table.sample(100_000), image, ask.traits)
    if label is None:
        return table, None, []
    # Where a trait is spelled in several ways, the first stands for them all.
    firsts: dict[str, str] = {}
    for text in filter(None, table.levels(label)[1]):
        firsts.setdefault(spelling_of(text), text)
    texts = list(firsts.values())
    if not texts:
        raise ValueError(f"the column '{label}' is empty, so it names no trait.")
    if not ask.traits and len(texts) != 1:
        raise ParameterError("'{}' holds {}. Set {traits}.", label, some_of(texts, 40))
    traits = [choose_one(texts, x, "traits", "trait") for x in ask.traits or texts]
    # A row with no trait stays, to be refused if it has a rating.
    return _keep(table, label, {"", *traits}, "other trait"), label, traits


def _keep(table: Table, label: str, values: set[str], reason: str) -> Table:
    spellings = set(map(spelling_of, values))
    is_other = table.map(lambda cell: spelling_of(cell) not in spellings, label)
    return table.without(is_other, reason)


def _find_trait_column(table: Table, image: str, traits: list[str]) -> str | None:
    """Find the column that holds the traits. Give None if they are columns."""
    photo = table.levels(image)[0]
    holders, likely = [], []
    for label in table.labels:
        level, values = table.levels(label)
        is_small = len(values) <= 20 * MAX_LEVELS and label != image
        if is_small and any(matching(list(values), trait) for trait in traits):
            holders.append(label)
            likely += [label] * (is_trait_label(label) or varies(level, photo))
    if not likely and all(matching(table.labels, trait) for trait in traits):
        return None
    labelled = list(filter(is_trait_label, holders or table.labels))
    found = labelled or likely or holders
    if len(found) != 1:
        raise ParameterError(
            "it is not clear which column is or holds {}. Set {traits} or "
            "{trait_column} to one of {}.",
            some_of(traits),
            some_of(found or table.labels, 40),
        )
    return found[0]
