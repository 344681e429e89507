"""Check the reliability and the raters' flags on simulated studies."""

import time
import tracemalloc

import numpy as np
from _timing import show
from scipy.sparse import coo_array

from sklearn_blbp._metrics.reliability import measure_reliability, rater_agreement

N_STUDIES = 300


def at_random(counts, n_raters):
    """Give each photo its number of raters, drawn from a pool."""
    counts = np.array(counts)[:, np.newaxis]
    return lambda random: random.random((len(counts), n_raters)).argsort() < counts


def in_panels(n_panels, n_photos, n_raters):
    """Give each set of photos a panel of its own."""
    seen = np.kron(np.eye(n_panels), np.ones((n_photos, n_raters))) > 0
    return lambda random: seen


UNEVEN = at_random([20] * 15 + [1] * 87, 40)
# Who rates what, the variance of the photos, and whether the raters are known.
DESIGNS = {
    "100 photos, all by 5 raters": (in_panels(1, 100, 5), 1, True),
    "6 photos, all by 8 raters": (in_panels(1, 6, 8), 1, True),
    "100 photos, each by 3 of 60 raters": (at_random([3] * 100, 60), 1, True),
    "100 photos, each by 3 of 300 raters": (at_random([3] * 100, 300), 1, True),
    "4 panels of 5 raters, 25 photos each": (in_panels(4, 25, 5), 1, True),
    "15 photos rated 20 times, 87 once": (UNEVEN, 1, True),
    "the same, raters unknown": (UNEVEN, 1, False),
    "10 photos rated twice, 90 once": (at_random([2] * 10 + [1] * 90, 8), 1, True),
    "noise alone, each by 3 of 60 raters": (at_random([3] * 100, 60), 0, True),
}


def simulate(seen, photo_variance, random):
    """Return true scores and ratings. The variance of leniency is 1, and of noise 2."""
    truth = random.normal(0, photo_variance**0.5, (len(seen), 1))
    errors = random.normal(size=seen.shape[1]) + random.normal(0, 2**0.5, seen.shape)
    return truth[:, 0], np.where(seen, truth + errors, np.nan)


def reliabilities():
    for name, (design, photo_variance, has_raters) in DESIGNS.items():
        random, found, errors = np.random.default_rng(0), [], []
        for _ in range(N_STUDIES):
            truth, scores = simulate(design(random), photo_variance, random)
            errors.append(np.var(np.nanmean(scores, axis=1) - truth, ddof=1))
            found.append(measure_reliability(scores, has_raters))
        true = photo_variance / (photo_variance + np.mean(errors))
        yield {
            "design": name,
            "true": true,
            "mean estimate": np.mean([one.reliability for one in found]),
            "interval holds": np.mean(
                [one.reliability_low <= true <= one.reliability_high for one in found]
            ),
            "width": np.mean([f.reliability_high - f.reliability_low for f in found]),
        }


def flags():
    """Let the first rater reverse the scale, or answer at random."""
    for n_raters, n_photos in (3, 100), (20, 17), (20, 50), (20, 200):
        random, rows = np.random.default_rng(0), []
        seen, names = np.ones((n_photos, n_raters), bool), [""] * n_raters
        for _ in range(N_STUDIES):
            scores = simulate(seen, 2, random)[1]
            scores[:, 0] *= -1
            with_reversed = rater_agreement(scores, names).flag
            random.shuffle(scores[:, 0])
            with_random = rater_agreement(scores, names)
            rows.append(
                [
                    with_reversed[0] == "reversed",
                    np.mean(with_reversed[1:] != ""),
                    with_random.flag[0] != "",
                    with_random.power.mean(),
                ]
            )
        titles = "reversed caught", "good flagged", "random caught", "stated power"
        means = dict(zip(titles, np.mean(rows, axis=0), strict=True))
        yield {"raters": n_raters, "photos": n_photos} | means


def costs():
    random = np.random.default_rng(0)
    for n_photos, n_raters, k in (102, 2513, 2513), (5500, 60, 60), (20_000, 5000, 5):
        photo = np.repeat(np.arange(n_photos), k)
        rater = np.ravel([random.choice(n_raters, k, False) for _ in range(n_photos)])
        score = (
            random.normal(size=n_photos)[photo] + random.normal(size=n_raters)[rater]
        )
        scores = coo_array((random.normal(score, 2**0.5), (photo, rater)))
        tracemalloc.start()
        start = time.process_time()
        found = measure_reliability(scores)
        seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        size = {"photos": n_photos, "raters": n_raters, "ratings": len(score)}
        yield size | {"ICC(2,1)": found.icc_2_1, "CPU s": seconds, "MB": peak / 1e6}


if __name__ == "__main__":
    show(f"The reliability of the means, in {N_STUDIES} studies", list(reliabilities()))
    show(f"The raters' flags, in {N_STUDIES} studies", list(flags()))
    show("Large tables, whose true ICC(2,1) is 0.25", list(costs()))
