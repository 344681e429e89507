import json
import os
import pickle
import shutil
import warnings
from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

import joblib
import numpy as np
import pytest
import skops.io
from fixtures.make_models import (
    PRESETS,
    drawn_faces,
    new_faces,
    small_model,
)
from helpers import run_python
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVR

import sklearn_blbp
from sklearn_blbp import (
    FaceMaskTransformer,
    load_model,
    make_blbp_pipeline,
    pearson_scorer,
    save_model,
)
from sklearn_blbp._saving.trusted_types import OWN_NAMES

PHOTOS, SCORES = drawn_faces(range(20))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.blbp"


@pytest.fixture
def saved(path):
    save_model(small_model("paper").fit(PHOTOS, SCORES), path)
    return path


def members(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edit(path, member, old, new):
    contents = members(path)
    assert old.encode() in contents[member]
    contents[member] = contents[member].replace(old.encode(), new.encode())
    with ZipFile(path, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)


def assert_round_trips(model, path, photos):
    save_model(model, path)
    assert_array_equal(load_model(path).predict(photos), model.predict(photos))


@pytest.mark.parametrize("preset", PRESETS)
def test_a_new_process_predicts_the_same(preset, rated, rated_paths, path):
    model = make_blbp_pipeline(preset).fit(rated_paths[:20], rated.target[:20])
    save_model(model, path)
    code = """
        import sys, sklearn_blbp
        print(sklearn_blbp.load_model(sys.argv[1]).predict(sys.argv[2:]).tolist())
    """
    predicted = json.loads(run_python(code, path, *rated_paths[20:24]).stdout)
    assert_array_equal(predicted, model.predict(rated_paths[20:24]))
    assert not any(b"face00" in content for content in members(path).values())


def test_a_file_survives_moving_private_modules(saved, tmp_path):
    package = tmp_path / "later" / "sklearn_blbp"
    shutil.copytree(Path(sklearn_blbp.__file__).parent, package)
    (package / "_score/nearest.py").rename(package / "_score/moved.py")
    for source in [*package.rglob("*.py"), package / "__init__.pyi"]:
        if b".nearest " in (text := source.read_bytes()):
            source.write_bytes(text.replace(b".nearest ", b".moved "))
    code = """
        import sys, numpy, sklearn_blbp
        regressor = sklearn_blbp.load_model(sys.argv[1])[-1]
        print(type(regressor).__module__, *regressor.predict(numpy.ones((1, 9, 36))))
    """
    module, predicted = run_python(code, saved, cwd=package.parent).stdout.split()
    assert module == "sklearn_blbp._score.moved"
    assert float(predicted) == load_model(saved)[-1].predict(np.ones((1, 9, 36)))[0]


def test_every_public_estimator_is_trusted():
    public = {name: getattr(sklearn_blbp, name) for name in sklearn_blbp.__all__}
    estimators = {
        name
        for name, value in public.items()
        if isinstance(value, type) and issubclass(value, BaseEstimator)
    }
    assert estimators == set(OWN_NAMES) - {"pearson_r"}


def test_a_search_keeps_its_results_and_its_scorer(path):
    search = GridSearchCV(
        make_blbp_pipeline(),
        {"blockhistogramtransformer__n_blocks": range(1, 4)},
        scoring=pearson_scorer,
        cv=KFold(2, shuffle=True, random_state=0),
    ).fit(PHOTOS, SCORES)
    assert_round_trips(search, path, new_faces())
    loaded = load_model(path)
    assert loaded.best_params_ == search.best_params_
    assert loaded.cv_results_["params"] == search.cv_results_["params"]
    for results in ("mean_test_score", "rank_test_score"):
        assert_array_equal(loaded.cv_results_[results], search.cv_results_[results])
    # On its training photos the lookup is perfect, by any scorer.
    photos, scores = drawn_faces(range(20, 30))
    pearson = np.corrcoef(search.predict(photos), scores)[0, 1]
    assert loaded.score(photos, scores) == pytest.approx(pearson)
    assert pearson < 0.999


def test_the_papers_six_methods_round_trip(rated, path):
    methods = sklearn_blbp.baselines.paper_methods()
    assert len(methods) == 6
    for model in methods.values():
        model.fit(rated.data[:8], rated.target[:8])
        assert_round_trips(model, path, rated.data[8:11])


@pytest.mark.parametrize(
    "regressor",
    [
        GaussianProcessRegressor(),
        HistGradientBoostingRegressor(max_iter=2, min_samples_leaf=2),
        KNeighborsRegressor(algorithm="kd_tree"),
        RandomForestRegressor(3),
        RidgeCV(),
        SVR(),
    ],
    ids=lambda regressor: type(regressor).__name__,
)
def test_scikit_learns_regressors_round_trip(regressor, path):
    features = make_blbp_pipeline()[:-1]
    features[-1].set_params(n_blocks=1, flatten=True)
    model = make_pipeline(features, StandardScaler(), regressor).fit(PHOTOS, SCORES)
    assert_round_trips(model, path, new_faces())


def test_memory_folders_are_left_out_but_the_model_keeps_them(tmp_path, path):
    folder = tmp_path / "private_folder"
    model = small_model("paper").set_params(
        memory=joblib.Memory(folder, verbose=0), facemasktransformer__memory=folder
    )
    grid = [
        {"facemasktransformer__memory": [str(folder)], "memory": [str(folder)]},
        {"facemasktransformer": [FaceMaskTransformer(memory=folder)]},
    ]
    search = GridSearchCV(model, grid, cv=2).fit(PHOTOS[:6], SCORES[:6])
    assert_round_trips(search, path, new_faces())
    for content in members(path).values():
        assert b"private_folder" not in content.replace(b"\0", b"")
    assert load_model(path).best_estimator_[0].memory is None
    assert model[0].memory == Path(search.best_estimator_[0].memory) == folder
    assert grid[0]["memory"] == [str(folder)]


def test_a_file_cannot_choose_a_memory_folder(path):
    save_model(FaceMaskTransformer(on_no_face="planted"), path)
    edit(path, "schema.json", '"memory":', '"unused":')
    edit(path, "schema.json", '"on_no_face":', '"memory":')
    assert load_model(path).memory is None


@pytest.mark.skipif(os.name != "posix", reason="Needs POSIX modes.")
def test_only_its_owner_can_read_a_new_file(saved):
    assert saved.stat().st_mode & 0o777 == 0o600


def test_a_file_is_compressed(saved):
    assert saved.stat().st_size < sum(map(len, members(saved).values())) / 2


def test_a_tilde_is_the_home_folder(path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(path.parent))
    save_model(SVR(C=3), f"~/{path.name}")
    assert path.exists()
    assert load_model(f"~/{path.name}").C == 3


@pytest.mark.skipif(os.name != "posix", reason="Needs a limit on the size of files.")
def test_a_failed_write_leaves_the_old_file(saved):
    import resource

    before, limits = saved.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match=r"model\.blbp"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            save_model(SVR(), saved)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert saved.read_bytes() == before


def test_the_header_gives_the_versions(saved):
    header = json.loads(members(saved)["sklearn_blbp.json"])
    assert header["format"] == 2
    assert header["versions"]["sklearn-blbp"] == sklearn_blbp.__version__
    assert header["versions"]["numpy"] == version("numpy")


def test_the_accurate_preset_on_5500_photos_takes_under_50_mb(rated, path):
    model = make_blbp_pipeline("accurate").fit(rated.data[:30], rated.target[:30])
    save_model(model, path)
    size_with_30 = path.stat().st_size
    # Only the centres grow with the photos, and these do not compress by repeating.
    shape = (30 + 550, model[-1].n_features_in_)
    model[-1].centres_ = np.random.default_rng(0).normal(0, 0.01, shape)
    save_model(model, path)
    assert size_with_30 + 10 * (path.stat().st_size - size_with_30) < 50e6


class OwnRegressor(RidgeCV):
    pass


@pytest.mark.parametrize(
    ("model", "culprit"),
    [
        (FaceMaskTransformer(landmarker=lambda pixels: None), "<lambda>"),
        (make_pipeline(FunctionTransformer(members), SVR()), "members"),
        (OwnRegressor(), "OwnRegressor"),
        (GridSearchCV(SVR(), {}, cv=KFold().split(SCORES)), "generator"),
    ],
)
def test_what_could_not_be_loaded_is_not_saved(model, culprit, saved):
    before = saved.read_bytes()
    with pytest.raises(ValueError, match=rf"Cannot save .*model\.blbp.*{culprit}"):
        save_model(model, saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_swapped_arguments_and_a_missing_folder_are_named(path):
    with pytest.raises(TypeError, match="model must be an estimator; got a str"):
        save_model("model.blbp", SVR())
    with pytest.raises(FileNotFoundError, match=r"absent.+model\.blbp"):
        save_model(SVR(), path.parent / "absent" / path.name)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:500] + bytes(50) + content[550:],
        lambda content: pickle.dumps(SVR()),
        lambda content: skops.io.dumps(SVR()),
    ],
    ids=["empty", "truncated", "overwritten", "pickle", "plain skops"],
)
def test_a_damaged_or_foreign_file_is_named(spoil, saved):
    saved.write_bytes(spoil(saved.read_bytes()))
    with pytest.raises(ValueError, match=r"model\.blbp.* damaged"):
        load_model(saved)


