"""The methods that the paper compares, and its two experiments."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.utils import Bunch, check_array
from tqdm import tqdm

from ._core.validation import as_samples, number_people
from ._features.gabor import GaborTransformer
from ._features.histogram import BlockHistogramTransformer
from ._features.lbp import LBPRotTransformer
from ._mask.face_mask import FaceMaskTransformer
from ._metrics.pearson import pearson_r
from ._metrics.predictions import FEWEST_FOR_R, Predictions
from ._model.presets import make_blbp_pipeline, make_block_count_search
from ._score.nearest import BlockNearestScoreRegressor
from ._study.check import check_faces
from ._study.folds import Folds, make_folds

__all__ = ["paper_methods", "reproduce_paper"]

# The paper's Table 1: r on its own 400 faces, and on the faces of Zhang et al. (2011).
_PUBLISHED = pd.DataFrame.from_dict(
    {
        "LBP": (0.656, 0.588),
        "Block LBP": (0.744, 0.727),
        "Gabor": (0.693, 0.678),
        "BGabor": (0.739, 0.704),
        "Feature-point Gabor": (0.853, 0.837),
        "BLBP": (0.874, 0.852),
    },
    orient="index",
    columns=["paper_own_set", "paper_zhang_2011"],
)


def paper_methods(n_jobs: int | None = None) -> dict[str, Pipeline]:
    """Build the six methods of the paper's Table 1, from photos to ratings.

    The paper gives few details of the first five methods, so they have standard
    settings, which were not tuned on any data. All start from the same aligned face,
    128 pixels high. LBP has 8 points at radius 1, and 36 codes. The Gabor bank has 5
    frequencies, from 1/4 to 1/16 cycles per pixel, and 8 orientations. A lookup takes
    the rating of the one nearest training face, by cosine distance.

    "LBP"
        One histogram of the whole face, and one lookup.
    "Block LBP"
        The joined histograms of 8×8 blocks, and one lookup (Jia et al., 2014).
    "Gabor"
        The mean and standard deviation of each filter's magnitude over the whole face,
        and one lookup.
    "BGabor"
        The same features for each of 8×8 blocks, with a lookup for each block.
    "Feature-point Gabor"
        The magnitudes at 46 of MediaPipe's landmarks, or at all landmarks if you give
        your own. They are standardised, and PCA keeps 95% of their variance. Then
        scikit-learn's default ``SVR`` predicts the standardised ratings (after Mao et
        al., 2011). Every photo needs a face and exactly one rating.
    "BLBP"
        The paper's own method: ``make_blbp_pipeline()``.

    Parameters
    ----------
    n_jobs : int or None, default=None
        The number of threads that find faces. -1 uses every core.

    Returns
    -------
    methods : dict of str to Pipeline
        The unfitted pipelines, in the paper's order.

    Examples
    --------
    >>> list(paper_methods())
    ['LBP', 'Block LBP', 'Gabor', 'BGabor', 'Feature-point Gabor', 'BLBP']
    """

    def from_photos(*steps: Any) -> Pipeline:
        return make_pipeline(FaceMaskTransformer(n_jobs=n_jobs), *steps)

    def lookup(*steps: Any) -> Pipeline:
        return from_photos(*steps, BlockNearestScoreRegressor())

    return {
        "LBP": lookup(LBPRotTransformer(), BlockHistogramTransformer(n_blocks=1)),
        "Block LBP": lookup(
            LBPRotTransformer(), BlockHistogramTransformer(flatten=True)
        ),
        "Gabor": lookup(GaborTransformer(n_blocks=1)),
        "BGabor": lookup(GaborTransformer()),
        "Feature-point Gabor": from_photos(
            GaborTransformer(flatten=True, at_points=True),
            StandardScaler(),
            PCA(0.95),
            TransformedTargetRegressor(SVR(), transformer=StandardScaler()),
        ),
        "BLBP": make_blbp_pipeline(n_jobs=n_jobs),
    }


def reproduce_paper(
    photos: Any,
    ratings: Any,
    *,
    cv: Any = 10,
    groups: Any = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Bunch:
    """Run the paper's Table 1 and Figure 8 on a rated set, all on the same folds.

    Parameters
    ----------
    photos : sequence of shape (n_samples,)
        As for :class:`~sklearn_blbp.FaceMaskTransformer`. Every photo must have a
        face, which you can check with :func:`~sklearn_blbp.check_faces`.
    ratings : array of shape (n_samples,)
        The rating of each photo.
    cv : int, splitter or iterable of (train, test) pairs, default=10
        A number gives that many shuffled folds, which are the same on every call.
    groups : array of shape (n_samples,), default=None
        Photos with the same label stay in one fold, if ``cv`` is a number or a
        splitter that takes groups. By default, the labels are the groups that
        :func:`~sklearn_blbp.check_faces` finds.
    n_jobs : int or None, default=None
        The number of threads that find faces. -1 uses every core.
    verbose : int, default=0
        Above 0, progress bars show on standard error.

    Returns
    -------
    results : :class:`~sklearn.utils.Bunch`
        table : DataFrame
            A row for each of :func:`paper_methods`, and one for "Accurate preset".
            ``mean_r`` and ``sd_r`` are the mean and sample standard deviation of the
            folds' Pearson r. Small folds pull this mean down, and both columns are NaN
            if a fold has fewer than eight photos. ``paper_own_set`` and
            ``paper_zhang_2011`` are the figures published for the paper's two sets of
            faces. ``r``, ``r_low`` and ``r_high`` are the figures to report: the r
            that :doc:`the folds do not bias </statistics>`, and its 95% interval. If
            several folds test a photo, these three use the last of them.
        search : GridSearchCV
            BLBP, searched over ``n_blocks`` from 1 to 10. Its ``cv`` lists the folds.
            Its scores are means like ``mean_r``, so do not use them if that is NaN.

    Examples
    --------
    >>> from sklearn_blbp.datasets import make_rated_faces
    >>> faces = make_rated_faces(20, random_state=0)
    >>> results = reproduce_paper(faces.data, faces.target, cv=2)
    >>> list(results.table)
    ['mean_r', 'sd_r', 'paper_own_set', 'paper_zhang_2011', 'r', 'r_low', 'r_high']
    >>> len(results.search.cv_results_["params"])
    10
    """
    photos = as_samples(photos)
    ratings = check_array(ratings, ensure_2d=False, input_name="ratings")
    if ratings.shape != (len(photos),):
        raise ValueError(
            f"ratings must have shape ({len(photos)},), one for each photo; got "
            f"{ratings.shape}."
        )
    people = number_people(groups, len(photos), "groups")
    if groups is None and not isinstance(cv, Iterable):
        people = check_faces(photos, n_jobs, verbose).groups
    folds = make_folds(cv, people)
    if min((len(test) for _, test in folds), default=0) < 2:
        raise ValueError(
            "Pearson's r needs at least 2 photos in every fold. Use more photos, or "
            "fewer folds in cv."
        )
    # Find the faces before the folds do, so that one error names every bad photo.
    FaceMaskTransformer(n_jobs=n_jobs, verbose=verbose).fit_transform(photos)

    search = make_block_count_search(folds, n_jobs).fit(photos, ratings)
    # The accurate preset runs last, because its larger faces may push the other
    # methods' faces out of the cache.
    methods = paper_methods(n_jobs)
    methods["Accurate preset"] = make_blbp_pipeline("accurate", n_jobs)
    rows = {
        name: _measure(methods[name], photos, ratings, folds, people)
        for name in tqdm(methods, "Methods", unit="method", disable=not verbose)
    }
    table = pd.DataFrame.from_dict(rows, orient="index").join(_PUBLISHED)
    columns = ["mean_r", "sd_r", *_PUBLISHED, "r", "r_low", "r_high"]
    return Bunch(
        table=table.reindex(columns=columns).rename_axis("method"), search=search
    )


def _measure(
    method: Pipeline, photos: list[Any], y: np.ndarray, folds: Folds, people: np.ndarray
) -> dict[str, float]:
    """Cross-validate one method, and return its row of the table."""
    by_fold, fold = np.empty((len(folds), len(y))), np.full(len(y), -1)
    for number, (train, test) in enumerate(folds):
        model = clone(method).fit([photos[row] for row in train], y[train])
        by_fold[number], fold[test] = model.predict(photos), number
    figures = Predictions(y, by_fold, fold, people).correlation().columns("r", 0.95)
    if min(len(test) for _, test in folds) < FEWEST_FOR_R:
        return figures
    r = pd.Series(
        pearson_r(y[test], predicted[test])
        for predicted, (_, test) in zip(by_fold, folds, strict=True)
    )
    return figures | {"mean_r": r.mean(), "sd_r": r.std()}
