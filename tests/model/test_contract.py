"""scikit-learn's estimator contract, for the steps whose X is not a table."""

import copy
import pickle

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.utils import estimator_checks, get_tags

import sklearn_blbp as blbp

# Each step, and how many of the paper's steps come before it.
STEPS = [
    (blbp.FaceMaskTransformer(), 0),
    (blbp.FaceRegionTransformer("eyes"), 1),
    (blbp.FaceShapeTransformer(), 1),
    (blbp.LBPRotTransformer(), 1),
    (blbp.GaborTransformer(), 1),
    (blbp.BlockPCATransformer(blbp.FaceShapeTransformer()), 1),
    (blbp.BlockHistogramTransformer(), 2),
    (blbp.BlockHistogramTransformer(flatten=True), 2),
]
CHECKS_WITHOUT_DATA = [
    "check_estimator_cloneable",
    "check_estimator_repr",
    "check_no_attributes_set_in_init",
    "check_parameters_default_constructible",
    "check_get_params_invariance",
    "check_set_params",
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_mixin_order",
    "check_valid_tag_types",
]


@pytest.fixture(params=STEPS, ids=lambda case: repr(case[0]))
def step_and_input(request, rated):
    step, depth = request.param
    X = list(rated.data[:6])
    return clone(step), blbp.make_blbp_pipeline()[:depth].fit_transform(
        X
    ) if depth else X


def values(output):
    return [
        row._contents() if hasattr(row, "_contents") else np.asarray(row)
        for row in output
    ]


@pytest.mark.parametrize("check", CHECKS_WITHOUT_DATA)
def test_common_checks(step_and_input, check):
    step, _ = step_and_input
    getattr(estimator_checks, check)(type(step).__name__, step)


def test_fit_and_transform_leave_their_state_alone(step_and_input):
    step, X = step_and_input
    before = dict(vars(step))
    assert step.fit(X, range(6)) is step
    assert all(vars(step)[name] is value for name, value in before.items())
    assert all(name.endswith("_") for name in vars(step).keys() - before.keys())
    fitted = dict(vars(step))
    step.transform(X)
    assert all(fitted[name] is value for name, value in vars(step).items())


def test_copies_refits_subsets_and_orders_agree(step_and_input):
    step, X = step_and_input
    expected = values(step.fit_transform(X))
    X = pickle.loads(pickle.dumps(X))
    blbp.clear_cache()
    for same in (
        pickle.loads(pickle.dumps(step)),
        copy.deepcopy(step),
        clone(step).fit(X),
        step.fit(X),
    ):
        assert_equal(values(same.transform(X)), expected)
    assert_equal(values(step.transform(X[::-1])), expected[::-1])
    assert_equal(values(step.transform(X[2:3])), expected[2:3])


def test_unfitted_and_empty(step_and_input):
    step, X = step_and_input
    if get_tags(step).requires_fit:
        with pytest.raises(NotFittedError):
            step.transform(X)
    with pytest.raises(ValueError, match="0 samples"):
        step.fit([])


@pytest.mark.parametrize(
    "step", [blbp.FaceMaskTransformer(), blbp.LBPRotTransformer(colour=True)]
)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_memory_layout_of_images(portrait, step, dtype):
    expected = values(step.fit_transform([portrait]))
    image = portrait.astype(dtype)
    sliced = np.repeat(image, 2, axis=1)[:, ::2]
    for layout in (image, sliced, np.asfortranarray(image), image[::-1].copy()[::-1]):
        layout.flags.writeable = False
        assert_equal(values(step.transform([layout])), expected)


@pytest.mark.parametrize("preset", ["paper", "accurate"])
def test_presets_pickle_and_rate_each_photo_alone(rated, preset):
    model = blbp.make_blbp_pipeline(preset).fit(rated.data[:45], rated.target[:45])
    predicted = model.predict(rated.data[45:])
    assert_allclose(
        pickle.loads(pickle.dumps(model)).predict(rated.data[50:51]), predicted[5]
    )


def test_accurate_preset_is_searchable_and_skips_photos_without_a_face(rated):
    photos, ratings = (
        [np.zeros((30, 30)), *rated.data[:23]],
        rated.target[np.r_[0, 0:23]],
    )
    model = blbp.make_blbp_pipeline("accurate").set_params(
        facemasktransformer__on_no_face="nan"
    )
    grid = {"featureunion__face__transformer__blocks__n_blocks": [2, 3]}
    search = GridSearchCV(model, grid, scoring=blbp.pearson_scorer, cv=2, n_jobs=2).fit(
        photos, ratings
    )
    predicted, intervals = search.best_estimator_.predict(photos[:2], coverage=0.8)
    assert np.isnan(predicted[0])
    assert intervals[1, 0] < predicted[1] < intervals[1, 1]


@pytest.mark.parametrize(
    "change",
    [
        {"facemasktransformer__size": 64},
        {"lbprottransformer__radius": 2},
        {"blockhistogramtransformer__overlap": True},
        {"blocknearestscoreregressor__n_neighbors": 2},
        {"blocknearestscoreregressor__metric": "chi2"},
    ],
)
def test_a_parameter_set_after_fit_is_never_mixed_with_the_fit(rated, change):
    model = blbp.make_blbp_pipeline().fit(rated.data[:4], rated.target[:4])
    with pytest.raises(ValueError, match="Fit again"):
        model.set_params(**change).predict(rated.data[4:6])
    assert model.fit(rated.data[:4], rated.target[:4]).predict(rated.data[4:6]).all()


def test_the_accurate_preset_keeps_what_was_fitted(rated):
    model = blbp.make_blbp_pipeline("accurate").fit(rated.data[:9], rated.target[:9])
    before = model.predict(rated.data[9:12])
    model.set_params(
        featureunion__eyes__transformer__codes__radius=3,
        featureunion__eyes__n_components=2,
        kernelridgecv__gamma=9,
    )
    assert_equal(model.predict(rated.data[9:12]), before)


def test_a_choice_of_output_waits_for_flatten():
    code_maps = blbp.LBPRotTransformer().transform([np.zeros((9, 9))])
    step = blbp.BlockHistogramTransformer(1).set_output(transform="pandas")
    assert step.fit_transform(code_maps).shape == (1, 1, 36)
    flat = clone(step).set_params(flatten=True).fit_transform(code_maps)
    assert flat.columns[0] == "row0_column0_bin0"


def test_routed_groups_and_weights_through_a_search_and_a_file(rated, tmp_path):
    model, photos = blbp.make_blbp_pipeline("accurate"), list(rated.data[:12])
    ratings, weights = np.r_[99, rated.target[1:12]], np.arange(12) > 0
    with sklearn.config_context(enable_metadata_routing=True):
        model[-1].set_fit_request(sample_weight=True).set_score_request(
            sample_weight=True
        )
        search = GridSearchCV(model, {}, cv=GroupKFold(2))
        search.fit(photos, ratings, groups=np.arange(12) // 2, sample_weight=weights)
        blbp.save_model(search.best_estimator_, tmp_path / "model")
        loaded = blbp.load_model(tmp_path / "model")
        assert loaded.predict(photos, coverage=0.5)[0].max() <= 5
        assert (
            clone(loaded).fit(photos, ratings, sample_weight=weights)[-1].intercept_ < 5
        )
