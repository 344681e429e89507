"""``sklearn-blbp predict``: print a row for each photo, a batch at a time."""

import re
import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import gen_batches
from tqdm import tqdm

from .._core.cache import clear_cache
from .._core.messages import count
from .._core.tables import csv_line
from .._model.parts import face_step, offers_of
from .._model.unusual import UnusualFaces
from .._score.base import FaceRegressor
from .._study.inspection import Finding, inspect_photos
from ._console import say, shows_progress
from ._output import prepare_folder, write_plot
from ._photos import photos_named_by
from ._saved_model import load_pipeline

_BATCH = 128
_UNUSUAL = "the face is unlike the training faces, so its score cannot be trusted"
_WHAT_IS_COVERED = (
    "Each interval is for a new mean of as many ratings as the training photos had, so "
    "it includes those raters' noise. For the mean of very many raters, use the norms "
    "command."
)


def run(options: Namespace) -> None:
    model, coverage = load_pipeline(options.model), options.coverage
    regressor = offers_of(model)
    if coverage and not regressor.gives_intervals:
        raise ValueError(
            "--coverage needs the accurate preset or the deep one, and "
            f"'{options.model}' is neither."
        )
    traits, photos = _traits(regressor), photos_named_by(options.photos)
    maps = _map_names(photos, traits) if options.maps else []
    if maps:
        names = [name for per_photo in maps for name in per_photo]
        prepare_folder(options.maps, names, [options.model, *photos])
    is_unusual = UnusualFaces(model) if regressor.training_faces() else None
    landmarker = face_step(model).landmarker_

    prefixes = [f"{trait}_" for trait in traits] if len(traits) > 1 else [""]
    ends = [prefix + end for prefix in prefixes for end in ("low", "high") if coverage]
    print(csv_line(["path", *traits, "status", *ends]))
    statuses: Counter[str] = Counter()
    n_scored = 0
    with tqdm(total=len(photos), unit="photo", disable=not shows_progress()) as bar:
        for batch in gen_batches(len(photos), _BATCH):
            findings = inspect_photos(photos[batch], n_jobs=-1, model=landmarker)
            scores, intervals = _score(model, findings, len(traits), coverage)
            if is_unusual:
                _mark_unusual(is_unusual, findings, intervals)
            with bar.external_write_mode():
                _print_rows(findings, scores, intervals)
            for names, finding in zip(maps[batch], findings, strict=False):
                if finding.usable:
                    _write_maps(model, finding.photo, options.maps, names)
            statuses.update(finding.status for finding in findings)
            n_scored += sum(finding.usable for finding in findings)
            bar.update(len(findings))
            clear_cache()  # No photo comes back, so its face need not stay.

    tally = "; ".join(f"{status}: {n:,}" for status, n in statuses.most_common())
    if not n_scored:
        raise ValueError(f"No photo could be scored ({tally}).")
    say(f"Scored {n_scored:,} of {count(len(photos), 'photo')} ({tally}).")
    if coverage:
        say(_WHAT_IS_COVERED)


def _traits(regressor: FaceRegressor) -> list[str]:
    """Name a column for each trait. If there is only one, it is called ``score``."""
    n_traits = regressor.count_traits()
    names = regressor.target_names_ or [f"score_{n + 1}" for n in range(n_traits)]
    names = [f"{name}_score" if name in ("path", "status") else name for name in names]
    return names if n_traits > 1 else ["score"]


def _map_names(photos: list[Path], traits: list[str]) -> list[list[str]]:
    """Start each name with the photo's row, so that no two are the same."""
    digits = len(str(len(photos)))
    words = [re.sub(r"\W+", "-", trait)[:30] for trait in traits]
    ends = [f"_{n}_{word}" for n, word in enumerate(words, 1)] if words[1:] else [""]
    return [
        [f"{row:0{digits}}_{photo.stem[:50]}{end}.png" for end in ends]
        for row, photo in enumerate(photos, 1)
    ]


def _write_maps(model: Any, photo: str, folder: Path, names: list[str]) -> None:
    from ..plots import ContributionDisplay  # Slow to import.

    for trait, name in enumerate(names):
        display = ContributionDisplay.from_estimator(model, photo, target=trait)
        write_plot(display, folder / name)


def _score(
    model: Any, findings: list[Finding], n_traits: int, coverage: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the scores, and intervals if asked. An unusable photo has NaN."""
    scores = np.full((len(findings), n_traits), np.nan)
    intervals = np.full((len(findings), 2 * n_traits if coverage else 0), np.nan)
    rows = [row for row, finding in enumerate(findings) if finding.usable]
    if usable := [findings[row].photo for row in rows]:
        if coverage:
            predicted, ends = model.predict(usable, coverage=coverage)
            intervals[rows] = ends.reshape(len(rows), -1)
        else:
            predicted = model.predict(usable)
        if predicted.size != len(rows) * n_traits:
            raise ValueError("This model does not name its traits. Use it from Python.")
        scores[rows] = predicted.reshape(len(rows), -1)
    return scores, intervals


def _mark_unusual(
    is_unusual: UnusualFaces, findings: list[Finding], intervals: np.ndarray
) -> None:
    """Add the status "unusual", and take away the interval, which would not hold."""
    rows = np.flatnonzero([finding.usable for finding in findings])
    for row in rows[is_unusual([findings[r].photo for r in rows])] if len(rows) else ():
        status, message = findings[row].status, findings[row].message
        findings[row] = findings[row]._replace(
            status=f"{status}, unusual".removeprefix("ok, "),
            message=f"{message}; {_UNUSUAL}".removeprefix("; "),
        )
        intervals[row] = np.nan


def _print_rows(
    findings: list[Finding], scores: np.ndarray, intervals: np.ndarray
) -> None:
    for finding, own, ends in zip(findings, scores, intervals, strict=True):
        if finding.message:
            say(f"warning: {finding.photo}: {finding.message}")
        print(csv_line([Path(finding.photo), *own, finding.status, *ends]))
    sys.stdout.flush()
