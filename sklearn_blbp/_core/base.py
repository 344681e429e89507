"""What the steps that take images have in common."""

from enum import Enum, auto
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .records import BlockArray


class FittedParameters(BaseEstimator):
    """An estimator that refuses to run if its parameters have changed since ``fit``.

    ``fit`` calls ``_note_parameters``, and the other methods call ``_check_fitted``.
    """

    # These parameters do not affect a fitted step's results, so may change at any time.
    _free_parameters: tuple[str, ...] = ()

    def _note_parameters(self) -> None:
        self.fitted_params_ = {
            name: value
            for name, value in self.get_params(deep=False).items()
            if name not in self._free_parameters
        }

    def _check_fitted(self) -> None:
        if not hasattr(self, "fitted_params_") and get_tags(self).requires_fit:
            check_is_fitted(self, "fitted_params_")
        for name, fitted in getattr(self, "fitted_params_", {}).items():
            now = getattr(self, name)
            if now is not fitted and not np.array_equal(now, fitted):
                raise ValueError(
                    f"{type(self).__name__} was fitted with {name}={fitted!r}, which "
                    f"has changed to {now!r}. Fit again, or set it back."
                )


class Work(Enum):
    """What a step's ``transform`` does. A step declares it as ``_work``."""

    PER_IMAGE = auto()  # The result depends only on the image and the parameters.
    NETWORK = auto()  # The same, but it is slow, uses every core and caches itself.
    LEARNT = auto()  # The result also depends on the images given to ``fit``.
    UNKNOWN = auto()


def work_of(step: Any) -> Work:
    """Read a step's declaration. It is not inherited, as a subclass may do anything."""
    return vars(type(step)).get("_work", Work.UNKNOWN)


class TakesImages(FittedParameters):
    """An estimator whose X is a sequence of images, not a table of numbers."""

    # Whether the output is the landmarks' shape, and not the look of the pixels.
    _describes_shape = False

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters and the input, and set any fitted attributes.

        Parameters
        ----------
        X : sequence of shape (n_samples,)
            As for ``transform``.
        y : ignored

        Returns
        -------
        self : object
        """
        self._fit(X)
        self._note_parameters()
        return self

    def _fit(self, X: Any) -> None:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        if tags.transformer_tags:
            tags.transformer_tags.preserves_dtype = []
        return tags


class ImageTransformer(TransformerMixin, TakesImages, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A step that returns one record for each image."""

    _record_name: str

    def __init_subclass__(cls, **options: Any) -> None:
        # Records never go in a DataFrame. Each subclass has to tell scikit-learn so.
        super().__init_subclass__(auto_wrap_output_keys=None, **options)

    def set_output(self, *, transform: Any = None) -> Self:
        """Accept a pipeline's choice of container, which does not apply to records."""
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the one column of records."""
        return np.array([self._record_name], object)


class StatelessImageTransformer(ImageTransformer):
    """A step that returns records and has no fitted attributes, so needs no ``fit``."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class BlockTransformer(TransformerMixin, TakesImages):
    """A step that returns ``n_bins_`` numbers for each block of a ``grid_``."""

    flatten: bool
    grid_: tuple[int, int]
    n_bins_: int

    def set_output(self, *, transform: Any = None) -> Self:
        """Choose the container of the flat output. Blocks are always an array."""
        # scikit-learn ignores the choice unless the step has feature names right now.
        flatten, self.flatten = self.flatten, True
        try:
            return super().set_output(transform=transform)
        finally:
            self.flatten = flatten

    @available_if(lambda self: self.flatten)
    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the flat output's columns, like ``row0_column3_bin35``."""
        check_is_fitted(self)
        cells = np.ndindex(*self.grid_, self.n_bins_)
        return np.array([f"row{r}_column{c}_bin{b}" for r, c, b in cells], object)

    def _stack(self, faces: list[np.ndarray | None]) -> np.ndarray:
        """Join each face's (blocks, bins), with NaN for a photo that has no face."""
        n_blocks = self.grid_[0] * self.grid_[1]
        no_face = np.full((n_blocks, self.n_bins_), np.nan, np.float32)
        blocks = [no_face if face is None else face for face in faces]
        for _, n_bins in {block.shape for block in blocks} - {no_face.shape}:
            raise ValueError(
                f"X has {n_bins} bins per block, but this step was fitted with "
                f"{self.n_bins_}. Fit it again after changing an earlier step."
            )
        stacked = np.array(blocks)
        if self.flatten:
            return stacked.reshape(len(faces), -1)
        return BlockArray.of(stacked, self.grid_)
