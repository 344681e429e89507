"""``sklearn-blbp reproduce``: the paper's Table 1 and Figure 8, on any rated set."""

from argparse import Namespace

from .._core.tables import write_table
from ..baselines import reproduce_paper
from ..plots import BlockCountDisplay
from ._block_counts import print_block_counts
from ._console import say, shows_progress
from ._output import prepare_folder, write_plot
from ._reading import read_ratings
from ._study import input_files, make_folds, usable_faces

_TABLE, _FIGURE = "table1.csv", "figure8.png"


def run(options: Namespace) -> None:
    faces = read_ratings(options)
    if options.output:
        prepare_folder(options.output, [_TABLE, _FIGURE], input_files(options))
    faces = usable_faces(faces)
    folds = make_folds(faces, options)
    say("Cross-validating the six methods, and searching block counts.")
    results = reproduce_paper(
        faces.data, faces.target, cv=folds, n_jobs=-1, verbose=shows_progress()
    )
    print(f"Table 1. Pearson r in {len(folds)} folds of {len(faces.data):,} photos:")
    print(results.table.to_string(float_format="{:.3f}".format, na_rep=""))
    print("The paper_ columns are the published figures, for other sets of faces.")
    print("\nFigure 8. ", end="")
    print_block_counts(results.search)
    if folder := options.output:
        write_table(results.table.reset_index(), folder / _TABLE)
        write_plot(BlockCountDisplay.from_search(results.search), folder / _FIGURE)
        say(f"Wrote {_TABLE} and {_FIGURE} in '{folder}'.")
