"""Find the rows of a feature matrix that probably show the same face.

Rows are compared by the cosine of their standardised features. Two groups join while
their mean cosine is higher than chance would give any pair in a set of this size.
That is average linkage, which cannot chain from face to face into one giant group.
"""

import numpy as np
from scipy.stats import median_abs_deviation
from sklearn.utils import gen_batches

_TILE = 1000  # Rows compared at once, which keeps the memory linear.
_SAMPLE = 250  # The rows whose pairs are used to measure the cosines of strangers.
_FEWEST_ROWS = 8  # With fewer rows, the cosines of strangers cannot be measured.
_LEAST_COSINE, _SURE_COSINE = 0.1, 0.95
# Look-alikes are commoner than a normal curve says. Joining them all would leave each
# fold without its nearest faces, and lower r by up to 0.04.
_MARGIN = 1.4


def group_look_alikes(features: np.ndarray, n_seeds: int | None = None) -> np.ndarray:
    """Label each row with the first row of its group.

    With ``n_seeds``, only the first so many rows are grouped among themselves, and
    each later row may join one of them. The time is then linear in the rows.
    """
    labels = np.arange(len(features))
    if len(features) < _FEWEST_ROWS:
        return labels
    directions = _directions(features)
    seeds, later = np.split(directions, [n_seeds or len(features)])
    threshold = _chance_level(directions)
    labels[: len(seeds)] = _link(seeds, threshold)
    if len(later):
        nearest, cosines = _nearest(later, seeds)
        joins = cosines > threshold
        labels[len(seeds) :][joins] = labels[nearest[joins]]
    return labels


def have_look_alikes(rows: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Mark the rows that probably show the face of one of the known rows."""
    if len(known) + len(rows) < _FEWEST_ROWS:
        return np.zeros(len(rows), bool)
    directions = _directions(np.concatenate([known, rows], dtype=np.float32))
    _, cosines = _nearest(directions[len(known) :], directions[: len(known)])
    return cosines > min(_chance_level(directions), _SURE_COSINE)


def _directions(features: np.ndarray) -> np.ndarray:
    centred = features - features.mean(axis=0, dtype=float).astype(np.float32)
    variances = np.einsum("ij,ij->j", centred, centred)
    # The floor keeps a feature that barely varies from being blown up into noise.
    centred /= np.sqrt(variances + 0.1 * variances.mean()).clip(1e-30)
    centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred)).clip(1e-30)[:, None]
    return centred


def _chance_level(directions: np.ndarray) -> float:
    """Estimate the highest cosine that a row has with any stranger."""
    sample = directions[:: len(directions) // _SAMPLE + 1]
    cosines = (sample @ sample.T)[np.triu_indices(len(sample), 1)]
    # Even unrelated rows have cosines with this SD, which is large for few features.
    least_spread = directions.shape[1] ** -0.5
    spread = max(median_abs_deviation(cosines, scale="normal"), least_spread)
    # The largest of n normal values lies about sqrt(2 ln n) deviations out.
    level = np.median(cosines) + _MARGIN * spread * np.sqrt(2 * np.log(len(directions)))
    return max(float(level), _LEAST_COSINE)


def _link(directions: np.ndarray, threshold: float) -> np.ndarray:
    """Join groups that are each other's nearest, round after round.

    The mean cosine between two groups' rows is the product of their mean directions.
    """
    labels = np.arange(len(directions))
    leaders, means, sizes = labels.copy(), directions, np.ones(len(directions))
    while len(leaders) > 1:
        nearest, cosines = _nearest(means)
        rows, is_open = np.arange(len(means)), cosines > threshold
        first = np.flatnonzero(is_open & (nearest[nearest] == rows) & (rows < nearest))
        if not len(first):
            break
        second = nearest[first]
        renamed = np.arange(len(labels))
        renamed[leaders[second]] = leaders[first]
        labels = renamed[labels]

        sizes[first] += sizes[second]
        share = (sizes[second] / sizes[first])[:, np.newaxis]
        joined = (1 - share) * means[first] + share * means[second]
        # A group with no neighbour above the threshold is finished, because the mean
        # of two other groups cannot be nearer to it than both of them.
        is_open[second], is_open[first] = False, True
        leaders, means, sizes = leaders[is_open], means[is_open], sizes[is_open]
        means[np.cumsum(is_open)[first] - 1] = joined
    return labels


def _nearest(
    rows: np.ndarray, others: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's nearest neighbour in ``others``, and their cosine.

    If ``others`` is None, the neighbour is another row of ``rows``.
    """
    nearest, cosines = np.empty(len(rows), int), np.empty(len(rows))
    for tile in gen_batches(len(rows), _TILE):
        products = rows[tile] @ (rows if others is None else others).T
        if others is None:
            np.fill_diagonal(products[:, tile], -np.inf)
        nearest[tile], cosines[tile] = products.argmax(axis=1), products.max(axis=1)
    return nearest, cosines
