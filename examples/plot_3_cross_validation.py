"""
Cross-validation with the Pearson scorer
========================================

Compare two presets, and get figures for a paper.
You can run this example on your own data.
"""

# %%
import sys

import matplotlib.pyplot as plt
from sklearn.model_selection import GroupKFold, cross_val_predict, cross_val_score

from sklearn_blbp import (
    check_faces,
    evaluate_predictions,
    make_blbp_pipeline,
    pearson_scorer,
)
from sklearn_blbp.datasets import load_rated_faces, make_rated_faces
from sklearn_blbp.plots import RatingDisplay

if len(sys.argv) > 1:
    faces = load_rated_faces(*sys.argv[1:])
else:
    faces = make_rated_faces(100, random_state=0)

# %%
# Leave out photos that cannot be used, and keep each person in one fold.
report = check_faces(faces.data, n_jobs=-1)
photos, ratings = faces.data[report.usable], faces.target[report.usable]
folds = {
    "cv": GroupKFold(5, shuffle=True, random_state=0),
    "groups": report.groups[report.usable],
}

for preset in ("paper", "accurate"):
    model = make_blbp_pipeline(preset, n_jobs=-1)
    scores = cross_val_score(model, photos, ratings, scoring=pearson_scorer, **folds)
    print(f"{preset}: r = {scores.mean():.2f} ± {scores.std():.2f}")

# %%
# Out-of-fold predictions give bootstrap intervals, and errors beside those of always
# predicting the mean. ``evaluate_study`` does all of this in one call.
predicted = cross_val_predict(model, photos, ratings, **folds)
print(evaluate_predictions(ratings, predicted, people=folds["groups"]).T.round(2))
RatingDisplay.from_predictions(ratings, predicted)
plt.show()
