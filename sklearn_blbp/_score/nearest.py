"""From block histograms to ratings, by the paper's per-block lookup."""

from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_is_fitted

from .._core.validation import check_choice, check_flags, check_integer
from .base import FaceRegressor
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
    slope_, intercept_ : float or array of shape (n_targets,)
        The line that is applied to the mean: 1 and 0 without ``rescale``.
    grid_ : (int, int) or None
        The rows and columns of blocks, if X declared them.
    n_features_in_ : int
        The length of X's second axis.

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

    slope_: Any
    intercept_: Any

    def __init__(
        self, n_neighbors: int = 1, metric: str = "cosine", *, rescale: bool = False
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.rescale = rescale

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the training faces' blocks and ratings.

        Parameters
        ----------
        X : array of shape (n_samples, blocks, bins) or (n_samples, bins)
            Histograms. A 2-D X is a single block.
        y : array of shape (n_samples,) or (n_samples, n_targets)
            Ratings.

        Returns
        -------
        self : BlockNearestScoreRegressor
        """
        check_choice("metric", self.metric, METRICS)
        check_flags(rescale=self.rescale)
        self.metric_, self.grid_ = self.metric, getattr(X, "grid", None)
        histograms, has_face = self._check_histograms(X, reset=True)
        self.ratings_ = self._check_ratings(y, has_face)
        self.mean_rating_ = self.ratings_[has_face].mean(axis=0)
        self.n_faces_ = int(has_face.sum())
        self._check_n_neighbors(spare=int(self.rescale))
        self._index = build_index(histograms, METRICS[self.metric_])
        self.slope_, self.intercept_ = (
            self._fit_line(histograms) if self.rescale else (1.0, 0.0)
        )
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

    def match_blocks(self, X: Any) -> BlockMatches:
        """Return each block's score, distances and matched training rows.

        Parameters
        ----------
        X : array of shape (n_samples, blocks, bins) or (n_samples, bins)
            Histograms, laid out as in ``fit``.

        Returns
        -------
        matches : BlockMatches
        """
        distances, rows = self._find(self._check_queries(X), self.n_neighbors)
        return BlockMatches(self._block_scores(rows), distances, rows)

    def _find(
        self, queries: np.ndarray, n_neighbors: int
    ) -> tuple[np.ndarray, np.ndarray]:
        return find_nearest(self._index, queries, n_neighbors, METRICS[self.metric_])

    def _block_scores(self, rows: np.ndarray) -> np.ndarray:
        ratings = self.ratings_[rows]
        ratings[rows < 0] = np.nan
        return _mean_of_present(ratings, axis=2)

    def _mean_score(
        self, queries: np.ndarray, leave_one_out: bool = False
    ) -> np.ndarray:
        n_neighbors = self.n_neighbors + leave_one_out
        values_per_query = queries.shape[1] * n_neighbors * self.ratings_[0].size
        means = []
        for batch in gen_batches(
            len(queries), max(_BATCH_VALUES // values_per_query, 1)
        ):
            _, rows = self._find(queries[batch], n_neighbors)
            if leave_one_out:
                is_self = rows == np.arange(batch.start, batch.stop)[:, None, None]
                is_self[..., -1] |= ~is_self.any(
                    axis=2
                )  # Earlier duplicates crowded it out.
                rows = np.where(is_self, -1, rows)
            means.append(_mean_of_present(self._block_scores(rows), axis=1))
        return np.concatenate(means)

    def _fit_line(self, histograms: np.ndarray) -> tuple[Any, Any]:
        held_out = self._mean_score(histograms, leave_one_out=True)
        kept = ~np.isnan(held_out.reshape(len(held_out), -1)[:, 0])
        x, y = held_out[kept], self.ratings_[kept]
        covariance = np.mean((x - x.mean(axis=0)) * y, axis=0)
        # Noise can suggest a falling line, which would turn the ranking upside down.
        rises = (covariance > 0) & (np.ptp(x, axis=0) > 1e-9 * np.ptp(y, axis=0))
        slope = np.where(rises, covariance, 1) / np.where(rises, x.var(axis=0), 1)
        return slope, y.mean(axis=0) - slope * x.mean(axis=0)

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
        check_is_fitted(self, "slope_")
        self._check_n_neighbors()
        shape, grid = getattr(X, "shape", ()), getattr(X, "grid", None)
        if len(shape) == 3:  # Before scikit-learn's check, which speaks of features.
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

    def _check_n_neighbors(self, spare: int = 0) -> None:
        if check_integer("n_neighbors", self.n_neighbors, 1) + spare > self.n_faces_:
            raise ValueError(
                f"n_neighbors={self.n_neighbors}{' with rescale' * spare} needs "
                f"{self.n_neighbors + spare} faces; got n_samples={self.n_faces_}."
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


def _mean_of_present(values: np.ndarray, axis: int) -> np.ndarray:
    """Like ``np.nanmean``, without its warning where all are NaN."""
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.where(present, values, 0).sum(axis) / present.sum(axis)


def _describe(shape: tuple[int, ...], grid: tuple[int, int] | None) -> str:
    n_blocks = "×".join(map(str, grid or shape[:1]))
    return f"{n_blocks} blocks of {shape[1]} bins"
