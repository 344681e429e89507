"""What the commands that take photos and ratings share."""

from argparse import Namespace
from pathlib import Path

from sklearn.utils import Bunch

from .._core.messages import count, some_of
from .._photo.folders import find_photos
from .._study.rated_photos import RatedPhotos
from ._console import say, shows_progress
from ._reading import read_ratings


def read_study(options: Namespace) -> Bunch:
    """Read the ratings, and check the options that name one of their columns."""
    given = {
        name: getattr(options, name, None) for name in ("person", "group", "split")
    }
    columns = {name: label for name, label in given.items() if label is not None}
    faces = read_ratings(options, [*columns.values()])
    for name, label in columns.items():
        if label not in faces.frame:
            known = some_of(faces.frame, 20) or "no such column"
            raise ValueError(
                f"--{name} '{label}' is not a column with one value for each photo. "
                f"'{options.ratings}' has {known}."
            )
    return faces


def input_files(options: Namespace) -> list[Path]:
    """List the files that no output may replace."""
    return [options.ratings, *find_photos(options.images)]


def usable_photos(faces: Bunch, options: Namespace, guess_people: bool) -> RatedPhotos:
    """Report and leave out the photos that cannot be used."""
    study = RatedPhotos.of(faces).with_labels("person", options.person)
    study = study.usable(-1, shows_progress(), guess_people)
    say_left_out(study)
    return study


def say_left_out(study: RatedPhotos) -> None:
    """Say what the check of the photos found, and how many were not used."""
    say(str(study.report))
    if n_left_out := study.n_given - len(study.photos):
        reasons = study.left_out.reason.tail(n_left_out).str.partition(":")[0]
        tally = "; ".join(f"{why}: {n:,}" for why, n in reasons.value_counts().items())
        say(f"Left out {count(n_left_out, 'photo')} ({tally}).")
