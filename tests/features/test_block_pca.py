import threading

import numpy as np
import pytest
from helpers import landmarks_in_photo
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sklearn_blbp
from sklearn_blbp import (
    BlockHistogramTransformer,
    BlockPCATransformer,
    FaceMaskTransformer,
    FaceShapeTransformer,
    LBPRotTransformer,
    make_blbp_pipeline,
)
from sklearn_blbp._features import block_pca, lbp
from sklearn_blbp._features.pca_kernel import principal_axes
from sklearn_blbp._features.view import grey_copy


def in_grey(photos):
    return [Image.fromarray(photo).convert("L") for photo in photos]


def count_calls(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *a: calls.append(1) or function(*a))
    return calls


def test_a_search_describes_each_face_once_and_fits_each_fold_once(rated, monkeypatch):
    sklearn_blbp.clear_cache()
    encodings = count_calls(monkeypatch, lbp, "label_pixels")
    fits = count_calls(monkeypatch, block_pca, "principal_axes")
    grid = {"kernelridgecv__gamma": [0.1, 0.2, 0.4]}
    search = GridSearchCV(make_blbp_pipeline("accurate"), grid, cv=3, refit=False)
    search.fit(rated.data[:12], rated.target[:12])
    assert len(fits) == 5 * 3
    # In each view: every face and its grey copy, and the first face of two folds.
    assert len(encodings) == 4 * (2 * 12 + 2)


def test_the_cache_changes_no_fold(rated):
    def held_out(**parameters):
        model = make_blbp_pipeline("accurate").set_params(**parameters)
        return cross_val_predict(model, rated.data[:15], rated.target[:15], cv=KFold(3))

    changes = [
        {},
        {"featureunion__eyes__transformer__codes__radius": 3},
        {"featureunion__eyes__transformer__region__region": "mouth"},
        {"featureunion__eyes__n_components": 2},
        {"featureunion__eyes__whiten": 1},
        {"facemasktransformer__size": 64},
    ]
    cached = [held_out(**change) for change in changes]
    budget = sklearn_blbp.cache_info().budget_bytes
    try:
        sklearn_blbp.set_cache_budget(0)
        assert_array_equal(cached, [held_out(**change) for change in changes])
    finally:
        sklearn_blbp.set_cache_budget(budget)


def test_a_users_step_is_called_from_one_thread_and_never_cached(rated):
    faces, threads = make_blbp_pipeline()[0].fit_transform([*rated.data] * 4), []

    def redness(faces):
        threads.append(threading.get_ident())
        return [face.pixels[..., :1].mean(axis=(0, 1)) * sign for face in faces]

    sign = 1
    view = BlockPCATransformer(FunctionTransformer(redness), None).fit(faces)
    before = view.transform(faces)
    sign = 2
    assert set(threads) == {threading.get_ident()}
    assert before.mean() == pytest.approx(0, abs=1e-4)
    assert before.var() == pytest.approx(1, abs=1e-4)
    assert (view.transform(faces) > before).all()


def test_a_users_subclass_of_a_step_is_not_cached(rated):
    class Scaled(BlockHistogramTransformer):
        def transform(self, X):
            return super().transform(X) * scale

    scale, faces = 1, FaceMaskTransformer().fit_transform(rated.data[:4])
    view = BlockPCATransformer(make_pipeline(LBPRotTransformer(), Scaled()), None)
    before = view.fit_transform(faces)
    scale = 2
    assert view.transform(faces).mean() > before.mean() + 1e-3


def test_a_colour_model_rates_grey_and_sepia_faces_as_high_on_average(rated):
    model = make_blbp_pipeline("accurate").fit(rated.data[:40], rated.target[:40])
    colour = model.predict(rated.data[40:])
    # Two portraits vary so little in shape that the detector's own shift would show.
    landmarks = map(landmarks_in_photo, model[0].transform(rated.data[40:]))
    grey = list(zip(in_grey(rated.data[40:]), landmarks, strict=True))
    sepia = [(ImageOps.colorize(g, "#201000", "#fff8e8"), points) for g, points in grey]
    for photos in (grey, sepia):
        assert model.predict(photos).mean() == pytest.approx(colour.mean(), abs=0.15)
    # Without the imputer, the features would lie far from their mean in colour.
    face_view, faces = model[1]["face"], model[0].transform(grey)
    offset = np.linalg.norm(face_view.transform(faces).mean(axis=0))
    face_view.colour_imputer_ = None
    assert np.linalg.norm(face_view.transform(faces).mean(axis=0)) > 3 * offset


def test_a_grey_model_ignores_colour_and_a_mixed_one_learns_it(rated):
    grey = in_grey(rated.data[:20])
    model = make_blbp_pipeline("accurate").fit(grey, rated.target[:20])
    (face,) = model[0].transform(rated.data[20:21])
    assert_allclose(model[1:].predict([face]), model[1:].predict([grey_copy(face)]))
    model.fit([*grey, *rated.data[20:40]], [1] * 20 + [5] * 20)
    low, high = model.predict([*in_grey(rated.data[40:41]), rated.data[40]])
    assert high - low > 3


@pytest.mark.parametrize("whiten", [0, 0.5, 1])
def test_block_pca_equals_a_pca_per_block(whiten):
    images = list(np.random.default_rng(0).integers(256, size=(70, 24, 24), dtype="u1"))
    blocks = make_pipeline(LBPRotTransformer(), BlockHistogramTransformer(2))
    pca = PCA(3, svd_solver="full")
    expected = np.hstack(
        [pca.fit_transform(b) for b in np.swapaxes(blocks.fit_transform(images), 0, 1)]
    )
    expected /= expected.std(axis=0) ** whiten
    expected /= np.sqrt(expected.var(axis=0).sum())
    found = BlockPCATransformer(blocks, 3, whiten=whiten).fit_transform([*images, None])
    assert_allclose(np.abs(found[:-1]), np.abs(expected), atol=1e-3)
    assert np.isnan(found[-1]).all()


def test_block_pca_survives_identical_faces(portrait):
    faces = FaceMaskTransformer().fit_transform([portrait] * 2)
    assert (
        not BlockPCATransformer(FaceShapeTransformer(), whiten=0.5)
        .fit_transform(faces)
        .any()
    )


@pytest.mark.parametrize("n_faces", range(18, 120, 3))
def test_axes_with_equal_variances_are_all_found(n_faces):
    blocks = (np.eye(n_faces, dtype=np.float32) - 1 / n_faces)[:, np.newaxis]
    (variances,), (axes,) = principal_axes(blocks, 16)
    assert_allclose(variances, 1 / n_faces, rtol=1e-4)
    assert_allclose(axes.T @ axes, np.eye(16), atol=1e-3)
