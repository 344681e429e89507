"""Load a folder of photos with a table of their ratings."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from .._core.messages import some_of
from ._ratings.layout import Ratings, find_ratings
from ._ratings.names import PhotoIndex
from ._ratings.per_photo import gather_attributes, gather_scores
from ._ratings.table import read_table


def load_rated_faces(
    images: str | os.PathLike[str],
    ratings: str | os.PathLike[str],
    image_column: str | None = None,
    score_column: str | Sequence[str] | None = None,
    on_missing: Literal["raise", "drop"] = "raise",
    *,
    sheet: str | None = None,
) -> Bunch:
    """Pair the photos in a folder with their ratings in a table.

    The table may have a row per photo, a row per rating, a column per rater, or
    a column per photo. The photos are not opened. See :ref:`ratings` for the
    formats, the rules that match names to photos, and the limits.

    Parameters
    ----------
    images : str or path-like
        The folder of photos. Its subfolders are searched too.
    ratings : str or path-like
        A CSV, TSV or XLSX file, or text with lines of ``name score``.
    image_column : str, default=None
        The label of the column that names the photos. By default it is found by
        comparing the table with the folder. A column with no label is called
        ``"column 1"``, ``"column 2"`` and so on.
    score_column : str or list of str, default=None
        The label of the column of ratings. For a column per rater, a list of
        labels or a pattern such as ``"judge_*"``. By default it is found from the
        labels, and doubt is an error that lists the candidates.
    on_missing : {"raise", "drop"}, default="raise"
        What to do with a rated name that has no photo. A name with no rating is
        always dropped, with a warning unless this is ``"drop"``.
    sheet : str, default=None
        The sheet of a workbook to read. By default, the one that names photos.

    Returns
    -------
    faces : :class:`~sklearn.utils.Bunch`
        The photos are in the order in which the table first names them.

        data : ndarray of str, of shape (n_photos,)
            The paths of the photos.
        target : ndarray of shape (n_photos,)
            The mean of each photo's ratings.
        frame : DataFrame of shape (n_photos, n_columns)
            The table's other columns that have one value per photo. Each is also
            a key of the Bunch, unless its label is one of the keys listed here.
        rater_scores : ndarray of shape (n_photos, n_raters) or None
            Each rater's scores, with NaN where there is none. None if the table
            has one score per photo.
        raters : list of str or None
            Who gave each column of `rater_scores`, if the table says so.
        score_columns : list of str
            The labels of the columns that the ratings came from.
        dropped : dict of str to str
            Each name that was left out, and why: ``"no photo"`` or ``"no rating"``.
        n_dropped : int
            The number of those names.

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
    path = Path(ratings).expanduser()
    if not path.is_file():
        fault = "is a folder" if path.is_dir() else "does not exist"
        raise FileNotFoundError(
            f"'{path}' {fault}. Give the CSV, TSV, XLSX or text file of ratings."
        )
    photos = PhotoIndex(Path(images).expanduser())
    try:
        table = read_table(path, photos.has, sheet)
        rows = find_ratings(table, photos, image_column, score_column)
        matches, dropped = _match_rated_names(rows, photos, on_missing)
    except ValueError as error:
        raise ValueError(f"In '{path}', {error}") from None
    if dropped and on_missing == "raise":
        warnings.warn(
            f"In '{path}', there is no rating for {some_of(dropped)}: left out.",
            stacklevel=2,
        )

    rows = rows.select(np.array([name in matches for name in rows.names]))
    photo_of_row, used = pd.factorize(np.array([matches[name] for name in rows.names]))
    scores = gather_scores(rows, photo_of_row)
    faces = Bunch(
        data=np.array([str(photos.paths[photo]) for photo in used], dtype=object),
        target=scores.mean,
        frame=gather_attributes(rows, photo_of_row, table.decimal_comma),
        rater_scores=scores.by_rater,
        raters=scores.raters,
        score_columns=rows.score_labels,
        dropped=dropped,
        n_dropped=len(dropped),
    )
    return with_frame_keys(faces)


def with_frame_keys(faces: Bunch) -> Bunch:
    """Make each column of the frame a key too, where that key is free."""
    for label, column in faces.frame.items():
        faces.setdefault(label, column.to_numpy())
    return faces


def _match_rated_names(
    rows: Ratings, photos: PhotoIndex, on_missing: str
) -> tuple[dict[str, int], dict[str, str]]:
    """Give the photo of each usable name, and the reason to drop each other one."""
    names = dict.fromkeys(rows.names)
    rated_names = set(rows.names[~np.isnan(rows.scores).all(axis=1)])
    if not rated_names:
        raise ValueError(
            f"there is no rating under {some_of(rows.score_labels)}. Fill them in, "
            "or set score_column."
        )
    matches = photos.match(names)
    rated_photos = {matches[name] for name in rated_names if name in matches}
    usable = {name: photo for name, photo in matches.items() if photo in rated_photos}
    dropped = {
        name: "no photo" if name in rated_names else "no rating"
        for name in names
        if name not in usable
    }
    unmatched = [name for name in dropped if name in rated_names]
    if unmatched and (on_missing == "raise" or not usable):
        fix = "or set on_missing to 'drop'" if usable else "and image_column"
        if not all(name.isascii() for name in unmatched):
            fix += ". If letters look garbled, save the table as XLSX or in UTF-8"
        raise ValueError(
            f"there is no photo for {len(unmatched)} of the {len(names)} names: "
            f"{some_of(unmatched)}. The photos in '{photos.folder}' are called "
            f"{some_of((path.name for path in photos.paths), 3)}. Check the names "
            f"and the folder, {fix}."
        )
    return usable, dropped
