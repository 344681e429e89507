"""Measure accuracy. Name the parts to run, or none for all of them."""

from argparse import ArgumentParser
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from _changed_photos import ORDINARY, UNUSUAL
from _timing import data_folder, show
from four_estimators import TUNED
from matplotlib.figure import Figure
from PIL import Image
from sklearn.model_selection import KFold

from sklearn_blbp import (
    evaluate_predictions,
    flag_unusual,
    make_blbp_pipeline,
    pearson_r,
    set_cache_budget,
)
from sklearn_blbp.datasets import load_london, load_rated_faces, load_scut_fbp5500
from sklearn_blbp.plots import RatingDisplay

MODELS = ["paper", "tuned", "accurate", "deep"]  # "tuned" is "paper" with TUNED.
TRAITS = ["attractive", "trustworthy", "dominant", "happy", "age"]
N_SHUFFLES, N_SAMPLES, N_CHANGED = 5, 5, 200
SCUT = load_scut_fbp5500(data_folder() / "scut-fbp5500")
FIRST_TRAIN, FIRST_TEST = SCUT.cv[0]
LONDON = load_london(data_folder() / "london")
OMI = load_rated_faces(
    data_folder() / "omi", data_folder() / "omi/attribute_means.csv", traits=TRAITS
)


def pipeline(name):
    preset, settings = ("paper", TUNED) if name == "tuned" else (name, {})
    network = {"network": options.network} if options.network else {}
    return make_blbp_pipeline(preset, n_jobs=-1, **network).set_params(
        facemasktransformer__memory=options.memory,
        facemasktransformer__on_no_face="nan",
        **settings,
    )


def ten_folds(name, faces, seed):
    """Return each trait's r, as ``evaluate_study`` estimates it."""
    folds = list(KFold(10, shuffle=True, random_state=seed).split(faces.data))
    by_fold = [
        pipeline(name).fit(faces.data[train], faces.target[train]).predict(faces.data)
        for train, _ in folds
    ]
    return evaluate_predictions(faces.target, by_fold, folds=folds)["pearson"]


@cache
def fitted_on_fold(name, fold):
    train, _ = SCUT.cv[fold]
    return pipeline(name).fit(SCUT.data[train], SCUT.target[train])


@cache
def fitted_on_sample(name, n_photos, seed):
    rows = np.random.default_rng(seed).permutation(FIRST_TRAIN)[:n_photos]
    return pipeline(name).fit(SCUT.data[rows], SCUT.target[rows])


def trials(name, n_photos):
    """Pair models that were fitted on so many photos with their test rows."""
    if n_photos == len(FIRST_TRAIN):
        return [(fitted_on_fold(name, f), test) for f, (_, test) in enumerate(SCUT.cv)]
    return [(fitted_on_sample(name, n_photos, s), FIRST_TEST) for s in range(N_SAMPLES)]


def london():
    rows = []
    for name in options.models:
        scores = [ten_folds(name, LONDON, seed).item() for seed in range(N_SHUFFLES)]
        rows.append({"model": name, "r": np.mean(scores), "sd": np.std(scores, ddof=1)})
    show(f"London, {N_SHUFFLES} shuffles of ten folds", rows)


def omi():
    rows = []
    for name in options.models:
        scores = ten_folds(name, OMI, seed=0)
        rows.append({"model": name} | dict(zip(TRAITS, scores, strict=True)))
    show("OMI, ten folds", rows)


