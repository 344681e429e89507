"""The search over block counts, as the commands print it."""

from sklearn.model_selection import GridSearchCV


def print_block_counts(search: GridSearchCV) -> None:
    """Print each block count's score, with a bar."""
    results = search.cv_results_
    print("The paper's pipeline by block count (mean Pearson r of the folds):")
    for candidate, r in zip(results["params"], results["mean_test_score"], strict=True):
        (n_blocks,) = candidate.values()
        print(f"  {n_blocks:2} x {n_blocks:<2} {r:6.3f} {'#' * round(40 * r)}".rstrip())
