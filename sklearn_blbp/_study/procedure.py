"""How a study was run, as plain data from which its sentences are written."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import __version__
from .._features.embedding import BlockEmbeddingTransformer
from .._features.network_files import DEFAULT_NETWORK, PINNED_REVISIONS
from .._model.parts import all_steps, is_search, offers_of, photo_input
from .check import FaceReport
from .folds import Folds
from .rated_photos import RatedPhotos

_LIBRARIES = ("scikit-learn", "numpy", "opencv-contrib-python")
_RIDGE = (
    "is kernel ridge regression on the face's shape and on blocked local binary "
    "patterns (after Lu, Xiao and Chen, 2016) of the head, face, eyes and mouth"
)
_PRESETS = {
    "paper": "gives each of 8×8 blocks of local binary patterns the rating of its "
    "nearest training face (Lu, Xiao and Chen, 2016)",
    "accurate": _RIDGE,
    "deep": f"{_RIDGE}, with blocks of a frozen SigLIP network (Zhai et al., 2023; "
    f"{DEFAULT_NETWORK}, revision {PINNED_REVISIONS[DEFAULT_NETWORK][:7]})",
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
    photo_check: FaceReport | None
    software: str


def describe_procedure(
    study: RatedPhotos, folds: Folds, models: dict[str, Any], refit: bool, seed: int
) -> Procedure:
    """Note how the study was run. Each of ``models`` is a preset or an estimator."""
    people = study.people
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return Procedure(
        models={name: _note(name, m, {*study.ratings}) for name, m in models.items()},
        refit=refit,
        seed=seed,
        n_folds=len(folds),
        n_people=len(set(people)),
        knows_people=study.person is not None,
        n_leaking=sum(np.isin(people[b], people[a]).sum() for a, b in folds),
        n_alike=study.is_alike.sum(),
        photo_check=study.report,
        software=f"sklearn-blbp {__version__}, which builds on scikit-learn (Pedregosa "
        f"et al., 2011), with Python {platform.python_version()}, {libraries}",
    )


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
