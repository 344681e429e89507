"""``sklearn-blbp reproduce``: the paper's Table 1 and Figure 8, on any rated set."""

from argparse import Namespace

from .._core.tables import write_table
from .._metrics.predictions import FEWEST_FOR_R
from .._study.folds import with_folds
from ..baselines import reproduce_paper
from ..plots import BlockCountDisplay
from ._block_counts import print_block_counts
from ._console import say, shows_progress
from ._output import prepare_folder, write_plot
from ._study import input_files, read_study, usable_photos

_TABLE, _FIGURE = "table1.csv", "figure8.png"


def run(options: Namespace) -> None:
    faces = read_study(options)
    if faces.target.ndim > 1:
        raise ValueError("The paper's experiments take one --trait at a time.")
    if options.output:
        prepare_folder(options.output, [_TABLE, _FIGURE], input_files(options))
    study = usable_photos(faces, options, guess_people=True)
    study, folds = with_folds(study, options.folds, options.seed)
    say("Cross-validating the six methods, and searching block counts.")
    results = reproduce_paper(
        study.photos,
        study.ratings.iloc[:, 0],
        cv=folds,
        groups=study.people,
        n_jobs=-1,
        verbose=shows_progress(),
    )
    print(f"Table 1. Pearson r in {len(folds)} folds of {len(study.photos):,} photos:")
    print(results.table.to_string(float_format="{:.3f}".format, na_rep=""))
    print("The paper_ columns are the published figures, for other sets of faces.")
    print("Report r, with its 95% interval. Small folds pull mean_r down.")
    if folder := options.output:
        write_table(results.table.reset_index(), folder / _TABLE)
        say(f"Wrote '{folder / _TABLE}'.")
    if results.table.mean_r.isna().any():
        print(f"Figure 8 needs {FEWEST_FOR_R} photos in each fold. Use fewer --folds.")
        return
    print("\nFigure 8. ", end="")
    print_block_counts(results.search)
    if folder:
        write_plot(BlockCountDisplay.from_search(results.search), folder / _FIGURE)
        say(f"Wrote '{folder / _FIGURE}'.")
