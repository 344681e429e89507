"""Load a folder of photos with a table of their ratings."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from sklearn.utils import Bunch

from .._core.messages import ParameterError, some_of
from ._ratings.layout import find_ratings
from ._ratings.names import PhotoIndex
from ._ratings.per_photo import gather
from ._ratings.request import Request
from ._ratings.sources import read_file, read_frame


def load_rated_faces(
    images: str | os.PathLike[str],
    ratings: str | os.PathLike[str] | pd.DataFrame,
    image_column: str | None = None,
    score_column: str | Sequence[str] | None = None,
    on_missing: Literal["raise", "drop"] = "raise",
    *,
    sheet: str | None = None,
    traits: str | Sequence[str] | None = None,
    trait_column: str | None = None,
    rater_column: str | None = None,
    where: Mapping[str, object] | None = None,
    pool: str | Sequence[str] | None = None,
    image_pattern: str | None = None,
    na_values: object = None,
    described_by: str | Sequence[str] | None = None,
) -> Bunch:
    """Pair the photos in a folder with their ratings in a table.

    The table may have a row per photo, a row per rating, a column per rater, or
    a column per photo. The photos are not opened. See :ref:`ratings` for the
    formats, the rules that match names to photos, and the limits.

    Parameters
    ----------
    images : str or path-like
        The folder of photos. Its subfolders are searched too.
    ratings : str or path-like or DataFrame
        A CSV, TSV or XLSX file, text with lines of ``name score``, or a table that
        you have read yourself.
    image_column : str, default=None
        The label of the column that names the photos. By default it is found by
        comparing the table with the folder. A column with no label is called
        ``"column 1"``, ``"column 2"`` and so on.
    score_column : str or list of str, default=None
        The label of the column of ratings. For a column per rater, a list of
        labels or a pattern such as ``"judge_*"``. By default it is the only column
        that could hold ratings, and doubt is an error that lists the candidates.
    on_missing : {"raise", "drop"}, default="raise"
        What to do with a rating whose name is empty, has no photo or fits several.
        A name with no rating is always dropped, with a warning unless this is
        ``"drop"``.
    sheet : str, default=None
        The sheet of a workbook to read. By default, the one that names photos.
    traits : str or list of str, default=None
        The traits to read: labels of columns, or values of `trait_column`. A list
        gives `target`, `n_ratings` and `rater_scores` a last axis for the traits.
    trait_column : str, default=None
        The column that says which trait a row rates. By default, the one that
        holds `traits`.
    rater_column : str, default=None
        The column that says who rated. By default it is found from the table.
    where : dict, default=None
        Keep only the rows that have, in each of these columns, this value or one
        of this list of values.
    pool : str or list of str, default=None
        Columns of traits or conditions to average over.
    image_pattern : str, default=None
        Where a name stands within a file's name, such as ``"DB-{name}-*-N.jpg"``.
    na_values : scalar or list, default=None
        Further codes for a missing rating, such as -99. Any other value far off
        the scale is an error, unless this is an empty list.
    described_by : str or list of str, default=None
        Columns that describe the photos, and so are never taken for the ratings.

    Returns
    -------
    faces : :class:`~sklearn.utils.Bunch`
        The photos are in the order in which the table first names them.

        data : ndarray of str, of shape (n_photos,)
            The paths of the photos.
        target : ndarray of shape (n_photos,) or (n_photos, n_traits)
            The mean of each photo's ratings, or NaN if it lacks that trait.
        target_names : list of str
            The traits, or else the label of the ratings.
        n_ratings : ndarray of int, of the shape of `target`
            The number of raters behind each mean.
        frame : DataFrame of shape (n_photos, n_columns)
            The table's other columns that have one value per photo, and
            ``subfolder`` if photos lie in subfolders. Each column is also a key of
            the Bunch, unless its label is one of the keys listed here.
        rater_scores : ndarray of shape (n_photos, n_raters[, n_traits]) or None
            Each rater's scores, with NaN where there is none. None if the table
            has one score per photo.
        raters : list of str or None
            Who gave each column of `rater_scores`, if the table says so.
        score_columns : list of str
            The labels of the columns that the ratings came from.
        image_column, rater_column, trait_column : str or None
            The labels of the columns that were read as such.
        dropped : dict of str to str
            Each name that was left out, and why: ``"no photo"``, ``"no rating"``,
            ``"several photos"``, or ``"no name"`` for a key such as ``"row 7"``.
        n_dropped : int
            The number of those names.
        rows_left_out : dict of str to ndarray of int
            For each reason, the numbers of the rows that were not used.

    Raises
    ------
    FileNotFoundError
        If the table or the folder does not exist, or the folder has no photo.
    ValueError
        If the table cannot be read, or can be read in more than one way.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     Path(folder, "ana.jpg").touch()
    ...     Path(folder, "ben.jpg").touch()
    ...     table = Path(folder, "ratings.csv")
    ...     _ = table.write_text("face;age;rater 1;rater 2\\nAna;24;4,5;5\\nBen;31;3;")
    ...     faces = load_rated_faces(folder, table)
    >>> [Path(path).name for path in faces.data]
    ['ana.jpg', 'ben.jpg']
    >>> faces.target
    array([4.75, 3.  ])
    >>> faces.age
    array([24, 31])
    """
    if on_missing not in ("raise", "drop"):
        raise ValueError(f"on_missing must be 'raise' or 'drop', got {on_missing!r}.")
    if image_pattern is not None and image_pattern.count("{name}") != 1:
        raise ParameterError(
            "{image_pattern} must hold {{name}} once, got {!r}.", image_pattern
        )
    if not isinstance(where, Mapping | None):
        raise ValueError(f"where must be a dict of columns and values, got {where!r}.")
    is_frame = isinstance(ratings, pd.DataFrame)
    path = Path() if is_frame else Path(ratings).expanduser()
    if not is_frame and not path.is_file():
        fault = "is a folder" if path.is_dir() else "does not exist"
        raise FileNotFoundError(
            f"'{path}' {fault}. Give the CSV, TSV, XLSX or text file of ratings."
        )
    photos = PhotoIndex(Path(images).expanduser(), image_pattern)
    request = Request(
        image_column=image_column,
        score_columns=_as_texts(score_column),
        traits=_as_texts(traits),
        trait_column=trait_column,
        rater_column=rater_column,
        where={label: _as_texts(values) for label, values in (where or {}).items()},
        pool=_as_texts(pool),
        na_values=_as_texts(na_values),
        described_by=_as_texts(described_by),
        checks_scale=na_values is None or bool(_as_texts(na_values)),
        drops=on_missing == "drop",
    )
    source = "the DataFrame" if is_frame else f"'{path}'"
    try:
        table = read_frame(ratings) if is_frame else read_file(path, photos.has, sheet)
        rows = find_ratings(table, photos, request)
        del table  # It may be large.
        faces = gather(rows, photos, request)
    except ValueError as error:
        raise ParameterError("In {}, {}", source, error) from None
    if faces.dropped and on_missing == "raise":
        warnings.warn(
            f"In {source}, there is no rating for {some_of(faces.dropped)}: left out.",
            stacklevel=2,
        )
    if not (request.traits and pd.api.types.is_list_like(traits)):
        for key in ("target", "n_ratings", "rater_scores"):
            faces[key] = None if faces[key] is None else faces[key][..., 0]
    return with_frame_keys(faces)


def with_frame_keys(faces: Bunch) -> Bunch:
    """Add each column of the frame as a key, unless that key already exists."""
    for label, column in faces.frame.items():
        faces.setdefault(label, column.to_numpy())
    return faces


def _as_texts(values: Any) -> list[str]:
    if values is None:
        return []
    many = values if pd.api.types.is_list_like(values) else [values]
    return list(dict.fromkeys(map(str, many)))
