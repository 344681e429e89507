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
table = result.table[["r", "r_low", "r_high", "paper_own_set"]]
print(table.round(2).to_string())

_, ax = plt.subplots(figsize=(6, 3), layout="constrained")
ax.hlines(table.index, table["r_low"], table["r_high"])
ax.plot(table["r"], table.index, "o")
ax.invert_yaxis()
ax.set_xlabel("Pearson's r, with its 95% interval")
plt.show()
