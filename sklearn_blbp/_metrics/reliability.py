"""How well raters agree, from a sparse (photos, raters) table of their scores."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import lsqr

from .correlation import correlate

_N_SPLITS = 100


def as_sparse(scores: np.ndarray) -> csr_array:
    """Keep only the scores that were given, which may be few of a large table."""
    given = np.nonzero(~np.isnan(scores))
    return csr_array((scores[given], given), shape=scores.shape)


def split_half_reliability(scores: csr_array, seed: int) -> float:
    """Correlate the means of random halves of the raters, corrected to all of them."""
    scores = scores[np.diff(scores.indptr) >= 2]
    counts = np.diff(scores.indptr)
    # A photo's scores go to the halves in turn, so both get some, whoever saw it.
    photos = np.repeat(np.arange(len(counts)), counts)
    halves = 2 * photos + (np.arange(scores.nnz) - scores.indptr[photos]) % 2
    sizes, by_rater = np.bincount(halves), scores.tocsc()
    random = np.random.default_rng(seed)

    def split() -> np.ndarray:
        shuffled = by_rater[:, random.permutation(scores.shape[1])].tocsr()
        return correlate(*(np.bincount(halves, shuffled.data) / sizes).reshape(-1, 2).T)

    defined = [r for r in (split() for _ in range(_N_SPLITS)) if not np.isnan(r)]
    r = max(float(np.mean(defined)), 0) if defined else np.nan
    return spearman_brown(r, 2)


def spearman_brown(reliability: float, factor: float) -> float:
    """Predict the reliability of a mean over ``factor`` times as many raters."""
    return factor * reliability / (1 + (factor - 1) * reliability)


def intraclass_correlations(scores: csr_array, has_raters: bool) -> dict[str, float]:
    """Give Shrout and Fleiss's ICCs and Cronbach's alpha, with gaps allowed.

    The variances come from fitting constants (Henderson's third method), which for a
    full table is the usual analysis of variance. With gaps, k is the harmonic mean of
    the photos' numbers of ratings. Without raters, only ICC(1) is defined.
    """
    table = scores.tocoo()
    photo, rater = (np.unique(index, return_inverse=True)[1] for index in table.coords)
    values, n = table.data - table.data.mean(), table.nnz
    sizes = np.bincount(photo)
    n_photos, n_raters, k = len(sizes), rater.max() + 1, 1 / np.mean(1 / sizes)
    within_photos, within_raters = _within(values, photo), _within(values, rater)

    with np.errstate(divide="ignore", invalid="ignore"):
        noise = within_photos / (n - n_photos)
        between = values @ values - within_photos - (n_photos - 1) * noise
        one_way = between / (n - sizes @ sizes / n)
        of_photos = of_raters = error = np.nan
        if has_raters:
            residual, n_free = _two_way_residual(values, photo, rater)
            error = residual / n_free if n_free > 0 else np.nan
            of_photos = within_raters / (n - n_raters) - error
            of_raters = within_photos / (n - n_photos) - error
        return {
            "ratings_per_photo": k,
            "icc_2_1": of_photos / (of_photos + of_raters + error),
            "icc_2_k": of_photos / (of_photos + (of_raters + error) / k),
            "cronbach_alpha": of_photos / (of_photos + error / k),
            "icc_1_1": one_way / (one_way + noise),
            "icc_1_k": one_way / (one_way + noise / k),
        }


def _within(values: np.ndarray, labels: np.ndarray) -> np.float64:
    means = np.bincount(labels, values) / np.bincount(labels)
    return np.square(values - means[labels]).sum()


def _two_way_residual(
    values: np.ndarray, photo: np.ndarray, rater: np.ndarray
) -> tuple[float, int]:
    """Give the residual sum of squares and degrees of freedom of photo + rater."""
    terms = np.column_stack([photo, photo.max() + 1 + rater])
    # Columns of unit length make the iteration converge in a few steps.
    entries = np.bincount(terms.ravel())[terms.ravel()] ** -0.5
    design = csr_array((entries, terms.ravel(), 2 * np.arange(len(values) + 1)))
    constants = lsqr(design, values, atol=1e-10, btol=1e-10)[0]
    n_terms = len(constants)
    links = coo_array((np.ones(len(values)), terms.T), shape=(n_terms, n_terms))
    rank = n_terms - connected_components(links, directed=False)[0]
    return np.square(values - design @ constants).sum(), len(values) - rank


def rater_agreement(scores: csr_array, raters: list[str]) -> pd.DataFrame:
    """Correlate each rater with the mean of the others, and flag the odd ones.

    A flag needs the upper end of r's 95% interval: below 0 for "reversed", and below
    half the median rater's r for "low".
    """
    totals, sizes = scores.sum(axis=1), np.diff(scores.indptr)
    by_rater, rows = scores.tocsc(), []
    for column in np.flatnonzero(np.diff(by_rater.indptr)):
        given = slice(*by_rater.indptr[column : column + 2])
        photos, own = by_rater.indices[given], by_rater.data[given]
        shared = sizes[photos] > 1
        others = (totals[photos] - own)[shared] / (sizes[photos][shared] - 1)
        r = float(correlate(own[shared], others))
        rows.append((raters[column], shared.sum(), own.mean(), own.std(), r))
    table = pd.DataFrame(rows, columns=["rater", "n", "mean", "sd", "agreement"])
    error = 1.96 / np.sqrt((table.n - 3).clip(lower=1e-9))
    upper = np.tanh(np.arctanh(table.agreement.clip(-0.999, 0.999)) + error)
    faults = {
        "constant": (table.sd < 1e-12) & (table.n > 3),
        # Of two raters who disagree, nothing tells which is at fault.
        "reversed": (upper < 0) & (len(table) > 2),
        "low": (upper < table.agreement.median() / 2) & (len(table) > 2),
    }
    return table.assign(flag=np.select([*faults.values()], [*faults], ""))
