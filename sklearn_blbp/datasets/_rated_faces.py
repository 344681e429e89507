"""Load a folder of photos with a table of their ratings."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from sklearn.utils import Bunch

from .._core.messages import ParameterError, some_of
from .._core.validation import check_choice
from ._ratings.cells import to_number
from ._ratings.guess import guess_layout
from ._ratings.layout import Layout
from ._ratings.names import PhotoIndex
from ._ratings.per_photo import gather
from ._ratings.reading import Ratings
from ._ratings.side_files import apply_page_settings, read_photo_table
from ._ratings.sources import Source, errors_in, read_grid


def load_rated_faces(
    images: str | os.PathLike[str],
    ratings: Source,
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
    scale: Sequence[float] | None = None,
    exclude: Mapping[str, object] | None = None,
    photo_table: Source | None = None,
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
    image_column, rater_column, trait_column : str, default=None
        The labels of the columns that name the photo, the rater and the trait. A
        column with no label is ``"column 1"``, ``"column 2"`` and so on. Those that
        you leave out are found from the table.
    score_column : str or list of str, default=None
        The label of the column of ratings. For a column per rater or per photo, a
        list of labels or a pattern such as ``"judge_*"``.
    on_missing : {"raise", "drop"}, default="raise"
        What to do with a rating whose name is empty, has no photo or fits several.
    sheet : str, default=None
        The sheet of a workbook to read. By default, the one that names photos.
    traits : str or list of str, default=None
        The traits to read: labels of columns, or values of `trait_column`. A list
        gives `target`, `n_ratings` and `rater_scores` a last axis for the traits.
    where, exclude : dict, default=None
        Keep only, or leave out, the rows that have this value in this column, or
        one of this list of values.
    pool : str or list of str, default=None
        Columns of traits or conditions to average over.
    image_pattern : str, default=None
        Where a name stands within a file's name, such as ``"DB-{name}-*-N.jpg"``.
    na_values : scalar or list, default=None
        Further codes for a missing rating, such as -99.
    described_by : str or list of str, default=None
        Columns that describe the photos, and so are never taken for the ratings.
    scale : (low, high), default=None
        Every rating inside it counts, and one outside it is an error unless it is in
        `na_values`. By default, a rating far from the others is an error.
    photo_table : str or path-like or DataFrame, default=None
        A second table, with a row for each photo, whose columns join `frame`.

    Returns
    -------
    faces : :class:`~sklearn.utils.Bunch`
        The photos are in the order in which the table first names them. Further keys
        :ref:`record how the table was read <ratings-record>`, and what was left out.

        data : ndarray of str, of shape (n_photos,)
            The paths of the photos.
        target : ndarray of shape (n_photos,) or (n_photos, n_traits)
            The mean of each photo's ratings, or NaN if it lacks that trait.
        target_names : list of str
            The traits, or else the label of the ratings.
        n_ratings : ndarray of int, of the shape of `target`
            The number of raters behind each mean.
        frame : DataFrame of shape (n_photos, n_columns)
            The other columns that have one value per photo, and ``subfolder`` if
            photos lie in subfolders. Each is also a key, unless that key is taken.
        rater_scores : ndarray of shape (n_photos, n_raters[, n_traits]) or None
            Each rater's scores, with NaN where there is none. None if the table
            has one score per photo.
        raters : list of str or None
            Who gave each column of `rater_scores`, if the table says so.
        rater_frame : DataFrame of shape (n_raters, n_columns) or None
            The other columns that have one value for each of `raters`.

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
    check_choice("on_missing", on_missing, ("raise", "drop"))
    photos = PhotoIndex(Path(images).expanduser(), image_pattern)
    stated = Layout(
        image_column=image_column,
        score_columns=_as_texts(score_column),
        rater_column=rater_column,
        trait_column=trait_column,
        traits=_as_texts(traits),
        where=_as_filter("where", where),
        exclude=_as_filter("exclude", exclude),
        pool=_as_texts(pool),
        described_by=_as_texts(described_by),
        na_values=None if na_values is None else _as_texts(na_values),
        scale=_as_scale(scale),
        on_missing=on_missing,
    )
    if photo_table is not None:
        with errors_in(photo_table):
            photos.table = read_photo_table(photo_table, photos)
    with errors_in(ratings) as source:
        grid = read_grid(ratings, photos, sheet)
        layout = guess_layout(grid, photos, stated)
        if layout.is_from_rating_page and not isinstance(ratings, pd.DataFrame):
            apply_page_settings(Path(f"{ratings}.settings.json").expanduser(), layout)
        faces = gather(Ratings(grid, layout, photos), photos)
    if faces.dropped and on_missing == "raise":
        names = some_of(faces.dropped)
        message = f"In {source}, there is no rating for {names}: left out."
        warnings.warn(message, stacklevel=2)
    faces.source = None if isinstance(ratings, pd.DataFrame) else Path(ratings).name
    if not (stated.traits and pd.api.types.is_list_like(traits)):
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


def _as_filter(name: str, given: Mapping[str, object] | None) -> dict[str, list[str]]:
    if not isinstance(given, Mapping | None):
        raise ValueError(f"{name} must be a dict of columns and values, got {given!r}.")
    return {str(label): _as_texts(values) for label, values in (given or {}).items()}


def _as_scale(scale: Any) -> tuple[float, float] | None:
    ends = [to_number(end) for end in _as_texts(scale)]
    if scale is not None and (len(ends) != 2 or not ends[0] < ends[1]):
        raise ParameterError("{scale} must be a low and a high end, got {}.", scale)
    return (ends[0], ends[1]) if ends else None
