"""
The pipeline, stage by stage
============================

Follow one photo through the paper's four steps. To use your own, pass its path.
"""

# %%
# The faces here are synthetic: blemishes are painted on two portraits, and each one
# lowers the score.
import sys

import matplotlib.pyplot as plt

import sklearn_blbp as blbp

faces = blbp.datasets.make_rated_faces(60, random_state=0)
photo = sys.argv[1] if len(sys.argv) > 1 else faces.data[0]
blbp.plots.StagesDisplay.from_estimator(blbp.make_blbp_pipeline(), photo)

# %%
# The first step finds the face, levels it and masks it by its outline.
(face,) = blbp.FaceMaskTransformer().fit_transform([photo])
print(face)

# %%
# The second compares each pixel with eight neighbours. Up to rotation, there are 36
# patterns of darker and brighter ones.
(code_map,) = blbp.LBPRotTransformer().fit_transform([face])
print(code_map)

# %%
# The third counts the codes in each of 8×8 blocks. Compare an eye with a cheek.
(blocks,) = blbp.BlockHistogramTransformer(8).fit_transform([code_map])
_, ax = plt.subplots(figsize=(7, 3), layout="constrained")
for name, (row, column) in {"eye": (2, 2), "cheek": (4, 1)}.items():
    ax.stairs(blocks[8 * row + column], label=name)
ax.set(xlabel="code", ylabel="pixels")
ax.legend()

# %%
# The fourth gives each block the rating of the training face whose same block is
# nearest, and takes the mean.
model = blbp.make_blbp_pipeline().fit(faces.data[1:], faces.target[1:])
print(f"Predicted synthetic score: {model.predict([photo])[0]:.2f}")

# %%
# Before a study, look at the masks of the whole set.
blbp.plots.ContactSheetDisplay.from_photos(faces.data[:16])
plt.show()
