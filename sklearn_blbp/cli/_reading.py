"""Read a command's ratings, and say how the table was understood."""

from argparse import Namespace
from collections.abc import Sequence

import numpy as np
from sklearn.utils import Bunch

from .._core.messages import count, some_of
from ..datasets import load_rated_faces
from ._console import say


def read_ratings(options: Namespace, described_by: Sequence[str] = ()) -> Bunch:
    """Pair the photos with their ratings, and say how the table was understood.

    The columns in `described_by` are never taken for the ratings.
    """
    traits, codes = options.trait, options.na_value
    faces = load_rated_faces(
        options.images,
        options.ratings,
        options.image_column,
        options.score_column,
        options.on_missing,
        sheet=options.sheet,
        traits=traits[0] if traits and len(set(traits)) == 1 else traits,
        trait_column=options.trait_column,
        rater_column=options.rater_column,
        where=_by_column(options.where),
        exclude=_by_column(options.exclude),
        scale=options.scale,
        photo_table=options.photo_table,
        pool=options.pool,
        image_pattern=options.image_pattern,
        na_values=codes and list(filter(None, codes)),
        described_by=described_by,
    )
    _say_choices(faces)
    return faces


def _by_column(pairs: list[tuple[str, str]] | None) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for column, value in pairs or ():
        values.setdefault(column, []).append(value)
    return values


def _say_choices(faces: Bunch) -> None:
    raters = f" by {count(len(faces.raters), 'rater')}" if faces.raters else ""
    say(
        f"Read the ratings of {count(len(faces.data), 'photo')}{raters}, with means "
        f"from {np.nanmin(faces.target):.3g} to {np.nanmax(faces.target):.3g}."
    )
    say(f"The table has {faces.layout}.")
    for reason, rows in faces.layout.skipped_rows.items():
        numbers = ", ".join(map(str, rows[:5])) + ", ..." * (len(rows) > 5)
        if rows:
            say(f"Skipped {count(len(rows), 'row')} ({reason}): {numbers}")
    for row in faces.omitted.query("n_ratings > 0").itertuples():
        say(f"Left out {count(row.n_ratings, 'rating')}, {row.reason}.")
    for reason in dict.fromkeys(faces.dropped.values()):
        names = [name for name, why in faces.dropped.items() if why == reason]
        noun = "row" if reason == "no name" else "name"
        say(f"Dropped {count(len(names), noun)} with {reason}: {some_of(names)}.")
