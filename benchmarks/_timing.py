"""Timing and printing for the benchmarks."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

ROOT = Path(__file__).resolve().parents[1]


def best_time(function: Callable[[], object], repeats: int = 3) -> float:
    """Return the shortest of several runs, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def data_folder() -> Path:
    """Return the folder that holds ``scut-fbp5500`` and ``london``."""
    if "SKLEARN_BLBP_DATA" not in os.environ:
        raise SystemExit("Set SKLEARN_BLBP_DATA to the folder of the face sets.")
    return Path(os.environ["SKLEARN_BLBP_DATA"])


@contextmanager
def checked_out(commit: str) -> Iterator[str]:
    """Give a temporary folder that holds an earlier commit of this project."""
    with TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield folder


def show(title: str, rows: list[dict[str, object]]) -> None:
    """Print a table."""
    table = pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format)
    print(f"\n{title}\n{table}", flush=True)
