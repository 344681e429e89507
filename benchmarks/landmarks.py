"""Compare our masks, and r, with those from the data sets' own landmarks."""

import cv2
import numpy as np
from _timing import data_folder, show
from sklearn.model_selection import cross_val_score

from sklearn_blbp import (
    FaceMaskTransformer,
    make_blbp_pipeline,
    pearson_scorer,
    read_landmarks,
)
from sklearn_blbp.datasets import load_scut_fbp5500


def overlap(name, pairs, side):
    masker = FaceMaskTransformer(n_jobs=-1)
    shares = []
    for faces in zip(
        masker.fit_transform(pairs),
        masker.fit_transform([photo for photo, _ in pairs]),
        strict=True,
    ):
        theirs, ours = (
            cv2.warpAffine(face.mask * np.uint8(255), face.to_photo, (side, side)) > 127
            for face in faces
        )
        shares.append((theirs & ours).sum() / (theirs | ours).sum())
    return {
        "set": name,
        "photos": len(pairs),
        "mean": np.mean(shares),
        "lowest 1%": np.quantile(shares, 0.01),
    }


if __name__ == "__main__":
    scut = load_scut_fbp5500(data_folder() / "scut-fbp5500")
    rows = np.flatnonzero([len(read_landmarks(path)) for path in scut.landmark_files])
    pairs = list(zip(scut.data[rows], scut.landmark_files[rows], strict=True))
    london = [
        (tem.with_suffix(".jpg"), tem)
        for tem in (data_folder() / "london/full_size").glob("*.tem")
    ]
    show(
        "Masks' intersection over union",
        [overlap("SCUT", pairs, 350), overlap("London", london, 1350)],
    )

    folds = [[np.flatnonzero(np.isin(rows, part)) for part in fold] for fold in scut.cv]
    table = []
    for preset in ("paper", "accurate"):
        model, row = make_blbp_pipeline(preset, n_jobs=-1), {"preset": preset}
        for name, X in (("MediaPipe", scut.data[rows]), ("makers' 86 points", pairs)):
            row[name] = cross_val_score(
                model, X, scut.target[rows], scoring=pearson_scorer, cv=folds
            ).mean()
        table.append(row)
    show("r on SCUT-FBP5500's official folds", table)
