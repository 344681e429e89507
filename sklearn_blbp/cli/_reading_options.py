"""The options that say how to read a table of ratings."""

from argparse import ArgumentParser, ArgumentTypeError

_OPTIONS = {
    "--image-column COLUMN": "the column that names the photos",
    "--rater-column COLUMN": "the column that names the raters",
    "--trait-column COLUMN": "the column that names the traits",
    "--image-pattern PATTERN": "where a name stands within a file's name, such as "
    "'DB-{name}-*.jpg'",
    "--sheet SHEET": "the sheet of a workbook",
    "--photo-table FILE": "a second table, whose columns describe the photos",
    "--score-column COLUMN": "the column of ratings, or one for each rater, or a "
    "pattern such as 'judge_*'; repeatable",
    "--trait TRAIT": "a column of ratings, or a value of --trait-column; repeatable",
    "--where COLUMN=VALUE": "keep only the rows with this value; repeatable",
    "--exclude COLUMN=VALUE": "leave out the rows with this value; repeatable",
    "--pool COLUMN": "average over this column's traits or conditions; repeatable",
    "--na-value CODE": "a code for a missing rating, such as -99; repeatable",
}


def add_reading_options(command: ArgumentParser) -> None:
    """Add an option for each parameter of ``load_rated_faces``."""
    reading = command.add_argument_group("reading the ratings")
    for usage, text in _OPTIONS.items():
        option, value = usage.split()
        kind = _column_and_value if value == "COLUMN=VALUE" else str
        action = "append" if text.endswith("repeatable") else "store"
        reading.add_argument(option, metavar=value, type=kind, action=action, help=text)
    reading.add_argument(
        "--scale",
        metavar=("LOW", "HIGH"),
        type=float,
        nargs=2,
        help="the ends of the scale: a rating outside them is an error",
    )
    reading.add_argument(
        "--on-missing",
        choices=("raise", "drop"),
        default="raise",
        help="stop at ratings that fit no single photo (the default), or drop them",
    )


def _column_and_value(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"expected COLUMN=VALUE, got {text!r}")
    return column, value
