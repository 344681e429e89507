"""A study's result and methods, in plain sentences."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import __version__
from .._core.messages import count, some_of
from .._features.embedding import BlockEmbeddingTransformer
from .._features.network_files import DEFAULT_NETWORK, PINNED_REVISIONS
from .._features.view import steps_of
from .._model.parts import has_own_regressor, regressor_of
from .folds import Folds
from .held_out import HeldOut
from .rated_photos import RatedPhotos

_LIBRARIES = ("scikit-learn", "numpy", "mediapipe", "opencv-contrib-python")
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
_REFERENCES = {
    "Cronbach, 1951": "Cronbach (1951). Coefficient alpha and the internal structure "
    "of tests. Psychometrika 16(3).",
    "Chen, 2016": "Lu, Xiao and Chen (2016). doi:10.5220/0005670500870092.",
    "Pedregosa": "Pedregosa et al. (2011). Scikit-learn: machine learning in Python. "
    "Journal of Machine Learning Research 12.",
    "Shrout": "Shrout and Fleiss (1979). Intraclass correlations: uses in assessing "
    "rater reliability. Psychological Bulletin 86(2).",
    "Zhai": "Zhai, Mustafa, Kolesnikov and Beyer (2023). Sigmoid loss for language "
    "image pre-training. ICCV.",
}


class Design(NamedTuple):
    """How a study was run."""

    study: RatedPhotos
    folds: Folds
    estimators: dict[str, Any]
    presets: dict[str, str | None]
    held_out: dict[str, HeldOut]
    refit: bool
    seed: int

    def title(self, name: str) -> str:
        """Name a model, to follow "the" in a sentence."""
        return f"{name} preset" if self.presets[name] == name else f"model '{name}'"

    def n_leaking(self) -> int:
        """Count the test photos whose person may be in their training set."""
        people = self.study.people
        return sum(
            np.isin(people[test], people[train]).sum() for train, test in self.folds
        )


def with_interval(row: Any, name: str, digits: int = 2, sign: str = "") -> str:
    """Write a figure and its interval."""
    value, low, high = (
        f"{row[name + end]:{sign}z.{digits}f}" for end in ("", "_low", "_high")
    )
    if pd.isna(row[f"{name}_low"]):
        return "undefined" if pd.isna(row[name]) else f"{value} (no interval)"
    return f"{value} ({low} to {high})"


def summary(
    figures: pd.DataFrame, comparisons: pd.DataFrame, design: Design
) -> list[str]:
    """Say how well each model did, and whether one is better."""
    overall, sentences = figures[figures.group == "all"], []
    for name, rows in overall.groupby("preset", sort=False):
        photos = count(rows.n.max(), "held-out photo" if design.refit else "photo")
        if rows.n.nunique() > 1:
            photos = f"{rows.n.min():,} to {photos}"
        start = f"On {photos}, the {design.title(name)}"
        has_failed = ~(rows.pearson > 0) & (len(design.folds) > 1)
        if scores := "; ".join(
            f"{with_interval(row, 'pearson')} for '{row.trait}'"
            for _, row in rows[~has_failed].iterrows()
        ):
            sentences.append(
                f"{start} predicted the mean rating with a correlation, and 95% "
                f"interval, of r = {scores}."
            )
        if has_failed.any():
            sentences.append(
                f"{start} could not predict {some_of(rows.trait[has_failed])}. An r "
                "below 0 means only that: a model that learns nothing predicts its "
                "training mean, which is lowest when the test photos' is highest."
            )
    for _, row in comparisons.iterrows():
        verdict = (
            "cannot be told apart from"
            if pd.notna(row.difference_low)
            else "differs from"
        )
        if row.difference_low > 0 or row.difference_high < 0:
            verdict = "is better than" if row.difference > 0 else "is worse than"
        sentences.append(
            f"For '{row.trait}', the {design.title(row.preset)} {verdict} the "
            f"{design.title(row.versus)}: r differs by "
            f"{with_interval(row, 'difference', 3, '+')}."
        )
    if n_leaking := design.n_leaking():
        who = "a look-alike" if design.study.labels("person") is None else "the person"
        sentences.append(
            f"For {count(n_leaking, 'test photo')}, the given split has {who} in "
            "training too. Another photo of one person would flatter these figures."
        )
    return sentences if design.refit else sentences + _caveats_of_fitted(design)


def _caveats_of_fitted(design: Design) -> list[str]:
    """Say how a model that was not fitted here may be at odds with this study."""
    alike, traits, sentences = design.study.labels("alike"), [*design.study.ratings], []
    if alike is not None and alike.any():
        sentences.append(
            f"Of these photos, {alike.sum():,} may show people whom the model was "
            "fitted on, which would flatter these figures."
        )
    for name, model in design.estimators.items():
        fitted = getattr(regressor_of(model), "target_names_", None)
        if not has_own_regressor(model):
            sentences.append(
                f"The {design.title(name)} cannot tell whether it was fitted on some "
                "of these photos."
            )
        elif fitted and not set(traits) <= set(fitted):
            sentences.append(
                f"The {design.title(name)} was fitted on {some_of(fitted)}."
            )
    return sentences


def methods(design: Design, has_reliability: bool) -> str:
    """Describe the study as a paper would."""
    study, n_folds = design.study, len(design.folds)
    n_people = len(set(study.people))
    known = (
        f"They showed {n_people:,} people."
        if study.labels("person") is not None
        else "Copies and likely photos of one person were grouped by their texture, "
        f"and the {count(n_people, 'group')} stand for people."
    )
    if not design.refit:
        scheme = "The models were scored as they stood, with no refit."
    else:
        folds = "one split" if n_folds == 1 else f"{n_folds} folds"
        kept = "" if design.n_leaking() else " that kept each person's photos together"
        scheme = (
            f"Every step was fitted on the training photos alone, in {folds}{kept}, "
            "and the held-out predictions were pooled."
        )
    sentences = [
        f"We analysed {count(len(study.photos), 'photo')}, and left out "
        f"{len(study.left_out) or 'none'}. {known}",
        *(_describe_model(design, name) for name in design.estimators),
        scheme,
        "Intervals are 95% expanded percentile intervals from 2,000 bootstrap samples "
        "of the people, and treat the predictions as fixed.",
    ]
    if has_reliability:
        alpha = " and alpha (Cronbach, 1951)" if study.raters else ""
        sentences.append(
            "Agreement is given as intraclass correlations (Shrout and Fleiss, "
            f"1979){alpha}. The ceiling is the square root of the split-half "
            "reliability, corrected by the Spearman–Brown formula."
        )
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    sentences.append(
        f"The seed was {design.seed}. We used sklearn-blbp {__version__}, which builds "
        "on scikit-learn (Pedregosa et al., 2011), with Python "
        f"{platform.python_version()}, {libraries}."
    )
    return " ".join(sentences)


def references(text: str) -> list[str]:
    """List the works that a paragraph of methods cites."""
    return [reference for cited, reference in _REFERENCES.items() if cited in text]


def _describe_model(design: Design, name: str) -> str:
    title, model = design.title(name), design.estimators[name]
    if preset := design.presets[name]:
        return f"The {title} {_PRESETS[preset]}."
    steps = ", ".join(
        type(s).__name__ for s in steps_of(getattr(model, "estimator", model))
    )
    if hasattr(model, "estimator"):
        steps = f"{type(model).__name__} over {steps}"
    networks = {
        Path(part.model).name
        for part in model.get_params().values()
        if isinstance(part, BlockEmbeddingTransformer)
    }
    blocks = "".join(f", with blocks of the network {name}" for name in networks)
    return f"The {title} is {steps}{blocks}."
