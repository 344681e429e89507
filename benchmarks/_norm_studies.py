"""Small studies, drawn from sets with many ratings so that the truth is known."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from _timing import data_folder

from sklearn_blbp import make_blbp_pipeline
from sklearn_blbp._norms.faces import describe_faces
from sklearn_blbp.datasets import load_london, load_rated_faces, load_scut_fbp5500

DATA = data_folder()
TRAITS = ["attractive", "trustworthy", "dominant", "happy", "age"]
OMI = load_rated_faces(DATA / "omi", DATA / "omi/attribute_ratings.csv", traits=TRAITS)
LONDON = load_london(DATA / "london")
SCUT = load_scut_fbp5500(DATA / "scut-fbp5500")
SOME_SCUT = np.random.default_rng(0).permutation(5500)[:300]
PHOTOS = {
    "OMI": OMI.data,
    "London": LONDON.data,
    "pairs": [*LONDON.data, *sorted((DATA / "london-smiling").glob("*.jpg"))],
    "SCUT": SCUT.data[SOME_SCUT],
}


class Study(NamedTuple):
    """Some photos of a set, their ratings, and the mean of the unseen ratings."""

    photo_set: str
    rows: np.ndarray
    scores: np.ndarray
    has_raters: bool
    truth: np.ndarray
    truth_variance: np.ndarray | float = 0


@cache
def features_of(photo_set):
    """Return a row for each photo, and whether norms would use it."""
    model = make_blbp_pipeline("accurate", n_jobs=-1)
    *_, features, is_used = describe_faces(model, list(PHOTOS[photo_set]), -1, 0)
    every = np.zeros((len(is_used), features.shape[1]), np.float32)
    every[is_used] = features
    return every, is_used


def omi(trait, k, random, n_photos=502):
    """Draw k ratings of each photo. Twelve or more are kept out of the truth."""
    rows = random.permutation(502)[:n_photos]
    scores = OMI.rater_scores[rows, :, TRAITS.index(trait)]
    order = (random.random(scores.shape) + np.isnan(scores)).argsort()
    scores = np.take_along_axis(scores, order, axis=1)
    unseen = pd.DataFrame(scores[:, max(k, 12) :])
    truth = unseen.mean(axis=1).to_numpy(), unseen.sem(axis=1).to_numpy() ** 2
    return Study("OMI", rows, scores[:, :k], False, *truth)


def crossed(n_photos, k, random):
    """In each of k turns, deal the photos among three new raters."""
    turns = [random.permutation(n_photos) % 3 for _ in range(k)]
    return np.hstack([np.eye(3, dtype=bool)[turn] for turn in turns])


def panels(n_photos, k, random, n_panels=3):
    """Cut the photos into runs, and give each run its own k raters."""
    panel = np.arange(n_photos) * n_panels // n_photos
    return panel[:, np.newaxis] == np.arange(k * n_panels) // k


def crowd(n_photos, k, random):
    """Give each photo k of 100 raters."""
    return random.random((n_photos, 100)).argsort() < k


def london(plan, k, random, n_photos=None, order="random", has_raters=True):
    """Draw the ratings that a plan asks for. The truth is that of 2,013 other raters.

    In the order "pairs", a smiling photo takes the ratings of its person's neutral one.
    """
    shuffled = random.permutation(102)
    rows = {
        "random": shuffled[:n_photos],
        "sex": np.argsort(LONDON.face_sex, kind="stable"),
        "score": np.argsort(random.normal(LONDON.target, 0.5)),
        "copies": np.tile(shuffled[:34], 3),
        "pairs": np.concatenate([shuffled, shuffled + 102]),
    }[order]
    ratings = LONDON.rater_scores[rows % 102][:, random.permutation(2513)]
    is_seen = plan(len(rows), k, random)
    scores = np.where(is_seen, ratings[:, : is_seen.shape[1]], np.nan)
    photo_set = "pairs" if order == "pairs" else "London"
    return Study(photo_set, rows, scores, has_raters, ratings[:, 500:].mean(axis=1))


def scut(counts, random, shift=0):
    """Simulate raters of SCUT's photos on a scale of 1 to 5. A shift makes a floor."""
    means = SCUT.target[SOME_SCUT, np.newaxis] + shift + random.normal(0, 0.5, 2000)
    ratings = random.normal(means, 0.9).round().clip(1, 5)
    is_seen = random.random((300, 60)).argsort() < np.resize(counts, (300, 1))
    scores = np.where(is_seen, ratings[:, :60], np.nan)
    return Study("SCUT", np.arange(300), scores, True, ratings[:, 60:].mean(axis=1))
