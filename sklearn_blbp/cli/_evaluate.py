"""``sklearn-blbp evaluate``: measure a preset on photos that it was not fitted on."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import cross_val_predict
from sklearn.utils import Bunch
from tqdm import tqdm

from .._core.messages import some_of
from .._core.tables import write_table
from .._metrics.evaluation import evaluate_predictions
from .._model.presets import make_blbp_pipeline, make_block_count_search
from ..plots import BlockCountDisplay, RatingDisplay
from ._block_counts import print_block_counts
from ._console import say, shows_progress
from ._output import prepare_folder, write_plot
from ._reading import read_ratings
from ._study import input_files, make_folds, usable_faces

_OUTPUTS = ("figures.csv", "predictions.csv", "predictions.png", "block_counts.png")


def run(options: Namespace) -> None:
    faces = read_ratings(options)
    if options.group is not None and options.group not in faces.frame:
        raise ValueError(
            f"--group '{options.group}' is not a column with one value for each photo. "
            f"'{options.ratings}' has {some_of(faces.frame, 20) or 'no such column'}."
        )
    if options.output:
        prepare_folder(options.output, _OUTPUTS, input_files(options))
    faces = usable_faces(faces)
    folds = make_folds(faces, options)
    groups = None if options.group is None else faces.frame[options.group].to_numpy()

    # The preset is measured as it stands. A block count chosen by the search below
    # would have seen these folds' ratings, and would flatter the figures.
    say(f"Cross-validating the {options.preset} preset.")
    held_out = _predict_held_out(options.preset, faces, folds)
    figures = evaluate_predictions(
        faces.target,
        held_out.predicted,
        groups=groups,
        rater_scores=faces.rater_scores,
        baseline=cross_val_predict(
            DummyRegressor(), faces.data, faces.target, cv=folds
        ),
    )
    for group, row in figures.iterrows():
        subset = "" if group == "all" else f", {options.group} = {group}"
        print(f"The {options.preset} preset, {len(folds)} folds pooled{subset}:")
        _print_figures(row)

    figures_csv, predictions_csv, predictions_png, block_counts_png = _OUTPUTS
    if folder := options.output:
        if groups is not None:
            held_out["group"] = groups
        write_table(figures.reset_index(), folder / figures_csv)
        write_table(held_out, folder / predictions_csv)
        plot = RatingDisplay.from_predictions(faces.target, held_out.predicted, groups)
        write_plot(plot, folder / predictions_png)

    say("Searching block counts. This does not change the figures above.")
    search = make_block_count_search(folds, n_jobs=-1).fit(faces.data, faces.target)
    print_block_counts(search)
    if folder:
        curve = BlockCountDisplay.from_search(search)
        curve.ax_.set_title("The paper's pipeline")
        write_plot(curve, folder / block_counts_png)
        say(f"Wrote {', '.join(_OUTPUTS)} in '{folder}'.")


def _predict_held_out(preset: str, faces: Bunch, folds: list[Any]) -> pd.DataFrame:
    """Predict each photo from the other folds, with a bar that counts the folds."""
    model = make_blbp_pipeline(preset, n_jobs=-1)
    predicted, fold_of = np.empty(len(faces.data)), np.empty(len(faces.data), int)
    progress = tqdm(folds, unit="fold", disable=not shows_progress())
    for fold, (train, test) in enumerate(progress, 1):
        model.fit(faces.data[train], faces.target[train])
        predicted[test], fold_of[test] = model.predict(faces.data[test]), fold
    return pd.DataFrame(
        {
            "path": list(map(Path, faces.data)),
            "rated": faces.target,
            "predicted": predicted,
            "fold": fold_of,
        }
    )


def _print_figures(row: pd.Series) -> None:
    lines = {"Photos": f"{row.n:,.0f}"}
    for title, r in (("Pearson r", "pearson"), ("Spearman rho", "spearman")):
        low, high = row[f"{r}_low"], row[f"{r}_high"]
        lines[title] = f"{row[r]:.3f}  (95% interval {low:.3f} to {high:.3f})"
    for error in ("mae", "rmse"):
        floor = row[f"baseline_{error}"]
        lines[error.upper()] = f"{row[error]:.3f}  (predicting the mean: {floor:.3f})"
    if pd.notna(row.get("ceiling")):
        lines["Ceiling of r"] = (
            f"{row.ceiling:.3f}  (the raters' reliability is {row.reliability:.3f})"
        )
    for title, value in lines.items():
        print(f"  {title:13} {value}")
    print()
