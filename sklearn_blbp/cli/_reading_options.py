"""The options that say how to read a table of ratings."""

from argparse import ArgumentParser, ArgumentTypeError


def add_reading_options(command: ArgumentParser) -> None:
    """Add an option for each parameter of ``load_rated_faces``."""
    reading = command.add_argument_group("reading the ratings")
    reading.add_argument(
        "--image-column", metavar="COLUMN", help="the column that names the photos"
    )
    reading.add_argument(
        "--score-column",
        metavar="COLUMN",
        action="append",
        help="the column of ratings; for a column per rater, repeat it or give a "
        "pattern such as 'judge_*'",
    )
    reading.add_argument(
        "--trait",
        action="append",
        help="a trait to read: a column, or a value of --trait-column; repeatable",
    )
    reading.add_argument(
        "--trait-column", metavar="COLUMN", help="the column that names the traits"
    )
    reading.add_argument(
        "--rater-column", metavar="COLUMN", help="the column that names the raters"
    )
    reading.add_argument(
        "--where",
        metavar="COLUMN=VALUE",
        type=_column_and_value,
        action="append",
        help="keep only the rows with this value; repeatable",
    )
    reading.add_argument(
        "--pool",
        metavar="COLUMN",
        action="append",
        help="average over the traits or conditions in this column; repeatable",
    )
    reading.add_argument(
        "--image-pattern",
        metavar="PATTERN",
        help="where a name stands within a file's name, such as 'DB-{name}-*.jpg'",
    )
    reading.add_argument(
        "--na-value",
        metavar="CODE",
        action="append",
        help="a code for a missing rating, such as -99; repeatable",
    )
    reading.add_argument("--sheet", help="the sheet of a workbook")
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
