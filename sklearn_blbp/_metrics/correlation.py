"""Correlations: plain, with bootstrap intervals, and between halves of the raters."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils import gen_batches

_BATCH_VALUES = 2**16  # Bounds the bootstrap's memory, and keeps it in cache.
_N_SPLITS = 100


def correlate(x: np.ndarray, y: np.ndarray, *, fewest: int = 3) -> np.ndarray:
    """Return Pearson's r along the last axis, or NaN where it means nothing."""
    if x.shape[-1] < fewest:  # Two points always lie on a line.
        return np.full(x.shape[:-1], np.nan)
    return np.vecdot(_standardise(x), _standardise(y)).clip(-1, 1)


def _standardise(values: np.ndarray) -> np.ndarray:
    mean = values.mean(axis=-1, keepdims=True)
    centred = values - mean
    norm = np.sqrt(np.vecdot(centred, centred))[..., np.newaxis]
    # A mean of equal ratings can differ in its last digits, and is still constant.
    varies = norm > 1e-13 * np.abs(mean) * np.sqrt(values.shape[-1])
    return centred / np.where(varies, norm, np.nan)


def bootstrap_correlations(
    rated: np.ndarray, predicted: np.ndarray, n_resamples: int, tail: float, seed: int
) -> dict[str, float]:
    """Give Pearson's and Spearman's r, each with the ends of its interval."""
    n_photos = len(rated)
    levels = [np.unique(y, return_inverse=True)[1] for y in (rated, predicted)]

    def both(samples: np.ndarray) -> np.ndarray:
        pearson = correlate(rated[samples], predicted[samples])
        spearman = correlate(*(_ranks(level[samples]) for level in levels))
        return np.array([pearson, np.where(np.isnan(pearson), np.nan, spearman)])

    figures = np.full((2, 3), np.nan)
    if not np.isnan(correlate(rated, predicted)):
        figures[:, :1] = both(np.arange(n_photos)[np.newaxis])
        random = np.random.default_rng(seed)
        draws = np.hstack(
            [
                both(random.integers(n_photos, size=(rows.stop - rows.start, n_photos)))
                for rows in gen_batches(n_resamples, _BATCH_VALUES // n_photos + 1)
            ]
        )
        draws = draws[:, ~np.isnan(draws[0])]  # A small sample can be constant.
        if draws.size:
            figures[:, 1:] = np.quantile(draws, [tail, 1 - tail], axis=1).T
    names = [r + end for r in ("pearson", "spearman") for end in ("", "_low", "_high")]
    return dict(zip(names, figures.flat, strict=True))


def _ranks(levels: np.ndarray) -> np.ndarray:
    """Rank each row by counting, which spares a sort. Ties share their mean rank."""
    cells = levels + levels.shape[1] * np.arange(len(levels))[:, np.newaxis]
    counts = np.bincount(cells.ravel(), minlength=levels.size).reshape(levels.shape)
    return (counts.cumsum(axis=1) - (counts - 1) / 2).take(cells)


def split_half_reliability(scores: csr_array, seed: int) -> float:
    """Correlate the means of random halves of the raters, corrected to all of them."""
    scores = scores[np.diff(scores.indptr) >= 2]
    counts = np.diff(scores.indptr)
    # Dealing keeps a photo's halves even, however few of the raters saw it.
    photos = np.repeat(np.arange(len(counts)), counts)
    halves = 2 * photos + (np.arange(scores.nnz) - scores.indptr[photos]) % 2
    sizes, by_rater = np.bincount(halves), scores.tocsc()
    random = np.random.default_rng(seed)

    def split() -> np.ndarray:
        shuffled = by_rater[:, random.permutation(scores.shape[1])].tocsr()
        return correlate(*(np.bincount(halves, shuffled.data) / sizes).reshape(-1, 2).T)

    defined = [r for r in (split() for _ in range(_N_SPLITS)) if not np.isnan(r)]
    r = max(float(np.mean(defined)), 0) if defined else np.nan
    return 2 * r / (1 + r)
