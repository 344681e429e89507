"""Time and peak memory of reading long tables of ratings, beside pandas.read_csv.

Run ``python benchmarks/ratings.py``, or give the numbers of ratings to try. Each
reading runs in a process of its own, and memory is what it adds to the imports.
"""

import multiprocessing
import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from _timing import show

from sklearn_blbp.datasets import load_rated_faces

N_PHOTOS = 1000


def write_study(folder: Path, n_ratings: int) -> None:
    """Write empty photos, and a table in which each rater rates them all."""
    names = np.array([f"face{n:04}.jpg" for n in range(N_PHOTOS)], dtype=object)
    for name in names:
        (folder / name).touch()
    rater, photo = np.divmod(np.arange(n_ratings), N_PHOTOS)
    codes = np.array([f"p{n}" for n in range(rater.max() + 1)], dtype=object)
    score = np.random.default_rng(0).integers(1, 8, n_ratings)
    table = pd.DataFrame({"rater": codes[rater], "image": names[photo], "score": score})
    table.to_csv(folder / "ratings.csv", index=False)


def measure(reader: str, folder: Path) -> dict[str, object]:
    before, start = peak_megabytes(), time.process_time()
    if reader == "pandas.read_csv":
        pd.read_csv(folder / "ratings.csv")
    else:
        load_rated_faces(folder, folder / "ratings.csv")
    return {"CPU seconds": time.process_time() - start, "MB": peak_megabytes() - before}


def peak_megabytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak // (1024**2 if sys.platform == "darwin" else 1024)


def main() -> None:
    rows = []
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for n_ratings in map(int, sys.argv[1:] or (1_000_000, 10_000_000)):
            with TemporaryDirectory() as name:
                pool.apply(write_study, (Path(name), n_ratings))
                for reader in ("pandas.read_csv", "load_rated_faces"):
                    cost = pool.apply(measure, (reader, Path(name)))
                    rows.append({"ratings": n_ratings, "reader": reader, **cost})
    show("Reading rater,image,score", rows)


if __name__ == "__main__":
    main()
