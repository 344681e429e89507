"""The commands and their options."""

from argparse import ArgumentParser

from .. import __version__
from ._evaluate_options import add_evaluate_options
from ._options import (
    PRESETS,
    add_folds,
    add_images,
    add_output_folder,
    add_study,
    as_path,
    as_share,
)
from ._rate_options import add_rate_options
from ._reading_options import add_reading_options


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
    add_images(check)
    add_output_folder(check, "--output", "a table with a row for each photo")
    add_output_folder(check, "--contact-sheets", "pictures of the masked faces")

    rate = add_command("rate", "Collect ratings of the photos on a local web page.")
    add_images(rate)
    rate.add_argument(
        "--output",
        metavar="RATINGS",
        type=as_path,
        required=True,
        help="the CSV file to write, or to continue",
    )
    add_rate_options(rate)

    add_evaluate_options(
        add_command("evaluate", "Measure the accuracy on unseen people, and report it.")
    )

    _add_norms_options(
        add_command("norms", "Estimate each photo's score, with an interval.")
    )

    fit = add_command("fit", "Train a model on all the photos, and save it.")
    add_study(fit)
    fit.add_argument(
        "--preset",
        choices=PRESETS,
        default="accurate",
        help="the model (default: accurate)",
    )
    fit.add_argument(
        "--output",
        metavar="MODEL",
        type=as_path,
        required=True,
        help="the file to write",
    )

    predict = add_command("predict", "Print a CSV table of predicted ratings.")
    predict.add_argument("model", metavar="MODEL", type=as_path, help="a file from fit")
    predict.add_argument(
        "photos",
        metavar="PHOTO_OR_FOLDER",
        type=as_path,
        nargs="+",
        help="photos, or folders to search for them",
    )
    predict.add_argument(
        "--coverage",
        metavar="SHARE",
        type=as_share,
        help="add an interval that holds this share, such as 0.9, of means from as "
        "many raters as the model's photos had (not with the paper preset). For the "
        "mean of very many raters, see the norms command",
    )
    add_output_folder(predict, "--maps", "each face with a map of its score")

    reproduce = add_command("reproduce", "Run the paper's Table 1 and Figure 8.")
    add_study(reproduce)
    add_folds(reproduce)
    add_output_folder(reproduce, "--output", "the table and the figure")
    return parser


def _add_norms_options(command: ArgumentParser) -> None:
    add_images(command)
    command.add_argument(
        "ratings", metavar="RATINGS", type=as_path, help="a table of single ratings"
    )
    add_reading_options(command)
    command.add_argument(
        "--preset",
        choices=[*PRESETS, "none"],
        default="accurate",
        help="the features that say which faces look alike (default: accurate); 'none' "
        "opens no photo, and corrects for the raters alone",
    )
    command.add_argument(
        "--coverage",
        metavar="SHARE",
        type=as_share,
        default=0.9,
        help="the level of the intervals (default: 0.9)",
    )
    command.add_argument(
        "--output",
        metavar="NORMS",
        type=as_path,
        required=True,
        help="the CSV file to write",
    )
