"""Measure what repeats leak between folds, and what keeping them together costs."""

import numpy as np
from _timing import data_folder, show
from PIL import Image
from sklearn.model_selection import GroupKFold

from sklearn_blbp import check_faces, evaluate_predictions, make_blbp_pipeline
from sklearn_blbp.datasets import load_london

LONDON = load_london(data_folder() / "london")
SMILING = sorted((data_folder() / "london-smiling").glob("*.jpg"))
N_PEOPLE, N_RANDOM_TRAITS, N_SHUFFLES = len(LONDON.target), 20, 3


def ten_folds(photos, ratings, groups, seed):
    """Return each trait's r, as ``evaluate_study`` estimates it."""
    splitter = GroupKFold(10, shuffle=True, random_state=seed)
    folds = list(splitter.split(photos, groups=groups))
    model = make_blbp_pipeline("accurate", n_jobs=-1)
    by_fold = [
        model.fit([photos[row] for row in train], ratings[train]).predict(photos)
        for train, _ in folds
    ]
    return evaluate_predictions(ratings, by_fold, folds=folds)["pearson"]


def compare(name, photos):
    """Give all of a person's photos the same ratings: one real, and many random."""
    noise = np.random.default_rng(0).normal(size=(N_PEOPLE, N_RANDOM_TRAITS))
    ratings = np.column_stack([LONDON.target, noise])[np.arange(len(photos)) % N_PEOPLE]
    report = check_faces(photos, n_jobs=-1)
    for kept_together, groups in (
        ("copies only", report.duplicates),
        ("likely people", report.groups),
    ):
        scores = [ten_folds(photos, ratings, groups, s) for s in range(N_SHUFFLES)]
        real, *random = np.mean(scores, axis=0)
        yield {
            "photos": name,
            "kept together": kept_together,
            "groups": len(np.unique(groups)),
            "r, random": np.mean(random),
            "r, real": real,
        }


def leaks():
    crops = [
        np.asarray(Image.open(path))[trim : 675 - trim, trim:]
        for trim in (0, 4, 40)
        for path in LONDON.data
    ]
    yield from compare("neutral and smiling", [*LONDON.data, *SMILING])
    yield from compare("three crops of each", crops)
    yield from compare("no repeats", LONDON.data)


def coverage():
    """Fit on both photos of some people, with no groups given, and predict others."""
    inside, folds = [], GroupKFold(10, shuffle=True, random_state=0)
    photos, ratings = np.array([*LONDON.data, *SMILING]), np.tile(LONDON.target, 2)
    for train, test in folds.split(photos, groups=np.arange(len(photos)) % N_PEOPLE):
        model = make_blbp_pipeline("accurate").fit(photos[train], ratings[train])
        low, high = model.predict(photos[test], coverage=0.9)[1].T
        inside.extend((low <= ratings[test]) & (ratings[test] <= high))
    return {"the 90% interval holds": np.mean(inside)}


if __name__ == "__main__":
    show(f"r of ten folds, the mean of {N_SHUFFLES} shuffles", list(leaks()))
    show("New people, after fitting on two photos of each", [coverage()])
