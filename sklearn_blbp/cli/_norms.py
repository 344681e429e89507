"""``sklearn-blbp norms``: write each photo's estimated score and its interval."""

from argparse import Namespace
from pathlib import Path

from .._core.messages import count
from .._core.tables import write_table
from .._norms.norms import estimate_norms
from ._console import say, shows_progress
from ._output import check_outputs
from ._study import input_files, read_study


def run(options: Namespace) -> None:
    faces = read_study(options)
    check_outputs([options.output], input_files(options))
    norms = estimate_norms(
        faces,
        options.preset,
        coverage=options.coverage,
        n_jobs=-1,
        verbose=shows_progress(),
    )
    table = norms.table
    write_table(table.assign(path=table.path.map(Path)), options.output)
    print(norms)
    statuses = table.status.value_counts()
    tally = "; ".join(f"{status}: {n:,}" for status, n in statuses.items())
    say(f"Wrote {count(len(table), 'norm')} to '{options.output}' ({tally}).")
    if n_blank := table.score.isna().sum():
        say(f"Left {count(n_blank, 'score')} blank, with no rating and no face.")
    if options.preset != "none":
        say(
            "These scores lean on a model of the faces. Use them to choose stimuli, "
            "but not as the outcome in a study of facial cues, nor for evaluate."
        )
