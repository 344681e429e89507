"""How a study was run, as plain data from which its sentences are written."""

import datetime
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import __version__
from .._core.messages import some_of
from .._features.embedding import BlockEmbeddingTransformer
from .._features.network_files import DEFAULT_NETWORK, PINNED_REVISIONS
from .._landmarks.models import MODELS, choose_model
from .._model.parts import all_steps, is_search, offers_of, photo_input
from .check import FaceReport
from .covariates import BASELINE
from .folds import Folds
from .rated_photos import RatedPhotos, Source

_LIBRARIES = ("scikit-learn", "numpy", "opencv-contrib-python")
_RIDGE = (
    "is kernel ridge regression on the face's shape and on blocked local binary "
    "patterns (after Lu, Xiao and Chen, 2016) of the head, face, eyes and mouth"
)
_PRESETS = {
    "paper": "gives each of 8×8 blocks of local binary patterns the rating of its "
    "nearest training face (Lu, Xiao and Chen, 2016)",
    "accurate": _RIDGE,
    "deep": f"{_RIDGE}, with blocks of a frozen SigLIP 2 network (Tschannen et al., "
    f"2025; {DEFAULT_NETWORK}, revision {PINNED_REVISIONS[DEFAULT_NETWORK][:7]})",
}


class ModelNote(NamedTuple):
    """A model in words. "The {title} {description}." is a sentence."""

    title: str
    description: str
    # For a model that was fitted elsewhere: whether it has a record of its training
    # photos, and its traits if they are not the study's.
    knows_its_photos: bool = True
    other_traits: list[str] | None = None


class Procedure(NamedTuple):
    """The settings and counts of a study that its tables do not hold."""

    models: dict[str, ModelNote]
    refit: bool
    seed: int
    n_folds: int
    n_people: int
    knows_people: bool  # False if the people were guessed from the faces.
    n_leaking: int  # The test photos whose person is in their training set too.
    n_alike: int  # The photos whose person a fitted model may have seen.
    group: str | None  # The name of the column of groups.
    source: Source
    # Of the single ratings. Each count is 0 if the study was not told.
    n_ratings: int
    n_raters: int
    ratings_per_mean: tuple[int, int]  # The fewest and the most.
    ranges: dict[str, tuple[float, float]]  # Each trait's lowest and highest rating.
    photo_check: FaceReport | None
    date: datetime.date
    software: str


def describe_procedure(
    study: RatedPhotos, folds: Folds, models: dict[str, Any], refit: bool, seed: int
) -> Procedure:
    """Note how the study was run. Each of ``models`` is a preset or an estimator."""
    people = study.people
    used = *_LIBRARIES, MODELS[choose_model(None)].ENGINE
    libraries = ", ".join(f"{name} {version(name)}" for name in used)
    notes = {name: _note(name, m, {*study.ratings}) for name, m in models.items()}
    if study.covariates is not None:
        notes[BASELINE] = _baseline_note(study.covariates)
    has_singles = study.rater_scores is not None
    scores = study.ratings.to_numpy()[:, np.newaxis]
    scores = scores if study.rater_scores is None else study.rater_scores
    counts = np.count_nonzero(~np.isnan(scores), axis=1)
    lows, highs = np.nanmin(scores, axis=(0, 1)), np.nanmax(scores, axis=(0, 1))
    return Procedure(
        models=notes,
        refit=refit,
        seed=seed,
        n_folds=len(folds),
        n_people=len(set(people)),
        knows_people=study.person is not None,
        n_leaking=sum(np.isin(people[b], people[a]).sum() for a, b in folds),
        n_alike=study.is_alike.sum(),
        group=None if study.group is None else str(study.group.name or "group"),
        source=study.source,
        n_ratings=counts.sum() if has_singles else 0,
        n_raters=(~np.isnan(scores)).any(axis=(0, 2)).sum() if study.raters else 0,
        ratings_per_mean=(counts[counts > 0].min(), counts.max()),
        ranges=dict(zip(study.ratings, zip(lows, highs, strict=True), strict=True)),
        photo_check=study.report,
        date=datetime.date.today(),
        software=f"sklearn-blbp {__version__}, which builds on scikit-learn (Pedregosa "
        f"et al., 2011), with Python {platform.python_version()}, {libraries}",
    )


def _baseline_note(covariates: pd.DataFrame) -> ModelNote:
    terms = ", ".join(
        f"'{name}' as {'a number' if column.dtype == float else 'categories'}"
        for name, column in covariates.items()
    )
    title = f"baseline of {some_of(covariates.columns)}"
    return ModelNote(title, f"is a linear ridge regression on {terms}")


def _note(name: str, model: Any, traits: set[str]) -> ModelNote:
    if isinstance(model, str):
        title = f"{name} preset" if model == name else f"model '{name}'"
        return ModelNote(title, _PRESETS[model])
    steps = ", ".join(type(step).__name__ for step in all_steps(model))
    if is_search(model):
        steps = f"{type(model).__name__} over {steps}"
    networks = {
        Path(part.model).name
        for part in model.get_params().values()
        if isinstance(part, BlockEmbeddingTransformer)
    }
    blocks = "".join(f", with blocks of the network {name}" for name in networks)
    step, _ = photo_input(model)
    fitted_on = offers_of(model).target_names_
    return ModelNote(
        f"model '{name}'",
        f"is {steps}{blocks}",
        knows_its_photos=step is not None and step.fingerprints_ is not None,
        other_traits=None if traits <= set(fitted_on or traits) else fitted_on,
    )
