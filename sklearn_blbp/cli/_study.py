"""From a command's folder and ratings to the rated faces that a model can use."""

from argparse import Namespace
from pathlib import Path

import numpy as np
from sklearn.model_selection import GroupKFold
from sklearn.utils import Bunch

from .._core.messages import count
from .._photo.folders import find_photos
from .._study.check import check_faces
from ._console import say, shows_progress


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
