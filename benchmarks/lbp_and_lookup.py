"""Time LBP and the per-block lookup beside their fastest peers."""

import tracemalloc
from functools import partial

import faiss
import numpy as np
from _peers import sklearn_nearest, unit_length
from _timing import best_time, show
from skimage import data, transform
from skimage.feature import local_binary_pattern
from sklearn.metrics.pairwise import additive_chi2_kernel
from threadpoolctl import threadpool_limits

from sklearn_blbp import BlockNearestScoreRegressor, LBPRotTransformer


def lbp():
    photo = transform.resize(data.camera(), (700, 580), preserve_range=True).astype(
        np.uint8
    )
    images = [photo[i : i + 600, i : i + 480].copy() for i in range(64)]
    for radius in (1, 2):
        peer = best_time(
            lambda r=radius: [local_binary_pattern(i, 8, r, "ror") for i in images], 2
        )
        run = partial(LBPRotTransformer(radius=radius).transform, images)
        ours = best_time(run, 20)
        with threadpool_limits(1):
            one_thread = best_time(run, 20)
        yield {
            "radius": radius,
            "scikit-image ms": 1e3 * peer / len(images),
            "ours ms": 1e3 * ours / len(images),
            "ratio": peer / ours,
            "ratio on one thread": peer / one_thread,
        }


def histograms(n_faces, seed):
    random = np.random.default_rng(seed)
    rates = np.random.default_rng(0).gamma(1, 5, (64, 36))
    return np.array([random.poisson(rates) for _ in range(n_faces)], np.float32)


def faiss_nearest(train, queries, metric):
    return faiss.knn(queries, train, 1, metric)[1][:, 0]


def shares(blocks):
    return blocks / blocks.sum(axis=-1, keepdims=True)


def chi2_nearest(train, queries):
    return additive_chi2_kernel(queries, train).argmax(axis=1)


INNER_PRODUCT = {
    "faiss": partial(faiss_nearest, metric=faiss.METRIC_INNER_PRODUCT),
    "scikit-learn": sklearn_nearest,
}
# Each metric as a scaling of the histograms, and the peers that can then search them.
PEERS = {
    "cosine": (unit_length, INNER_PRODUCT),
    "hellinger": (lambda blocks: np.sqrt(shares(blocks)), INNER_PRODUCT),
    "euclidean": (
        np.asarray,
        {
            "faiss": partial(faiss_nearest, metric=faiss.METRIC_L2),
            "scikit-learn": sklearn_nearest,
        },
    ),
    "intersection": (
        shares,
        {
            "faiss": partial(faiss_nearest, metric=faiss.METRIC_L1),
            "scikit-learn": partial(sklearn_nearest, metric="manhattan"),
        },
    ),
    "chi2": (shares, {"scikit-learn": chi2_nearest}),
}


def per_block(scale, nearest, train, queries):
    pairs = (np.ascontiguousarray(scale(X).swapaxes(0, 1)) for X in (train, queries))
    return np.transpose(list(map(nearest, *pairs)))


def lookup():
    train, queries = histograms(4400, 1), histograms(1100, 2)
    square = np.ones((4000, 4000), np.float32)
    product_rate = 4000**3 / best_time(lambda: square @ square)
    for metric, (scale, peers) in PEERS.items():
        model = BlockNearestScoreRegressor(metric=metric)
        ours = best_time(lambda m=model: m.fit(train, range(4400)).predict(queries), 7)
        runs = {
            name: partial(per_block, scale, peer, train, queries)
            for name, peer in peers.items()
        }
        times = {name: best_time(run, 2) for name, run in runs.items()}
        best = min(times, key=times.get)
        yield {
            "metric": metric,
            "best peer": best,
            "peer s": times[best],
            "ours s": ours,
            "ratio": times[best] / ours,
            "same rows": np.mean(
                runs[best]() == model.match_blocks(queries).rows[..., 0]
            ),
            "share of matrix-product rate": train.size
            * len(queries)
            / ours
            / product_rate,
        }


def lookup_at_scale():
    faces = histograms(55_000, 1)
    for n_train, n_queries in (
        (5500, 5500),
        (27_500, 5500),
        (55_000, 5500),
        (55_000, 55_000),
    ):
        model = BlockNearestScoreRegressor().fit(faces[:n_train], range(n_train))
        tracemalloc.start()
        seconds = best_time(partial(model.predict, faces[-n_queries:]), 1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield {
            "training faces": n_train,
            "queries": n_queries,
            "ms per query": 1e3 * seconds / n_queries,
            "working MB": peak / 1e6,
        }


if __name__ == "__main__":
    show("LBP of 480×600 images", list(lbp()))
    show("Lookup: fit 4,400 and predict 1,100 faces of 64×36", list(lookup()))
    show("Lookup at scale", list(lookup_at_scale()))
