"""The options of ``sklearn-blbp evaluate``."""

from argparse import ArgumentParser

from ._options import PRESETS, add_folds, add_output_folder, add_study, as_path


def add_evaluate_options(command: ArgumentParser) -> None:
    add_study(command)
    models = command.add_mutually_exclusive_group()
    models.add_argument(
        "--preset",
        choices=PRESETS,
        action="append",
        help="the model (default: accurate); repeat it to compare several",
    )
    models.add_argument(
        "--model",
        metavar="FILE",
        type=as_path,
        help="score a saved model, with no refit",
    )
    add_folds(command)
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
    command.add_argument(
        "--covariate",
        metavar="COLUMN",
        action="append",
        help="compare with a baseline that knows only this column, such as sex or age; "
        "repeatable",
    )
    command.add_argument(
        "--title", help="the study's name in the report (default: the ratings file's)"
    )
    add_output_folder(command, "--output", "the report, its tables and its plots")
    command.add_argument(
        "--show-faces",
        action="store_true",
        help="add the average high and low faces and the largest errors to the report",
    )
