"""
The paper's table
=================

Run the six methods of Table 1, and the accurate preset, on the same folds. You can run
this example on your own data. :doc:`/accuracy` has the results on real ratings.
"""

# %%
import sys

import matplotlib.pyplot as plt

from sklearn_blbp.baselines import reproduce_paper
from sklearn_blbp.datasets import load_rated_faces, make_rated_faces

if len(sys.argv) > 1:
    faces = load_rated_faces(*sys.argv[1:])
else:
    faces = make_rated_faces(100, random_state=0)

# %%
# A synthetic score shows how the comparison runs, and says nothing about which method
# predicts people's ratings best.
result = reproduce_paper(faces.data, faces.target, cv=5, n_jobs=-1)
print(result.table.round(2).to_string())

mean, spread = result.table.iloc[::-1, 0], result.table.iloc[::-1, 1]
_, ax = plt.subplots(figsize=(6, 3), layout="constrained")
ax.barh(mean.index, mean, xerr=spread)
ax.set_xlabel("Pearson r, mean and standard deviation over folds")
plt.show()
