"""Measure accuracy. Name the parts to run, or none for all of them."""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from _changed_photos import ORDINARY, UNUSUAL
from _timing import data_folder, show
from matplotlib.figure import Figure
from PIL import Image
from sklearn.model_selection import KFold, cross_val_predict

from sklearn_blbp import (
    evaluate_predictions,
    flag_unusual,
    make_blbp_pipeline,
    pearson_r,
    set_cache_budget,
)
from sklearn_blbp.datasets import load_london, load_rated_faces, load_scut_fbp5500
from sklearn_blbp.plots import RatingDisplay

PRESETS = ("paper", "accurate", "deep")
VIEWS = ("head", "face", "eyes", "mouth")
TRAITS = ["attractive", "trustworthy", "dominant", "happy", "age"]
SCUT = load_scut_fbp5500(data_folder() / "scut-fbp5500")
LONDON = load_london(data_folder() / "london")
OMI = load_rated_faces(
    data_folder() / "omi", data_folder() / "omi/attribute_means.csv", traits=TRAITS
)


def pipeline(preset="accurate", **parameters):
    return make_blbp_pipeline(preset, n_jobs=-1).set_params(**parameters)


def cross_validate(model, faces, folds):
    """Return the out-of-fold predictions, and each fold's r."""
    predicted = cross_val_predict(model, faces.data, faces.target, cv=folds)
    return predicted, [
        pearson_r(faces.target[test], predicted[test]) for _, test in folds
    ]


def errors(rated, predicted):
    return {
        "MAE": np.abs(rated - predicted).mean(),
        "RMSE": np.sqrt(np.mean((rated - predicted) ** 2)),
    }


def scut():
    rows, figure = [], Figure((11, 4), layout="compressed")
    for preset, ax in zip(
        PRESETS, figure.subplots(1, 3, sharex=True, sharey=True), strict=True
    ):
        predicted, scores = cross_validate(pipeline(preset), SCUT, SCUT.cv)
        RatingDisplay.from_predictions(SCUT.target, predicted, ax=ax)
        ax.set_title(f'"{preset}": r = {np.mean(scores):.2f}')
        rows.append(
            {"preset": preset, "split": "five folds", "r": np.mean(scores)}
            | errors(SCUT.target, predicted)
        )
        by_group = evaluate_predictions(
            SCUT.target, predicted, groups=SCUT.frame["group"]
        )
        print(f"\n{preset}, by group\n{by_group.round(3).to_string()}")
        train, test = SCUT.split_60_40
        held_out = (
            pipeline(preset)
            .fit(SCUT.data[train], SCUT.target[train])
            .predict(SCUT.data[test])
        )
        r = pearson_r(SCUT.target[test], held_out)
        rows.append(
            {"preset": preset, "split": "60/40", "r": r}
            | errors(SCUT.target[test], held_out)
        )
    show("SCUT-FBP5500", rows)
    figure.savefig(Path(__file__).parents[1] / "docs" / "scut.png", dpi=90)


def london():
    faces, rows = LONDON, []
    for preset in PRESETS:
        runs = [
            cross_validate(
                pipeline(preset),
                faces,
                list(KFold(10, shuffle=True, random_state=seed).split(faces.data)),
            )
            for seed in range(10)
        ]
        by_fold = [np.mean(scores) for _, scores in runs]
        pooled = [pearson_r(faces.target, predicted) for predicted, _ in runs]
        rows.append(
            {
                "preset": preset,
                "mean r of folds": np.mean(by_fold),
                "sd": np.std(by_fold),
                "pooled r": np.mean(pooled),
            }
        )
    show("London, ten shuffles of ten folds", rows)


def omi():
    folds, rows = KFold(10, shuffle=True, random_state=0), []
    for preset in PRESETS:
        predicted = cross_val_predict(pipeline(preset), OMI.data, OMI.target, cv=folds)
        scores = pearson_r(OMI.target, predicted, multioutput="raw_values")
        rows.append({"preset": preset} | dict(zip(TRAITS, scores, strict=True)))
    show("OMI, ten folds pooled", rows)


def transfer():
    rows = []
    for preset in PRESETS:
        model = pipeline(preset).fit(SCUT.data, SCUT.target)
        on_london = pearson_r(LONDON.target, model.predict(LONDON.data))
        on_omi = pearson_r(OMI.target[:, 0], model.predict(OMI.data))
        rows.append({"preset": preset, "London": on_london, "OMI": on_omi})
    show("Fitted on all of SCUT-FBP5500", rows)


