"""Time the embeddings beside a plain transformers loop over the same crops.

To stand for a processor with no bfloat16 instructions, run it with
``ONEDNN_MAX_CPU_ISA=AVX2``. With the argument ``speed``, it only times.
"""

import sys
from functools import partial

import numpy as np
import torch
from _timing import best_time, data_folder, show
from transformers import SiglipVisionModel, logging

from sklearn_blbp import BlockEmbeddingTransformer, clear_cache, make_blbp_pipeline
from sklearn_blbp._features.embedding import _resize
from sklearn_blbp.datasets import load_scut_fbp5500

N_TIMED, N_TRAINING, N_TEST = 48, 400, 200


def plain_loop(tower, crops):
    for crop in crops:
        pixels = torch.from_numpy(crop).permute(2, 0, 1)[None] / 127.5 - 1
        with torch.no_grad():
            tower(pixel_values=pixels, output_hidden_states=True)


def from_cold(step, faces):
    clear_cache()
    return step.transform(faces)


def speed(scut):
    faces = make_blbp_pipeline("deep")[0].fit_transform(scut.data[:N_TIMED])
    steps = [
        BlockEmbeddingTransformer(precision=p).fit(faces) for p in ("float32", "auto")
    ]
    crops = [_resize(steps[0]._square(face), 224) for face in faces]
    tower = SiglipVisionModel.from_pretrained(steps[0]._fitted_files()[0])
    runs = [
        partial(plain_loop, tower, crops),
        *(partial(from_cold, s, faces) for s in steps),
    ]
    loop, *ours = np.min(
        [[best_time(run, 1) for run in runs] for _ in range(3)], axis=0
    )
    for step, seconds in zip(steps, ours, strict=True):
        yield {
            "precision": step.precision,
            "loop ms": 1e3 * loop / N_TIMED,
            "ours ms": 1e3 * seconds / N_TIMED,
            "ratio": loop / seconds,
        }


def with_precision(precision):
    names = (
        f"featureunion__{view}__transformer__precision" for view in ("blocks", "pooled")
    )
    return make_blbp_pipeline("deep", n_jobs=-1).set_params(
        **dict.fromkeys(names, precision)
    )


def rounding(scut):
    train, test = (np.random.default_rng(0).permutation(rows) for rows in scut.cv[0])
    train, photos = train[:N_TRAINING], scut.data[test[:N_TEST]]
    exact, reduced = (
        with_precision(precision).fit(scut.data[train], scut.target[train])
        for precision in ("float32", "bfloat16")
    )
    expected, moved = exact.predict(photos), {"fitted and run": reduced.predict(photos)}
    for view in ("blocks", "pooled"):  # As on a laptop that was handed the model.
        exact[1][view].transformer_ = reduced[1][view].transformer_
    moved["run only"] = exact.predict(photos)
    for name, predicted in moved.items():
        shifts = np.abs(predicted - expected)
        yield {"in bfloat16": name, "mean": shifts.mean(), "largest": shifts.max()}


if __name__ == "__main__":
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    scut = load_scut_fbp5500(data_folder() / "scut-fbp5500")
    show("One face through SigLIP 2", list(speed(scut)))
    if sys.argv[1:] != ["speed"]:
        show("How far bfloat16 moves a prediction, from 1 to 5", list(rounding(scut)))
