"""Checks on parameters and on collections of images."""

import os
from collections.abc import Collection, Iterable, Mapping, Set
from numbers import Integral, Real
from typing import Any

import numpy as np
from PIL import Image

from .records import CodeMap, Face


def check_integer(name: str, value: Any, low: int, high: float = np.inf) -> int:
    """Return the parameter as an int, or say which range it must be in."""
    if not _is_between(value, Integral, low, high):
        span = f"from {low} to {high}" if high < np.inf else f"of at least {low}"
        raise ValueError(f"{name} must be an integer {span}; got {value!r}.")
    return int(value)


def check_number(name: str, value: Any, low: float, high: float) -> float:
    """Return the parameter as a float, or say which range it must be in."""
    if not _is_between(value, Real, low, high):
        raise ValueError(
            f"{name} must be a number from {low} to {high}; got {value!r}."
        )
    return float(value)


def _is_between(value: Any, kind: Any, low: float, high: float) -> bool:
    is_number = isinstance(value, kind) and not isinstance(value, bool)
    return is_number and low <= value <= high


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Refuse a parameter that is not one of ``choices``."""
    if not isinstance(value, str | bool | np.bool_ | None) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {listed}; got {value!r}.")


def check_flags(**flags: Any) -> None:
    """Refuse a parameter that is not True or False."""
    for name, value in flags.items():
        check_choice(name, value, (False, True))


def check_grid(n_blocks: Any) -> tuple[int, int]:
    """Return ``n_blocks`` as (rows, columns)."""
    is_pair = isinstance(n_blocks, tuple | list | np.ndarray)
    sides = tuple(n_blocks) if is_pair else (n_blocks, n_blocks)
    if len(sides) != 2:
        raise ValueError(
            f"n_blocks must be an integer or (rows, columns); got {n_blocks!r}."
        )
    rows, columns = (check_integer("n_blocks", side, 1, 256) for side in sides)
    return rows, columns


def is_path(source: Any) -> bool:
    """Tell whether the source names a file."""
    return isinstance(source, str | os.PathLike)


def describe(source: Any, row: int) -> str:
    """Name a photo in a message."""
    return os.fspath(source) if is_path(source) else f"the image in row {row}"


def as_samples(X: Any) -> list[Any]:
    """List the samples of a list, array, Series or DataFrame of images."""
    if isinstance(X, str | bytes | os.PathLike):
        raise ValueError(
            f"Expected a list of photos, but got the single path {os.fsdecode(X)!r}. "
            "Pass [path] for one photo, or a list of the files in a folder."
        )
    if isinstance(X, Image.Image | Face | CodeMap) or _is_one_image(X):
        raise ValueError(
            "Expected a list of images, but got a single image. Pass [image] for one."
        )
    is_sequence = isinstance(X, Iterable) or hasattr(X, "__array__")
    if hasattr(X, "toarray") or isinstance(X, Mapping | Set) or not is_sequence:
        raise TypeError(
            f"Expected a list or dense array of images; got {type(X).__name__}."
        )
    if hasattr(X, "__array__"):
        X = np.asarray(X)
        if X.ndim == 2 and X.shape[1] > 2:
            raise ValueError(
                "Expected one column of photos, or two of photos and landmarks; got "
                f"{X.shape[1]} columns."
            )
        if X.ndim == 2:
            X = X[:, 0] if X.shape[1] == 1 else map(tuple, X)
    samples = X.tolist() if isinstance(X, np.ndarray) and X.ndim == 1 else list(X)
    if not samples:
        raise ValueError("Expected at least one image, but X has 0 samples.")
    return samples


def as_records(X: Any, kind: type, source: str) -> list[Any]:
    """List the samples, each of which must be a ``kind`` or None (no face)."""
    samples = as_samples(X)
    for other in set(map(type, samples)) - {kind, type(None)}:
        raise TypeError(
            f"Expected the {kind.__name__} records that {source} returns; got "
            f"{other.__name__}. Put a {source} before this step."
        )
    return samples


def first_record(records: list[Any]) -> Any:
    """Return the first record that is not None."""
    first = next(filter(None, records), None)
    if first is None:
        raise ValueError(f"Cannot fit: none of the {len(records)} photos has a face.")
    return first


def as_output(records: list[Any], X: Any) -> Any:
    """Hold records in an object array, or in a Series that keeps a pandas X's index."""
    output = np.fromiter(records, object, len(records))
    if hasattr(X, "iloc"):
        import pandas as pd

        return pd.Series(output, index=X.index)
    return output


def _is_one_image(X: Any) -> bool:
    if not isinstance(X, np.ndarray) or X.dtype.kind not in "biuf":
        return False
    return X.ndim == 2 or (X.ndim == 3 and X.shape[2] in (1, 3, 4))


def as_floats(name: str, values: Any) -> np.ndarray:
    """Return numbers as floats, with NaN for what is masked or is pandas' NA."""
    try:
        if hasattr(values, "iloc"):
            values = values.astype(float)
        floats: np.ndarray = np.ma.filled(np.ma.asarray(values, float), np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    if np.isinf(floats).any():
        raise ValueError(f"{name} contains infinity.")
    return floats


def as_ratings(ratings: Any, n_photos: int) -> np.ndarray:
    """Return one or several traits' ratings as floats of shape (photos, traits)."""
    values = as_floats("ratings", ratings)
    if values.ndim not in (1, 2) or len(values) != n_photos:
        raise ValueError(
            f"ratings must have a row for each of the {n_photos} photos; got the shape "
            f"{values.shape}."
        )
    return values.reshape(n_photos, -1)


def trait_names(y: Any) -> list[str] | None:
    """Return the column names of a DataFrame or Series of ratings, or else None."""
    if hasattr(y, "columns"):
        return [str(label) for label in y.columns]
    return [str(y.name)] if getattr(y, "name", None) else None


def trait_index(target: Any, names: list[str] | None, n_traits: int) -> int:
    """Return the column of ratings that a name or a number stands for."""
    if isinstance(target, str) and names:
        check_choice("target", target, names)
        return names.index(target)
    return check_integer("target", target, 0, n_traits - 1)


def number_people(people: Any, n_photos: int, name: str = "people") -> np.ndarray:
    """Number the distinct labels. Each photo with no label counts as a new person."""
    if people is None:
        return np.arange(n_photos)
    if np.shape(people) != (n_photos,):
        raise ValueError(
            f"{name} must have shape ({n_photos},), one label for each photo; got "
            f"{np.shape(people)}."
        )
    import pandas as pd  # Slow to import, and the steps alone do not need it.

    codes, labels = pd.factorize(pd.Series(people))
    return np.where(codes < 0, len(labels) - 1 + np.cumsum(codes < 0), codes)
