"""A whole study in one call."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from .._core.validation import check_flags, check_integer
from .._model.parts import has_own_regressor, photo_column, regressor_of
from .._model.presets import make_blbp_pipeline, make_block_count_search
from .._model.unusual import UnusualFaces
from . import held_out as runs
from . import tables
from .folds import Folds, with_folds
from .rated_photos import RatedPhotos
from .result import StudyResult
from .wording import Design

_BATCH = 1000


def evaluate_study(
    photos: Any,
    ratings: Any = None,
    *,
    models: Any = "accurate",
    cv: Any = 10,
    split: Any = None,
    person: Any = None,
    group: Any = None,
    rater_scores: Any = None,
    refit: bool = True,
    learning_curve: bool = True,
    random_state: int = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> StudyResult:
    """Measure how well models predict the ratings of people whom they have not seen.

    Unusable photos are left out and listed. All models get the same folds, which keep
    each person's photos together. See :doc:`/study` for the methods.

    Parameters
    ----------
    photos : Bunch, or sequence of shape (n_photos,)
        The result of :func:`~sklearn_blbp.datasets.load_rated_faces`, or photos. For a
        model that starts with a ``ColumnTransformer``, its DataFrame.
    ratings : array or DataFrame of shape (n_photos,) or (n_photos, n_traits)
        Not needed with a Bunch. NaN is a missing rating.
    models : str, estimator, or a list or dict of them, default="accurate"
        Presets, or any estimators from photos to ratings. A dict names them.
    cv : int, splitter or iterable of (train, test) pairs, default=10
        A number gives that many shuffled folds. No photo may be tested twice.
    split : str or array of shape (n_photos,), default=None
        In place of ``cv``: a column, or labels, of "train" and "test" or of folds.
    person : str or array of shape (n_photos,), default=None
        A column, or labels, of who is in each photo. By default it is guessed, as for
        the groups of :func:`check_faces`.
    group : str or array of shape (n_photos,), default=None
        A column, or labels, for each value of which the figures are given too.
    rater_scores : array of shape (n_photos, n_raters[, n_traits]), default=None
        A column of scores for each rater, with NaN where there is none. Not needed
        with a Bunch.
    refit : bool, default=True
        False scores fitted models as they stand, on all the photos or on the split's
        "test". Photos that one of this package's regressors was fitted on are left out.
    learning_curve : bool, default=True
        Whether to fit on an eighth, a quarter and half of each training set too.
    random_state : int, default=0
        Seeds the folds, the bootstrap and the learning curve.
    n_jobs : int or None, default=None
        The number of threads that find faces. -1 uses every core.
    verbose : int, default=0
        Above 0, progress bars show on standard error.

    Returns
    -------
    result : StudyResult

    See Also
    --------
    evaluate_predictions : The figures alone, for predictions that you have made.

    Examples
    --------
    >>> from sklearn_blbp.datasets import make_rated_faces
    >>> faces = make_rated_faces(24, random_state=0)
    >>> result = evaluate_study(faces, models=["paper", "accurate"], cv=3)
    >>> result.figures.preset.tolist(), result.comparisons.versus.tolist()
    (['paper', 'accurate'], ['paper'])
    """
    check_flags(refit=refit, learning_curve=learning_curve)
    seed = check_integer("random_state", random_state, 0, 2**32 - 1)
    named = _name_models(models)
    presets = {name: m if isinstance(m, str) else None for name, m in named.items()}
    estimators = {
        name: make_blbp_pipeline(model, n_jobs) if presets[name] else model
        for name, model in named.items()
    }
    columns = [c for c in map(photo_column, estimators.values()) if c is not None]
    study = RatedPhotos.of(photos, ratings, rater_scores, *columns[:1])
    for parameter, labels in (("person", person), ("group", group), ("split", split)):
        study = study.with_labels(parameter, labels)
    study = study.usable(n_jobs, verbose, guess_people=True)
    if not refit:
        study = _without_training_photos(study, estimators)
    study, folds = with_folds(study, cv, seed, trains=refit)

    held_out, curves = {}, []
    for name, model in estimators.items():
        if not refit:
            held_out[name] = runs.apply_fitted(model, study)
            continue
        total = runs.n_fits(folds, learning_curve)
        with tqdm(desc=name, total=total, unit="fit", disable=not verbose) as bar:
            full = held_out[name] = runs.cross_validate(model, study, folds, bar)
            if learning_curve:
                curves.append(runs.learning_curve(model, study, folds, full, seed, bar))
                curves[-1].insert(1, "preset", name)

    reliability, raters, more_raters = tables.rater_tables(study, seed)
    has_paper = "paper" in presets.values()
    return StudyResult(
        figures=tables.figures_table(study, held_out, seed),
        predictions=tables.predictions_table(study, held_out, folds),
        comparisons=tables.comparisons_table(study, held_out, seed),
        reliability=reliability,
        raters=raters,
        more_raters=more_raters,
        learning_curve=tables.stacked(curves),
        views=tables.views_table(study, held_out),
        left_out=study.left_out,
        block_counts=_search(study, folds, n_jobs) if has_paper else None,
        _design=Design(study, folds, estimators, presets, held_out, refit, seed),
    )


def _name_models(models: Any) -> dict[str, Any]:
    if isinstance(models, str | BaseEstimator):
        models = [models]
    if not isinstance(models, Mapping):
        names = [
            m if isinstance(m, str) else type(regressor_of(m)).__name__ for m in models
        ]
        models = {
            f"{name} {place}" if names.count(name) > 1 else name: model
            for place, (name, model) in enumerate(zip(names, models, strict=True), 1)
        }
    if not models:
        raise ValueError("models must hold at least one preset or estimator.")
    return {str(name): model for name, model in models.items()}


def _without_training_photos(study: RatedPhotos, models: dict[str, Any]) -> RatedPhotos:
    for model in models.values():
        check_is_fitted(model)
        if has_own_regressor(model):
            known, batches = UnusualFaces(model), gen_batches(len(study.photos), _BATCH)
            seen, alike = np.hstack(
                [known.overlap(study.input_for(model, b)) for b in batches]
            )
            is_alike = study.labels("alike") if "@alike" in study.columns else False
            study = study.with_labels("alike", alike | is_alike)
            study = study.without(np.where(seen, "the model was fitted on it", ""))
            if seen.any() and len(study.photos) < 3:
                raise ValueError(
                    f"The model was fitted on {seen.sum()} of these {len(seen)} "
                    "photos, so its figures would mean nothing. Give photos that it "
                    "has not seen, or cross-validate its preset."
                )
    return study


def _search(study: RatedPhotos, folds: Folds, n_jobs: int | None) -> Any:
    """Search the block counts, on the folds whose r can be computed."""
    is_rated = study.ratings.notna().to_numpy()
    usable = [
        (train, test)
        for train, test in folds
        if is_rated[test].sum(axis=0).max() > 1 and is_rated[train].any(axis=0).all()
    ]
    if not usable:
        return None
    search = make_block_count_search(usable, n_jobs)
    return search.fit(study.photos.tolist(), study.ratings.to_numpy())
