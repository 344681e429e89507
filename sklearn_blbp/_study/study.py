"""A whole study in one call."""

from collections.abc import Mapping
from typing import Any

from sklearn.base import BaseEstimator
from tqdm import tqdm

from .._core.messages import ParameterError
from .._core.validation import check_choice, check_flags, check_integer
from .._metrics.predictions import FEWEST_FOR_R
from .._model.parts import photo_input, regressor_of
from .._model.presets import PRESETS, make_blbp_pipeline, make_block_count_search
from .covariates import BASELINE, make_baseline
from .folds import Folds, make_folds, with_folds
from .held_out import Candidate, apply_fitted, cross_validate
from .procedure import describe_procedure
from .rated_photos import RatedPhotos
from .result import StudyResult
from .seen_photos import without_training_photos
from .tables import make_tables


def evaluate_study(
    photos: Any,
    ratings: Any = None,
    *,
    models: Any = "accurate",
    cv: Any = 10,
    split: Any = None,
    person: Any = None,
    group: Any = None,
    covariates: Any = None,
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
        A column, or labels, of groups such as the sexes. Each group gets its own
        figures, and the groups are compared.
    covariates : str, list of str, or DataFrame of shape (n_photos, n), default=None
        Columns, or their values, such as sex and age. They add a linear model called
        "covariates" that sees no photo, and each model is compared with it.
    rater_scores : array of shape (n_photos, n_raters[, n_traits]), default=None
        A column of scores for each rater, with NaN where there is none. Not needed
        with a Bunch.
    refit : bool, default=True
        False scores fitted models as they stand, on all the photos or on the split's
        "test". Photos that a model was fitted on, and copies of them, are left out.
    learning_curve : bool, default=True
        Whether to fit on an eighth, a quarter and half of each training set too.
    random_state : int, default=0
        Seeds the folds and the learning curve.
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
    columns = (photo_input(model)[1] for model in named.values())
    column = next((name for name in columns if name is not None), None)
    study = RatedPhotos.of(photos, ratings, rater_scores, column)
    study = study.with_labels(person=person, group=group, split=split)
    study = study.with_covariates(covariates)
    _check_models(named, study, refit)
    study = study.usable(n_jobs, verbose, guess_people=True)
    if not refit:
        study = without_training_photos(study, named)
    study, folds = with_folds(study, cv, seed, trains=refit)

    held_out = {}
    for name, candidate in _candidates(named, study, n_jobs).items():
        if not refit:
            held_out[name] = apply_fitted(candidate.model, study, folds)
            continue
        curve_seed = seed if learning_curve and name in named else None
        with tqdm(desc=name, total=len(folds), unit="fold", disable=not verbose) as bar:
            held_out[name] = cross_validate(candidate, study, folds, curve_seed, bar)

    return StudyResult(
        **make_tables(study, folds, held_out),
        left_out=study.left_out,
        omitted=study.omitted,
        block_counts=_search(study, folds, seed, n_jobs)
        if "paper" in named.values()
        else None,
        maps={
            (trait, name): found
            for column, trait in enumerate(study.ratings)
            for name, result in held_out.items()
            if (found := result.drivers.mean_map(column))
        },
        procedure=describe_procedure(study, folds, named, refit, seed),
        photos=study.photos,
    )


def _check_models(models: dict[str, Any], study: RatedPhotos, refit: bool) -> None:
    """Refuse models that cannot be run, before any face is looked for."""
    for preset in (model for model in models.values() if isinstance(model, str)):
        check_choice("preset", preset, PRESETS)
        if not refit:
            raise ValueError(f"refit=False needs fitted models; got {preset!r}.")
    if study.covariates is not None and not refit:
        raise ParameterError(
            "{covariates} adds a model that must be fitted on training photos, so it "
            "cannot be used when a fitted model is scored as it stands."
        )
    if study.covariates is not None and BASELINE in models:
        raise ValueError(f"With covariates, no model may be called {BASELINE!r}.")


def _candidates(
    models: dict[str, Any], study: RatedPhotos, n_jobs: int | None
) -> dict[str, Candidate]:
    candidates = {}
    for name, model in models.items():
        X = study.input_for(model)
        if isinstance(model, str):
            pipeline = make_blbp_pipeline(model, n_jobs)
            candidates[name] = Candidate(pipeline[-1], X, features=pipeline[:-1])
        else:
            candidates[name] = Candidate(model, X)
    if (table := study.covariates) is not None:
        candidates[BASELINE] = Candidate(make_baseline(table), table)
    return candidates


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


def _search(study: RatedPhotos, folds: Folds, seed: int, n_jobs: int | None) -> Any:
    """Search the block counts, on folds that are large enough for an r."""
    n_large_folds = len(set(study.people)) // FEWEST_FOR_R
    if 1 < n_large_folds < len(folds) and study.split is None:
        folds = make_folds(n_large_folds, study.people, seed)
    is_rated = study.ratings.notna().to_numpy()
    usable = [
        (train, test)
        for train, test in folds
        if is_rated[test].sum(axis=0).max() >= FEWEST_FOR_R
        and is_rated[train].any(axis=0).all()
    ]
    if not usable:
        return None
    search = make_block_count_search(usable, n_jobs).set_params(refit=False)
    return search.fit(study.photos.tolist(), study.ratings.to_numpy())
