"""Saving a model to a file, and loading it without running code from the file.

The file is a skops archive with one more member, a header that gives the versions.
"""

import copy
import io
import json
import os
import warnings
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import InconsistentVersionWarning

from .. import __version__
from .._core.files import atomic_write
from .archive import SCHEMA, TooLargeError, open_archive, read_member, uncompressed
from .migration import migrate_format_1
from .skops_import import skops_io
from .trusted_types import OWN_NAMES, TRUSTED_TYPES

FORMAT = 2
_HEADER = "sklearn_blbp.json"
_LIBRARIES = ("ai-edge-litert", "mediapipe", "numpy", "scikit-learn", "skops")


def save_model(model: BaseEstimator, path: str | os.PathLike[str]) -> None:
    """Write a model to a compressed file, whole or not at all.

    The file holds no photo, and ``memory`` folders are left out of it. See
    :ref:`saving` for what it does hold.

    Parameters
    ----------
    model : estimator
        An estimator, pipeline or search made of this package's and scikit-learn's
        parts. It is not changed.
    path : str or path-like
        The file to write. An old one is replaced once the new one is complete, and
        its permissions are kept. A new file can be read only by its owner.

    Raises
    ------
    ValueError
        If :func:`load_model` could not load the model again, for example because it
        holds a function or a class of your own, or is too large.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from sklearn_blbp import make_blbp_pipeline
    >>> with TemporaryDirectory() as folder:
    ...     save_model(make_blbp_pipeline(), Path(folder, "model.blbp"))
    ...     load_model(Path(folder, "model.blbp"))[-1]
    BlockNearestScoreRegressor()
    """
    if not isinstance(model, BaseEstimator):
        raise TypeError(f"model must be an estimator; got a {type(model).__name__}.")
    try:
        shareable = copy.deepcopy(model)
        _make_portable(shareable)
        archive = _pack(skops_io.dumps(shareable))
        _unpack(io.BytesIO(archive))  # Better to fail now than when it is needed.
    except MemoryError:
        raise
    except TooLargeError as error:
        raise ValueError(
            f"Cannot save the model to '{path}': {error}. Use fewer blocks or photos."
        ) from error
    except Exception as error:  # Copying a user's object can raise any kind of error.
        raise ValueError(
            f"Cannot save the model to '{path}': {error}. Use only parts of "
            "sklearn_blbp and scikit-learn. For a search, save its best_estimator_."
        ) from error
    with atomic_write(Path(path).expanduser(), private=True) as file:
        file.write(archive)


def load_model(path: str | os.PathLike[str]) -> Any:
    """Read a model that :func:`save_model` wrote.

    No code from the file is run, and only a fixed list of types is built.

    Parameters
    ----------
    path : str or path-like
        The model file.

    Returns
    -------
    model : estimator

    Raises
    ------
    FileNotFoundError
        If there is no such file.
    ValueError
        If the file is damaged, is not a model, has a newer format, holds a type that
        is not trusted, or unpacks to more than 2 GB.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from sklearn_blbp import BlockNearestScoreRegressor
    >>> model = BlockNearestScoreRegressor().fit([[9, 1], [1, 9]], [2, 4])
    >>> with TemporaryDirectory() as folder:
    ...     save_model(model, Path(folder, "model.blbp"))
    ...     load_model(Path(folder, "model.blbp")).predict([[2, 8]])
    array([4.])
    """
    file = Path(path).expanduser()
    file_format, saved_with = _read_header(file)
    same_version = saved_with.get("scikit-learn") == version("scikit-learn")
    # scikit-learn would warn for each part, so one warning for the file is given below.
    quiet = warnings.catch_warnings(
        action="ignore", category=InconsistentVersionWarning
    )
    try:
        with nullcontext() if same_version else quiet, file.open("rb") as stream:
            model = _unpack(stream)
        if file_format == 1:
            for part in _parts(model):
                if isinstance(part, BaseEstimator):
                    migrate_format_1(part)
        _make_portable(model)  # A file must not choose a folder to write faces to.
    except MemoryError:
        raise
    except TooLargeError as error:
        raise ValueError(f"Cannot load '{file}': {error}.") from error
    except Exception as error:  # A damaged file can raise any kind of error.
        raise ValueError(
            f"Cannot load '{file}': {error}. It is damaged, or needs the versions that "
            f"saved it: {saved_with}."
        ) from error
    if not same_version:
        warnings.warn(
            f"'{file}' was saved with scikit-learn {saved_with.get('scikit-learn')}, "
            f"and this is {version('scikit-learn')}. Its scikit-learn parts may behave "
            "differently.",
            stacklevel=2,
        )
    return model


