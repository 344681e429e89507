"""Guess which photos show one person, so that they can stay in one fold.

The guess identifies nobody. It also joins some strangers, which does little harm: they
are merely held out together.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.pipeline import make_pipeline, make_union
from sklearn.utils import gen_batches

from .._features.block_pca import BlockPCATransformer
from .._features.histogram import BlockHistogramTransformer
from .._features.lbp import LBPRotTransformer
from .._mask.face_mask import FaceMaskTransformer
from .._mask.region import FaceRegionTransformer
from .crops import find_crops, small_face
from .look_alikes import group_look_alikes

_BATCH = 500
# Colour changes with every edit, and the mouth with every smile, so neither is used.
_RADII = {"head": 2, "face": 2, "eyes": 1}


def guess_people(photos: list[Any], n_jobs: int | None) -> np.ndarray:
    """Label photos, each of which has a face, by their likely person."""
    views = [
        BlockPCATransformer(
            make_pipeline(
                FaceRegionTransformer(region),
                LBPRotTransformer(8, radius, method="uniform", weighted=True),
                BlockHistogramTransformer(
                    10, overlap=True, mirror=True, normalise=True
                ),
            )
        )
        for region, radius in _RADII.items()
    ]
    find_faces = FaceMaskTransformer(n_jobs=n_jobs, margin=0.25).fit(photos)
    describe = make_union(*views).set_output(transform="default")
    describe.fit(find_faces.transform(photos[:: len(photos) // _BATCH + 1]))
    features: list[np.ndarray] = []
    small_faces: list[np.ndarray] = []
    for batch in gen_batches(len(photos), _BATCH):
        faces = find_faces.transform(photos[batch])
        features.append(describe.transform(faces))
        small_faces += map(small_face, FaceRegionTransformer().transform(faces))
    look_alikes = group_look_alikes(np.concatenate(features))
    return join_labels(look_alikes, find_crops(small_faces))


def same_label(labels: np.ndarray) -> np.ndarray:
    """Pair each row with the first that has its label."""
    _, first, numbers = np.unique(labels, return_index=True, return_inverse=True)
    return np.column_stack([np.arange(len(labels)), first[numbers]])


def join_labels(labels: np.ndarray, pairs: Any) -> np.ndarray:
    """Join the groups that pairs of rows link, and number them as they appear."""
    ends = np.concatenate([same_label(labels), np.array(pairs, int).reshape(-1, 2)])
    links = coo_array((np.ones(len(ends)), ends.T), shape=(len(labels), len(labels)))
    return pd.factorize(connected_components(links, directed=False)[1])[0]