def scut():
    rows, figure = [], Figure((3 * len(options.models), 3.5), layout="compressed")
    axes = figure.subplots(1, len(options.models), sharex=True, sharey=True)
    for name, ax in zip(options.models, np.ravel(axes), strict=True):
        predicted, scores = np.empty(len(SCUT.target)), []
        for model, test in trials(name, len(FIRST_TRAIN)):
            predicted[test] = model.predict(SCUT.data[test])
            scores.append(pearson_r(SCUT.target[test], predicted[test]))
        RatingDisplay.from_predictions(SCUT.target, predicted, ax=ax)
        ax.set_title(f"{name}: r = {np.mean(scores):.2f}")
        rows.append(
            {
                "model": name,
                "five folds": np.mean(scores),
                "first fold": scores[0],
                "MAE": np.abs(SCUT.target - predicted).mean(),
            }
        )
    show("SCUT-FBP5500", rows)
    if options.models == MODELS and not options.network:
        figure.savefig(Path(__file__).parents[1] / "docs" / "scut.png", dpi=90)


def transfer():
    rows = []
    for name in options.models:
        model = fitted_on_fold(name, 0)
        on_london = pearson_r(LONDON.target, model.predict(LONDON.data))
        on_omi = pearson_r(OMI.target[:, 0], model.predict(OMI.data))
        rows.append({"model": name, "London": on_london, "OMI": on_omi})
    show("Fitted on the training part of SCUT-FBP5500's first fold", rows)


def learning_curve():
    rows = []
    for name in options.models:
        rows.append({"model": name})
        for n_photos in (25, 100, 400):
            scores = [
                pearson_r(SCUT.target[test], model.predict(SCUT.data[test]))
                for model, test in trials(name, n_photos)
            ]
            rows[-1][n_photos] = np.mean(scores)
    show("By training photos, tested on the first official fold", rows)


def intervals():
    rows, presets = [], [n for n in options.models if n in ("accurate", "deep")]
    for name, n_photos in product(presets, (100, 4400)):
        holds, widths = [], []
        for model, test in trials(name, n_photos):
            low, high = model.predict(SCUT.data[test], coverage=0.9)[1].T
            rated = SCUT.target[test]
            holds.append(np.mean((low <= rated) & (rated <= high)))
            widths.append(np.mean(high - low))
        rows.append(
            {
                "model": name,
                "photos": n_photos,
                "holds": np.mean(holds),
                "least": min(holds),
                "most": max(holds),
                "half width": np.mean(widths) / 2,
            }
        )
    show("The 90% interval on the official test folds", rows)


def groups():
    by_fold = [fitted_on_fold("accurate", fold).predict(SCUT.data) for fold in range(5)]
    table = evaluate_predictions(
        SCUT.target, by_fold, folds=SCUT.cv, groups=SCUT.frame["group"]
    )
    print(f"\nThe accurate preset, by group\n{table.round(3).T.to_string()}")


def robustness():
    test = np.random.default_rng(0).permutation(FIRST_TEST)[:N_CHANGED]
    photos = [Image.open(path).convert("RGB") for path in SCUT.data[test]]
    large, small = fitted_on_fold("accurate", 0), fitted_on_sample("accurate", 100, 0)
    unchanged, rows = large.predict(photos), []
    for name, change in (ORDINARY | UNUSUAL).items():
        changed = [np.asarray(change(photo)) for photo in photos]
        predicted = large.predict(changed)
        found = ~np.isnan(predicted)
        rows.append(
            {
                "change": name,
                "faces found": found.sum(),
                "r": pearson_r(SCUT.target[test], predicted),
                "mean shift": np.nanmean(predicted - unchanged),
                "flagged": flag_unusual(large, changed)[found].mean(),
                "if fitted on 100": flag_unusual(small, changed)[found].mean(),
            }
        )
    show(f"The accurate preset, on {N_CHANGED} changed photos of the first fold", rows)


PARTS = {
    part.__name__: part
    for part in (
        london,
        omi,
        scut,
        transfer,
        learning_curve,
        intervals,
        groups,
        robustness,
    )
}

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--network", help="another network for the deep preset")
    parser.add_argument("--memory", help="a folder that keeps faces and embeddings")
    options = parser.parse_args()
    set_cache_budget(6 * 2**30)
    for part in options.parts or PARTS:
        PARTS[part]()
