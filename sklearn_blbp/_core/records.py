"""What passes between the steps: faces, code maps and block histograms."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from .opencv import cv2

# In 8-bit levels. A compressed sepia photo has about 1, and a colour photo about 5.
_LEAST_COLOUR = 1.6


class Key(NamedTuple):
    """The name of a result in the cache, and the user's ``memory`` folder, if any."""

    name: Hashable
    folder: str | None = None


def derived_key(source: Any, *step: Hashable) -> Key | None:
    """Name the result of a step on ``source``. If it has no key, return None."""
    key = getattr(source, "_key", None)
    return key and Key((key.name, step), key.folder)


def _frozen(array: np.ndarray) -> np.ndarray:
    """Back the array with ``bytes``, so that not even ``setflags`` can unlock it."""
    if isinstance(array.base, bytes):
        return array
    return np.ndarray(array.shape, array.dtype, array.tobytes())


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """Read-only arrays that may have a key in the cache. A copy has no key."""

    _key: Key | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        for name, value in self._contents().items():
            if isinstance(value, np.ndarray):
                object.__setattr__(self, name, _frozen(value))

    def _contents(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name[0] != "_"}

    def _keyed(self, key: Key | None) -> Self:
        object.__setattr__(self, "_key", key)
        return self

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), tuple(self._contents().values())

    def __repr__(self) -> str:
        parts = [
            f"{name}={'×'.join(map(str, np.shape(value))) or value}"
            for name, value in self._contents().items()
            if value is not None
        ]
        return f"{type(self).__name__}({', '.join(parts)})"

    @property
    def nbytes(self) -> int:
        """The memory that the record's arrays take."""
        return sum(getattr(value, "nbytes", 0) for value in self._contents().values())


@dataclass(frozen=True, eq=False, repr=False)
class Face(Record):
    """One aligned face, read-only, as :class:`FaceMaskTransformer` returns it.

    Attributes
    ----------
    pixels : uint8 array of shape (height, width, 3)
        The RGB crop, with the eyes level. Pixels outside the mask are kept, so that
        the mask's edge is not mistaken for texture.
    mask : bool array of shape (height, width)
        True inside the face outline.
    landmarks : float32 array of shape (n_landmarks, 2)
        The x and y of each landmark in ``pixels``.
    to_photo : float array of shape (2, 3)
        The affine map from x and y in ``pixels`` to the photo.
    """

    pixels: np.ndarray
    mask: np.ndarray
    landmarks: np.ndarray
    to_photo: np.ndarray = field(default_factory=lambda: np.eye(2, 3))

    def __post_init__(self) -> None:
        _check_mask(self.mask, self.pixels.shape[:2])
        super().__post_init__()

    @cached_property
    def _fingerprint(self) -> np.ndarray:
        return fingerprint(cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY))

    @cached_property
    def _is_monochrome(self) -> bool:
        """Whether colour merely follows brightness, as in grey and sepia photos."""
        inside = self.pixels[::6, ::6][self.mask[::6, ::6]].reshape(-1, 3)
        luma = inside @ np.array([0.299, 0.587, 0.114])
        chroma = (inside[:, ::2] - luma[:, np.newaxis]) * (0.713, 0.564)  # Cr and Cb.
        curve = np.vander(luma / 255, 3)
        unexplained = chroma - curve @ np.linalg.lstsq(curve, chroma)[0]
        return bool(np.sum(unexplained**2) <= len(luma) * _LEAST_COLOUR**2)


@dataclass(frozen=True, eq=False, repr=False)
class CodeMap(Record):
    """One image's texture codes, read-only, as :class:`LBPRotTransformer` returns them.

    Attributes
    ----------
    codes : unsigned integer array of shape (height, width) or (planes, height, width)
        Each pixel's label, from 0 to ``n_codes - 1``. There is a plane for each
        channel and radius, when there are several.
    mask : bool array of shape (height, width)
        True for the pixels to count.
    n_codes : int
        The number of possible labels.
    weights : float32 array of the shape of ``codes``, or None
        Each pixel's vote. None means 1.
    mirrored : array of shape (n_codes,), or None
        The label that each label has in a left-right mirror image.
    """

    codes: np.ndarray
    mask: np.ndarray
    n_codes: int
    weights: np.ndarray | None = None
    mirrored: np.ndarray | None = None

    def __post_init__(self) -> None:
        _check_mask(self.mask, self.codes.shape[-2:])
        if self.codes.dtype.kind != "u" or self.codes.max() >= self.n_codes:
            raise ValueError(
                f"codes must be unsigned integers below n_codes={self.n_codes}."
            )
        super().__post_init__()


def fingerprint(grey: np.ndarray) -> np.ndarray:
    """Reduce a face to 8×8 grey pixels, by which its photo can be recognised."""
    return cv2.resize(grey, (8, 8), interpolation=cv2.INTER_AREA).ravel()


def full_mask(shape: tuple[int, ...]) -> np.ndarray:
    """Return a mask that is True everywhere, and takes no memory."""
    return np.ndarray(shape, bool, b"\x01", strides=(0, 0))


def _check_mask(mask: np.ndarray, shape: tuple[int, ...]) -> None:
    if mask.shape != shape or mask.dtype != bool:
        raise ValueError(
            f"mask must be bool of shape {shape}; got {mask.dtype} of {mask.shape}."
        )


class BlockArray(np.ndarray):
    """An (n, blocks, bins) array that knows the (rows, columns) of its blocks."""

    grid: tuple[int, int] | None

    @classmethod
    def of(cls, values: np.ndarray, grid: tuple[int, int]) -> "BlockArray":
        """View ``values`` as blocks that lie in ``grid``, row by row."""
        blocks = values.view(cls)
        blocks.grid = grid
        return blocks

    def __array_finalize__(self, source: Any) -> None:
        same_blocks = self.ndim == 3 and self.shape[1:2] == np.shape(source)[1:2]
        self.grid = getattr(source, "grid", None) if same_blocks else None

    def __array_wrap__(
        self, result: Any, context: Any = None, return_scalar: bool = False
    ) -> Any:
        if result.shape == self.shape:
            return super().__array_wrap__(result, context, return_scalar)
        return result[()] if return_scalar else result

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return self.of, (np.asarray(self), self.grid)
