"""Split one prediction into what each part of the face contributes."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import check_is_fitted

from .._core.records import CodeMap, Face
from .._core.validation import check_grid, check_integer, describe
from .._features.block_pca import BlockPCATransformer
from .._features.histogram import BlockHistogramTransformer, mirror_blocks
from .._features.histogram_kernel import block_of_pixel, count_codes
from .._mask.face_mask import FaceMaskTransformer, NoFaceError
from .._mask.region import FaceRegionTransformer
from .._score.kernel_ridge import KernelRidgeCV
from .._score.nearest import BlockNearestScoreRegressor


class Explanation(NamedTuple):
    """One prediction as a sum: ``baseline + shape + contributions.sum()``.

    The sum is the rating, before it is clipped to the range of the training ratings.

    Attributes
    ----------
    face : Face
        The aligned face.
    rating : float
        The prediction.
    baseline : float
        The mean training rating for the lookup. For kernel ridge, the prediction
        for the mean training features.
    shape : float
        What features with no place on the face add: the landmarks' shape.
    contributions : array of the shape of ``face.mask``
        What each block adds, spread evenly over its pixels.
    """

    face: Face
    rating: float
    baseline: float
    shape: float
    contributions: np.ndarray


def explain_rating(model: Any, photo: Any, *, target: int = 0) -> Explanation:
    """Find how much each region of a face raises or lowers its predicted rating.

    The lookup's blocks contribute their scores' distance from the mean rating. Kernel
    ridge is split by integrated gradients, from the mean features to the face's.

    Parameters
    ----------
    model : Pipeline or fitted search
        A fitted pipeline that is built like one of the presets.
    photo : path, array or PIL image
        One photo, or a pair of a photo and its landmarks.
    target : int, default=0
        Which column of the ratings to explain, if there were several.

    Returns
    -------
    explanation : Explanation

    Examples
    --------
    >>> from sklearn_blbp import datasets, make_blbp_pipeline
    >>> faces = datasets.make_rated_faces(10, random_state=0)
    >>> model = make_blbp_pipeline().fit(faces.data[1:], faces.target[1:])
    >>> why = explain_rating(model, faces.data[0])
    >>> bool(np.isclose(why.baseline + why.contributions.sum(), why.rating))
    True
    """
    check_is_fitted(model)
    model = getattr(model, "best_estimator_", model)
    split = _splitter(model)
    (face,) = model[0].transform([photo])
    if face is None:
        raise NoFaceError(f"No face was found in {describe(photo, 0)}.")
    features = model[1:-1].transform([face])
    ratings = model[-1].predict(features).ravel()
    target = check_integer("target", target, 0, len(ratings) - 1)
    return Explanation(
        face, float(ratings[target]), *split(model, face, features, target)
    )


def _splitter(model: Any) -> Any:
    if isinstance(model, Pipeline) and isinstance(model[0], FaceMaskTransformer):
        if isinstance(model[-1], BlockNearestScoreRegressor) and model[-1].grid_:
            return _split_lookup
        views = [
            view
            for _, view in getattr(model[1], "transformer_list", ())
            if view != "drop"
        ]
        is_union = len(model) == 3 and isinstance(model[1], FeatureUnion)
        if (
            is_union
            and isinstance(model[2], KernelRidgeCV)
            and all(isinstance(view, BlockPCATransformer) for view in views)
        ):
            return _split_kernel_ridge
    raise ValueError(
        "Only a pipeline like the presets can be explained: FaceMaskTransformer, then "
        "either blocks and BlockNearestScoreRegressor, or a FeatureUnion of "
        "BlockPCATransformer and KernelRidgeCV."
    )


def _split_lookup(
    model: Pipeline, face: Face, blocks: np.ndarray, target: int
) -> tuple[float, float, np.ndarray]:
    lookup = model[-1]
    scores = lookup.match_blocks(blocks).scores.reshape(*lookup.grid_, -1)[..., target]
    mean, slope, intercept = (
        np.ravel(value)[target % np.size(value)]
        for value in (lookup.mean_rating_, lookup.slope_, lookup.intercept_)
    )
    shares = np.nan_to_num(slope * (scores - mean) / np.isfinite(scores).sum())
    if getattr(model[-2], "mirror", False):
        shares = _unfold(shares / 2, shares / 2, model[-2])
    return float(slope * mean + intercept), 0.0, _paint(shares, model[1:-1], face)


def _split_kernel_ridge(
    model: Pipeline, face: Face, features: np.ndarray, target: int
) -> tuple[float, float, np.ndarray]:
    union, features = model[1], np.asarray(features)[0]
    baseline, slopes = model[2]._mean_slopes(features, target)
    shape, contributions = 0.0, np.zeros(face.mask.shape)
    for name, view in union.transformer_list:
        if view == "drop":
            continue
        n_blocks, _, n_components = view.components_.shape
        own, slopes = np.split(slopes, [n_blocks * n_components])
        own = own.reshape(n_blocks, n_components, 1) * (
            union.transformer_weights or {}
        ).get(name, 1)
        bin_slopes, steps = (view.components_ @ own)[..., 0], view.transformer_
        bins = np.reshape(steps.transform([face]), view.mean_.shape)
        if isinstance(steps, Pipeline) and isinstance(
            steps[-1], BlockHistogramTransformer
        ):
            (code_map,) = steps[:-1].transform([face])
            shares = _block_shares(bin_slopes, bins, view.mean_, steps[-1], code_map)
            contributions += _paint(shares, steps, face)
        else:
            shape += float(np.sum(bin_slopes * (bins - view.mean_)))
    return baseline, shape, contributions


def _block_shares(
    slopes: np.ndarray,
    bins: np.ndarray,
    mean: np.ndarray,
    step: BlockHistogramTransformer,
    code_map: CodeMap,
) -> np.ndarray:
    """Sum ``slopes * (bins - mean)`` by block. Votes part a mirrored pair."""
    slopes, bins, mean = (
        array.reshape(*step.grid_, -1) for array in (slopes, bins, mean)
    )
    if not step.mirror:
        return (slopes * (bins - mean)).sum(axis=2)
    if (
        step.normalise
    ):  # Votes add up before the square root, and a - b = (a² - b²) / (a + b).
        slopes, bins, mean = slopes / np.maximum(bins + mean, 1e-12), bins**2, mean**2
    votes = count_codes(code_map, check_grid(step.n_blocks), step.overlap)
    left, right = (
        side[:, : step.grid_[1]] for side in (votes, mirror_blocks(votes, code_map))
    )
    halves = (
        bins * side / np.maximum(left + right, 1e-12) - mean / 2
        for side in (left, right)
    )
    left, right = ((slopes * half).sum(axis=2) for half in halves)
    return _unfold(left, right, step)


def _unfold(
    left: np.ndarray, right: np.ndarray, step: BlockHistogramTransformer
) -> np.ndarray:
    shares = np.zeros(check_grid(step.n_blocks))
    shares[:, : left.shape[1]] += left
    shares[:, -right.shape[1] :] += right[:, ::-1]
    return shares


def _paint(shares: np.ndarray, steps: Pipeline, face: Face) -> np.ndarray:
    """Spread each block's share over its pixels, in the frame of the whole face."""
    region = (
        steps[0].transform([face])[0]
        if isinstance(steps[0], FaceRegionTransformer)
        else face
    )
    left, top = np.rint(face.landmarks[0] - region.landmarks[0]).astype(int)
    rows, columns = map(block_of_pixel, region.mask.shape, shares.shape)
    areas = np.outer(np.bincount(rows)[rows], np.bincount(columns)[columns])
    canvas = np.zeros(face.mask.shape)
    canvas[top : top + len(rows), left : left + len(columns)] = (
        shares[np.ix_(rows, columns)] / areas
    )
    return canvas
