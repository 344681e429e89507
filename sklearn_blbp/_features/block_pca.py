"""From many block features to a few, without ever holding them all."""

from typing import Any, Self

import numpy as np
from scipy.linalg import eigh
from sklearn.base import TransformerMixin, clone
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from .._core.base import TakesImages
from .._core.threads import kernel_threads, map_threads, one_blas_thread
from .._core.validation import as_samples, check_integer, check_number

_FITTING_FACES = 500  # More do not change the accuracy.
_BATCH = 32


class BlockPCATransformer(TransformerMixin, TakesImages):
    """Run a transformer, and keep the principal components of each of its blocks.

    Faces pass through ``transformer`` in small batches, so its large intermediate
    results never exist for all faces at once. The output has a total variance of 1,
    so that views joined by a ``FeatureUnion`` weigh the same. At most 500 faces, the
    same ones on every run, are used to fit.

    Parameters
    ----------
    transformer : transformer or Pipeline
        It turns faces into (n_samples, blocks, bins), or into a matrix: one block.
    n_components : int, default=16
        The most components to keep for each block.
    whiten : float, default=0
        From 0, which keeps the components' variances, to 1, which makes them equal.

    Attributes
    ----------
    transformer_ : transformer or Pipeline
        The fitted copy of ``transformer``.
    mean_ : array of shape (blocks, bins)
        The mean of each block.
    components_ : array of shape (blocks, bins, n_components)
        Each block's axes, largest first, times their scales.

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
        self, transformer: Any, n_components: int = 16, *, whiten: float = 0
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
        check_integer("n_components", self.n_components, 1)
        whiten = check_number("whiten", self.whiten, 0, 1)
        samples = as_samples(X)
        faces = [face for face in samples if face is not None] or samples
        chosen = np.random.default_rng(0).permutation(len(faces))[:_FITTING_FACES]
        faces = [faces[row] for row in sorted(chosen)]
        self.transformer_ = clone(self.transformer).fit(faces)
        blocks = self._map_batches(lambda blocks: blocks, faces)
        blocks = blocks[~np.isnan(blocks[:, 0, 0])]
        self.mean_ = blocks.mean(axis=0)

        n_bins = blocks.shape[2]
        # Components past the number of faces would be arbitrary.
        n_kept = min(self.n_components, n_bins, max(len(blocks) - 1, 1))

        variances, axes = _principal_axes((blocks - self.mean_).swapaxes(0, 1), n_kept)
        # The floor keeps whitening from blowing up a component that is only rounding.
        scales = np.maximum(variances, 1e-3 * variances.max() or 1) ** (-whiten / 2)
        scales /= np.sqrt(np.sum(variances * scales**2)) or 1
        self.components_ = axes * scales[:, np.newaxis]
        return self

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
            # A product for each face, so that the others cannot change its rounding.
            components = (blocks - self.mean_)[:, :, np.newaxis] @ self.components_
            return components.reshape(len(blocks), -1)

        return self._map_batches(project, as_samples(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns like ``block3_component0``."""
        check_is_fitted(self)
        cells = np.ndindex(self.components_.shape[::2])
        return np.array(
            [f"block{block}_component{axis}" for block, axis in cells], object
        )

    def _map_batches(self, finish: Any, faces: list[Any]) -> np.ndarray:
        def run(batch: slice) -> np.ndarray:
            blocks = np.asarray(self.transformer_.transform(faces[batch]), np.float32)
            return finish(blocks.reshape(len(blocks), -1, blocks.shape[-1]))

        batches = list(gen_batches(len(faces), _BATCH))
        return np.concatenate(map_threads(run, batches, kernel_threads()))


def _principal_axes(blocks: np.ndarray, n_kept: int) -> tuple[np.ndarray, np.ndarray]:
    """Find the variances and axes of centred (blocks, faces, bins), largest first."""
    _, n_faces, n_bins = blocks.shape
    largest = (n_bins - n_kept, n_bins - 1)
    with one_blas_thread():
        pairs = [eigh(b.T @ b / n_faces, subset_by_index=largest) for b in blocks]
    variances, axes = (np.array(part)[..., ::-1] for part in zip(*pairs, strict=True))
    return variances.clip(0), axes
