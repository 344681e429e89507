"""Search for the best settings of the paper's four estimators.

The search uses 1,000 photos from the training part of SCUT-FBP5500's first fold. It
starts from the defaults, and each stage keeps the choices of the stages before it.
``accuracy.py`` measures the result, which is ``TUNED`` below.
"""

import numpy as np
from _timing import data_folder, show
from sklearn.model_selection import GridSearchCV, KFold

from sklearn_blbp import make_blbp_pipeline, pearson_scorer
from sklearn_blbp.datasets import load_scut_fbp5500

MASK, CODES = "facemasktransformer__", "lbprottransformer__"
BLOCKS, LOOKUP = "blockhistogramtransformer__", "blocknearestscoreregressor__"
TUNED = {
    CODES + "radius": 3,
    CODES + "method": "uniform",
    CODES + "colour": True,
    CODES + "weighted": True,
    BLOCKS + "overlap": True,
    LOOKUP + "n_neighbors": 3,
    LOOKUP + "metric": "hellinger",
    LOOKUP + "rescale": True,  # Not searched: it lowers the errors, and leaves r alone.
}
# Each list starts with its cheapest value.
STAGES = [
    {CODES + "method": ["ror", "uniform"], CODES + "colour": [False, True]},
    {
        CODES + "weighted": [False, True],
        LOOKUP + "metric": ["cosine", "hellinger", "intersection", "chi2"],
    },
    {BLOCKS + "overlap": [False, True], BLOCKS + "mirror": [True, False]},
    {CODES + "radius": [1, 2, 3, 4, (1, 3)]},
    {CODES + "n_points": [4, 6, 8, 12]},
    {MASK + "size": [128, 192]},
    {BLOCKS + "n_blocks": [6, 8, 10, 12, 16, 20]},
    {LOOKUP + "n_neighbors": [1, 2, 3, 5, 10]},
]
N_PHOTOS, N_IN_SMALL_STUDY = 1000, 100
# A smaller gain in r is not worth more time and memory.
LEAST_GAIN = 0.005


def large_and_small_folds():
    """Test each of four folds twice: fitted on all the other photos, and on 100."""
    folds = list(KFold(4, shuffle=True, random_state=0).split(range(N_PHOTOS)))
    rng = np.random.default_rng(0)
    return folds + [
        (rng.choice(train, N_IN_SMALL_STUDY, replace=False), test)
        for train, test in folds
    ]


def search(photos, ratings):
    """Return the chosen settings, and print each stage's scores."""
    model, chosen = make_blbp_pipeline("paper", n_jobs=-1), {}
    for number, grid in enumerate(STAGES, 1):
        stage = GridSearchCV(
            model.set_params(**chosen),
            grid,
            scoring=pearson_scorer,
            cv=large_and_small_folds(),
            refit=False,
        ).fit(photos, ratings)
        candidates = stage.cv_results_["params"]
        scores = stage.cv_results_["mean_test_score"]
        rows = [each | {"r": r} for each, r in zip(candidates, scores, strict=True)]
        show(f"Stage {number}", rows)
        first_near_best = np.argmax(scores >= scores.max() - LEAST_GAIN)
        chosen |= candidates[first_near_best]
    return chosen


if __name__ == "__main__":
    scut = load_scut_fbp5500(data_folder() / "scut-fbp5500")
    rows = np.random.default_rng(0).permutation(scut.cv[0][0])[:N_PHOTOS]
    print("\nChosen:", search(scut.data[rows], scut.target[rows]))
