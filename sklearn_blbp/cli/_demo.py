"""``sklearn-blbp demo``: the real pipelines, on photos and scores made on the spot."""

from argparse import Namespace

from sklearn.model_selection import KFold, cross_val_score

from .._metrics.pearson import pearson_scorer
from .._model.presets import make_blbp_pipeline, make_block_count_search
from ..datasets import make_rated_faces
from ._block_counts import print_block_counts
from ._console import say

_N_PHOTOS = 150
_INTRODUCTION = f"""\
This data is SYNTHETIC: {_N_PHOTOS} variations of two public-domain portraits, with
painted blemishes that lower a made-up score. Nobody rated them, so the figures
show that the method runs, not how well it predicts real ratings.
"""
_NEXT_STEPS = """
With your own photos and ratings:
  sklearn-blbp evaluate photos/ ratings.csv --output results/
  sklearn-blbp fit photos/ ratings.csv --output model.blbp
  sklearn-blbp predict model.blbp new_photos/"""


def run(options: Namespace) -> None:
    print(_INTRODUCTION)
    say("Finding the faces. The first run also compiles the kernels.")
    faces = make_rated_faces(_N_PHOTOS, random_state=0)
    folds = KFold(3, shuffle=True, random_state=0)
    print_block_counts(
        make_block_count_search(folds, n_jobs=-1).fit(faces.data, faces.target)
    )
    print("\nOn held-out synthetic photos:")
    for preset in ("paper", "accurate"):
        model = make_blbp_pipeline(preset, n_jobs=-1)
        scores = cross_val_score(
            model,
            faces.data,
            faces.target,
            cv=folds,
            scoring=pearson_scorer,
            error_score="raise",
        )
        print(f"  {preset} preset: Pearson r = {scores.mean():.3f}")
    print(_NEXT_STEPS)
