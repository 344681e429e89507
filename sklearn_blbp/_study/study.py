"""A whole study in one call."""

from collections.abc import Mapping
from typing import Any

from sklearn.base import BaseEstimator
from tqdm import tqdm

from .._core.validation import check_flags, check_integer
from .._model.parts import photo_input, regressor_of
from .._model.presets import make_blbp_pipeline, make_block_count_search
from . import held_out as runs
from . import tables
from .folds import Folds, with_folds
from .procedure import describe_procedure
from .rated_photos import RatedPhotos
from .result import StudyResult
from .seen_photos import without_training_photos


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
        "test". Photos that a model was fitted on, and copies of them, are left out.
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
    estimators = {
        name: make_blbp_pipeline(model, n_jobs) if isinstance(model, str) else model
        for name, model in named.items()
    }
    columns = (photo_input(model)[1] for model in estimators.values())
    column = next((name for name in columns if name is not None), None)
    study = RatedPhotos.of(photos, ratings, rater_scores, column)
    study = study.with_labels(person=person, group=group, split=split)
    study = study.usable(n_jobs, verbose, guess_people=True)
    if not refit:
        study = without_training_photos(study, estimators)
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
    has_paper = "paper" in named.values()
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
        maps=tables.contribution_maps(study, held_out),
        procedure=describe_procedure(study, folds, named, refit, seed),
        photos=study.photos,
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
    search = make_block_count_search(usable, n_jobs).set_params(refit=False)
    return search.fit(study.photos.tolist(), study.ratings.to_numpy())
