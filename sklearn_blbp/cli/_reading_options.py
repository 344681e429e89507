"""The options that say how to read a table of ratings."""

from argparse import ArgumentParser, ArgumentTypeError

_SINGLE = {
    "--image-column COLUMN": "the column that names the photos",
    "--rater-column COLUMN": "the column that names the raters",
    "--trait-column COLUMN": "the column that names the traits",
    "--image-pattern PATTERN": "where a name stands within a file's name, such as "
    "'DB-{name}-*.jpg'",
    "--sheet SHEET": "the sheet of a workbook",
}
_REPEATABLE = {
    "--score-column COLUMN": "the column of ratings, or one for each rater, or a "
    "pattern such as 'judge_*'",
    "--trait TRAIT": "a trait to read: a column, or a value of --trait-column",
    "--where COLUMN=VALUE": "keep only the rows with this value",
    "--pool COLUMN": "average over the traits or conditions in this column",
    "--na-value CODE": "a code for a missing rating, such as -99",
}


def add_reading_options(command: ArgumentParser) -> None:
    """Add an option for each parameter of ``load_rated_faces``."""
    reading = command.add_argument_group("reading the ratings")
    for usage, text in _SINGLE.items():
        option, value = usage.split()
        reading.add_argument(option, metavar=value, help=text)
    for usage, text in _REPEATABLE.items():
        option, value = usage.split()
        reading.add_argument(
            option,
            metavar=value,
            type=_column_and_value if option == "--where" else str,
            action="append",
            help=f"{text}; repeatable",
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
