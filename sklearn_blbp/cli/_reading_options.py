"""The options that say how to read a table of ratings."""

from argparse import ArgumentParser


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
    reading.add_argument("--sheet", help="the sheet of a workbook")
    reading.add_argument(
        "--on-missing",
        choices=("raise", "drop"),
        default="raise",
        help="stop at rated names that have no photo (the default), or drop them",
    )
