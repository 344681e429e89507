"""Split one prediction into what each part of the face contributes."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._core.records import Face
from .._core.validation import describe, trait_index
from .._features.block_layout import locate_blocks
from .._landmarks.sources import split_sample
from .._mask.face_mask import NoFaceError
from .._score.base import Attribution
from .parts import offers_of
from .views import View, faces_of, trace_views


class Explanation(NamedTuple):
    """One prediction as a sum: ``baseline + shape + other + contributions.sum()``.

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
        What the landmarks' shape adds.
    contributions : array of the shape of ``face.mask``
        What each block adds, spread evenly over its pixels.
    other : float
        What the views with no place on the face add, such as a column of ages. It is 0
        for the presets.
    views : dict of str to float
        What each view adds, by its name. These sum to the rating less the baseline.
    """

    face: Face
    rating: float
    baseline: float
    shape: float
    contributions: np.ndarray
    other: float
    views: dict[str, float]


def explain_rating(model: Any, photo: Any, *, target: int | str = 0) -> Explanation:
    """Find how much each region of a face raises or lowers its predicted rating.

    The lookup's blocks contribute their scores' distance from the mean rating. Kernel
    ridge is split by integrated gradients, from the mean features to the face's.

    Parameters
    ----------
    model : Pipeline or fitted search
        A fitted pipeline that ends in one of this package's regressors. Its views may
        be joined by a ``FeatureUnion`` or a ``ColumnTransformer``, and followed by a
        scaler, but not by a step that mixes them, such as ``PCA``. A transformer of
        your own gets a place on the map if it has a ``grid_`` of (rows, columns).
    photo : path, array, PIL image or row of a DataFrame
        One photo, a pair of a photo and its landmarks, or one row of the table that a
        ``ColumnTransformer`` takes.
    target : int or str, default=0
        The number or the name of the trait to explain, if there were several.

    Returns
    -------
    explanation : Explanation

    See Also
    --------
    plots.ContributionDisplay : Draws the result.

    References
    ----------
    Sundararajan, Taly and Yan (2017). Axiomatic attribution for deep networks. ICML.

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
    if isinstance(photo, pd.Series):
        photo = photo.to_frame().T.infer_objects()
    X = photo if isinstance(photo, pd.DataFrame) else [photo]
    if len(X) != 1:
        raise ValueError(f"photo must be one row; got {len(X)}.")
    features, views = trace_views(model, X)
    faces, regressor = faces_of(views), offers_of(model)
    target = trait_index(target, regressor.target_names_, regressor.count_traits())
    if faces and faces[0] is None:
        name = describe(split_sample(photo)[0], 0)
        raise NoFaceError(f"No face was found in {name}.")
    attribution = attribute_views(model, features, views, target)
    if not (faces and (face := faces[0]) and attribution):
        raise ValueError(
            "Only a pipeline like the presets can be explained: FaceMaskTransformer, "
            "then features that keep their views and blocks apart, then "
            "BlockNearestScoreRegressor or KernelRidgeCV."
        )

    baseline, shares, slopes = attribution
    shape, other, contributions, by_view = 0.0, 0.0, np.zeros(face.mask.shape), {}
    for view in views:
        (share,) = view.by_block(shares)
        by_view[view.name] = total = float(share.sum())
        on_face = _map(view, share, slopes, face)
        if on_face is not None:
            contributions += on_face
        elif view.is_shape:
            shape += total
        else:
            other += total
    rating = float(np.ravel(model.predict(X))[target])
    return Explanation(face, rating, baseline, shape, contributions, other, by_view)


def attribute_views(
    model: Any, features: Any, views: list[View], target: int
) -> Attribution | None:
    """Split predictions by feature, or return None if the model does not allow it."""
    regressor = offers_of(model)
    if not regressor.gives_attribution or any(view.is_mixed for view in views):
        return None
    attribution = regressor.attribute(features, target)
    # The lookup treats a flat row of features as one block, and cannot split it.
    return attribution if attribution.shares.shape[1] == features.shape[1] else None


def _map(
    view: View, shares: np.ndarray, slopes: np.ndarray | None, face: Face
) -> np.ndarray | None:
    """Spread the blocks' shares over the face, or return None if they have no place."""
    if not (view.steps and view.faces and view.faces[0] is face):
        return None
    layout, given = locate_blocks(view.steps, face)
    if layout is None or len(shares) != layout.n_blocks:
        return None
    leftward = 0
    tells_sides = layout.mirrored and hasattr(view.steps[-1], "_leftward")
    if tells_sides and view.pca and slopes is not None:
        by_bin = view.pca._slopes_by_bin(view.gain * slopes[0, view.columns])
        bins = np.reshape(view.steps[-1].transform([given]), by_bin.shape)
        leftward = view.steps[-1]._leftward(given, by_bin, bins, view.pca.mean_)
    return layout.spread(layout.share_out(shares, leftward), face)
