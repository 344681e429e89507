"""Time whole commands, from the start of the process to their last output.

python benchmarks/commands.py release    # beside version 0.2.0
python benchmarks/commands.py each       # each command, with each preset
"""

import os
import subprocess
import sys
import time
from argparse import ArgumentParser
from tempfile import TemporaryDirectory

import numpy as np
from _timing import ROOT, checked_out, data_folder, show

RELEASE = "d747646"
TRAITS = ("attractive", "trustworthy", "dominant", "happy", "age")
LONDON, OMI = (data_folder().resolve() / name for name in ("london", "omi"))
STUDIES = {
    "London": [LONDON / "neutral_front", LONDON / "london_faces_ratings.csv"],
    "OMI": [OMI, OMI / "attribute_ratings.csv", *(f"--trait={t}" for t in TRAITS)],
}
ONE_PHOTO = data_folder().resolve() / "scut-fbp5500" / "Images" / "AF1.jpg"


def seconds(source, folder, *arguments):
    """Run a command of the code in ``source``, with its outputs in ``folder``."""
    environment = os.environ | {"PYTHONPATH": str(source)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has it.
    command = [sys.executable, "-m", "sklearn_blbp", *arguments]
    start = time.perf_counter()
    subprocess.run(
        command, cwd=folder, env=environment, check=True, capture_output=True
    )
    return time.perf_counter() - start


def release(options):
    jobs = {
        f"evaluate, {name}": ["evaluate", *study, "--output=results"]
        for name, study in STUDIES.items()
    }
    presets = [preset for preset in options.presets if preset != "paper"]
    jobs |= {f"predict, {p}": ["predict", f"{p}.blbp", ONE_PHOTO] for p in presets}
    with (
        checked_out(RELEASE) as earlier,
        TemporaryDirectory() as earlier_outputs,
        TemporaryDirectory() as outputs,
    ):
        sides = (earlier, earlier_outputs), (ROOT, outputs)
        for side in sides:  # Fitting also compiles the kernels.
            for preset in presets:
                model = f"--preset={preset}", f"--output={preset}.blbp"
                seconds(*side, "fit", *STUDIES["London"], *model)
        for name, job in jobs.items():
            times = [[seconds(*side, *job) for side in sides] for _ in range(3)]
            then, now = np.min(times, axis=0)
            yield {
                "command": name,
                "0.2.0, s": then,
                "now, s": now,
                "ratio": then / now,
            }


def each(options):
    for name in options.sets:
        study = STUDIES[name]
        for preset in options.presets:
            fitting = [*study, f"--preset={preset}"]
            jobs = {
                "evaluate": [*fitting, "--output=results"],
                "norms": [*fitting, "--output=norms.csv"],
                "fit": [*fitting, "--output=model.blbp"],
                "predict": ["model.blbp", study[0]],
                "check": [study[0]],
            }
            with TemporaryDirectory() as folder:
                row = {job: seconds(ROOT, folder, job, *jobs[job]) for job in jobs}
            yield {"set": name, "preset": preset} | row


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=["release", "each"])
    parser.add_argument("--presets", nargs="+", default=["paper", "accurate", "deep"])
    parser.add_argument("--sets", nargs="+", choices=STUDIES, default=list(STUDIES))
    options = parser.parse_args()
    rows = {"release": release, "each": each}[options.part](options)
    show(f"Seconds, on Python {sys.version.split()[0]}", list(rows))