def _parts(model: Any) -> Iterator[Any]:
    """Yield a model and every object within it, such as steps and grids, once each."""
    waiting, seen = [model], {}
    while waiting:
        if id(part := waiting.pop()) in seen:
            continue
        seen[id(part)] = part  # Holding it stops a later object from reusing its id.
        yield part
        if isinstance(part, BaseEstimator):
            waiting.append(vars(part))
        elif isinstance(part, dict) or _holds_objects(part):
            waiting += reversed(part.values() if isinstance(part, dict) else part)


def _make_portable(model: Any) -> None:
    """Unset every ``memory``, and replace the pandas types that skops cannot save."""
    for part in _parts(model):
        # A metadata request refers back to its estimator, and skops would loop.
        if request := getattr(part, "_metadata_request", None):
            for owned in (request, *vars(request).values()):
                if hasattr(owned, "owner"):
                    owned.owner = type(part).__name__
        if isinstance(part, dict):
            for name, value in part.items():
                if str(name).rpartition("__")[2] in ("memory", "param_memory"):
                    part[name] = [None] * len(value) if _holds_objects(value) else None
        elif _holds_objects(part):
            for index, value in enumerate(part):
                if isinstance(value, pd.Index):  # A FeatureUnion's feature names.
                    part[index] = value.to_numpy(object)


def _holds_objects(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype == object and value.ndim > 0
    return isinstance(value, list | tuple)


def _pack(skops_archive: bytes) -> bytes:
    """Compress an archive, add the header, and give our types their public names."""
    versions = {"sklearn-blbp": __version__}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):  # Some platforms have only one engine.
            versions[name] = version(name)
    packed = io.BytesIO()
    with (
        ZipFile(io.BytesIO(skops_archive)) as source,
        ZipFile(packed, "w", ZIP_DEFLATED) as target,
    ):
        target.writestr(_HEADER, json.dumps({"format": FORMAT, "versions": versions}))
        for member in source.namelist():
            content = source.read(member)
            if member == SCHEMA:
                schema = json.loads(content, object_hook=_with_public_module)
                content = json.dumps(schema).encode()
            target.writestr(member, content)
    return packed.getvalue()


def _with_public_module(node: dict[str, Any]) -> dict[str, Any]:
    is_ours = str(node.get("__module__")).startswith("sklearn_blbp.")
    if is_ours and node["__class__"] in OWN_NAMES:
        node["__module__"] = "sklearn_blbp"
    return node


def _unpack(file: BinaryIO) -> BaseEstimator:
    archive = uncompressed(open_archive(file))
    strangers = set(skops_io.get_untrusted_types(data=archive)) - set(TRUSTED_TYPES)
    if strangers:
        raise ValueError(
            f"it holds {', '.join(sorted(strangers))}, which load_model does not trust"
        )
    model = skops_io.loads(archive, trusted=TRUSTED_TYPES)
    if not isinstance(model, BaseEstimator):
        raise ValueError(f"it holds a {type(model).__name__}, and not a model")
    return model


def _read_header(path: Path) -> tuple[int, dict[str, str]]:
    """Check that this version can read the file. Return its format and versions."""
    if not path.is_file():
        fault = "is a folder" if path.is_dir() else "does not exist"
        raise FileNotFoundError(f"'{path}' {fault}. Give the file of a saved model.")
    with path.open("rb") as file:
        try:
            header = json.loads(read_member(open_archive(file), _HEADER))
            file_format, versions = int(header["format"]), dict(header["versions"])
        except TooLargeError as error:
            raise ValueError(f"Cannot load '{path}': {error}.") from error
        except Exception as error:  # A damaged file can raise any kind of error.
            raise ValueError(
                f"'{path}' is not a model saved by sklearn_blbp, or it is damaged or "
                "cut short."
            ) from error
    if file_format > FORMAT:
        raise ValueError(
            f"'{path}' has format {file_format}, but this version reads up to format "
            f"{FORMAT}. Upgrade to sklearn-blbp {versions.get('sklearn-blbp')}."
        )
    return file_format, versions
