"""
The four estimators at their best
=================================

The defaults of the four estimators are the paper's. On real faces, other settings do
much better: :doc:`/accuracy` has the figures.
You can run this example on your own data.
"""

# %%
import sys

import matplotlib.pyplot as plt
from sklearn.pipeline import make_pipeline

from sklearn_blbp import (
    BlockHistogramTransformer,
    BlockNearestScoreRegressor,
    FaceMaskTransformer,
    LBPRotTransformer,
    evaluate_study,
)
from sklearn_blbp.datasets import load_rated_faces, make_rated_faces
from sklearn_blbp.plots import RatingDisplay

if len(sys.argv) > 1:
    faces = load_rated_faces(*sys.argv[1:])
else:
    faces = make_rated_faces(100, random_state=0)

# %%
# Most of the gain comes from the codes. "uniform" codes keep the direction of an edge,
# which the paper's codes discard, and ``colour`` adds codes for two colour channels.
# With ``weighted``, the noise in flat skin counts for little. With ``overlap``, a small
# shift of the face changes the histograms little. ``rescale`` keeps the predictions
# from crowding around the mean rating.
tuned = make_pipeline(
    FaceMaskTransformer(n_jobs=-1),
    LBPRotTransformer(radius=3, method="uniform", colour=True, weighted=True),
    BlockHistogramTransformer(overlap=True),
    BlockNearestScoreRegressor(n_neighbors=3, metric="hellinger", rescale=True),
)

# %%
# These settings were chosen on other photos, so cross-validation measures them fairly.
# The study tests both models on the same folds.
models = {"paper": "paper", "tuned": tuned}
result = evaluate_study(faces, models=models, learning_curve=False)
print(result.comparisons.round(2).T)

# %%
_, axes = plt.subplots(1, 2, figsize=(7, 3.5), sharey=True, layout="compressed")
for row, ax in zip(result.figures.itertuples(), axes, strict=True):
    own = result.predictions[result.predictions["preset"] == row.preset]
    RatingDisplay.from_predictions(own["rated"], own["predicted"], ax=ax)
    ax.set_title(f"{row.preset}: r = {row.pearson:.2f}")
plt.show()
