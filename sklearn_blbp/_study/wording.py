"""A study's result and methods, in plain sentences."""

from typing import Any

import pandas as pd

from .._core.messages import count, some_of
from .procedure import Procedure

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


def with_interval(row: Any, name: str, digits: int = 2, sign: str = "") -> str:
    """Write a figure and its interval."""
    value, low, high = (
        f"{row[name + end]:{sign}z.{digits}f}" for end in ("", "_low", "_high")
    )
    if pd.isna(row[f"{name}_low"]):
        return "undefined" if pd.isna(row[name]) else f"{value} (no interval)"
    return f"{value} ({low} to {high})"


def summary(result: Any) -> list[str]:
    """Say how well each model did, and whether one is better."""
    figures, procedure = result.figures, result.procedure
    overall, sentences = figures[figures.group == "all"], []
    for name, rows in overall.groupby("preset", sort=False):
        photos = count(rows.n.max(), "held-out photo" if procedure.refit else "photo")
        if rows.n.nunique() > 1:
            photos = f"{rows.n.min():,} to {photos}"
        start = f"On {photos}, the {procedure.models[name].title}"
        has_failed = ~(rows.pearson > 0) & (procedure.n_folds > 1)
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
    for _, row in result.comparisons.iterrows():
        verdict = (
            "cannot be told apart from"
            if pd.notna(row.difference_low)
            else "differs from"
        )
        if row.difference_low > 0 or row.difference_high < 0:
            verdict = "is better than" if row.difference > 0 else "is worse than"
        first, second = (procedure.models[m].title for m in (row.preset, row.versus))
        sentences.append(
            f"For '{row.trait}', the {first} {verdict} the {second}: r differs by "
            f"{with_interval(row, 'difference', 3, '+')}."
        )
    if n_leaking := procedure.n_leaking:
        who = "the person" if procedure.knows_people else "a look-alike"
        sentences.append(
            f"For {count(n_leaking, 'test photo')}, the given split has {who} in "
            "training too. Another photo of one person would flatter these figures."
        )
    return sentences if procedure.refit else sentences + _caveats_of_fitted(procedure)


def _caveats_of_fitted(procedure: Procedure) -> list[str]:
    """Say how a model that was not fitted here may be at odds with this study."""
    sentences = []
    if procedure.n_alike:
        sentences.append(
            f"Of these photos, {procedure.n_alike:,} may show people whom the model "
            "was fitted on, which would flatter these figures."
        )
    for model in procedure.models.values():
        if not model.knows_its_photos:
            sentences.append(
                f"The {model.title} has no record of the photos that it was fitted on, "
                "so some of them may be among these."
            )
        if model.other_traits:
            traits = some_of(model.other_traits)
            sentences.append(f"The {model.title} was fitted on {traits}.")
    return sentences


def methods(result: Any) -> str:
    """Describe the study as a paper would."""
    procedure = result.procedure
    known = (
        f"They showed {procedure.n_people:,} people."
        if procedure.knows_people
        else "Copies and likely photos of one person were grouped by their texture, "
        f"which gave {count(procedure.n_people, 'group')}."
    )
    if not procedure.refit:
        scheme = "The models were scored as they stood, with no refit."
    else:
        folds = "one split" if procedure.n_folds == 1 else f"{procedure.n_folds} folds"
        kept = "" if procedure.n_leaking else " that kept each person's photos together"
        scheme = (
            f"Every step was fitted on the training photos alone, in {folds}{kept}, "
            "and the held-out predictions were pooled."
        )
    sentences = [
        f"We analysed {count(len(result.photos), 'photo')}, and left out "
        f"{len(result.left_out) or 'none'}. {known}",
        *(f"The {m.title} {m.description}." for m in procedure.models.values()),
        scheme,
        "Intervals are 95% expanded percentile intervals from 2,000 bootstrap samples "
        "of the people, and treat the predictions as fixed.",
    ]
    if len(result.reliability):
        alpha = " and alpha (Cronbach, 1951)" if len(result.raters) else ""
        sentences.append(
            "Agreement is given as intraclass correlations (Shrout and Fleiss, "
            f"1979){alpha}. The ceiling is the square root of the split-half "
            "reliability, corrected by the Spearman–Brown formula."
        )
    sentences.append(f"The seed was {procedure.seed}. We used {procedure.software}.")
    return " ".join(sentences)


def references(text: str) -> list[str]:
    """List the works that a paragraph of methods cites."""
    return [reference for cited, reference in _REFERENCES.items() if cited in text]


def doubts(result: Any) -> list[str]:
    """Count the photos that were kept although the check found a fault in them."""
    check = result.procedure.photo_check
    statuses = pd.Series(check.status[check.usable & (check.status != "ok")])
    return [
        f"We kept {count(number, 'photo')} that the check marked '{status}'."
        for status, number in statuses.value_counts().items()
    ]
