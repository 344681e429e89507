"""From many block features to a few, without holding all of them in memory."""

import copy
from typing import Any

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._core.base import TakesImages, Work
from .._core.cache import FEATURES, look_up
from .._core.records import Face, Key, derived_key
from .._core.validation import as_samples, check_integer, check_number
from .colour import RARE, choose_examples, fit_imputer, impute_colour, lack_colour
from .pca_kernel import principal_axes
from .view import ViewRunner

_FITTING_FACES = 500  # More do not change the accuracy.
_GREY_COPIES, _NETWORK_GREY_COPIES = 100, 32


class BlockPCATransformer(TransformerMixin, TakesImages):
    """Run a transformer, and keep the principal components of each of its blocks.

    Faces pass through ``transformer`` in small batches, so its large intermediate
    results never exist for all faces at once. The output has a total variance of 1,
    so that views joined by a ``FeatureUnion`` weigh the same. At most 500 faces, the
    same ones on every run, are used to fit.

    Colour is treated as missing when only the training faces or only the new faces
    have it. After a fit on colour photos, the effect of colour on a grey or sepia face
    is imputed, by a regression learnt from grey copies of up to 100 faces. After a fit
    on grey photos, every face is turned grey. Neither happens if grey and colour photos
    each make up at least a tenth of the training faces.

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
    colour_imputer_ : dict of arrays, or None
        The regression that gives what colour adds to the output.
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

    _free_parameters = ("transformer", "n_components", "whiten")  # Only fit uses them.

    def __init__(
        self, transformer: Any, n_components: int | None = 16, *, whiten: float = 0
    ) -> None:
        self.transformer = transformer
        self.n_components = n_components
        self.whiten = whiten

    def _fit(self, X: Any) -> None:
        if self.n_components is not None:
            check_integer("n_components", self.n_components, 1)
        check_number("whiten", self.whiten, 0, 1)
        samples = as_samples(X)
        faces = [face for face in samples if face is not None] or samples
        chosen = np.random.default_rng(0).permutation(len(faces))[:_FITTING_FACES]
        faces = [faces[row] for row in sorted(chosen)]
        view = ViewRunner.fit(self.transformer, faces)
        self.transformer_ = view.transformer
        self.all_grey_ = bool(lack_colour(faces).mean() > 1 - RARE)

        # The key names every training face, so one fold's fit never serves another.
        names = view.name, *map(derived_key, faces)
        key = Key((names, self.n_components, self.whiten)) if all(names) else None
        learnt = look_up(FEATURES, key, lambda: self._learn(view, faces))
        self.mean_, self.components_, self.colour_imputer_ = copy.deepcopy(learnt)

    def _learn(self, view: ViewRunner, faces: list[Any]) -> tuple[Any, Any, Any]:
        """Return the mean, the components, and the colour imputer or None."""
        coloured = [f for f in faces if isinstance(f, Face) and not f._is_monochrome]
        grey_is_rare = len(coloured) > (1 - RARE) * len(faces)
        faces = coloured if grey_is_rare else faces
        blocks = view.map_blocks(np.asarray, faces, self._all_grey(faces))
        if (lacks_face := np.isnan(blocks[:, 0, 0])).any():
            blocks = blocks[~lacks_face]
        self.mean_ = blocks.mean(axis=0)
        blocks -= self.mean_
        self.components_ = _components(blocks, self.n_components, float(self.whiten))
        if not grey_is_rare:
            return self.mean_, self.components_, None
        n_copies = _NETWORK_GREY_COPIES if Work.NETWORK in view.work else _GREY_COPIES
        chosen = choose_examples(faces, n_copies)
        grey = view.map_blocks(self._project, chosen, [True] * len(chosen))
        colour = view.map_blocks(self._project, chosen, [False] * len(chosen))
        return self.mean_, self.components_, fit_imputer(grey, colour)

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
        faces, view = as_samples(X), ViewRunner(self.transformer_)
        if self.colour_imputer_ is None:
            return view.map_blocks(self._project, faces, self._all_grey(faces))
        is_grey = lack_colour(faces)
        output = view.map_blocks(self._project, faces, is_grey.tolist())
        for row in np.flatnonzero(is_grey):
            output[row] = impute_colour(self.colour_imputer_, output[row])
        return output

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns like ``block3_component0``."""
        check_is_fitted(self)
        cells = np.ndindex(self.components_.shape[::2] or self.mean_.shape)
        return np.array([f"block{b}_component{c}" for b, c in cells], object)

    def _slopes_by_bin(self, slopes: np.ndarray) -> np.ndarray:
        """Carry a gradient from the output back to the (blocks, bins) of the input."""
        by_block = slopes.reshape(len(self.mean_), -1)
        if not self.components_.ndim:
            return by_block * self.components_
        return (self.components_ @ by_block[..., np.newaxis])[..., 0]

    def _all_grey(self, faces: list[Any]) -> list[bool]:
        return [self.all_grey_ and isinstance(face, Face) for face in faces]

    def _project(self, blocks: np.ndarray) -> np.ndarray:
        centred = blocks - self.mean_
        if not self.components_.ndim:
            return (centred * self.components_).reshape(len(blocks), -1)
        # Each face is multiplied alone, so that its batch cannot change its rounding.
        return (centred[:, :, np.newaxis] @ self.components_).reshape(len(blocks), -1)


def _components(
    blocks: np.ndarray, n_components: int | None, whiten: float
) -> np.ndarray:
    """Find the scaled axes of centred blocks, which give a total variance of 1."""
    if n_components is None:
        spread = np.sqrt(np.square(blocks).sum(dtype=float) / len(blocks)) or 1
        return np.array(1 / spread, np.float32)
    # Components past the number of faces would be arbitrary.
    n_kept = min(n_components, blocks.shape[2], max(len(blocks) - 1, 1))
    variances, axes = principal_axes(blocks, n_kept)
    # The floor keeps whitening from blowing up a component that is only rounding.
    scales = np.maximum(variances, 1e-3 * variances.max() or 1) ** (-whiten / 2)
    scales /= np.sqrt(np.sum(variances * scales**2)) or 1
    return axes * scales[:, np.newaxis]
