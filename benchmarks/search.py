"""Time the block-count search and one prediction, from a cold cache.

Give a number to use no more photos than that.
"""

import sys
import tempfile
import time
from functools import partial

import _peers
import numpy as np
from _timing import best_time, data_folder, show
from sklearn.model_selection import GridSearchCV

from sklearn_blbp import (
    clear_cache,
    make_blbp_pipeline,
    pearson_scorer,
)
from sklearn_blbp.datasets import load_scut_fbp5500


def search_from_cold(paths, ratings):
    clear_cache()
    grid = {"blockhistogramtransformer__n_blocks": range(1, 11)}
    GridSearchCV(make_blbp_pipeline(n_jobs=2), grid, scoring=pearson_scorer, cv=10).fit(
        paths, ratings
    )


def glued_search(paths, ratings):
    grid = {"blocks__kw_args": [{"n_blocks": n} for n in range(1, 11)]}
    with tempfile.TemporaryDirectory() as memory:
        GridSearchCV(
            _peers.glued_pipeline(memory), grid, scoring=pearson_scorer, cv=10
        ).fit(paths, ratings)


def compare(job, peer, ours, repeats):
    # Alternating the runs spreads any change in the machine's load over both.
    times = [(best_time(peer, 1), best_time(ours, 1)) for _ in range(repeats)]
    peer_time, our_time = np.min(times, axis=0)
    return {
        "job": job,
        "peer s": peer_time,
        "ours s": our_time,
        "ratio": peer_time / our_time,
    }


def searches(scut, most):
    for n_photos, name, peer, repeats in (
        (100, "script", _peers.expert_script, 3),
        (400, "script", _peers.expert_script, 5),
        (5500, "script", _peers.expert_script, 2),
        (400, "Pipeline(memory=...)", glued_search, 1),
    ):
        if n_photos > most:
            continue
        subset = scut.data[:n_photos], scut.target[:n_photos]
        runs = partial(peer, *subset), partial(search_from_cold, *subset)
        yield compare(f"{n_photos} photos, beside a {name}", *runs, repeats)


def one_photo(scut, most):
    for preset in ("paper", "accurate"):
        model = make_blbp_pipeline(preset, n_jobs=2)
        model.fit(scut.data[:most], scut.target[:most])
        clear_cache()
        times = []
        for path in scut.data[:300]:
            start = time.perf_counter()
            _peers.mediapipe_loop([path])
            middle = time.perf_counter()
            model.predict([path])
            times.append((middle - start, time.perf_counter() - middle))
        peer, ours = 1e3 * np.median(times, axis=0)
        yield {
            "preset": preset,
            "MediaPipe ms": peer,
            "ours ms": ours,
            "times as long": ours / peer,
        }


if __name__ == "__main__":
    most = int(sys.argv[1]) if sys.argv[1:] else 5500
    scut = load_scut_fbp5500(data_folder() / "scut-fbp5500")
    search_from_cold(
        scut.data[-40:], scut.target[-40:]
    )  # Start MediaPipe and load the kernels.
    _peers.mediapipe_loop(scut.data[-5:])
    show("The 10×10 search from paths", list(searches(scut, most)))
    show(f"One new photo, fitted on {most:,}", list(one_photo(scut, most)))
