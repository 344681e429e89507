"""Time ``sklearn-blbp evaluate`` on OMI, from the JPEGs to the report."""

import subprocess
import sys
import tempfile
from functools import partial

from _timing import best_time, data_folder, show

TRAITS = ("attractive", "trustworthy", "dominant", "happy", "age")


def evaluate(traits):
    omi = data_folder() / "omi"
    command = [sys.executable, "-m", "sklearn_blbp", "evaluate"]
    command += [omi, omi / "attribute_ratings.csv", *(f"--trait={t}" for t in traits)]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*command, "--output", folder], check=True, capture_output=True)


if __name__ == "__main__":
    one, five = (best_time(partial(evaluate, TRAITS[:n]), 2) for n in (1, 5))
    row = {"one trait, s": one, "five traits, s": five, "times as long": five / one}
    show("The accurate preset on 502 photos", [row])
