"""From code maps to a histogram for each block."""

from typing import Any

import numpy as np

from .._core.base import BlockTransformer, Work
from .._core.cache import map_cached
from .._core.records import CodeMap, Face
from .._core.validation import as_records, check_flags, check_grid, first_record
from .block_layout import BlockLayout, output_grid
from .histogram_kernel import count_codes


class BlockHistogramTransformer(BlockTransformer):
    """Cut each code map into a grid, and count the codes in each block.

    Each pixel inside the mask is counted once, in the block that holds its centre.
    Maps may differ in size, and need not divide evenly.

    Parameters
    ----------
    n_blocks : int or (int, int), default=8
        The blocks per side, or (rows, columns), each from 1 to 256.
    flatten : bool, default=False
        Whether to return a 2-D matrix with feature names, for other scikit-learn
        estimators, in place of the 3-D array of the per-block lookup.
    overlap : bool, default=False
        Whether blocks taper into their neighbours, so that a small shift changes
        little. Along each axis, a pixel gives 1/4 of its vote to the nearer one.
    mirror : bool, default=False
        Whether to average with the left-right mirror image. Both halves are then
        equal, so only the left columns, with the middle one, are returned.
    normalise : bool, default=False
        Whether to return the square root of each bin's share of all the image's
        votes. Euclidean distances between images are then Hellinger distances.

    Attributes
    ----------
    grid_ : (int, int)
        The rows and columns of the blocks that are returned.
    n_bins_ : int
        The length of one block's histogram: the codes, plane after plane.

    See Also
    --------
    LBPRotTransformer : Makes the code maps.
    BlockNearestScoreRegressor : Rates a face from these blocks.

    Examples
    --------
    >>> codes = np.array([[0, 0, 1, 2], [0, 1, 2, 2]], np.uint8)
    >>> code_map = CodeMap(codes, np.ones((2, 4), bool), n_codes=3)
    >>> BlockHistogramTransformer(n_blocks=(1, 2)).fit_transform([code_map]).tolist()
    [[[3.0, 1.0, 0.0], [0.0, 1.0, 3.0]]]
    """

    _work = Work.PER_IMAGE

    def __init__(
        self,
        n_blocks: int | tuple[int, int] = 8,
        flatten: bool = False,
        *,
        overlap: bool = False,
        mirror: bool = False,
        normalise: bool = False,
    ) -> None:
        self.n_blocks = n_blocks
        self.flatten = flatten
        self.overlap = overlap
        self.mirror = mirror
        self.normalise = normalise

    def _fit(self, X: Any) -> None:
        check_flags(
            flatten=self.flatten,
            overlap=self.overlap,
            mirror=self.mirror,
            normalise=self.normalise,
        )
        self.grid_ = output_grid(check_grid(self.n_blocks), self.mirror)
        first = first_record(as_records(X, CodeMap, "LBPRotTransformer"))
        self.n_bins_ = first.n_codes * (first.codes.size // first.mask.size)

    def transform(self, X: Any) -> np.ndarray:
        """Return the counts of each block, row by row.

        Parameters
        ----------
        X : sequence of CodeMap, of shape (n_samples,)
            The output of :class:`LBPRotTransformer`.

        Returns
        -------
        counts : float32 array of shape (n_samples, blocks, bins)
            Of shape (n_samples, blocks * bins) with ``flatten``. A row is NaN for a
            photo with no face.
        """
        self._check_fitted()
        grid = check_grid(self.n_blocks)

        def count(code_map: CodeMap) -> np.ndarray:
            votes = count_codes(code_map, grid, self.overlap)
            if self.mirror:
                half = np.s_[:, : self.grid_[1]]
                votes = (votes[half] + _mirror_blocks(votes, code_map)[half]) / 2
            if self.normalise:
                votes = np.sqrt(votes / (votes.sum() or 1))
            return votes.reshape(-1, votes.shape[2])

        code_maps = as_records(X, CodeMap, "LBPRotTransformer")
        step = ("histogram", grid, self.overlap, self.mirror, self.normalise)
        return self._stack(map_cached(count, code_maps, *step))

    def _layout(self, region: Face) -> BlockLayout:
        return BlockLayout(region, check_grid(self.n_blocks), self.mirror)

    def _leftward(
        self, code_map: CodeMap, slopes: np.ndarray, bins: np.ndarray, mean: np.ndarray
    ) -> np.ndarray:
        """For each mirrored pair, tell how much more than half the left block adds.

        The pair adds ``slopes * (bins - mean)`` to the rating. Each bin's part is split
        between the two blocks, in proportion to their votes in that bin.
        """
        votes = count_codes(code_map, check_grid(self.n_blocks), self.overlap)
        left, right = (
            side[:, : self.grid_[1]].reshape(bins.shape)
            for side in (votes, _mirror_blocks(votes, code_map))
        )
        if self.normalise:  # Votes add up under the root: a - b = (a² - b²) / (a + b).
            bins = bins**2 / (bins + mean).clip(1e-12)
        imbalance = (left - right) / (left + right).clip(1e-12)
        return (slopes * bins * imbalance).sum(axis=1) / 2


def _mirror_blocks(blocks: np.ndarray, code_map: CodeMap) -> np.ndarray:
    """Rearrange (rows, columns, bins) into those of the left-right mirror image."""
    if code_map.mirrored is None:
        raise ValueError("mirror=True needs codes from an even n_points")
    bins = np.arange(blocks.shape[2]).reshape(-1, code_map.n_codes)
    return blocks[:, ::-1].take(bins[:, code_map.mirrored].ravel(), axis=2)
