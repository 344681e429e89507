"""A study as one HTML page: its sections, and the words that explain them."""

import os
from collections.abc import Iterator
from importlib.resources import files
from itertools import takewhile
from pathlib import Path
from string import Template
from typing import Any

import pandas as pd

from .markup import cells_table, heading, image, items, table, text
from .wording import references, summary

_MOST_RATERS, _MOST_LEFT_OUT = 10, 200


def render(result: Any, show_faces: bool) -> str:
    """Write the page of a ``StudyResult``."""
    template = Template(files(__package__).joinpath("report.html").read_text("utf-8"))
    page = template.substitute(body="\n".join(_sections(result, show_faces)))
    return page.encode(errors="replace").decode()  # A file name can hold any bytes.


def _sections(result: Any, show_faces: bool) -> Iterator[str]:
    from . import report_plots as plots  # Slow to import, and only a report needs it.

    figures = result.figures
    overall = figures[figures.group == "all"]
    sentences = summary(figures, result.comparisons, result._design)
    yield f'<div class="lead">{"".join(map(text, sentences))}</div>'

    yield heading("How well are the ratings predicted?") + text(
        "Brackets hold 95% intervals. MAE is the mean absolute error, beside that of "
        "always predicting the mean. Bias is the mean prediction less the mean rating."
    )
    yield table(
        overall, "trait preset n pearson spearman mae baseline_mae bias coverage"
    )
    yield image(plots.predictions(result), "Predicted against rated")

    if len(result.comparisons):
        yield heading("Is one model better?") + text(
            "Both models predicted the same photos in the same folds, so the "
            "difference is paired. An interval around 0 does not show that they are "
            "equal."
        )
        yield table(result.comparisons, "trait preset versus n difference")
    if len(overall) < len(figures):
        yield heading("Is it fair?") + text(
            "A bias whose interval leaves out 0 means that the model overrates or "
            "underrates that group. Differences between the mean ratings are the "
            "raters', and the model repeats them."
        )
        columns = "trait preset group n pearson mean_rating mean_prediction bias"
        yield table(figures[figures.group != "all"], f"{columns} coverage")
    if len(result.reliability):
        yield from _raters(result)
    if len(result.learning_curve) or len(result.more_raters):
        yield heading("More photos, or more raters?") + text(
            "While r still rises with the training photos, more photos will help. The "
            "ceiling is the highest r that any model could be expected to reach "
            "against ratings this noisy. When r is near it, more raters will help."
        )
        if len(result.learning_curve):
            yield image(plots.learning_curves(result), "r by training photos")
        yield table(result.more_raters, "trait ratings_per_photo reliability ceiling")
    if len(result.views):
        yield heading("What drives the predictions?") + text(
            "The table gives each view's share of the variance of the predictions. The "
            "maps give the mean size of what each part adds or takes away, on a "
            "schematic face. They describe the model, and not where the raters looked."
        )
        yield _view_shares(result.views)
        yield image(plots.maps(result), "The mean size of the contributions")
    if result.block_counts is not None:
        yield heading("The paper's block counts") + text(
            "The mean r of the folds. The best of these is optimistic, as it is chosen "
            "on the folds that score it. The figures above do not use it."
        )
        yield image(plots.block_counts(result), "r by block count")
    if show_faces:
        yield heading("The largest errors")
        yield image(plots.largest_errors(result), "The faces with the largest errors")

    yield from _left_out(result)
    yield heading("Methods") + text(result.methods) + items(references(result.methods))
    yield text(
        "A prediction imitates these raters, with their biases, and holds only for "
        "photos like these. It must not decide anything about a person."
    )


def _raters(result: Any) -> Iterator[str]:
    has_raters = len(result.raters) > 0
    unknown = " The ratings do not say who gave them, so it is ICC(1)."
    yield heading("How reliable are the raters?") + text(
        "An ICC with 1 is the reliability of one rating, and with k that of a photo's "
        f"mean.{'' if has_raters else unknown}"
    )
    kinds = "icc_2_1 icc_2_k cronbach_alpha" if has_raters else "icc_1_1 icc_1_k"
    yield table(result.reliability, f"trait n_ratings n_raters {kinds} split_half")
    if has_raters:
        raters = result.raters.assign(fine=result.raters.flag == "")
        yield text(
            "These raters agree least with the mean of the others. Flagged: "
            f"{(~raters.fine).sum():,} of {len(raters):,}. None was left out."
        )
        lowest = raters.sort_values(["fine", "agreement"]).head(_MOST_RATERS)
        yield table(lowest, "trait rater n mean sd agreement flag")


def _view_shares(views: pd.DataFrame) -> str:
    shares = views.pivot_table("share", ["trait", "preset"], "view", sort=False)
    cells = shares.map("{:.0%}".format, na_action="ignore").rename_axis(columns=None)
    return cells_table(cells.rename_axis(["Trait", "Model"]).reset_index())


def _left_out(result: Any) -> Iterator[str]:
    yield heading("What was left out")
    shown = result.left_out.head(_MOST_LEFT_OUT)
    # The folders of this computer are nothing to the reader.
    folders = [Path(path).parent.parts for path in set(result.predictions.path)]
    levels = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
    shared = f"{Path(*(names[0] for names in levels))}{os.sep}"
    shown = shown.assign(photo=[name.removeprefix(shared) for name in shown.photo])
    yield table(shown, "photo reason") or text("Nothing was left out.")
    if n_more := len(result.left_out) - len(shown):
        yield text(f"{n_more:,} more are not shown.")
    report = result._design.study.report
    doubts = pd.Series(report.status[report.usable & (report.status != "ok")])
    for status, number in doubts.value_counts().items():
        yield text(f"Kept, though marked '{status}': {number:,}.")
