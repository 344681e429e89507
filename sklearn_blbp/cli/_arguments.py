"""The commands and their options."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

from .. import __version__
from ._rate_options import add_rate_options
from ._reading_options import add_reading_options

_PRESETS = ("accurate", "deep", "paper")


def build_parser() -> ArgumentParser:
    """Describe every command."""
    parser = ArgumentParser(
        prog="sklearn-blbp",
        description="Predict how people rate a face, from photos and their ratings.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def add_command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    add_command("demo", "Try the whole method on synthetic photos and scores.")

    check = add_command("check", "Report unusable photos and duplicates.")
    _add_images(check)
    _add_output_folder(check, "--output", "a table with a row for each photo")
    _add_output_folder(check, "--contact-sheets", "pictures of the masked faces")

    rate = add_command("rate", "Collect ratings of the photos on a local web page.")
    _add_images(rate)
    rate.add_argument(
        "--output",
        metavar="RATINGS",
        type=_path,
        required=True,
        help="the CSV file to write, or to continue",
    )
    add_rate_options(rate)

    _add_evaluate_options(
        add_command("evaluate", "Measure the accuracy on unseen people, and report it.")
    )

    fit = add_command("fit", "Train a model on all the photos, and save it.")
    _add_study(fit)
    fit.add_argument(
        "--preset",
        choices=_PRESETS,
        default="accurate",
        help="the model (default: accurate)",
    )
    fit.add_argument(
        "--output", metavar="MODEL", type=_path, required=True, help="the file to write"
    )

    predict = add_command("predict", "Print a CSV table of predicted ratings.")
    predict.add_argument("model", metavar="MODEL", type=_path, help="a file from fit")
    predict.add_argument(
        "photos",
        metavar="PHOTO_OR_FOLDER",
        type=_path,
        nargs="+",
        help="photos, or folders to search for them",
    )
    predict.add_argument(
        "--coverage",
        metavar="SHARE",
        type=_share,
        help="add an interval that holds this share of ratings, such as 0.9 "
        "(not with the paper preset)",
    )
    _add_output_folder(predict, "--maps", "each face with a map of its score")

    reproduce = add_command("reproduce", "Run the paper's Table 1 and Figure 8.")
    _add_study(reproduce)
    _add_folds(reproduce)
    _add_output_folder(reproduce, "--output", "the table and the figure")
    return parser


def _add_images(command: ArgumentParser) -> None:
    command.add_argument(
        "images", metavar="IMAGES", type=_path, help="the folder of photos"
    )


def _add_study(command: ArgumentParser) -> None:
    _add_images(command)
    command.add_argument(
        "ratings", metavar="RATINGS", type=_path, help="a CSV, TSV, XLSX or text file"
    )
    command.add_argument(
        "--person",
        metavar="COLUMN",
        help="the column that says who is in each photo, or 'subfolder' (default: "
        "guess it from the faces)",
    )
    add_reading_options(command)


def _add_evaluate_options(command: ArgumentParser) -> None:
    _add_study(command)
    models = command.add_mutually_exclusive_group()
    models.add_argument(
        "--preset",
        choices=_PRESETS,
        action="append",
        help="the model (default: accurate); repeat it to compare several",
    )
    models.add_argument(
        "--model", metavar="FILE", type=_path, help="score a saved model, with no refit"
    )
    _add_folds(command)
    command.add_argument(
        "--split",
        metavar="COLUMN",
        help="take 'train' and 'test', or the folds, from this column",
    )
    command.add_argument(
        "--group",
        metavar="COLUMN",
        help="also give the figures for each value in this column, or each 'subfolder'",
    )
    _add_output_folder(command, "--output", "the report, its tables and its plots")
    command.add_argument(
        "--show-faces",
        action="store_true",
        help="put the faces with the largest errors in the report",
    )


def _add_folds(command: ArgumentParser) -> None:
    command.add_argument(
        "--folds",
        metavar="N",
        type=_whole_number_from(2),
        default=10,
        help="the number of folds (default: 10)",
    )
    command.add_argument(
        "--seed",
        metavar="N",
        type=_whole_number_from(0),
        default=0,
        help="the seed that shuffles the folds (default: 0)",
    )


def _add_output_folder(command: ArgumentParser, option: str, contents: str) -> None:
    command.add_argument(
        option, metavar="FOLDER", type=_path, help=f"write {contents} here"
    )


def _path(text: str) -> Path:
    if not text:  # An unset shell variable, which Path would take for this folder.
        raise ArgumentTypeError("the path is empty")
    try:
        return Path(text).expanduser()
    except RuntimeError:  # It starts with ~, but names nobody's home.
        return Path(text)


def _whole_number_from(least: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not least <= int(text) < 2**32:
            raise ArgumentTypeError(f"expected {least} to {2**32 - 1}, got {text}")
        return int(text)

    return integer


def _share(text: str) -> float:
    try:
        if 0 < (share := float(text)) < 1:
            return share
    except ValueError:
        pass
    raise ArgumentTypeError(f"expected a number between 0 and 1, got {text}")
