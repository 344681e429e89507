"""Read a command's ratings, and say how the table was understood."""

import re
from argparse import Namespace
from collections import Counter

from sklearn.utils import Bunch

from .._core.messages import count, some_of
from ..datasets import load_rated_faces
from ._console import say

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
