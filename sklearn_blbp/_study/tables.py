"""Turn held-out predictions and raters' scores into a study's tables."""

from itertools import combinations

import numpy as np
import pandas as pd

from .._metrics.evaluation import draw_seed, evaluate_predictions, rows_by_group
from .._metrics.figures import compare_models
from .._metrics.predictions import Predictions
from .._metrics.reliability import (
    as_sparse,
    intraclass_correlations,
    rater_agreement,
    spearman_brown,
    split_half_reliability,
)
from .drivers import ContributionMap
from .folds import Folds
from .held_out import HeldOut
from .rated_photos import RatedPhotos

_MORE_RATERS = (1, 2, 4)


def stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Stack tables that have the same columns. The list may be empty."""
    tables = [table for table in tables if len(table)]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def figures_table(
    study: RatedPhotos, held_out: dict[str, HeldOut], seed: int
) -> pd.DataFrame:
    """Measure each model on each trait, over all photos and in each group."""
    groups, tables = study.group, []
    subsets = [slice(None), *rows_by_group(groups, len(study.photos)).values()]
    for column, (trait, rated) in enumerate(study.ratings.items()):
        scores = None if study.rater_scores is None else study.rater_scores[..., column]
        for preset, result in held_out.items():
            predicted, low, high, baseline = (table[:, column] for table in result[:4])
            predicted = np.where(rated.isna(), np.nan, predicted)
            table = evaluate_predictions(
                rated,
                predicted,
                groups=groups,
                people=study.people,
                rater_scores=scores,
                baseline=baseline,
                random_state=seed,
            )
            has_interval = ~np.isnan(predicted) & np.isfinite(low)
            holds = rated.between(low, high).astype(float).where(has_interval)
            table["coverage"] = [holds.iloc[rows].mean() for rows in subsets]
            table.insert(0, "preset", preset)
            table.insert(0, "trait", trait)
            tables.append(table.reset_index())
    return stacked(tables)


def predictions_table(
    study: RatedPhotos, held_out: dict[str, HeldOut], folds: Folds
) -> pd.DataFrame:
    """List each prediction that was scored, by its photo's row in the input."""
    fold_of, tables = np.zeros(len(study.photos), int), []
    for fold, (_, test) in enumerate(folds, 1):
        fold_of[test] = fold
    for column, (trait, rated) in enumerate(study.ratings.items()):
        for preset, result in held_out.items():
            table = {"path": study.names, "rated": rated}
            table |= {"predicted": result.predicted[:, column], "fold": fold_of}
            if study.group is not None:
                table["group"] = study.group
            table |= {"trait": trait, "preset": preset, "person": study.people}
            table |= {"low": result.low[:, column], "high": result.high[:, column]}
            tables.append(pd.DataFrame(table).dropna(subset=["rated", "predicted"]))
    return pd.concat(tables).rename_axis("row")


def comparisons_table(
    study: RatedPhotos, held_out: dict[str, HeldOut], seed: int
) -> pd.DataFrame:
    """Give the paired difference in r between each two models."""
    rows = []
    for column, (trait, rated) in enumerate(study.ratings.items()):
        for first, second in combinations(held_out, 2):
            predicted = (
                held_out[name].predicted[:, column] for name in (first, second)
            )
            columns = np.stack([rated, *predicted])
            kept = ~np.isnan(columns.sum(axis=0))
            row = {"trait": trait, "preset": second, "versus": first, "n": kept.sum()}
            rows.append(row | _difference(columns[:, kept], study.people[kept], seed))
    return pd.DataFrame(rows)


def _difference(columns: np.ndarray, people: np.ndarray, seed: int) -> dict[str, float]:
    fold, people = np.zeros(len(people), int), np.unique(people, return_inverse=True)[1]
    first, second = (
        Predictions(columns[0], p[None], fold, people) for p in columns[1:]
    )
    return compare_models(second, first)


def rater_tables(
    study: RatedPhotos, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Give each trait's reliability, its raters, and the ceilings of more raters."""
    reliability, raters, more = [], [], []
    for column, trait in enumerate(study.ratings):
        if study.rater_scores is None:
            break
        scores = as_sparse(study.rater_scores[..., column])
        if np.diff(scores.indptr).max() < 2:
            continue
        iccs = intraclass_correlations(scores, has_raters=study.raters is not None)
        split_half = split_half_reliability(scores, draw_seed(seed))
        n_raters = len(np.unique(scores.indices)) if study.raters else np.nan
        counts = {"trait": trait, "n_ratings": scores.nnz, "n_raters": n_raters}
        reliability.append(counts | iccs | {"split_half": split_half})
        if study.raters:
            raters.append(rater_agreement(scores, study.raters))
            raters[-1].insert(0, "trait", trait)
        for factor in _MORE_RATERS:
            better = spearman_brown(split_half, factor)
            size = {
                "trait": trait,
                "ratings_per_photo": factor * iccs["ratings_per_photo"],
            }
            more.append(size | {"reliability": better, "ceiling": np.sqrt(better)})
    return pd.DataFrame(reliability), stacked(raters), pd.DataFrame(more)


def views_table(study: RatedPhotos, held_out: dict[str, HeldOut]) -> pd.DataFrame:
    """Give each view's share of each model's predictions."""
    return pd.DataFrame(
        {"trait": trait, "preset": preset, "view": view, "share": share}
        for column, trait in enumerate(study.ratings)
        for preset, result in held_out.items()
        for view, share in result.drivers.view_shares(column).items()
    )


def contribution_maps(
    study: RatedPhotos, held_out: dict[str, HeldOut]
) -> dict[tuple[str, str], ContributionMap]:
    """Map what drives each model's predictions, by trait and model."""
    return {
        (trait, preset): found
        for column, trait in enumerate(study.ratings)
        for preset, result in held_out.items()
        if (found := result.drivers.mean_map(column))
    }
