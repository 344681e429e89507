"""From a command's folder and ratings to the rated faces that a model can use."""

import re
from argparse import Namespace
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.model_selection import GroupKFold
from sklearn.utils import Bunch

from .._check import check_faces
from .._folders import find_photos
from ..datasets import load_rated_faces
from ..datasets._messages import some_of
from ._console import count, say, shows_progress

# The reader's messages name its parameters. Text in quotes is the user's, and stays.
_QUOTED_OR_PARAMETER = re.compile(
    r"(?<!\w)'[^']*'|\b(?:image_column|score_column|on_missing)\b"
    r"|(?:(?<=Set )|(?<=Remove )|(?<=one with ))sheet\b"
)


def read_ratings(options: Namespace) -> Bunch:
    """Pair the photos with their ratings, and say how the table was understood."""
    columns = options.score_column
    try:
        faces = load_rated_faces(
            options.images,
            options.ratings,
            options.image_column,
            columns[0] if columns and len(columns) == 1 else columns,
            options.on_missing,
            sheet=options.sheet,
        )
    except ValueError as error:
        raise ValueError(_QUOTED_OR_PARAMETER.sub(_as_option, str(error))) from error
    raters = f" by {count(len(faces.raters), 'rater')}" if faces.raters else ""
    say(
        f"Read the ratings of {count(len(faces.data), 'photo')}{raters}, from "
        f"{faces.target.min():.3g} to {faces.target.max():.3g}, "
        f"under {some_of(faces.score_columns, 3)}."
    )
    for reason, number in Counter(faces.dropped.values()).items():
        names = [name for name, why in faces.dropped.items() if why == reason]
        say(f"Dropped {count(number, 'name')} with {reason}: {some_of(names)}.")
    return faces


def _as_option(match: re.Match[str]) -> str:
    word = match.group()
    return word if word.startswith("'") else f"--{word.replace('_', '-')}"


def input_files(options: Namespace) -> list[Path]:
    """List the files that no output may replace."""
    return [options.ratings, *find_photos(options.images)]


def usable_faces(faces: Bunch) -> Bunch:
    """Report and leave out the unusable photos. ``duplicates`` labels the rest."""
    report = check_faces(faces.data, n_jobs=-1, verbose=shows_progress())
    say(str(report))
    kept = report.usable
    if kept.sum() < 2:
        raise ValueError(f"A model needs at least 2 usable photos; got {kept.sum()}.")
    if np.ptp(faces.target[kept]) == 0:
        raise ValueError("All the photos have the same rating. Check --score-column.")
    if not kept.all():
        say(f"Left out {count((~kept).sum(), 'photo')}.")
    return Bunch(
        data=faces.data[kept],
        target=faces.target[kept],
        frame=faces.frame[kept],
        rater_scores=None if faces.rater_scores is None else faces.rater_scores[kept],
        duplicates=report.groups[kept],
    )


def make_folds(faces: Bunch, options: Namespace) -> list[tuple[np.ndarray, np.ndarray]]:
    """Shuffle the faces into folds, with all copies of a photo in the same one."""
    n_distinct = len(set(faces.duplicates))
    if n_distinct < 2 * options.folds:  # Pearson's r needs two in each fold.
        raise ValueError(
            f"{options.folds} folds need at least {2 * options.folds} distinct usable "
            f"photos; got {n_distinct}. Add photos, or lower --folds."
        )
    splitter = GroupKFold(options.folds, shuffle=True, random_state=options.seed)
    return list(splitter.split(faces.data, groups=faces.duplicates))
