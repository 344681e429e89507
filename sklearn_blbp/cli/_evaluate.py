"""``sklearn-blbp evaluate``: run a study, print its result and write its report."""

from argparse import Namespace
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.utils import Bunch

from .._core.tables import write_table
from .._model.parts import offers_of
from .._study import findings
from .._study.result import StudyResult
from .._study.study import evaluate_study
from ._block_counts import print_block_counts
from ._console import say, shows_progress
from ._output import prepare_folder, write_figure
from ._study import input_files, read_study, say_left_out

_TABLES = [field.name for field in fields(StudyResult) if field.type is pd.DataFrame]
_PLOTS = ("predictions", "block_counts")
_MOST_RATERS = 5
_REPORT = "report.html"
_OUTPUTS = (*(f"{t}.csv" for t in _TABLES), *(f"{p}.png" for p in _PLOTS), _REPORT)


def run(options: Namespace) -> None:
    models: Any = list(dict.fromkeys(options.preset or ["accurate"]))
    traits: list[str] = []
    if options.model:
        from ._saved_model import load_pipeline  # Slow to import.

        models = {options.model.name: (model := load_pipeline(options.model))}
        traits = offers_of(model).target_names_ or []
    faces = _read(options, traits)
    if options.output:
        inputs = [*input_files(options), *filter(None, [options.model])]
        prepare_folder(options.output, _OUTPUTS, inputs)
    result = evaluate_study(
        faces,
        models=models,
        cv=options.folds,
        split=options.split,
        person=options.person,
        group=options.group,
        covariates=options.covariate,
        refit=not options.model,
        learning_curve=bool(options.output),
        random_state=options.seed,
        n_jobs=-1,
        verbose=shows_progress(),
    )
    say_left_out(result.procedure.photo_check, result.left_out)
    _print(result)
    if options.output:
        _write(result, options)


def _read(options: Namespace, traits: list[str]) -> Bunch:
    """Read a saved model's traits, unless others are named or the table lacks them."""
    if traits and not (options.trait or options.score_column):
        with suppress(ValueError):
            return read_study(Namespace(**vars(options) | {"trait": traits}))
    return read_study(options)


def _print(result: StudyResult) -> None:
    models, n_folds = result.procedure.models, result.procedure.n_folds
    scheme = f"{n_folds} folds" if n_folds > 1 else "one test set"
    for _, row in result.figures.iterrows():
        trait = f", {row.trait}" if result.figures.trait.nunique() > 1 else ""
        group = f", {result.procedure.group} = {row.group}" * (row.group != "all")
        print(f"The {models[row.preset].title}, {scheme}{trait}{group}:")
        _print_figures(row)
    if len(result.reliability):
        names = ["icc_2_1", "icc_2_k", "cronbach_alpha", "icc_1_1", "icc_1_k"]
        _print_paragraph(findings.reliability(result))
        table = result.reliability.astype(dict.fromkeys(names, float))
        _print_table(table[["trait", "n_ratings", "n_raters", *names]])
    if len(result.raters):
        flagged = findings.flagged_raters(result).drop(columns="power")
        _print_paragraph(findings.raters(result))
        _print_table(flagged.head(_MOST_RATERS))
        _print_paragraph(findings.rows_not_shown(flagged, _MOST_RATERS, "raters"))
    if result.block_counts is not None:
        print_block_counts(result.block_counts)
        print()
    if result.procedure.group:
        _print_paragraph(findings.groups(result))
    print(result)


def _print_paragraph(sentences: list[str]) -> None:
    if sentences:
        print(*sentences, "", sep="\n")


def _print_table(table: pd.DataFrame) -> None:
    if len(table := table.dropna(axis=1, how="all")):
        print(table.to_string(index=False, float_format="{:.3f}".format), end="\n\n")


def _print_figures(row: pd.Series) -> None:
    def with_interval(name: str) -> str:
        low, high = row[f"{name}_low"], row[f"{name}_high"]
        if pd.isna(row[name]):
            return "none"
        interval = f"  (95% interval {low:.3f} to {high:.3f})" if pd.notna(low) else ""
        return f"{row[name]:z.3f}{interval}"

    lines = {"Photos": f"{row.n:,.0f}"}
    lines["Pearson r"] = with_interval("pearson")
    if pd.notna(row.get("pearson_corrected")):
        lines["Without noise"] = with_interval("pearson_corrected")
    lines["Spearman rho"] = with_interval("spearman")
    for error in ("mae", "rmse"):
        floor = row[f"baseline_{error}"]
        lines[error.upper()] = f"{row[error]:.3f}  (predicting the mean: {floor:.3f})"
    means = row.mean_rating, row.mean_prediction
    lines["Mean rating"] = "{:.3f}  (mean prediction: {:.3f})".format(*means)
    lines["Bias"] = with_interval("bias")
    if pd.notna(row.coverage):
        lines["Coverage"] = f"{row.coverage:.1%}  (of the 90% interval)"
    if pd.notna(row.get("ceiling")):
        lines["Ceiling of r"] = (
            f"{row.ceiling:.3f}  (the raters' reliability is {row.reliability:.3f})"
        )
    for title, value in lines.items():
        print(f"  {title:13} {value}")
    print()


def _write(result: StudyResult, options: Namespace) -> None:
    from .._study.report import plots  # Slow to import.

    folder, written = options.output, [_REPORT]
    result.to_html(folder / _REPORT, show_faces=options.show_faces, title=options.title)
    for name in _TABLES:
        if len(table := getattr(result, name)):
            if "path" in table:
                table = table.assign(path=[*map(Path, table.path)])
            written.append(f"{name}.csv")
            write_table(table, folder / written[-1])
    for name, draw in zip(
        _PLOTS, (plots.prediction_grid, plots.block_counts), strict=True
    ):
        if getattr(result, name) is not None:
            written.append(f"{name}.png")
            write_figure(draw(result), folder / written[-1])
    say(f"Wrote {', '.join(written)} in '{folder}'.")
    if stale := [n for n in _OUTPUTS if n not in written and (folder / n).exists()]:
        say(f"warning: {', '.join(stale)} in '{folder}' came from an earlier run.")
