"""
The highest and the lowest rated faces
======================================

Average the faces at each end of the ratings, to see how they differ. No model is
fitted. You can run this example on your own data.
"""

# %%
import sys

import matplotlib.pyplot as plt

from sklearn_blbp.datasets import load_rated_faces, make_rated_faces
from sklearn_blbp.plots import AverageFaceDisplay

if len(sys.argv) > 1:
    faces = load_rated_faces(*sys.argv[1:])
else:
    faces = make_rated_faces(100, random_state=0)

# %%
# Each face is warped to the mean landmarks of its set, so the eyes and the mouth stay
# sharp. The synthetic photos show only two people, whom you can still recognise. They
# lose rating for each blemish, so the lowest rated average has more marks on its skin.
AverageFaceDisplay.from_photos(faces.data, faces.target)
plt.show()
