"""Measure the time, memory and size of the accurate and deep presets on large sets."""

import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from _timing import best_time, data_folder, show
from PIL import Image
from sklearn.model_selection import cross_val_predict

from sklearn_blbp import make_blbp_pipeline, save_model
from sklearn_blbp.datasets import load_scut_fbp5500


def in_new_process(function, *arguments):
    """Give each job a cold cache and a peak memory of its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def five_folds(scut, preset):
    from _peers import mediapipe_loop

    loop = best_time(partial(mediapipe_loop, scut.data), 1)
    model = make_blbp_pipeline(preset, n_jobs=2)
    ours = best_time(
        partial(cross_val_predict, model, scut.data, scut.target, cv=scut.cv), 1
    )
    return {
        "preset": preset,
        "MediaPipe loop s": loop,
        "ours s": ours,
        "times as long": ours / loop,
        "peak GB": peak_gigabytes(),
    }


def fit(paths, ratings, folder):
    model = make_blbp_pipeline("accurate", n_jobs=2).set_params(
        facemasktransformer__on_no_face="nan"
    )
    seconds = best_time(partial(model.fit, paths, ratings), 1)
    peak = peak_gigabytes()
    save_model(model, folder / "model.blbp")
    saved = (folder / "model.blbp").stat().st_size
    return {
        "photos": len(paths),
        "fit s": seconds,
        "peak GB": peak,
        "saved MB": saved / 1e6,
    }


def tilted_copies(paths, n_copies, folder):
    for copy in range(n_copies):
        for index, path in enumerate(paths):
            with Image.open(path) as photo:
                photo.rotate(copy - 4.5, Image.BILINEAR).save(
                    target := folder / f"{copy}_{index}.jpg"
                )
            yield str(target)


if __name__ == "__main__":
    scut = load_scut_fbp5500(data_folder() / "scut-fbp5500")
    folds = [in_new_process(five_folds, scut, name) for name in ("accurate", "deep")]
    show("The official five folds, from JPEGs", folds)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths, ratings = (
            [*scut.data, *tilted_copies(scut.data, 9, folder)],
            np.tile(scut.target, 10),
        )
        fits = [
            in_new_process(fit, paths[:n], ratings[:n], folder)
            for n in (5500, 11_000, 27_500, 55_000)
        ]
        show("One fit of the accurate preset, from JPEGs", fits)
