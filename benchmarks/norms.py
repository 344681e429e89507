"""Judge norms against ratings that they have not seen.

python benchmarks/norms.py saving     # beside plain means of more ratings
python benchmarks/norms.py designs    # small, uneven and awkward studies
python benchmarks/norms.py raters     # ways to allow for raters
python benchmarks/norms.py claims     # the stated worth, and the ratings to add
python benchmarks/norms.py gaps       # between groups of faces
python benchmarks/norms.py speed      # beside evaluate and fit
"""

import os
import subprocess
import sys
import time
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from _norm_studies import (
    DATA,
    LONDON,
    OMI,
    SCUT,
    SOME_SCUT,
    TRAITS,
    crossed,
    crowd,
    features_of,
    london,
    omi,
    panels,
    scut,
)
from _timing import show

from sklearn_blbp import pearson_r
from sklearn_blbp._norms import weights
from sklearn_blbp._norms.evidence import Evidence
from sklearn_blbp._norms.likeness import Likeness
from sklearn_blbp._norms.pooling import pool

Z_90 = 1.645


def draws(design, n_draws):
    return (design(random=np.random.default_rng(seed)) for seed in range(n_draws))


def mean_of(rows):
    return pd.DataFrame(rows).mean().to_dict()


def estimate(study, faces="real"):
    """Estimate the norms with the photos' real faces, with shuffled faces, or none."""
    if faces == "none":
        return pool(study.scores, study.has_raters, None)
    features, is_used = features_of(study.photo_set)
    rows = study.rows
    if faces == "shuffled":
        rows = np.random.default_rng(rows).permutation(rows)
    likeness = Likeness(features[rows][is_used[rows]], is_used[rows])
    return pool(study.scores, study.has_raters, likeness)


def plain_means(study):
    return pd.DataFrame(study.scores).mean(axis=1).to_numpy()


def r_of(study, scores):
    is_rated = np.isfinite(study.scores).any(axis=1)
    return pearson_r(study.truth[is_rated], scores[is_rated])


def holds(study, found):
    """The interval is widened by the error of the unseen mean that stands for truth."""
    reach = Z_90 * np.sqrt(found.se**2 + study.truth_variance)
    return np.abs(found.score - study.truth) <= reach


def judge(study):
    row = {"plain": r_of(study, plain_means(study))}
    for faces in "none", "shuffled", "real":
        found = estimate(study, faces)
        row[faces] = r_of(study, found.score)
        row[f"{faces} holds"] = holds(study, found).mean()
    return row


def saving():
    """Pearson's r with the unseen mean, and the share that the 90% interval holds."""
    studies = {f"OMI, {trait}": (partial(omi, trait), 4, 12, 20) for trait in TRAITS}
    for plan in crossed, panels:
        studies[f"London, {plan.__name__}"] = partial(london, plan), 3, 4, 100
    for name, (design, k, more, n_draws) in studies.items():
        row = mean_of(map(judge, draws(partial(design, k), n_draws)))
        larger = draws(partial(design, more), n_draws)
        r = np.mean([r_of(study, plain_means(study)) for study in larger])
        yield {"study": name, "ratings": k} | row | {"more": more, "their r": r}


def designs():
    """Pearson's r with the unseen mean, and the share that the 90% interval holds."""
    one_panel = partial(panels, n_panels=1)
    studies = {
        f"London, {k}, 34 photos a rater": partial(london, crossed, k)
        for k in (1, 10, 50)
    }
    studies |= {
        f"London, {k} raters see all": partial(london, one_panel, k) for k in (2, 10)
    }
    studies |= {
        "London, 3, panels by sex": partial(
            london, partial(panels, n_panels=2), 3, order="sex"
        ),
        "London, 3, panels by score": partial(london, panels, 3, order="score"),
        "London, 1, panels by score": partial(london, panels, 1, order="score"),
        "London, 3 of 100 raters": partial(london, crowd, 3),
        "London, 3 of 100, unnamed": partial(london, crowd, 3, has_raters=False),
        "London, 3 see all, unnamed": partial(london, one_panel, 3, has_raters=False),
        "London, 3, each person twice": partial(london, crossed, 3, order="pairs"),
        "London, 3, each photo thrice": partial(london, crossed, 3, order="copies"),
        "25 of London, 1": partial(london, crossed, 1, n_photos=25),
        "25 of London, 3": partial(london, crossed, 3, n_photos=25),
        "25 of OMI, attractive, 4": partial(omi, "attractive", 4, n_photos=25),
        "25 of OMI, age, 2": partial(omi, "age", 2, n_photos=25),
    }
    for name, design in studies.items():
        n_draws = 150 if name.startswith("25") else 50
        yield {"study": name} | mean_of(map(judge, draws(design, n_draws)))
    studies = {
        "OMI, attractive, 1": partial(omi, "attractive", 1),
        "OMI, age, 1": partial(omi, "age", 1),
        "OMI, attractive, 20": partial(omi, "attractive", 20),
        "SCUT, 3, on a floor": partial(scut, 3, shift=-1.7),
        "SCUT, 0 to 40": partial(scut, [0, 1, 2, 5, 40]),
    }
    for name, design in studies.items():
        yield {"study": name} | mean_of(map(judge, draws(design, 10)))


def counts():
    """The 90% interval in one study, by a photo's number of ratings."""
    numbers, rows = np.resize([0, 1, 2, 5, 40], len(SOME_SCUT)), []
    for study in draws(partial(scut, numbers), 30):
        found = estimate(study)
        row = {"ratings": numbers, "holds": holds(study, found), "±": Z_90 * found.se}
        rows.append(pd.DataFrame(row))
    return pd.concat(rows).groupby("ratings").mean().reset_index().to_dict("records")


