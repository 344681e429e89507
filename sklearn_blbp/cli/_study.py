"""What the commands that take photos and ratings share."""

from argparse import Namespace
from pathlib import Path

import pandas as pd
from sklearn.utils import Bunch

from .._core.messages import count, some_of
from .._photo.folders import find_photos
from .._study.check import FaceReport
from .._study.methods import UNPAIRED
from .._study.rated_photos import RatedPhotos
from ._console import say, shows_progress
from ._reading import read_ratings


def read_study(options: Namespace) -> Bunch:
    """Read the ratings, and check the options that name one of their columns."""
    named = [(x, getattr(options, x, None)) for x in ("person", "group", "split")]
    named += [("covariate", x) for x in getattr(options, "covariate", None) or ()]
    named = [(name, label) for name, label in named if label is not None]
    faces = read_ratings(options, [str(label) for _, label in named])
    for name, label in named:
        if label in faces.frame:
            continue
        fault = "is not a column. If it is in another file, set --photo-table"
        if faces.rater_frame is not None and label in faces.rater_frame:
            fault = "describes the raters, not the photos. To keep some, set --where"
        elif label in faces.layout.labels.values():
            fault = "does not have one value for each photo"
        message = f"In '{options.ratings}', --{name} '{label}' {fault}."
        if known := some_of(faces.frame, 20):
            message += f" The photos are described by {known}."
        raise ValueError(message)
    return faces


def input_files(options: Namespace) -> list[Path]:
    """List the files that no output may replace."""
    tables = filter(None, [options.ratings, options.photo_table])
    return [*map(Path, tables), *find_photos(options.images)]


def usable_photos(faces: Bunch, options: Namespace, guess_people: bool) -> RatedPhotos:
    """Report and leave out the photos that cannot be used."""
    study = RatedPhotos.of(faces).with_labels(person=options.person)
    study = study.usable(-1, shows_progress(), guess_people)
    say_left_out(study.report, study.left_out)
    return study


def say_left_out(report: FaceReport | None, left_out: pd.DataFrame) -> None:
    """Say what the check of the photos found, and how many photos were not used."""
    say(str(report))
    if len(left_out := left_out[~left_out.reason.isin(UNPAIRED)]):
        reasons = left_out.reason.str.partition(":")[0].value_counts()
        tally = "; ".join(f"{why}: {n:,}" for why, n in reasons.items())
        say(f"Left out {count(len(left_out), 'photo')} ({tally}).")
