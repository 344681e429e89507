"""From many block features to a few, without ever holding them all."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._core.base import TakesImages
from .._core.cache import CACHE, FEATURES
from .._core.records import Face
from .._core.validation import as_samples, check_integer, check_number
from .pca_kernel import principal_axes
from .view import fit_view, is_costly, map_blocks, view_key

_FITTING_FACES = 500  # More do not change the accuracy.
_GREY_COPIES, _COSTLY_GREY_COPIES = 100, 32
_RARE = 0.1  # The share of faces under which a regressor cannot learn their kind.


class _Learnt(NamedTuple):
    mean: np.ndarray
    components: np.ndarray
    grey_shift: np.ndarray | None

    @property
    def nbytes(self) -> int:
        return 2 * self.mean.nbytes + self.components.nbytes


class BlockPCATransformer(TransformerMixin, TakesImages):
    """Run a transformer, and keep the principal components of each of its blocks.

    Faces pass through ``transformer`` in small batches, so its large intermediate
    results never exist for all faces at once. The output has a total variance of 1,
    so that views joined by a ``FeatureUnion`` weigh the same. At most 500 faces, the
    same ones on every run, are used to fit.

    Colour that one side lacks is treated as missing. Fitted on colour photos, it moves
    a grey or sepia face by the mean difference that colour makes, which it measures on
    grey copies of up to 100 faces. Fitted on grey photos, it turns every face grey. If
    each kind makes up a tenth of the training faces, it does neither.

    Parameters
    ----------
    transformer : transformer or Pipeline
        It turns faces into (n_samples, blocks, bins), or into a matrix: one block.
    n_components : int or None, default=16
        The most components to keep for each block. None keeps the features as they
        are, only centred and scaled together.
    whiten : float, default=0
        From 0, which keeps the components' variances, to 1, which makes them equal.

    Attributes
    ----------
    transformer_ : transformer or Pipeline
        The fitted copy of ``transformer``.
    mean_ : array of shape (blocks, bins)
        The mean of each block.
    components_ : array of shape (blocks, bins, n_components)
        Each block's axes, largest first, times their scales. With
        ``n_components=None``, the one scale.
    grey_shift_ : array of shape (blocks, bins), or None
        What is added to the blocks of a face without colour.
    all_grey_ : bool
        Whether every face is turned grey.

    See Also
    --------
    sklearn.decomposition.PCA : One set of components for all features.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_blbp import BlockHistogramTransformer, LBPRotTransformer
    >>> textures = np.random.default_rng(0).random((30, 16, 16))
    >>> blocks = make_pipeline(LBPRotTransformer(), BlockHistogramTransformer(2))
    >>> BlockPCATransformer(blocks, n_components=5).fit_transform(textures).shape
    (30, 20)
    """

    def __init__(
        self, transformer: Any, n_components: int | None = 16, *, whiten: float = 0
    ) -> None:
        self.transformer = transformer
        self.n_components = n_components
        self.whiten = whiten

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the transformer and each block's components.

        Parameters
        ----------
        X : sequence of shape (n_samples,)
            What ``transformer`` takes.
        y : ignored

        Returns
        -------
        self : BlockPCATransformer
        """
        n_components = self.n_components
        if n_components is not None:
            check_integer("n_components", n_components, 1)
        whiten = check_number("whiten", self.whiten, 0, 1)
        samples = as_samples(X)
        faces = [face for face in samples if face is not None] or samples
        chosen = np.random.default_rng(0).permutation(len(faces))[:_FITTING_FACES]
        faces = [faces[row] for row in sorted(chosen)]
        self.transformer_ = fit_view(self.transformer, faces)
        self.all_grey_ = bool(_lack_colour(faces).mean() > 1 - _RARE)

        def learn() -> _Learnt:
            return self._learn(faces, n_components, whiten)

        # The key names every face of the fit, so one fold's never serves another.
        names = view_key(self.transformer_), *(getattr(f, "_key", None) for f in faces)
        key = names, n_components, whiten
        learnt = CACHE.get_or_make(FEATURES, key, learn) if all(names) else learn()
        self.mean_, self.components_, self.grey_shift_ = copy.deepcopy(learnt)
        return self

    def _learn(
        self, faces: list[Any], n_components: int | None, whiten: float
    ) -> _Learnt:
        self.grey_shift_ = self._measure_grey_shift(faces)
        blocks = self._map_blocks(lambda blocks: blocks, faces)
        if (lacks_face := np.isnan(blocks[:, 0, 0])).any():
            blocks = blocks[~lacks_face]
        mean = blocks.mean(axis=0)
        blocks -= mean
        if n_components is None:
            spread = np.sqrt(np.square(blocks).sum(dtype=float) / len(blocks)) or 1
            return _Learnt(mean, np.array(1 / spread, np.float32), self.grey_shift_)
        # Components past the number of faces would be arbitrary.
        n_kept = min(n_components, blocks.shape[2], max(len(blocks) - 1, 1))
        variances, axes = principal_axes(blocks, n_kept)
        # The floor keeps whitening from blowing up a component that is only rounding.
        scales = np.maximum(variances, 1e-3 * variances.max() or 1) ** (-whiten / 2)
        scales /= np.sqrt(np.sum(variances * scales**2)) or 1
        return _Learnt(mean, axes * scales[:, np.newaxis], self.grey_shift_)

    def _measure_grey_shift(self, faces: list[Any]) -> np.ndarray | None:
        coloured = [f for f in faces if isinstance(f, Face) and not f._is_monochrome]
        if len(coloured) <= (1 - _RARE) * len(faces):
            return None
        # Choosing by content makes the folds of a study share most of their copies.
        coloured.sort(key=lambda face: crc32(face.landmarks.tobytes()))
        costly = is_costly(self.transformer_)
        chosen = coloured[: _COSTLY_GREY_COPIES if costly else _GREY_COPIES]
        colour, grey = (
            map_blocks(lambda b, _: b, self.transformer_, chosen, [flag] * len(chosen))
            for flag in (False, True)
        )
        return (colour - grey).mean(axis=0)

    def transform(self, X: Any) -> np.ndarray:
        """Return the components, block after block.

        Parameters
        ----------
        X : sequence of shape (n_samples,)
            What ``transformer`` takes.

        Returns
        -------
        components : float32 array of shape (n_samples, blocks * n_components)
            A row is NaN for a photo with no face.
        """
        check_is_fitted(self)

        def project(blocks: np.ndarray) -> np.ndarray:
            if not self.components_.ndim:
                return ((blocks - self.mean_) * self.components_).reshape(
                    len(blocks), -1
                )
            # A product for each face, so that the others cannot change its rounding.
            components = (blocks - self.mean_)[:, :, np.newaxis] @ self.components_
            return components.reshape(len(blocks), -1)

        return self._map_blocks(project, as_samples(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns like ``block3_component0``."""
        check_is_fitted(self)
        cells = np.ndindex(self.components_.shape[::2] or self.mean_.shape)
        return np.array(
            [f"block{block}_component{axis}" for block, axis in cells], object
        )

    def _slopes_by_bin(self, slopes: np.ndarray) -> np.ndarray:
        """Carry a gradient from the output back to the (blocks, bins) of the input."""
        by_block = slopes.reshape(len(self.mean_), -1)
        if not self.components_.ndim:
            return by_block * self.components_
        return (self.components_ @ by_block[..., np.newaxis])[..., 0]

    def _map_blocks(
        self, finish: Callable[[np.ndarray], np.ndarray], faces: list[Any]
    ) -> np.ndarray:
        in_grey = self._turns_grey(faces)

        def shift_and_finish(blocks: np.ndarray, rows: slice) -> np.ndarray:
            if self.grey_shift_ is not None:
                blocks[in_grey[rows]] += self.grey_shift_
            return finish(blocks)

        return map_blocks(shift_and_finish, self.transformer_, faces, in_grey.tolist())

    def _turns_grey(self, faces: list[Any]) -> np.ndarray:
        if self.all_grey_:
            return np.array([isinstance(face, Face) for face in faces])
        if self.grey_shift_ is None:
            return np.zeros(len(faces), bool)
        return _lack_colour(faces)


def _lack_colour(faces: list[Any]) -> np.ndarray:
    return np.array([isinstance(face, Face) and face._is_monochrome for face in faces])
