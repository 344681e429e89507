"""Time the accurate preset's folds and searches beside an earlier commit's.

    python benchmarks/folds.py [COMMIT]

Each run has a process of its own, with a cold cache and compiled kernels.
"""

import os
import subprocess
import sys
from functools import partial

import numpy as np
from _timing import ROOT, best_time, checked_out, data_folder, show

JOBS = {"folds": "ten folds, 400 photos", "gamma": "the same, four values of gamma"}


def run_job(job):
    from sklearn.model_selection import GridSearchCV, cross_val_score

    from sklearn_blbp import clear_cache, make_blbp_pipeline, pearson_scorer
    from sklearn_blbp.datasets import load_scut_fbp5500

    scut = load_scut_fbp5500(data_folder() / "scut-fbp5500")
    model = make_blbp_pipeline("accurate", n_jobs=2)
    model.fit(scut.data[-200:], scut.target[-200:])
    clear_cache()
    grid = {"kernelridgecv__gamma": [0.06, 0.12, 0.25, 0.5]}
    runs = {
        "folds": partial(cross_val_score, model, scoring=pearson_scorer, cv=10),
        "gamma": GridSearchCV(model, grid, scoring=pearson_scorer, cv=10).fit,
    }
    print(best_time(partial(runs[job], scut.data[:400], scut.target[:400]), 1))


def seconds(source, job):
    command = [sys.executable, __file__, "--job", job]
    environment = os.environ | {"PYTHONPATH": str(source)}
    return float(subprocess.check_output(command, env=environment))


def compare(commit):
    with checked_out(commit) as earlier:
        for job, title in JOBS.items():
            times = [[seconds(s, job) for s in (earlier, ROOT)] for _ in range(2)]
            then, now = np.min(times, axis=0)
            yield {"job": title, f"{commit} s": then, "now s": now, "ratio": then / now}


if __name__ == "__main__":
    if sys.argv[1:2] == ["--job"]:
        run_job(sys.argv[2])
    else:
        show("The accurate preset", list(compare((*sys.argv[1:], "c15b29b")[0])))
