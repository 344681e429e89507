"""
Explaining a score
==================

See which parts of a face raise or lower its prediction. You can run this example on
your own data, and it then explains your first photo.
"""

# %%
import sys

import matplotlib.pyplot as plt

from sklearn_blbp import explain_rating, make_blbp_pipeline
from sklearn_blbp.datasets import load_rated_faces, make_rated_faces
from sklearn_blbp.plots import BlockScoreDisplay, ContributionDisplay

if len(sys.argv) > 1:
    faces = load_rated_faces(*sys.argv[1:])
else:
    faces = make_rated_faces(100, random_state=0)
photo, photos, ratings = faces.data[0], faces.data[1:], faces.target[1:]

# %%
# In the paper's method each block borrows a rating from one training face. The mosaic
# shows the blocks that matched, as the paper's Figure 6 does.
lookup = make_blbp_pipeline("paper", n_jobs=-1).fit(photos, ratings)
BlockScoreDisplay.from_estimator(lookup, photo, photos)

# %%
# The accurate preset's prediction is split among its blocks. On the synthetic faces,
# the largest parts come from the skin on which the blemishes are painted.
accurate = make_blbp_pipeline("accurate", n_jobs=-1).fit(photos, ratings)
ContributionDisplay.from_estimator(accurate, photo)

# %%
# The parts add up to the prediction.
why = explain_rating(accurate, photo)
texture = why.contributions.sum()
print(f"{why.baseline:.2f} {why.shape:+.2f} (shape) {texture:+.2f} (texture)")
print(f"= {why.rating:.2f}")
plt.show()
