"""
Searching the block count
=========================

Draw the paper's Figure 8 with a plain ``GridSearchCV``.
You can run this example on your own data.
"""

# %%
import sys

import matplotlib.pyplot as plt
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from sklearn_blbp import (
    BlockHistogramTransformer,
    BlockNearestScoreRegressor,
    FaceMaskTransformer,
    LBPRotTransformer,
    pearson_scorer,
)
from sklearn_blbp.datasets import load_rated_faces, make_rated_faces
from sklearn_blbp.plots import BlockCountDisplay

if len(sys.argv) > 1:
    faces = load_rated_faces(*sys.argv[1:])
else:
    faces = make_rated_faces(100, random_state=0)

# %%
# Ten grids and five folds make 50 fits, but each photo's landmarks are found only once.
model = make_pipeline(
    FaceMaskTransformer(n_jobs=-1),
    LBPRotTransformer(),
    BlockHistogramTransformer(),
    BlockNearestScoreRegressor(),
)
search = GridSearchCV(
    model,
    {"blockhistogramtransformer__n_blocks": range(1, 11)},
    scoring=pearson_scorer,
    cv=KFold(5, shuffle=True, random_state=0),
).fit(faces.data, faces.target)
print(search.best_params_)

# %%
# The synthetic score depends on the number of blemishes and not on their place, so
# a small number of blocks does well. Real ratings are predicted better with more.
# Use the curve to compare grids. Each point is the mean of the folds' r, which is
# lower than the true r if the folds are small.
BlockCountDisplay.from_search(search)
plt.show()
