"""Measure what repeats leak between folds, and what keeping them together costs."""

import time
import tracemalloc

import numpy as np
from _timing import data_folder, show
from PIL import Image
from sklearn.model_selection import GroupKFold, cross_val_predict

from sklearn_blbp import check_faces, make_blbp_pipeline, pearson_r, set_cache_budget
from sklearn_blbp._repeats.look_alikes import group_look_alikes
from sklearn_blbp.datasets import load_london, load_rated_faces, load_scut_fbp5500

LONDON = load_london(data_folder() / "london")
SMILING = sorted((data_folder() / "london-smiling").glob("*.jpg"))
SCUT = load_scut_fbp5500(data_folder() / "scut-fbp5500")
N_SEEDS = 5


def pooled_r(photos, ratings, groups, seed):
    folds = GroupKFold(10, shuffle=True, random_state=seed)
    model = make_blbp_pipeline("accurate", n_jobs=-1)
    return pearson_r(
        ratings, cross_val_predict(model, photos, ratings, groups=groups, cv=folds)
    )


def compare(name, photos, ratings_of):
    report = check_faces(photos, n_jobs=-1)
    row = {"set": name, "photos": len(photos), "groups": report.groups.max() + 1}
    for title, groups in (
        ("copies only", report.duplicates),
        ("grouped", report.groups),
    ):
        row[f"r, {title}"] = np.mean(
            [
                pooled_r(photos, ratings_of(seed), groups, seed)
                for seed in range(N_SEEDS)
            ]
        )
    return row


def at_random(n_each):
    return lambda seed: np.tile(np.random.default_rng(seed).normal(size=102), n_each)


def leaks():
    pairs = [*LONDON.data, *SMILING]
    crops = [
        np.asarray(Image.open(path))[trim : 675 - trim, trim:]
        for trim in (0, 4, 40)
        for path in LONDON.data
    ]
    omi = load_rated_faces(
        data_folder() / "omi",
        data_folder() / "omi/attribute_means.csv",
        traits="attractive",
    )
    rows = np.random.default_rng(0).permutation(5500)[:400]
    yield compare("neutral and smiling, random", pairs, at_random(2))
    yield compare("three crops, random", crops, at_random(3))
    yield compare("neutral and smiling", pairs, lambda _: np.tile(LONDON.target, 2))
    yield compare("London", LONDON.data, lambda _: LONDON.target)
    yield compare("OMI", omi.data, lambda _: omi.target)
    yield compare("OMI's first 150", omi.data[:150], lambda _: omi.target[:150])
    yield compare("SCUT-FBP5500", SCUT.data[rows], lambda _: SCUT.target[rows])


def coverage():
    """Fit on both photos of some people, with no groups given, and predict others."""
    inside, folds = [], GroupKFold(10, shuffle=True, random_state=0)
    photos, ratings = np.array([*LONDON.data, *SMILING]), np.tile(LONDON.target, 2)
    for train, test in folds.split(photos, groups=np.arange(204) % 102):
        model = make_blbp_pipeline("accurate").fit(photos[train], ratings[train])
        low, high = model.predict(photos[test], coverage=0.9)[1].T
        inside.extend((low <= ratings[test]) & (ratings[test] <= high))
    return {"the 90% interval holds": np.mean(inside)}


def sizes():
    groups = check_faces(SCUT.data, n_jobs=-1).groups
    yield {
        "photos": 5500,
        "groups": groups.max() + 1,
        "largest": np.bincount(groups).max(),
    }


def memory():
    for n_rows in (5500, 55_000):
        rows = np.random.default_rng(0).standard_normal((n_rows, 2400), np.float32)
        rows[::2] += rows[1::2]
        tracemalloc.start()
        start = time.perf_counter()
        group_look_alikes(rows)
        seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield {"rows": n_rows, "s": seconds, "working MB": peak / 1e6}


if __name__ == "__main__":
    set_cache_budget(4 * 2**30)
    show(f"Pooled r of ten folds, the mean of {N_SEEDS} seeds", list(leaks()))
    show("New people, after fitting on two photos of each", [coverage()])
    show("The groups of SCUT-FBP5500", list(sizes()))
    show("Grouping synthetic features that come in pairs", list(memory()))
