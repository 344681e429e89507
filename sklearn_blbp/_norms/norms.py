"""From photos and their single ratings to a table of norms."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm

from .._core.messages import ParameterError
from .._core.validation import check_number
from .._model.presets import make_blbp_pipeline
from .._study.rated_photos import RatedPhotos
from ..datasets._ratings.per_photo import MAX_RATER_SCORES
from .faces import describe_faces
from .likeness import Likeness
from .pooling import pool
from .worth import Worth, describe_worth

_FEWEST_RATED = 3


@dataclass(frozen=True, eq=False, repr=False)
class Norms:
    """What :func:`estimate_norms` found. ``print`` says what the norms are worth.

    Attributes
    ----------
    table : DataFrame
        A row for each trait and photo, with the columns:

        path, trait
            The rated photos come first, in the order given, and then the unrated.
        n, mean, sd
            The number, plain mean and standard deviation of the photo's own ratings.
        score, se, low, high
            The estimate of the mean that very many raters would give, with its
            standard error and interval. NaN if the photo has no rating and no face.
        status
            "ok", or remarks joined by ", ". An "unrated" photo's score rests on its
            face alone. The score of a photo that is "unreadable", has "no face" or is
            "unusual" rests on its ratings alone. With no rating and no face to lean on,
            the score is the mean of the set. The other remarks are the warnings of
            :func:`check_faces`.
    worth : DataFrame
        A row for each trait. The norms of the rated photos have the ``reliability`` of
        plain means of ``worth`` ratings, where the photos have ``ratings_per_photo``
        (a harmonic mean). ``more_for_80`` and ``more_for_90`` are the further ratings
        of each photo that a reliability of 0.8 and 0.9 would take. ``face_share`` is
        the share of the scores' variance that is put down to the features. These are
        NaN if the ratings alone do not show that the photos differ.
    has_raters : bool
        Whether the raters were known, so that their leniency was corrected.

    Examples
    --------
    >>> from sklearn_blbp.datasets import make_rated_faces
    >>> faces = make_rated_faces(5, random_state=0)
    >>> faces.rater_scores = [[1, 2], [2, 3], [4, 4], [3, 5], [5, 5]]
    >>> estimate_norms(faces, model=None).table.n.tolist()
    [2, 2, 2, 2, 2]
    """

    table: pd.DataFrame
    worth: pd.DataFrame
    has_raters: bool

    def __repr__(self) -> str:
        lines = [
            f"{trait}: {describe_worth(Worth(*figures))}"
            for trait, *figures in self.worth.itertuples(index=False)
        ]
        if not self.has_raters:
            lines.append(
                "The ratings do not say who gave them, so there is no correction for "
                "harsh and lenient raters."
            )
        return "\n".join(lines)


def estimate_norms(
    faces: Mapping[str, Any],
    model: Any = "accurate",
    *,
    coverage: float = 0.9,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Norms:
    """Estimate the mean rating that very many raters would give each photo.

    The estimate corrects for harsh and lenient raters, and lets each photo borrow
    strength from the faces that look like it. Use it to choose stimuli. Scores that
    lean on a model must not be the outcome in a study of facial cues, nor be given to
    :func:`evaluate_study`. See :ref:`norms`.

    Parameters
    ----------
    faces : Bunch
        The result of :func:`~datasets.load_rated_faces`, for a table of single ratings.
        Or any mapping with its keys ``data``, ``target`` and ``rater_scores``. Scores
        and intervals stay within its ``scale``, or else the range of the ratings.
    model : {"accurate", "deep", "paper", "none"}, Pipeline or None, default="accurate"
        Whose features say which faces look alike. A pipeline must start with
        :class:`FaceMaskTransformer`, and its regressor is not used. With None or
        "none", no photo is opened.
    coverage : float, default=0.9
        The level of the intervals, from 0.01 to 0.999.
    n_jobs : int or None, default=None
        The number of threads that find faces. -1 uses every core.
    verbose : int, default=0
        Above 0, a progress bar shows on standard error.

    Returns
    -------
    norms : Norms

    See Also
    --------
    plots.NormsDisplay : The scores with their intervals.

    Examples
    --------
    >>> from sklearn_blbp.datasets import make_rated_faces
    >>> faces = make_rated_faces(40, random_state=0)
    >>> noise = np.random.default_rng(0).normal(size=(40, 3))
    >>> faces.rater_scores = faces.target[:, np.newaxis] + noise
    >>> table = estimate_norms(faces).table
    >>> errors = table[["mean", "score"]].sub(faces.target, axis=0).std()
    >>> errors.idxmin()
    'score'
    """
    reach = norm.ppf(0.5 + check_number("coverage", coverage, 0.01, 0.999) / 2)
    if isinstance(model, str):
        model = None if model == "none" else make_blbp_pipeline(model, n_jobs)
    study, scores = _single_ratings(faces)
    has_raters = study.raters is not None
    unrated = [*faces.get("unanswered", ()), *faces.get("unrated", ())]
    photos, paths = [*study.photos, *unrated], [*study.names, *map(str, unrated)]
    status, likeness = np.full(len(photos), "ok", object), None
    may_have_face = np.ones(len(photos), bool)
    if model is not None:
        status, may_have_face, features, is_used = describe_faces(
            model, photos, n_jobs, verbose
        )
        likeness = Likeness(features, is_used) if is_used.any() else None

    tables, worths = [], []
    for column, trait in enumerate(study.ratings):
        own = pd.DataFrame(scores[..., column]).reindex(range(len(photos)))
        n = own.count(axis=1)
        score, se, worth = pool(own.to_numpy(), has_raters, likeness)
        score, se = np.where((n > 0) | may_have_face, [score, se], np.nan)
        scale = faces.get("scale") or (own.min(axis=None), own.max(axis=None))
        remarks = pd.Series(np.where(n > 0, status, status + ", unrated"))
        table = {
            "path": paths,
            "trait": trait,
            "n": n,
            "mean": own.mean(axis=1),
            "sd": own.std(axis=1),
            "score": score.clip(*scale),
            "se": se,
            "low": (score - reach * se).clip(*scale),
            "high": (score + reach * se).clip(*scale),
            "status": remarks.str.removeprefix("ok, "),
        }
        tables.append(pd.DataFrame(table))
        worths.append({"trait": trait, **worth._asdict()})
    return Norms(pd.concat(tables, ignore_index=True), pd.DataFrame(worths), has_raters)


def _single_ratings(faces: Any) -> tuple[RatedPhotos, np.ndarray]:
    """Return the study and its (photos, raters, traits) scores, if they will do."""
    if not isinstance(faces, Mapping) or not {"data", "target"} <= faces.keys():
        raise ValueError(
            "faces must be the result of load_rated_faces, or a mapping with its keys "
            "'data', 'target' and 'rater_scores'."
        )
    study = RatedPhotos.of(faces)
    scores = study.rater_scores
    if scores is None and np.max(faces.get("n_ratings", 1)) > 1:
        raise ValueError(
            "Norms need the single ratings, but rater_scores is None. The reader keeps "
            f"at most {MAX_RATER_SCORES:,} cells of photos × raters × traits. Read "
            "fewer traits or photos at a time."
        )
    if scores is None:
        raise ParameterError(
            "Norms need the single ratings, but there is only one score for each "
            "photo. Means do not show how much raters disagree, or who is lenient. "
            "Give a table with a row for each rating, or a column for each rater. If "
            "each photo was rated once, by two raters or more in all, set "
            "{rater_column}."
        )
    for trait, own in zip(study.ratings, np.moveaxis(scores, 2, 0), strict=True):
        if (n_rated := np.isfinite(own).any(axis=1).sum()) < _FEWEST_RATED:
            raise ValueError(
                f"Norms need at least {_FEWEST_RATED} rated photos; got {n_rated} for "
                f"'{trait}'."
            )
        if np.nanmin(own) == np.nanmax(own):
            raise ValueError(f"All the ratings for '{trait}' are the same.")
    return study, scores
