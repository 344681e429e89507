"""
The steps with other estimators
===============================

The features work with any scikit-learn estimator, and on textures other than faces.
"""

# %%
# ``flatten=True`` gives a matrix with feature names.
import matplotlib.pyplot as plt
import numpy as np
from skimage import data
from skimage.util import view_as_blocks
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_blbp as blbp

faces = blbp.datasets.make_rated_faces(100, random_state=0)
model = make_pipeline(
    blbp.FaceMaskTransformer(n_jobs=-1),
    blbp.LBPRotTransformer(),
    blbp.BlockHistogramTransformer(4, flatten=True, normalise=True),
    RidgeCV(np.logspace(-4, 1, 6)),
).set_output(transform="pandas")

print(model[:-1].fit_transform(faces.data).iloc[:3, :3])
scores = cross_val_score(model, faces.data, faces.target, scoring=blbp.pearson_scorer)
print(f"Ridge on the synthetic score, r in each fold: {scores.round(2)}")

# %%
# Without the first step, the other steps take plain images. Here they classify patches
# of three textures.
names = ["brick", "grass", "gravel"]
patches = np.concatenate(
    [view_as_blocks(getattr(data, name)(), (64, 64)) for name in names]
)
patches, labels = patches.reshape(-1, 64, 64), np.repeat(names, 64)
classifier = make_pipeline(
    blbp.LBPRotTransformer(radius=(1, 2)),
    blbp.BlockHistogramTransformer(1, flatten=True),
    StandardScaler(),
    LogisticRegression(),
)
ConfusionMatrixDisplay.from_predictions(
    labels, cross_val_predict(classifier, patches, labels)
)
plt.show()
