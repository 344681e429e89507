"""Treat the colour that a grey photo lacks as missing, and impute what it adds."""

from typing import Any
from zlib import crc32

import numpy as np

from .._core.records import Face
from .._core.threads import one_blas_thread

RARE = 0.1  # A regressor cannot learn from grey, or colour, faces below this share.
_PENALTY = 0.3  # The ridge penalty, as a share of the grey features' variance.


def lack_colour(faces: list[Any]) -> np.ndarray:
    """Mark the grey and sepia faces."""
    return np.array([isinstance(face, Face) and face._is_monochrome for face in faces])


def choose_examples(faces: list[Face], n_faces: int) -> list[Face]:
    """Choose by content, so that the folds of a study share most of their examples."""
    return sorted(faces, key=lambda face: crc32(face.landmarks.tobytes()))[:n_faces]


@one_blas_thread()
def fit_imputer(grey: np.ndarray, colour: np.ndarray) -> dict[str, np.ndarray]:
    """Regress what colour adds to some faces' features on their features in grey."""
    mean, gain = grey.mean(axis=0), (colour - grey).mean(axis=0)
    examples = grey - mean
    kernel = examples @ examples.T
    kernel[np.diag_indices_from(kernel)] += _PENALTY * kernel.diagonal().mean() or 1
    weights = np.linalg.solve(kernel, colour - grey - gain)
    return {"mean": mean, "gain": gain, "examples": examples, "weights": weights}


def impute_colour(imputer: dict[str, np.ndarray], grey: np.ndarray) -> np.ndarray:
    """Give the features that one grey face would probably have in colour."""
    likeness = imputer["examples"] @ (grey - imputer["mean"])
    return grey + imputer["gain"] + likeness @ imputer["weights"]
