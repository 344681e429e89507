"""
The pipeline, stage by stage
============================

Follow one photo through the paper's four steps. To use your own photo, pass its path.
"""

# %%
# The faces here are synthetic: blemishes are painted on two portraits, and each
# blemish lowers the score.
import sys

import matplotlib.pyplot as plt

import sklearn_blbp as blbp

faces = blbp.datasets.make_rated_faces(60, random_state=0)
photo = sys.argv[1] if len(sys.argv) > 1 else faces.data[0]
blbp.plots.StagesDisplay.from_estimator(blbp.make_blbp_pipeline(), photo)

# %%
# The first step finds the face, rotates it until the eyes are level, and masks
# everything outside its outline.
(face,) = blbp.FaceMaskTransformer().fit_transform([photo])
print(face)

# %%
# The second step compares each pixel with eight neighbours. There are 36 patterns of
# darker and brighter neighbours, if the rotations of a pattern count as one.
(code_map,) = blbp.LBPRotTransformer().fit_transform([face])
print(code_map)

# %%
# The third step counts the codes in each of 8×8 blocks. Compare an eye with a cheek.
(blocks,) = blbp.BlockHistogramTransformer(8).fit_transform([code_map])
_, ax = plt.subplots(figsize=(7, 3), layout="constrained")
for name, (row, column) in {"eye": (2, 2), "cheek": (4, 1)}.items():
    ax.stairs(blocks[8 * row + column], label=name)
ax.set(xlabel="code", ylabel="pixels")
ax.legend()

# %%
# The fourth step compares each block with the same block of every training face, and
# takes the rating of the nearest face. The prediction is the mean of these ratings.
model = blbp.make_blbp_pipeline().fit(faces.data[1:], faces.target[1:])
print(f"Predicted synthetic score: {model.predict([photo])[0]:.2f}")

# %%
# Before a study, look at the masks of the whole set.
blbp.plots.ContactSheetDisplay.from_photos(faces.data[:16])
plt.show()
