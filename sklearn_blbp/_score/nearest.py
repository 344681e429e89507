"""From block histograms to ratings, by the paper's per-block lookup."""

from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils import Tags, gen_batches

from .._core.validation import check_choice, check_flags, check_integer
from .base import Attribution, FaceRegressor, TrainingFaces, traits_by_weights
from .lookup_kernel import (
    METRICS,
    build_index,
    find_nearest,
    index_scaled,
    scaled_histograms,
)

_BATCH_VALUES = 2**21  # Bounds predict's working memory.


class BlockMatches(NamedTuple):
    """What each block matched. A block with no match has NaN, and the row -1.

    Attributes
    ----------
    scores : array of shape (n_samples, blocks) or (n_samples, blocks, n_targets)
        The mean rating of the block's neighbours, before any rescaling.
    distances : array of shape (n_samples, blocks, n_neighbors)
        The distance to each neighbour, nearest first.
    rows : array of shape (n_samples, blocks, n_neighbors)
        Each neighbour's row in the X that was given to ``fit``.
    """

    scores: np.ndarray
    distances: np.ndarray
    rows: np.ndarray


class BlockNearestScoreRegressor(FaceRegressor):
    r"""Give each block the rating of the training face whose same block is nearest.

    The prediction is the mean over the blocks :math:`j` that hold any face:

    .. math:: \hat y = \operatorname{mean}_j \; y_{\arg\min_i d(h_j, h_{ij})}.

    The search is exact, and ties go to the first training row. An empty block neither
    votes nor is matched. A row of NaN, for a photo with no face, is ignored by
    ``fit`` and predicted as NaN.

    Parameters
    ----------
    n_neighbors : int, default=1
        The number of nearest faces whose ratings each block averages.
    metric : str, default="cosine"
        The distance between histograms: "cosine", "hellinger", "chi2",
        "intersection" or "euclidean". All but the last ignore a block's total count
        and, for counts, range from 0 to 1.
    rescale : bool, default=False
        A mean of many lookups shrinks toward the middle of the scale. True restores
        the scale with a straight line, fitted to leave-one-out predictions of the
        training faces. Pearson's r does not change.

    Attributes
    ----------
    ratings_ : array of shape (n_samples,) or (n_samples, n_targets)
        The training ratings.
    weights_ : array of the shape of ``ratings_``
        The weight of each rating. It is 0 if the rating is missing or the photo has no
        face.
    target_names_ : list of str or None
        The traits, if y was a DataFrame or a named Series.
    slope_, intercept_ : float or array of shape (n_targets,)
        The line that is applied to the mean: 1 and 0 without ``rescale``.
    grid_ : (int, int) or None
        The rows and columns of blocks, if X declared them.
    n_features_in_ : int
        The length of X's second axis.

    See Also
    --------
    sklearn.neighbors.KNeighborsRegressor : One lookup for the whole face.

    References
    ----------
    Lu, Xiao and Chen (2016). https://doi.org/10.5220/0005670500870092

    Examples
    --------
    >>> faces = np.array([[[9, 1], [9, 1]], [[1, 9], [1, 9]]])
    >>> model = BlockNearestScoreRegressor().fit(faces, [2, 4])
    >>> half_of_each = np.array([[[8, 2], [2, 8]]])
    >>> model.predict(half_of_each)
    array([3.])
    >>> model.match_blocks(half_of_each).scores
    array([[2., 4.]])
    """

    gives_attribution = takes_gaps = True
    slope_: Any
    intercept_: Any
    ratings_: np.ndarray
    weights_: np.ndarray

    def __init__(
        self, n_neighbors: int = 1, metric: str = "cosine", *, rescale: bool = False
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.rescale = rescale

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Keep the training faces' blocks and ratings.

        Parameters
        ----------
        X : array of shape (n_samples, blocks, bins) or (n_samples, bins)
            Histograms. A 2-D X is a single block.
        y : array or DataFrame of shape (n_samples,) or (n_samples, n_targets)
            Ratings. With several traits, NaN marks a rating that is missing, and each
            trait is looked up among the faces that have its rating.
        sample_weight : array of shape (n_samples,) or of y's shape, default=None
            The weight of each rating in the means. A face whose weight is 0 is never
            matched.

        Returns
        -------
        self : BlockNearestScoreRegressor
        """
        check_choice("metric", self.metric, METRICS)
        check_flags(rescale=self.rescale)
        self.metric_, self.grid_ = self.metric, getattr(X, "grid", None)
        histograms, has_face = self._check_histograms(X, reset=True)
        self.ratings_, self.weights_ = self._check_ratings(y, has_face, sample_weight)
        self.mean_rating_ = _weighted_mean(self.ratings_, self.weights_, axis=0)
        self._check_n_neighbors()
        self._index = build_index(histograms, METRICS[self.metric_])
        self.slope_, self.intercept_ = (
            self._fit_line(histograms) if self.rescale else (1.0, 0.0)
        )
        self._note_parameters()
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the mean of each face's block scores.

        Parameters
        ----------
        X : array of shape (n_samples, blocks, bins) or (n_samples, bins)
            Histograms, laid out as in ``fit``.

        Returns
        -------
        ratings : array of shape (n_samples,) or (n_samples, n_targets)
        """
        return self._mean_score(self._check_queries(X)) * self.slope_ + self.intercept_

    def match_blocks(self, X: Any, target: int | None = None) -> BlockMatches:
        """Return each block's score, distances and matched training rows.

        Parameters
        ----------
        X : array of shape (n_samples, blocks, bins) or (n_samples, bins)
            Histograms, laid out as in ``fit``.
        target : int, default=None
            With several traits, the distances and rows are those of the faces that
            have this trait's rating. By default, of the faces that have any rating.

        Returns
        -------
        matches : BlockMatches
        """
        queries = self._check_queries(X)
        distances, rows = self._find(queries, self.n_neighbors, self._is_rated(target))
        return BlockMatches(self._block_votes(queries)[0], distances, rows)

    def attribute(self, X: Any, target: int) -> Attribution:
        """Split one trait's predictions among the blocks.

        A block's share comes from the distance of its score from the mean rating.
        """
        scores, votes = (
            np.atleast_3d(values)[..., target]
            for values in self._block_votes(self._check_queries(X))
        )
        mean, slope, intercept = (
            np.broadcast_to(value, self.count_traits())[target]
            for value in (self.mean_rating_, self.slope_, self.intercept_)
        )
        votes /= votes.sum(axis=1, keepdims=True)
        shares = slope * np.nan_to_num(scores - mean) * votes
        return Attribution(float(slope * mean + intercept), shares)

    def count_traits(self) -> int:
        """Return the number of ratings that are predicted for each photo."""
        return np.size(self.mean_rating_)

    def training_faces(self) -> TrainingFaces:
        """Return the training faces' histograms, scaled as the metric scales them."""

        def as_rows(X: Any) -> np.ndarray:
            index = build_index(self._check_queries(X), METRICS[self.metric_])
            return _as_rows(index, len(X))

        rows = _as_rows(self._index, len(self.weights_))
        return TrainingFaces(rows[self._is_rated()], as_rows)

    def _find(
        self, queries: np.ndarray, n_neighbors: int, candidates: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        metric = METRICS[self.metric_]
        return find_nearest(self._index, queries, n_neighbors, metric, candidates)

    def _block_votes(
        self, queries: np.ndarray, own_rows: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each block's score and its weight.

        With ``own_rows``, the queries are training faces, and none may match itself.
        """
        ratings, weights = (
            values.reshape(len(values), -1) for values in (self.ratings_, self.weights_)
        )
        scores, votes = np.empty((2, *queries.shape[:2], ratings.shape[1]))
        for traits in traits_by_weights(weights > 0):
            n_neighbors = self.n_neighbors + (own_rows is not None)
            _, rows = self._find(queries, n_neighbors, weights[:, traits[0]] > 0)
            if own_rows is not None:
                is_own = rows == own_rows[:, np.newaxis, np.newaxis]
                # If copies of the face pushed its own row out, drop the last match.
                is_own[..., -1] |= ~is_own.any(axis=2)
                rows = np.where(is_own, -1, rows)
            shares = weights[:, traits][rows] * (rows >= 0)[..., np.newaxis]
            scores[..., traits] = _weighted_mean(ratings[:, traits][rows], shares, 2)
            n_matches = (rows >= 0).sum(axis=2, keepdims=True)
            votes[..., traits] = shares.sum(axis=2) / n_matches.clip(1)
        shape = queries.shape[:2] + self.ratings_.shape[1:]
        return scores.reshape(shape), votes.reshape(shape)

    def _mean_score(
        self, queries: np.ndarray, leave_one_out: bool = False
    ) -> np.ndarray:
        values_per_query = queries.shape[1] * self.n_neighbors * self.ratings_[0].size
        rows, means = np.arange(len(queries)), []
        for batch in gen_batches(len(rows), max(_BATCH_VALUES // values_per_query, 1)):
            own_rows = rows[batch] if leave_one_out else None
            means.append(
                _weighted_mean(*self._block_votes(queries[batch], own_rows), 1)
            )
        return np.concatenate(means)

    def _fit_line(self, histograms: np.ndarray) -> tuple[Any, Any]:
        x = self._mean_score(histograms, leave_one_out=True)
        mean = partial(_weighted_mean, weights=self.weights_ * ~np.isnan(x), axis=0)
        dx, dy = x - mean(x), self.ratings_ - mean(self.ratings_)
        # Noise can suggest a falling line, which would turn the ranking upside down.
        rises = (mean(dx * dy) > 0) & (mean(dx**2) > 1e-18 * mean(dy**2))
        slope = np.where(rises, mean(dx * dy), 1) / np.where(rises, mean(dx**2), 1)
        return slope, mean(self.ratings_) - slope * mean(x)

    def _is_rated(self, target: int | None = None) -> np.ndarray:
        by_trait = self.weights_.reshape(len(self.weights_), -1) > 0
        return by_trait.max(axis=1) if target is None else by_trait[:, target]

    def _check_histograms(
        self, X: Any, *, reset: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        X, has_face = self._check_features(X, reset=reset, allow_nd=True)
        if X.ndim > 3 or not X.size:
            raise ValueError(
                f"Expected X of shape (n_samples, blocks, bins); got {X.shape}."
            )
        if METRICS[self.metric_].needs_counts and np.fmin.reduce(X, axis=None) < 0:
            raise ValueError(
                f"Negative values in data: metric={self.metric_!r} needs counts."
            )
        return X.reshape(len(X), -1, X.shape[-1]), has_face

    def _check_queries(self, X: Any) -> np.ndarray:
        self._check_fitted()
        shape, grid = getattr(X, "shape", ()), getattr(X, "grid", None)
        if len(shape) == 3:  # scikit-learn's own error would not mention blocks.
            self._check_layout(shape[1:], grid)
        queries, _ = self._check_histograms(X, reset=False)
        self._check_layout(queries.shape[1:], grid)
        return queries

    def _check_layout(
        self, shape: tuple[int, ...], grid: tuple[int, int] | None
    ) -> None:
        fitted = self._index.shape[::2]
        if shape != fitted or (grid and self.grid_ and grid != self.grid_):
            raise ValueError(
                f"X has {_describe(shape, grid)}, but the model was fitted on "
                f"{_describe(fitted, self.grid_)}. Use the same block layout for both."
            )

    def _check_n_neighbors(self) -> None:
        needed = check_integer("n_neighbors", self.n_neighbors, 1) + self.rescale
        if needed > (n_faces := np.count_nonzero(self.weights_, axis=0).min()):
            raise ValueError(
                f"n_neighbors={self.n_neighbors}{' with rescale' * int(self.rescale)} "
                f"needs {needed} faces; got n_samples={n_faces}."
            )

    def __getstate__(self) -> dict[str, Any]:
        # The index's layout belongs to the kernel, and may change with it.
        state = dict(super().__getstate__())
        if (index := state.pop("_index", None)) is not None:
            state["histograms_"] = scaled_histograms(index, len(self.ratings_))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if (histograms := state.pop("histograms_", None)) is not None:
            state["_index"] = index_scaled(histograms)
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.positive_only = (
            self.metric in METRICS and METRICS[self.metric].needs_counts
        )
        return tags


def _as_rows(index: np.ndarray, n_faces: int) -> np.ndarray:
    return np.nan_to_num(scaled_histograms(index, n_faces)).reshape(n_faces, -1)


def _weighted_mean(values: np.ndarray, weights: np.ndarray, axis: int) -> np.ndarray:
    """Average the values that have a weight. It is NaN where none has."""
    with np.errstate(invalid="ignore"):
        return np.where(weights, values * weights, 0).sum(axis) / weights.sum(axis)


def _describe(shape: tuple[int, ...], grid: tuple[int, int] | None) -> str:
    n_blocks = "×".join(map(str, grid or shape[:1]))
    return f"{n_blocks} blocks of {shape[1]} bins"