def in_every_view(**settings):
    return {
        f"featureunion__{view}__transformer__{name}": value
        for view in VIEWS
        for name, value in settings.items()
    }


def ablation():
    changes = {"the accurate preset": {}}
    changes |= {
        f"without the {view} view": {f"featureunion__{view}": "drop"}
        for view in (*VIEWS, "shape")
    }
    changes |= {
        "shape alone": {f"featureunion__{view}": "drop" for view in VIEWS},
        "votes of 1, not contrast": in_every_view(codes__weighted=False),
        "36 rotation-invariant codes": in_every_view(codes__method="ror"),
        "no colour": in_every_view(codes__colour=False),
        "radii 1, 2 and 4": in_every_view(codes__radius=(1, 2, 4)),
        "no overlap": in_every_view(blocks__overlap=False),
        "no mirror": in_every_view(blocks__mirror=False),
        "no square root of shares": in_every_view(blocks__normalise=False),
        "2,000 centres (Nystroem)": {"kernelridgecv__max_centres": 2000},
    }
    for name, parameters in changes.items():
        _, scores = cross_validate(pipeline(**parameters), SCUT, SCUT.cv)
        print(f"{name:32}{np.mean(scores):.4f}", flush=True)


def sample_of(train, n_photos, seed=0):
    rows = np.random.default_rng(seed).permutation(train)[:n_photos]
    return SCUT.data[rows], SCUT.target[rows]


def learning_curve():
    (train, test), rows = SCUT.cv[0], []
    for preset in PRESETS:
        rows.append({"preset": preset})
        for n_photos in (25, 50, 100, 200, 400, 1000, 4400):
            seeds = range(5 if n_photos <= 200 else 1)
            fits = (pipeline(preset).fit(*sample_of(train, n_photos, s)) for s in seeds)
            rows[-1][n_photos] = np.mean(
                [pearson_r(SCUT.target[test], m.predict(SCUT.data[test])) for m in fits]
            )
    show("Learning curve, tested on the first official fold", rows)


def intervals():
    rows = []
    for preset, n_photos in product(PRESETS[1:], (100, 4400)):
        inside, widths = [], []
        for train, test in SCUT.cv:
            model = pipeline(preset).fit(*sample_of(train, n_photos))
            low, high = model.predict(SCUT.data[test], coverage=0.9)[1].T
            inside.extend((low <= SCUT.target[test]) & (SCUT.target[test] <= high))
            widths.extend(high - low)
        figures = {"holds": np.mean(inside), "half width": np.mean(widths) / 2}
        rows.append({"preset": preset, "photos": n_photos} | figures)
    show("The 90% interval on the official test folds", rows)


def robustness():
    train, test = SCUT.cv[0]
    test = np.random.default_rng(0).permutation(test)[:300]
    photos, rated = (
        [Image.open(p).convert("RGB") for p in SCUT.data[test]],
        SCUT.target[test],
    )
    changed = {
        name: [np.asarray(change(photo)) for photo in photos]
        for name, change in (ORDINARY | UNUSUAL).items()
    }
    for preset, n_photos in product(PRESETS[1:], (100, 4400)):
        model = pipeline(preset, facemasktransformer__on_no_face="nan")
        clean, rows = model.fit(*sample_of(train, n_photos)).predict(photos), []
        for name, arrays in changed.items():
            predicted, ends = model.predict(arrays, coverage=0.9)
            found = ~np.isnan(predicted)
            rows.append(
                {
                    "change": name,
                    "r": pearson_r(rated, predicted),
                    "mean shift": np.nanmean(predicted - clean),
                    "holds": np.mean(
                        ((ends[:, 0] <= rated) & (rated <= ends[:, 1]))[found]
                    ),
                    "flagged": flag_unusual(model, arrays)[found].mean(),
                }
            )
        show(f"{preset}, fitted on {n_photos}: 300 changed test photos", rows)


PARTS = {
    part.__name__: part
    for part in (
        london,
        omi,
        scut,
        transfer,
        learning_curve,
        intervals,
        robustness,
        ablation,
    )
}

if __name__ == "__main__":
    set_cache_budget(6 * 2**30)
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