def test_a_missing_file_is_named(path):
    with pytest.raises(FileNotFoundError, match=r"model\.blbp' does not exist"):
        load_model(path)


def test_a_newer_format_asks_for_an_upgrade(saved):
    edit(saved, "sklearn_blbp.json", '"format": 2', '"format": 3')
    with pytest.raises(ValueError, match=r"model\.blbp' has format 3.*Upgrade"):
        load_model(saved)


def test_a_public_name_off_the_list_is_not_loaded(saved):
    edit(saved, "schema.json", "LBPRotTransformer", "clear_cache")
    with pytest.raises(ValueError, match=r"clear_cache, which load_model does not"):
        load_model(saved)


def test_only_another_scikit_learn_gives_a_warning(saved):
    with warnings.catch_warnings(action="error"):
        load_model(saved)
    for member in ("sklearn_blbp.json", "schema.json"):
        edit(saved, member, version("scikit-learn"), "1.0.7")
    with pytest.warns(UserWarning, match=r"saved with scikit-learn 1\.0\.7") as caught:
        load_model(saved)
    assert len(caught) == 1


def test_accurate_preset_with_pandas_output(rated, tmp_path):
    model = make_blbp_pipeline("accurate").set_output(transform="pandas")
    save_model(model.fit(rated.data[:9], rated.target[:9]), tmp_path / "model")
    predicted = load_model(tmp_path / "model").predict(rated.data[9:12])
    assert predicted.tolist() == model.predict(rated.data[9:12]).tolist()


def test_loading_imports_neither_dask_nor_pytorch(saved):
    code = """
        import sys, sklearn_blbp
        sklearn_blbp.load_model(sys.argv[1])
        print({"dask", "torch"} & set(sys.modules))
    """
    assert run_python(code, saved).stdout.strip() == "set()"
