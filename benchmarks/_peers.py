"""The paper's method glued from MediaPipe, scikit-image and scikit-learn.

It needs MediaPipe's ``solutions``, so Python 3.11 or 3.12.
"""

import warnings
from functools import cache

import cv2
import mediapipe as mp
import numpy as np
from skimage.feature import local_binary_pattern
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import KFold
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

warnings.filterwarnings("ignore", "SymbolDatabase")

OUTLINE = sorted(
    {point for edge in mp.solutions.face_mesh.FACEMESH_FACE_OVAL for point in edge}
)
ROTATIONS = [
    [(code >> k | code << 8 - k) & 255 for k in range(8)] for code in range(256)
]
LABELS = np.unique(np.min(ROTATIONS, axis=1), return_inverse=True)[1]


@cache
def face_mesh():
    return mp.solutions.face_mesh.FaceMesh(static_image_mode=True)


def read(path):
    return cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)


def landmarks(photo):
    face = face_mesh().process(photo).multi_face_landmarks[0]
    return (
        np.array([(point.x, point.y) for point in face.landmark]) * photo.shape[1::-1]
    )


def mediapipe_loop(paths):
    """Read and landmark each photo, and nothing more."""
    return [landmarks(read(path)) for path in paths]


def code_map(path):
    photo = read(path)
    points = landmarks(photo)
    x, y = points[263] - points[33]
    turn = np.array([[x, y], [-y, x]]) / np.hypot(x, y)
    outline = points[OUTLINE] @ turn.T
    scale = 128 / np.ptp(outline[:, 1])
    corner = scale * outline.min(axis=0)
    size = (round(scale * np.ptp(outline[:, 0])), 128)
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    face = cv2.warpAffine(grey, np.c_[scale * turn, -corner], size)
    hull = cv2.convexHull((scale * outline - corner).astype(np.int32))
    rows, columns = np.nonzero(cv2.fillConvexPoly(np.zeros_like(face), hull, 1))
    codes = LABELS[local_binary_pattern(face, 8, 1, "ror").astype(np.uint8)]
    return codes[rows, columns], rows, columns, size


def code_maps(paths):
    return [code_map(path) for path in paths]


def histograms(maps, n_blocks=8):
    counts = []
    for codes, rows, columns, (width, height) in maps:
        blocks = rows * n_blocks // height * n_blocks + columns * n_blocks // width
        counts.append(np.bincount(blocks * 36 + codes, minlength=n_blocks**2 * 36))
    return np.array(counts, np.float32).reshape(len(maps), -1, 36)


def unit_length(blocks):
    return blocks / np.linalg.norm(blocks, axis=-1, keepdims=True).clip(1e-9)


def sklearn_nearest(train, queries, metric="euclidean"):
    search = NearestNeighbors(n_neighbors=1, algorithm="brute", metric=metric).fit(
        train
    )
    return search.kneighbors(queries, return_distance=False)[:, 0]


class PerBlockNeighbours(RegressorMixin, BaseEstimator):
    # Euclidean distance between unit vectors ranks as cosine does, and is faster.
    def fit(self, X, y):
        self.blocks_, self.ratings_ = unit_length(X).swapaxes(0, 1), y
        return self

    def predict(self, X):
        rows = list(map(sklearn_nearest, self.blocks_, unit_length(X).swapaxes(0, 1)))
        return np.average(
            self.ratings_[np.array(rows)], axis=0, weights=X.any(axis=2).T
        )


def expert_script(paths, ratings):
    """Return the mean r of each block count, doing each piece of work once."""
    maps, scores = code_maps(paths), []
    for n_blocks in range(1, 11):
        X = histograms(maps, n_blocks)
        for train, test in KFold(10).split(X):
            predicted = (
                PerBlockNeighbours().fit(X[train], ratings[train]).predict(X[test])
            )
            scores.append(np.corrcoef(predicted, ratings[test])[0, 1])
    return np.reshape(scores, (10, 10)).mean(axis=1)


def glued_pipeline(memory):
    steps = {
        "codes": FunctionTransformer(code_maps),
        "blocks": FunctionTransformer(histograms),
        "lookup": PerBlockNeighbours(),
    }
    return Pipeline(list(steps.items()), memory=memory)
