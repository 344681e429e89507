"""
Cross-validation with the Pearson scorer
========================================

Compare two presets, and get figures for a paper.
You can run this example on your own data.
"""

# %%
import sys

import matplotlib.pyplot as plt
import numpy as np
from sklearn.model_selection import GroupKFold, cross_val_score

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
people = report.groups[report.usable]
folds = list(GroupKFold(5, shuffle=True, random_state=0).split(photos, groups=people))

# %%
# The scorer gives the r of each fold, which is a quick way to compare models. Do not
# report the mean of these values, because it is too low if the folds are small.
for preset in ("paper", "accurate"):
    model = make_blbp_pipeline(preset, n_jobs=-1)
    scores = cross_val_score(model, photos, ratings, scoring=pearson_scorer, cv=folds)
    print(f"{preset}: the folds' r = {scores.round(2)}")

# %%
# For a paper, use the r that :doc:`the folds do not bias </statistics>`. To compute it,
# each fold's model must predict all the photos. The table also has intervals, and
# compares the errors with those of always predicting the mean rating.
# ``evaluate_study`` does all of this in one call.
by_fold = [
    model.fit(photos[train], ratings[train]).predict(photos) for train, _ in folds
]
table = evaluate_predictions(ratings, by_fold, folds=folds, people=people)
print(table.T.round(2))

# %%
# The plot shows each photo's prediction from the fold that held the photo out.
held_out = np.empty(len(photos))
for predicted, (_, test) in zip(by_fold, folds, strict=True):
    held_out[test] = predicted[test]
RatingDisplay.from_predictions(ratings, held_out, r=table["pearson"])
plt.show()