def raters():
    """Pearson's r with the unseen mean, with each allowance for raters left out."""

    def equal_weights(ratings, *_):
        return np.ones(len(ratings.score))

    switches = {
        "no weights": patch.object(weights, "_rater_weights", equal_weights),
        "no ranges": patch.object(weights, "_with_equal_ranges", lambda given: given),
        "no tastes": patch.object(Evidence, "with_tastes", lambda given, *_: given),
    }

    def compare(study):
        row = {"all": r_of(study, estimate(study).score)}
        for name, switch in switches.items():
            with switch:
                row[name] = r_of(study, estimate(study).score)
        return row

    for plan, k, name in (
        (crossed, 3, "3, 34 photos a rater"),
        (crossed, 10, "10, 34 photos a rater"),
        (partial(panels, n_panels=1), 5, "5 raters see all"),
    ):
        rows = map(compare, draws(partial(london, plan, k), 50))
        yield {"study": f"London, {name}"} | mean_of(rows)


def claims():
    """The stated worth, and the reliabilities that were truly reached."""

    def reliability(study, scores):
        noise = np.mean(study.truth_variance) / study.truth.var()
        return r_of(study, scores) ** 2 / (1 - noise)

    def check(design, k, most, seed):
        def draw(n_ratings):  # The photos are the same for each number of ratings.
            return design(n_ratings, random=np.random.default_rng(seed))

        found = estimate(study := draw(k))
        worth = found.worth
        if np.isnan(worth.worth):
            return {"is stated": 0}
        plain = draw(min(round(worth.worth), most))
        row = {"is stated": 1, "worth": worth.worth, "stated": worth.reliability}
        row["true"] = reliability(study, found.score)
        row["plain, so many"] = reliability(plain, plain_means(plain))
        for target, n_more in (0.8, worth.more_for_80), (0.9, worth.more_for_90):
            more = draw(min(k + n_more, most))
            row[f"more for {target}"] = n_more
            row[f"gave ({target})"] = reliability(more, estimate(more).score)
        return row

    for name, design, k, most, n_draws in (
        ("OMI, trustworthy, 4", partial(omi, "trustworthy"), 4, 30, 10),
        ("London, 3, crossed", partial(london, crossed), 3, 150, 50),
        ("London, 3, panels", partial(london, panels), 3, 150, 50),
        ("London, 3 see all", partial(london, partial(panels, n_panels=1)), 3, 150, 50),
        ("25 of London, 4", partial(london, crossed, n_photos=25), 4, 150, 100),
        ("SCUT, 2", scut, 2, 60, 15),
    ):
        rows = [check(design, k, most, seed) for seed in range(n_draws)]
        yield {"study": name} | mean_of(rows)


def gaps():
    """A group's mean less that of the rest, and how often the intervals hold."""

    def compare(study, groups):
        is_in, found = np.asarray(groups)[study.rows], estimate(study)
        scores = {"true": study.truth, "none": estimate(study, "none").score}
        scores["real"] = found.score
        row = {name: x[is_in].mean() - x[~is_in].mean() for name, x in scores.items()}
        held = holds(study, found)
        row["a photo's ±"] = Z_90 * found.se.mean()
        return row | {"holds in group": held[is_in].mean(), "rest": held[~is_in].mean()}

    three_of_london = partial(london, crossed, 3)
    letters = SCUT.frame.group.iloc[SOME_SCUT].str
    looks_old = OMI.target[:, TRAITS.index("age")] > 40
    for name, design, groups, n_draws in (
        ("London, 3: female", three_of_london, LONDON.face_sex == "female", 50),
        ("London, 3: white", three_of_london, LONDON.face_eth == "white", 50),
        ("SCUT, 3: female", partial(scut, 3), letters[1] == "F", 15),
        ("SCUT, 3: Asian", partial(scut, 3), letters[0] == "A", 15),
        ("OMI, attractive, 4: over 40", partial(omi, "attractive", 4), looks_old, 10),
    ):
        rows = [compare(study, groups) for study in draws(design, n_draws)]
        yield {"study": name} | mean_of(rows)


def run_command(*arguments):
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    command = [sys.executable, "-m", "sklearn_blbp", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {' '.join(command)}")
    row = {"command": arguments[0], "s": time.perf_counter() - start}
    return row | {"CPU s": usage.ru_utime + usage.ru_stime, "GB": usage.ru_maxrss / 1e6}


def speed():
    """The commands, each in a new process. SCUT's 60 raters are simulated."""
    random = np.random.default_rng(0)
    means = SCUT.target[:, np.newaxis] + random.normal(0, 0.3, 60)
    table = pd.DataFrame(random.normal(means, 0.6).round().clip(1, 5))
    table.index = pd.Index([Path(path).name for path in SCUT.data], name="image")
    with TemporaryDirectory() as folder:
        table.add_prefix("rater_").to_csv(ratings := Path(folder, "ratings.csv"))
        five_traits = [DATA / "omi", DATA / "omi/attribute_ratings.csv"]
        five_traits += [f"--trait={trait}" for trait in TRAITS]
        sixty_raters = [DATA / "scut-fbp5500/Images", ratings, "--score-column=rater_*"]
        for name, study, commands in (
            ("OMI", five_traits, ["evaluate", "norms"]),
            ("SCUT", sixty_raters, ["fit", "norms"]),
        ):
            for command in commands:
                output = f"--output={Path(folder, name + command)}"
                yield {"set": name} | run_command(command, *study, output)


if __name__ == "__main__":
    parts = {
        "saving": [saving],
        "designs": [designs, counts],
        "raters": [raters],
        "claims": [claims],
        "gaps": [gaps],
        "speed": [speed],
    }
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    for table in parts[parser.parse_args().part]:
        show(table.__doc__, list(table()))
