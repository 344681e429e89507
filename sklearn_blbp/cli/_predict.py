"""``sklearn-blbp predict``: print a row for each photo, a batch at a time."""

import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils import gen_batches
from tqdm import tqdm

from .._core.cache import clear_cache
from .._core.messages import count
from .._core.tables import csv_line
from .._mask.face_mask import FaceMaskTransformer
from .._saving.persistence import load_model
from .._score.kernel_ridge import KernelRidgeCV
from .._study.inspection import Finding, inspect_photos
from ..plots import ContributionDisplay
from ._console import say, shows_progress
from ._output import prepare_folder, write_plot
from ._photos import photos_named_by

_BATCH = 128


def run(options: Namespace) -> None:
    model, landmarker = _load(options.model)
    if options.coverage and not _gives_intervals(model):
        raise ValueError(
            f"--coverage needs the accurate preset, which '{options.model}' is not."
        )
    photos = photos_named_by(options.photos)
    maps = _map_names(photos) if options.maps else []
    if maps:
        prepare_folder(options.maps, maps, [options.model, *photos])

    print("path,score,status" + (",low,high" if options.coverage else ""))
    statuses: Counter[str] = Counter()
    n_scored = 0
    with tqdm(total=len(photos), unit="photo", disable=not shows_progress()) as bar:
        for batch in gen_batches(len(photos), _BATCH):
            findings = inspect_photos(photos[batch], n_jobs=-1, model=landmarker)
            scores = _score(model, findings, options.coverage)
            with bar.external_write_mode():
                _print_rows(findings, scores)
            for name, finding in zip(maps[batch], findings, strict=False):
                if finding.usable:
                    display = ContributionDisplay.from_estimator(model, finding.photo)
                    write_plot(display, options.maps / name)
            statuses.update(finding.status for finding in findings)
            n_scored += sum(finding.usable for finding in findings)
            bar.update(len(findings))
            clear_cache()  # No photo comes back, so its face need not stay.

    tally = "; ".join(f"{status}: {n:,}" for status, n in statuses.most_common())
    if not n_scored:
        raise ValueError(f"No photo could be scored ({tally}).")
    say(f"Scored {n_scored:,} of {count(len(photos), 'photo')} ({tally}).")


def _load(path: Path) -> tuple[Any, str]:
    """Return the model, set to use every core, and the name of its landmarker."""
    saved = load_model(path)
    model = getattr(saved, "best_estimator_", saved)
    for step in model.get_params().values() if hasattr(model, "predict") else ():
        if isinstance(step, FaceMaskTransformer) and hasattr(step, "landmarker_"):
            return model, step.set_params(n_jobs=-1, verbose=0).landmarker_
    raise ValueError(
        f"'{path}' does not hold a fitted pipeline from photos to ratings. Make one "
        "with 'sklearn-blbp fit'."
    )


def _gives_intervals(model: Any) -> bool:
    return isinstance(model, Pipeline) and isinstance(model[-1], KernelRidgeCV)


def _map_names(photos: list[Path]) -> list[str]:
    """Start each name with the photo's row, so that no two are the same."""
    digits = len(str(len(photos)))
    return [
        f"{row:0{digits}}_{photo.stem[:50]}.png" for row, photo in enumerate(photos, 1)
    ]


def _score(model: Any, findings: list[Finding], coverage: float | None) -> np.ndarray:
    """Give each photo's score, then its interval if asked. NaN if it is unusable."""
    scores = np.full((len(findings), 3 if coverage else 1), np.nan)
    if usable := [finding.photo for finding in findings if finding.usable]:
        predicted = (
            np.column_stack(model.predict(usable, coverage=coverage))
            if coverage
            else model.predict(usable).reshape(len(usable), -1)
        )
        if predicted.shape[1] != scores.shape[1]:
            raise ValueError("This model predicts several ratings. Use it from Python.")
        scores[[finding.usable for finding in findings]] = predicted
    return scores


def _print_rows(findings: list[Finding], scores: np.ndarray) -> None:
    for finding, (score, *interval) in zip(findings, scores, strict=True):
        if finding.message:
            say(f"warning: {finding.photo}: {finding.message}")
        print(csv_line([Path(finding.photo), score, finding.status, *interval]))
    sys.stdout.flush()
