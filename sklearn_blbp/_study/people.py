"""Guess which photos show one person, so that they can stay in one fold.

This identifies nobody, and joins some strangers too, which costs the folds little.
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
from .._score.repeats import group_repeats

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
    features = [
        describe.transform(find_faces.transform(photos[batch]))
        for batch in gen_batches(len(photos), _BATCH)
    ]
    return group_repeats(np.concatenate(features), caution=1)


def join_labels(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number, in order of appearance, the groups that either set of labels links."""
    second = second + first.max() + 1
    size = second.max() + 1
    links = coo_array((np.ones(len(first)), (first, second)), shape=(size, size))
    return pd.factorize(connected_components(links, directed=False)[1][first])[0]
