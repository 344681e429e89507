"""Measure accuracy. Name the parts to run, or none for all of them."""

import io
import sys
from functools import cache
from pathlib import Path

import numpy as np
from _timing import data_folder, show
from matplotlib.figure import Figure
from PIL import Image, ImageEnhance
from sklearn.model_selection import KFold, cross_val_predict

from sklearn_blbp import (
    evaluate_predictions,
    make_blbp_pipeline,
    pearson_r,
    set_cache_budget,
)
from sklearn_blbp.datasets import load_london, load_scut_fbp5500
from sklearn_blbp.plots import RatingDisplay

PRESETS = ("paper", "accurate")
VIEWS = ("head", "face", "eyes", "mouth")
SCUT = load_scut_fbp5500(data_folder() / "scut-fbp5500")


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
    rows, figure = [], Figure((8, 4.3), layout="compressed")
    for preset, ax in zip(PRESETS, figure.subplots(1, 2), strict=True):
        predicted, scores = cross_validate(pipeline(preset), SCUT, SCUT.cv)
        RatingDisplay.from_predictions(SCUT.target, predicted, ax=ax)
        ax.set_title(f'"{preset}" on SCUT-FBP5500: r = {np.mean(scores):.2f}')
        rows.append(
            {"preset": preset, "split": "five folds", "r": np.mean(scores)}
            | errors(SCUT.target, predicted)
        )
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

    groups = SCUT.frame["group"]
    table = evaluate_predictions(SCUT.target, predicted, groups=groups)
    means = (
        SCUT.frame.assign(rated=SCUT.target, predicted=predicted)
        .groupby("group")[["rated", "predicted"]]
        .mean()
    )
    print("\nThe accurate preset by group")
    print(table.round(3).to_string(), means.round(3), sep="\n")


def london():
    faces, rows = load_london(data_folder() / "london"), []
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
    print(
        evaluate_predictions(faces.target, runs[0][0], rater_scores=faces.rater_scores)
        .round(3)
        .to_string()
    )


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


@cache
def fitted_on_first_fold(n_photos):
    train = np.random.default_rng(0).permutation(SCUT.cv[0][0])[:n_photos]
    return pipeline().fit(SCUT.data[train], SCUT.target[train])


def learning_curve():
    test, rows = SCUT.cv[0][1], []
    for n_photos in (100, 200, 400, 1000, 2000, 4400):
        predicted = fitted_on_first_fold(n_photos).predict(SCUT.data[test])
        rows.append({"photos": n_photos, "r": pearson_r(SCUT.target[test], predicted)})
    show("Learning curve, tested on the first official fold", rows)


def intervals():
    rows = []
    for n_photos in (100, 4400):
        inside, widths = [], []
        for train, test in SCUT.cv:
            train = np.random.default_rng(0).permutation(train)[:n_photos]
            model = pipeline().fit(SCUT.data[train], SCUT.target[train])
            low, high = model.predict(SCUT.data[test], coverage=0.9)[1].T
            inside.extend((low <= SCUT.target[test]) & (SCUT.target[test] <= high))
            widths.extend(high - low)
        rows.append(
            {
                "photos": n_photos,
                "holds": np.mean(inside),
                "half width": np.mean(widths) / 2,
            }
        )
    show("The 90% interval on the official test folds", rows)


def as_jpeg(photo, quality):
    photo.save(stream := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(stream)


def robustness():
    changes = {
        "none": lambda photo: photo,
        "JPEG quality 75": lambda photo: as_jpeg(photo, 75),
        "JPEG quality 30": lambda photo: as_jpeg(photo, 30),
        "half size": lambda photo: photo.resize((175, 175)),
        "three times the size": lambda photo: photo.resize((1050, 1050)),
        "tilted 10 degrees": lambda photo: photo.rotate(
            10, Image.BICUBIC, fillcolor="white"
        ),
        "tilted 25 degrees": lambda photo: photo.rotate(
            -25, Image.BICUBIC, fillcolor="white"
        ),
        "mirrored": lambda photo: photo.transpose(Image.FLIP_LEFT_RIGHT),
        "darkened to 60%": lambda photo: ImageEnhance.Brightness(photo).enhance(0.6),
        "grey": lambda photo: photo.convert("L"),
    }
    test, model = SCUT.cv[0][1], fitted_on_first_fold(4400)
    photos = [Image.open(path).convert("RGB") for path in SCUT.data[test]]
    clean, rows = model.predict(photos), []
    for name, change in changes.items():
        predicted = model.predict([change(photo) for photo in photos])
        rows.append(
            {
                "change": name,
                "r": pearson_r(SCUT.target[test], predicted),
                "mean shift": np.mean(predicted - clean),
            }
        )
    show("Changed test photos of the first official fold", rows)


PARTS = {
    part.__name__: part
    for part in (scut, london, learning_curve, intervals, robustness, ablation)
}

if __name__ == "__main__":
    set_cache_budget(4 * 2**30)
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
