"""Check r, its interval and the verdicts on simulated studies whose truth is known.

    python benchmarks/simulation.py [faces] [designs] [london]

A study draws its photos from a pool. Its ratings mix the pool's true scores with noise.
The truth is what the folds' models reach on other photos of the pool.
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from _timing import data_folder, show
from sklearn import config_context
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import Lasso, Ridge
from sklearn.preprocessing import scale

from sklearn_blbp import (
    BlockNearestScoreRegressor,
    KernelRidgeCV,
    evaluate_study,
    make_blbp_pipeline,
)
from sklearn_blbp._metrics.correlation import correlate
from sklearn_blbp._metrics.evaluation import rows_by_group
from sklearn_blbp._metrics.figures import compare_groups, compare_models
from sklearn_blbp._metrics.predictions import Predictions
from sklearn_blbp.datasets import load_london, load_scut_fbp5500

SEED = 2  # Choose the estimator's constants on another seed.
N_OTHERS = 1500  # They are shared out among ten folds, to save time.
SIGNALS = (0, 0.6, 1)  # The correlation between the ratings and the true scores.


class Pool(NamedTuple):
    scores: np.ndarray
    groups: np.ndarray
    models: dict[str, tuple[Any, np.ndarray]]  # Each regressor, and its features.


def ten_folds(rated, people, groups):
    return people % 10


class Design(NamedTuple):
    n_photos: int
    n_studies: int = 200
    folds: Callable = ten_folds  # A photo in fold -1 is only trained on.
    photos_per_person: int = 1
    share_missing: float = 0


def face_pool():
    """Give SCUT-FBP5500's ratings, and the features of the two presets."""
    scut = load_scut_fbp5500(data_folder() / "scut-fbp5500")
    first, rows = np.split(np.random.default_rng(1).permutation(5500)[:2200], [200])
    features = {}
    for preset in ("accurate", "paper"):
        steps = make_blbp_pipeline(preset)[:-1].fit(scut.data[first])
        batches = [steps.transform(scut.data[b]) for b in np.array_split(rows, 20)]
        features[preset] = np.concatenate(batches, dtype=np.float32)
    reduced = PCA(200, random_state=0).fit_transform(features["accurate"])
    columns = np.array([[g[0] == "A", g[1] == "F"] for g in scut.frame.group[rows]])
    models = {
        "kernel ridge": (KernelRidgeCV(), reduced),
        "lookup": (BlockNearestScoreRegressor(), features["paper"]),
        "covariates": (Ridge(), columns * 1.0),
    }
    return Pool(scale(scut.target[rows]), columns[:, 1], models)


def synthetic_pool(regressor, n_features=20, n_useful=5):
    """Give normal features, of which the first shows the group. The best r is 0.87."""
    random = np.random.default_rng(1)
    X, groups = random.normal(size=(5000, n_features)), random.random(5000) < 0.5
    X[:, 0] += 1.5 * groups
    models = {
        "features": (regressor, X),
        "covariates": (Ridge(), np.c_[groups, X[:, 1]]),
    }
    scores = scale(X[:, :n_useful].sum(axis=1)) + random.normal(0, 0.57, 5000)
    return Pool(scale(scores), groups, models)


class Study(NamedTuple):
    pool: Pool
    signal: float
    photos: np.ndarray  # Rows of the pool.
    others: np.ndarray  # For each fold, rows that are not in the study.
    rated: np.ndarray
    people: np.ndarray
    fold: np.ndarray
    alike_groups: np.ndarray  # Labels of groups that differ in nothing.


