"""Gather a row for each rating into means, and raters' scores, for each photo."""

import warnings

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.utils import Bunch

from .cells import to_series
from .names import PhotoIndex
from .reading import Ratings
from .table import Table, varies

# Crowds rate sparsely, so photos × raters can dwarf the table itself.
MAX_RATER_SCORES = 50_000_000
_OMITTED = ["reason", "n_rows", "n_ratings", "n_raters", "n_photos"]


def gather(ratings: Ratings, index: PhotoIndex) -> Bunch:
    """Give the result of ``load_rated_faces``, with a last axis for the traits."""
    ratings.check_scale()
    table, layout = ratings.table, ratings.layout
    n_traits = len(layout.target_names)
    roles = ratings.image, ratings.score, ratings.trait, layout.rater_column
    others = [x for x in table.labels if x in layout.labels.values() and x not in roles]
    photo = ratings.item // n_traits
    frame = _describe(table, [] if layout.photo_columns else others, photo)
    for label, texts in index.table.reindex(ratings.photos).fillna("").items():
        frame[label] = to_series(texts, index.table.attrs["separator"])
    del photo  # It may be large.
    paths = np.array(index.paths)[ratings.photos]
    folders = [path.parent.relative_to(index.folder).as_posix() for path in paths]
    if set(folders) != {"."} and "subfolder" not in frame:
        frame["subfolder"] = folders

    rater, raters = ratings.number_raters()
    if rater is None:  # Nobody is named, so a photo's k-th rating goes to column k.
        rater = pd.Series(ratings.item).groupby(ratings.item).cumcount().to_numpy()
    target, n_ratings, by_rater = _average(ratings, rater, n_traits)
    if (n_repeats := len(rater) - int(n_ratings.sum())) and not layout.pool:
        warnings.warn(
            f"{n_repeats} of the ratings repeat a rater and a photo, and were "
            "averaged. If they answer different questions, keep the rows of one.",
            stacklevel=3,
        )
    raters = None if by_rater is None else raters
    matches = index.match(ratings.whole_table.values(ratings.image))
    named = {n for fits in matches.values() for n in fits}
    return Bunch(
        data=np.array(list(map(str, paths)), dtype=object),
        target=target,
        target_names=layout.target_names,
        n_ratings=n_ratings,
        frame=frame,
        rater_scores=by_rater,
        raters=raters,
        rater_frame=raters and _describe(table, others, rater),
        layout=layout,
        image_column=layout.image_column,
        score_columns=layout.score_columns,
        rater_column=layout.rater_column,
        trait_column=layout.trait_column,
        scale=layout.scale,
        questions=layout.questions,
        pooled=layout.pool,
        n_repeats=n_repeats,
        omitted=pd.DataFrame(ratings.omitted, columns=_OMITTED),
        unrated=[str(x) for n, x in enumerate(index.paths) if n not in named],
        unanswered=[str(index.paths[n]) for n in sorted(named - {*ratings.photos})],
        dropped=ratings.dropped,
        n_dropped=len(ratings.dropped),
        rows_left_out={x: np.array(y) for x, y in ratings.rows_left_out.items() if y},
    )


def _average(
    ratings: Ratings, rater: np.ndarray, n_traits: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Average by rater, then by photo and trait. Give means, counts and raters."""
    n_items, n_raters = len(ratings.photos) * n_traits, int(rater.max()) + 1
    # A sparse matrix sums repeats. The imaginary part counts them in the same pass.
    entries = ratings.scores + 1j, (ratings.item, rater)
    sums = csr_array(entries, shape=(n_items, n_raters)).tocoo()
    del entries
    means = sums.data.real / sums.data.imag
    counts = np.bincount(sums.row, minlength=n_items)
    target = np.bincount(sums.row, means, n_items) / np.where(counts, counts, np.nan)
    by_rater = None
    if n_items * n_raters > MAX_RATER_SCORES:
        message = f"rater_scores is None: it would pass {MAX_RATER_SCORES:,} cells."
        warnings.warn(message, stacklevel=4)
    elif n_raters > 1:
        by_rater = np.full((len(ratings.photos), n_raters, n_traits), np.nan)
        by_rater[sums.row // n_traits, sums.col, sums.row % n_traits] = means
    return target.reshape(-1, n_traits), counts.reshape(-1, n_traits), by_rater


def _describe(table: Table, labels: list[str], group: np.ndarray) -> pd.DataFrame:
    """Give the columns that have one value for each photo, or for each rater."""
    columns, n_groups = {}, group.max() + 1
    for label in labels:
        codes = table.codes[label].to_numpy()
        filled = codes != 0
        if not varies(codes[filled], group[filled]):
            values = np.zeros(n_groups, dtype=codes.dtype)
            values[group[filled]] = codes[filled]
            columns[label] = to_series(table.texts[values], table.separator)
    return pd.DataFrame(columns, index=pd.RangeIndex(n_groups))
