"""Compare crops, and r, from own landmarks with those from detected ones.

Give a number to use only that many of SCUT-FBP5500's photos.
"""

import sys
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
from _timing import data_folder, show

from sklearn_blbp import (
    FaceMaskTransformer,
    clear_cache,
    evaluate_study,
    make_blbp_pipeline,
    read_landmarks,
)
from sklearn_blbp._landmarks import sources
from sklearn_blbp._study.inspection import inspect_photos
from sklearn_blbp.datasets import load_london, load_scut_fbp5500

# WebMorph's points on the hairline, and on the ears, hair and neck.
HAIRLINE, AROUND = np.r_[134:145], np.r_[115:125, 145:158, 183:189]


def with_varied_hair(landmarks):
    """Move the hairline as a fringe or a bald head would, and scatter the rest."""
    random, varied = np.random.default_rng(0), []
    for points in map(np.copy, landmarks):
        eyes, eye_distance = points[:2].mean(axis=0), np.ptp(points[:2, 0])
        height = points[HAIRLINE, 1] - eyes[1]
        points[HAIRLINE, 1] = eyes[1] + random.uniform(0.45, 1.4) * height
        points[AROUND] += random.normal(0, 0.15 * eye_distance, (len(AROUND), 2))
        varied.append(points)
    return varied


def mask_in_photo(face):
    mask = face.mask * np.uint8(255)
    return cv2.warpAffine(mask, face.to_photo, (675, 675)) > 127


def compare_crops(photos, landmarks):
    masker = FaceMaskTransformer(n_jobs=-1)
    overlaps, scales = [], []
    for own, detected in zip(
        masker.fit_transform(list(zip(photos, landmarks, strict=True))),
        masker.fit_transform(photos),
        strict=True,
    ):
        theirs, ours = mask_in_photo(own), mask_in_photo(detected)
        overlaps.append((theirs & ours).sum() / (theirs | ours).sum())
        scales.append(
            np.hypot(*own.to_photo[0, :2] / np.hypot(*detected.to_photo[0, :2]))
        )
    return {
        "intersection over union": np.mean(overlaps),
        "its lowest 1%": np.quantile(overlaps, 0.01),
        "height ratio": np.mean(scales),
        "its SD": np.std(scales),
    }


def compare_r(X, ratings):
    shape = make_blbp_pipeline("accurate", n_jobs=-1).set_params(
        **{
            f"featureunion__{view}": "drop"
            for view in ("head", "face", "eyes", "mouth")
        }
    )
    result = evaluate_study(
        X,
        ratings,
        models={"accurate": "accurate", "shape alone": shape},
        cv=5,
        person=np.arange(len(X)),  # So that all kinds of landmarks get the same folds.
        learning_curve=False,
        n_jobs=-1,
    )
    return result.figures.set_index("preset").pearson.to_dict()


def share_refused(photos, landmarks, scale):
    pairs = [
        (photo, scale * points) for photo, points in zip(photos, landmarks, strict=True)
    ]
    return np.mean([not finding.usable for finding in inspect_photos(pairs[:100], -1)])


def rating_moves(pairs, ratings):
    """Give the mean absolute change of a rating, if wrong landmarks are let through."""
    model = make_blbp_pipeline("accurate", n_jobs=-1).fit(pairs[::2], ratings[::2])
    new, moves = pairs[1:100:2], {}
    with mock.patch.object(sources, "check_frame"):
        for scale in (0.95, 1.05):
            scaled = [(photo, scale * points) for photo, points in new]
            moves[scale] = np.abs(model.predict(scaled) - model.predict(new)).mean()
    clear_cache()  # It holds landmarks that were not checked.
    return moves | {"SD of the ratings": np.std(ratings)}


def sets(n_scut):
    london = load_london(data_folder() / "london")
    folder = data_folder() / "london-landmarks"
    points = [read_landmarks(folder / f"{Path(path).stem}.tem") for path in london.data]
    own = {"WebMorph": points, "WebMorph, varied hair": with_varied_hair(points)}
    yield "London", london.data, london.target, own

    scut = load_scut_fbp5500(data_folder() / "scut-fbp5500")
    rows = np.random.default_rng(0).permutation(len(scut.data))[:n_scut]
    points = {row: read_landmarks(scut.landmark_files[row]) for row in rows}
    rows = [row for row in rows if len(points[row])]
    yield (
        "SCUT",
        scut.data[rows],
        scut.target[rows],
        {"makers'": [points[row] for row in rows]},
    )


if __name__ == "__main__":
    crops, scores, refusals, moves = [], [], [], []
    for name, photos, ratings, own in sets(int(sys.argv[1]) if sys.argv[1:] else None):
        scores.append({"set": name, "points": "detected"} | compare_r(photos, ratings))
        for kind, points in own.items():
            row, pairs = (
                {"set": name, "points": kind},
                list(zip(photos, points, strict=True)),
            )
            crops.append(row | compare_crops(photos, points))
            scores.append(row | compare_r(pairs, ratings))
            scales = (0.8, 0.9, 0.95, 1, 1.05, 1.1, 1.2)
            refusals.append(
                row | {scale: share_refused(photos, points, scale) for scale in scales}
            )
            moves.append(row | rating_moves(pairs, ratings))
    show("Masks and crops, beside those from detected points", crops)
    show("r over five folds", scores)
    show("Share refused, of landmarks that are scaled by", refusals)
    show("Change of a rating, with landmarks that are scaled by", moves)
