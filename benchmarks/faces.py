"""Time photos to faces, from a cold cache, beside a plain loop of this MediaPipe.

Run it on Python 3.11 and on 3.13, which have different landmark models. Give a number
to leave out the jobs with more photos than that.
"""

import os
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import cv2
import mediapipe as mp
import numpy as np
from _timing import best_time, data_folder, show
from mediapipe.tasks.python import BaseOptions, vision
from PIL import Image

from sklearn_blbp import FaceMaskTransformer, clear_cache
from sklearn_blbp.datasets import load_london, load_scut_fbp5500

MODEL_FILE = str(data_folder() / "face_landmarker.task")
os.environ["SKLEARN_BLBP_LANDMARK_MODEL"] = MODEL_FILE
warnings.filterwarnings("ignore", "SymbolDatabase")


def start_mediapipe():
    """Return MediaPipe's own model, and a function from an image to its landmarks."""
    if hasattr(mp, "solutions"):
        mesh = mp.solutions.face_mesh.FaceMesh(static_image_mode=True)
        return mesh, lambda rgb: mesh.process(rgb).multi_face_landmarks[0].landmark
    options = vision.FaceLandmarkerOptions(BaseOptions(MODEL_FILE))
    task = vision.FaceLandmarker.create_from_options(options)
    frame = partial(mp.Image, mp.ImageFormat.SRGB)
    return task, lambda rgb: task.detect(frame(rgb)).face_landmarks[0]


def plain_loop(find, paths):
    """Read and landmark each photo, and nothing more."""
    for path in paths:
        photo = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)
        np.array([(point.x, point.y) for point in find(photo)])


def faces_from_cold(paths, n_jobs, landmarker="auto"):
    clear_cache()
    FaceMaskTransformer(n_jobs=n_jobs, landmarker=landmarker).fit_transform(paths)


def phone_photos(paths, folder):
    """Enlarge photos to 12 megapixels, with a sensor's noise to make them heavy."""
    noise = np.random.default_rng(0).normal(0, 4, (4000, 3000, 1)).astype(np.int16)
    for index, path in enumerate(paths):
        with Image.open(path) as photo:
            pixels = np.asarray(photo.resize((4000, 4000)))[:, 500:3500] + noise
        large = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
        large.save(Path(folder, f"{index}.jpg"), quality=92)
    return sorted(Path(folder).iterdir())


def compare(find, kind, paths):
    runs = [partial(plain_loop, find, paths)]
    runs += [partial(faces_from_cold, paths, n_jobs) for n_jobs in (1, 2)]
    runs.append(partial(faces_from_cold, paths, 2, "face_landmarker"))
    # Alternating the runs spreads any change in the machine's load over all of them.
    times = [
        [best_time(run, 1) for run in runs] for _ in range(2 if len(paths) > 400 else 5)
    ]
    loop, one, two, on_litert = np.min(times, axis=0)
    return {
        "job": f"{len(paths):,} photos of {kind}",
        "loop s": loop,
        "ours s, 1 thread": one,
        "ours s, 2 threads": two,
        "ratio": loop / two,
        "face_landmarker s": on_litert,
    }


if __name__ == "__main__":
    most = int(sys.argv[1]) if sys.argv[1:] else 5500
    scut = load_scut_fbp5500(data_folder() / "scut-fbp5500").data
    london = load_london(data_folder() / "london").data
    model, find = start_mediapipe()
    with model, tempfile.TemporaryDirectory() as folder:
        jobs = [("350 px", scut[:n]) for n in (100, 400, 5500) if n <= most]
        jobs.append(("12 megapixels", phone_photos(london[:40], folder)))
        rows = [compare(find, *job) for job in jobs]
    show(f"Photos to faces, beside a loop of MediaPipe {mp.__version__}", rows)
