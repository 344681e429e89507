"""How far the ratings of a trait have come, and how reliable their mean is."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from .._core.messages import count, some_of
from .._metrics.reliability import measure_reliability
from .ratings_file import Rating


def summarise(ratings: Sequence[Rating], trait: str, photos: Sequence[str]) -> str:
    """Describe one trait's ratings. Skipped photos do not count."""
    rows = [row for row in ratings if row.trait == trait and row.score is not None]
    unrated = sorted(set(photos) - {row.image for row in rows})
    gaps = "Every photo has a rating."
    if unrated:
        gaps = f"No rating yet for {count(len(unrated), 'photo')}: {some_of(unrated)}."
    if not rows:
        return f"{trait}: {gaps}"
    images, photo = np.unique([row.image for row in rows], return_inverse=True)
    codes, rater = np.unique([row.rater for row in rows], return_inverse=True)
    scores = csr_array((np.array([row.score for row in rows], float), (photo, rater)))
    found = measure_reliability(scores)
    verdict = (
        "The ratings are too few, or all alike, to tell the means' reliability."
        if np.isnan(found.reliability)
        else f"The reliability of the photos' means is {found.reliability:.2f} (95% "
        f"interval {found.reliability_low:.2f} to {found.reliability_high:.2f})."
    )
    return (
        f"{trait}: {count(len(rows), 'rating')} of {count(len(images), 'photo')} by "
        f"{count(len(codes), 'rater')}.\n  {gaps}\n  {verdict}"
    )
