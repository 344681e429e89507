import sys

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.metrics import r2_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    HalvingGridSearchCV,
    KFold,
    RandomizedSearchCV,
    cross_val_predict,
    cross_val_score,
)

from sklearn_blbp import clear_cache, make_blbp_pipeline, pearson_r, pearson_scorer
from sklearn_blbp._core.threads import job_threads, kernel_threads
from sklearn_blbp.datasets import load_london, load_scut_fbp5500

GRID = {"blockhistogramtransformer__n_blocks": [1, 3, 6]}


def search_scores(photos, ratings, n_jobs=None):
    search = GridSearchCV(
        make_blbp_pipeline(n_jobs=2), GRID, scoring=pearson_scorer, cv=3, n_jobs=n_jobs
    )
    return search.fit(photos, ratings).cv_results_["mean_test_score"]


@pytest.fixture(scope="module")
def serial_scores(rated, rated_paths):
    return search_scores(rated_paths, rated.target)


def test_the_search_learns_the_synthetic_score(serial_scores):
    assert serial_scores.min() > 0.4
    assert len(set(serial_scores)) == 3  # No candidate was given another's features.


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_workers_change_nothing(rated, rated_paths, serial_scores, backend):
    clear_cache()  # So that forked workers must run MediaPipe, after their parent has.
    with joblib.parallel_config(backend):
        assert_array_equal(
            search_scores(rated_paths, rated.target, n_jobs=2), serial_scores
        )


def test_dask_changes_nothing(rated, rated_paths, serial_scores):
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client, joblib.parallel_config("dask"):
        scores = search_scores(rated_paths, rated.target, n_jobs=-1)
        assert any(
            client.run(
                lambda: bool({"mediapipe", "ai_edge_litert"} & set(sys.modules))
            ).values()
        )
    assert_array_equal(scores, serial_scores)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_workers_share_the_cores(backend):
    n_cores = joblib.cpu_count()
    tasks = [joblib.delayed(kernel_threads)(), joblib.delayed(job_threads)(-1)]
    assert max(joblib.Parallel(2, backend=backend)(tasks)) <= max(n_cores // 2, 1)


@pytest.mark.parametrize(
    ("search", "options"),
    [(RandomizedSearchCV, {"n_iter": 2}), (HalvingGridSearchCV, {"min_resources": 20})],
)
def test_other_searches(rated, rated_paths, search, options):
    fitted = search(
        make_blbp_pipeline(),
        GRID,
        scoring=pearson_scorer,
        cv=2,
        random_state=0,
        **options,
    )
    assert fitted.fit(rated_paths, rated.target).best_score_ > 0.3


@pytest.mark.parametrize("preset", ["paper", "accurate"])
def test_held_out_predictions_owe_nothing_to_their_own_ratings(rated, preset):
    photos, ratings, people = rated.data[:24], rated.target[:24], np.arange(24) // 4
    folds = list(GroupKFold(2).split(photos, groups=people))
    (train, test), changed = folds[0], np.copy(ratings)
    changed[test] += 1
    before, after = (
        cross_val_predict(make_blbp_pipeline(preset), photos, y, cv=folds)
        for y in (ratings, changed)
    )
    assert_array_equal(after[test], before[test])
    assert_allclose(after[train], before[train] + 1, atol=1e-4)


def test_paper_preset_on_scut(data_dir, landmark_model):
    scut = load_scut_fbp5500(data_dir / "scut-fbp5500")
    model = make_blbp_pipeline(n_jobs=-1)
    assert (
        cross_val_score(
            model, scut.data, scut.target, scoring=pearson_scorer, cv=scut.cv
        ).mean()
        > 0.43
    )


def test_paper_preset_on_london(data_dir, landmark_model):
    london, folds = (
        load_london(data_dir / "london"),
        KFold(10, shuffle=True, random_state=0),
    )
    model = make_blbp_pipeline(n_jobs=-1)
    assert (
        cross_val_score(
            model, london.data, london.target, scoring=pearson_scorer, cv=folds
        ).mean()
        > 0.35
    )


def test_accurate_preset_on_scut(data_dir, landmark_model):
    scut = load_scut_fbp5500(data_dir / "scut-fbp5500")
    model = make_blbp_pipeline("accurate", n_jobs=-1)
    (r,) = cross_val_score(
        model, scut.data, scut.target, scoring=pearson_scorer, cv=scut.cv[:1]
    )
    assert r > 0.9


def test_accurate_preset_learns_the_synthetic_score(rated):
    model = make_blbp_pipeline("accurate")
    predicted = cross_val_predict(model, rated.data, rated.target, cv=2)
    assert pearson_r(rated.target, predicted) > 0.7
    assert r2_score(rated.target, predicted) > 0.5  # r is blind to offset and scale.
