"""The options, and the types of value, that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

from ._reading_options import add_reading_options

PRESETS = ("accurate", "deep", "paper")


def add_images(command: ArgumentParser) -> None:
    command.add_argument(
        "images", metavar="IMAGES", type=as_path, help="the folder of photos"
    )


def add_study(command: ArgumentParser) -> None:
    add_images(command)
    command.add_argument(
        "ratings", metavar="RATINGS", type=as_path, help="a CSV, TSV, XLSX or text file"
    )
    command.add_argument(
        "--person",
        metavar="COLUMN",
        help="the column that says who is in each photo, or 'subfolder' (default: "
        "guess it from the faces)",
    )
    add_reading_options(command)


def add_folds(command: ArgumentParser) -> None:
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


def add_output_folder(command: ArgumentParser, option: str, contents: str) -> None:
    command.add_argument(
        option, metavar="FOLDER", type=as_path, help=f"write {contents} here"
    )


def as_path(text: str) -> Path:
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


def as_share(text: str) -> float:
    try:
        if 0 < (share := float(text)) < 1:
            return share
    except ValueError:
        pass
    raise ArgumentTypeError(f"expected a number between 0 and 1, got {text}")
