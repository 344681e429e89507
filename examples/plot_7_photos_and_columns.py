"""
Photos beside other columns
===========================

A ``ColumnTransformer`` joins the faces with other facts about each photo, such as age.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_blbp as blbp

faces = blbp.datasets.make_rated_faces(100, random_state=0)
ages = np.random.default_rng(0).integers(20, 60, 100)
table = pd.DataFrame({"photo": list(faces.data), "age": ages})
ratings = faces.target - (ages - 40) / 20  # Made up, like the faces' scores.

# %%
# Each view of the face has a variance of about 1, so standardise the other columns to
# give each of them the same weight as a view.
columns = ColumnTransformer(
    [
        ("photo", blbp.make_blbp_pipeline("accurate", n_jobs=-1)[:-1], "photo"),
        ("age", StandardScaler(), ["age"]),
    ]
)
model = make_pipeline(columns, blbp.KernelRidgeCV()).fit(table[:80], ratings[:80])
print(f"r = {blbp.pearson_r(ratings[80:], model.predict(table[80:])):.2f}")

# %%
# An explanation takes one row of the table. The age cannot be drawn on the face, so
# its contribution is listed as "other".
display = blbp.plots.ContributionDisplay.from_estimator(model, table.iloc[80])
print(pd.Series(display.explanation.views).round(2))
plt.show()
