"""Say how many plain ratings a trait's norms are worth, and how many more they need."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from .._core.messages import count
from .._metrics.reliability import Reliability, error_of_means
from .._metrics.variances import Variances
from .sources import Sources
from .weights import WeightedRatings

_MOST_MORE = 10_000


class Fit(NamedTuple):
    """What the posterior says of the rated photos as a whole."""

    sources: Sources  # Here ``panels`` is a variance, like the others.
    spectrum: np.ndarray  # The eigenvalues of the photos' likeness.
    spread: float  # The variance of the estimated scores.
    error: float  # The variance of their errors.


class Worth(NamedTuple):
    """The columns of ``Norms.worth``. NaN marks what the ratings cannot tell."""

    ratings_per_photo: float
    worth: float = np.nan
    reliability: float = np.nan
    more_for_80: float = np.nan
    more_for_90: float = np.nan
    face_share: float = np.nan


def measure_worth(weighted: WeightedRatings, fit: Fit, plain: Reliability) -> Worth:
    """Compare the norms with plain means, whose reliability is ``plain``."""
    k, (panels, noise, own, faces) = plain.ratings_per_photo, fit.sources
    # Faces and panels differ in a few broad directions, so their variance among these
    # very photos can be far from the variance that the model expects.
    expected = own + panels + faces
    photos = own + (panels + faces) / expected * (fit.spread + fit.error)
    if not (plain.reliability_low > 0 and fit.error < photos):
        return Worth(k)
    # The precision of a plain mean is that of the photos' scores, plus each rating's.
    ratings = weighted.ratings.renumbered()
    variances = Variances(photos, weighted.variances.raters, noise)
    worth = k * error_of_means(ratings, variances) * (1 / fit.error - 1 / photos)

    counts, n_with_count = np.unique(np.bincount(ratings.photo), return_counts=True)
    prior = own + panels + faces * fit.spectrum[:, np.newaxis]

    def relative_error(n_more: int) -> float:
        return np.mean(1 / (1 / prior + (counts + n_more) / noise), 0) @ n_with_count

    def more_for(reliability: float) -> int:
        allowed = (1 - reliability) * photos / fit.error * relative_error(0)
        choices = range(_MOST_MORE)
        return bisect_left(choices, True, key=lambda n: relative_error(n) <= allowed)

    reliability = 1 - fit.error / photos
    return Worth(k, worth, reliability, more_for(0.8), more_for(0.9), faces / expected)


def describe_worth(worth: Worth) -> str:
    """Put the figures into sentences."""
    if np.isnan(worth.worth):
        return (
            "These ratings are too few, or agree too little, to tell how reliable the "
            "norms are."
        )
    sentences = [
        f"The norms have a reliability of {worth.reliability:.2f}, and are worth about "
        f"{_rounded(worth.worth)} plain ratings a photo. Your plain means are worth "
        f"{_rounded(worth.ratings_per_photo)}."
    ]
    for target, n_more in (0.8, worth.more_for_80), (0.9, worth.more_for_90):
        if n_more:
            more = count(int(n_more), "more rating")
            sentences.append(f"Reaching {target} would take about {more} a photo.")
        else:
            sentences.append(f"They already reach {target}.")
    return " ".join(sentences)


def _rounded(number: float) -> str:
    return f"{round(number, 1 if number < 10 else 0):,g}"