def draw_study(pool, design, signal, random):
    people = np.arange(design.n_photos) // design.photos_per_person
    order, noise = random.permutation(len(pool.scores)), random.normal(size=len(people))
    photos, groups = order[people], pool.groups[order[people]]
    rated = signal * pool.scores[photos] + np.sqrt(1 - signal**2) * noise[people]
    rated[random.random(len(rated)) < design.share_missing] = np.nan
    fold = design.folds(rated, people, groups)
    # The pool's own groups are alike only when the ratings are pure noise.
    alike = [random.permutation(people.max() + 1)[people] % n for n in (2, 8)]
    labels = random.choice(alike if signal else [*alike, groups])
    n_folds = fold.max() + 1
    others = random.choice(
        order[len(people) :], (n_folds, N_OTHERS // min(n_folds, 10))
    )
    return Study(pool, signal, photos, others, rated, people, fold, labels)


def cross_validate(study, regressor, X):
    """Return the study's predictions, and each fold's predictions of other photos."""
    by_fold = []
    for fold, others in enumerate(study.others):
        train = (study.fold != fold) & ~np.isnan(study.rated)
        fitted = clone(regressor).fit(X[study.photos[train]], study.rated[train])
        by_fold.append(fitted.predict(X[np.r_[study.photos, others]]))
    inside, outside = np.hsplit(np.array(by_fold, float), [len(study.photos)])
    return Predictions(study.rated, inside, study.fold, study.people), outside


def true_figures(study, outside, rows):
    """Give the r and the bias, on other photos, of the models that tested some rows."""
    groups, fold = study.pool.groups[study.photos[rows]], study.fold[rows]
    other_groups = study.pool.groups[study.others]
    scores = study.signal * study.pool.scores[study.others]
    errors = [
        np.mean(outside - scores, axis=1, where=other_groups == g) for g in (0, 1)
    ]
    kept = np.isin(other_groups, groups)
    r = [correlate(p[k], y[k]) for p, y, k in zip(outside, scores, kept, strict=True)]
    share = scores[kept].var() / (scores[kept].var() + 1 - study.signal**2)
    r = np.nan_to_num(r) * np.sqrt(share)
    return r[fold].mean(), np.array(errors)[groups.astype(int), fold].mean()


def check(study):
    """Yield how each model's figures and verdicts stand to the truth."""
    runs = {name: cross_validate(study, *m) for name, m in study.pool.models.items()}
    true_r = {n: true_figures(study, o, p.scored())[0] for n, (p, o) in runs.items()}
    alike = rows_by_group(study.alike_groups, len(study.photos))
    groups = rows_by_group(study.pool.groups[study.photos], len(study.photos))
    for name, rival in zip(runs, np.roll(list(runs), 1), strict=True):
        held_out, outside = runs[name]
        figures = held_out.correlation().columns("pearson", 0.95)
        scored = held_out.scored()
        pooled = correlate(held_out.predicted[scored], study.rated[scored])
        gain = compare_models(held_out, runs[rival][0])
        yield {
            "model": name,
            "true r": true_r[name],
            "pooled": pooled - true_r[name],
            "error": figures["pearson"] - true_r[name],
            "holds": holds(figures, "pearson", true_r[name]),
            "predicts": np.nan if study.signal else 1.0 * (figures["pearson_low"] > 0),
            "beats": 1 - holds(gain, "difference", true_r[name] - true_r[rival]),
            "differ": differ(compare_groups(held_out, alike)),
        }
        for rows in map(held_out.scored, groups.values()):
            errors = held_out.mean(held_out.predicted - study.rated, rows)
            figures = held_out.correlation(rows).columns("pearson", 0.95)
            figures |= errors.columns("bias", 0.95)
            r, bias = true_figures(study, outside, rows)
            yield {
                "model": name,
                "group error": figures["pearson"] - r,
                "group holds": holds(figures, "pearson", r),
                "bias holds": holds(figures, "bias", bias),
            }


def holds(figures, name, truth):
    low, high = figures[f"{name}_low"], figures[f"{name}_high"]
    return np.nan if np.isnan(low) else float(low <= truth <= high)


def differ(table):
    if table.empty:
        return np.nan
    lows, highs = (table.filter(like=end).to_numpy() for end in ("_low", "_high"))
    return float(np.any((lows > 0) | (highs < 0)))


def simulate(pool, design):
    """Give a row for each study and model, and another for each of its groups."""
    random = np.random.default_rng([SEED, design.n_photos])
    return pd.DataFrame(
        result | {"signal": signal, "study": study}
        for signal in SIGNALS
        for study in range(design.n_studies)
        for result in check(draw_study(pool, design, signal, random))
    )


def summarise(label, pool, design):
    """Give a row for each model, with its worst figures over the levels of signal."""
    for model, own in simulate(pool, design).groupby("model", sort=False):
        by_signal = own.drop(columns="model").groupby(["signal", "study"]).mean()
        by_signal = by_signal.groupby("signal")
        row = {"study": label, "model": model, "studies": design.n_studies}
        for name, values in by_signal.mean().items():
            largest = max(values.dropna(), key=abs, default=np.nan)
            row[name] = round(values.min() if "holds" in name else largest, 3)
        errors = by_signal.sem()[["error", "group error"]]
        yield row | {"standard error": round(errors.max(axis=None), 3)}


def faces():
    pool = face_pool()
    for design in (Design(30, 400), Design(100, 200), Design(400, 100)):
        show("SCUT-FBP5500", list(summarise(design.n_photos, pool, design)))


def designs():
    ridge, lasso = synthetic_pool(Ridge(10)), synthetic_pool(Lasso(0.25))
    cases = {
        "30 photos, 3 features": (synthetic_pool(Ridge(), 3, 2), Design(30, 400)),
        "30 photos": (ridge, Design(30, 400)),
        "100 photos": (ridge, Design(100)),
        "400 photos": (ridge, Design(400)),
        "one split": (ridge, Design(100, folds=lambda y, p, g: (p < 40) - 1)),
        "leave one out": (ridge, Design(50, folds=lambda y, p, g: p)),
        "uneven folds": (
            ridge,
            Design(100, folds=lambda y, p, g: np.log2(p + 1).astype(int)),
        ),
        "folds by rating": (
            ridge,
            Design(100, folds=lambda y, p, g: y.argsort().argsort() // 20),
        ),
        "folds by group": (ridge, Design(100, folds=lambda y, p, g: g.astype(int))),
        "three photos each": (ridge, Design(99, photos_per_person=3)),
        "a third unrated": (ridge, Design(100, share_missing=1 / 3)),
        "constant models": (lasso, Design(100)),
    }
    for label, case in cases.items():
        show("Synthetic features", list(summarise(label, *case)))


def london():
    study = load_london(data_folder() / "london")
    result = evaluate_study(study, models=["paper", "accurate"], learning_curve=False)
    show("London", result.figures.filter(regex="preset|pearson").to_dict("records"))
    show("London, paired", result.comparisons.to_dict("records"))


if __name__ == "__main__":
    parts = {"faces": faces, "designs": designs, "london": london}
    with config_context(skip_parameter_validation=True):
        for part in sys.argv[1:] or parts:
            parts[part]()
