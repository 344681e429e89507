"""The search over block counts, as the commands run and print it."""

from typing import Any

from sklearn.model_selection import GridSearchCV

from .._pearson import pearson_scorer
from .._presets import make_blbp_pipeline

_N_BLOCKS = "blockhistogramtransformer__n_blocks"


def search_block_counts(photos: Any, ratings: Any, folds: Any) -> GridSearchCV:
    """Score the paper's pipeline with 1×1 to 10×10 blocks."""
    return GridSearchCV(
        make_blbp_pipeline("paper", n_jobs=-1),
        {_N_BLOCKS: range(1, 11)},
        scoring=pearson_scorer,
        cv=folds,
        refit=False,
        error_score="raise",
    ).fit(photos, ratings)


def print_block_counts(search: GridSearchCV) -> None:
    """Print each block count's score, with a bar."""
    results = search.cv_results_
    print("The paper's pipeline by block count (mean Pearson r of the folds):")
    for candidate, r in zip(results["params"], results["mean_test_score"], strict=True):
        (n_blocks,) = candidate.values()
        print(f"  {n_blocks:2} x {n_blocks:<2} {r:6.3f} {'#' * round(40 * r)}".rstrip())
