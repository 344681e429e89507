"""A study treats a model alike, however its steps are nested or searched."""

import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image, ImageOps
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklearn_blbp import KernelRidgeCV, evaluate_study, make_blbp_pipeline
from sklearn_blbp._model.parts import fit_copy, regressor_of
from sklearn_blbp._score.base import FaceRegressor

QUICK = {"cv": 3, "learning_curve": False}


def searches():
    whole, inner = make_blbp_pipeline("accurate"), make_blbp_pipeline("accurate")
    return {
        "outside": GridSearchCV(whole, {}, cv=2),
        "inside": make_pipeline(*inner[:2], GridSearchCV(KernelRidgeCV(), {}, cv=2)),
    }


def test_a_search_keeps_its_intervals(rated):
    models = {"plain": "accurate"} | searches()
    result = evaluate_study(rated.data[:24], rated.target[:24], models=models, **QUICK)
    plain, *others = (rows for _, rows in result.predictions.groupby("preset"))
    assert plain.low.notna().all()
    for rows in others:
        assert_allclose(rows[["low", "high"]], plain[["low", "high"]], rtol=1e-5)


@pytest.mark.parametrize("place", ["outside", "inside"])
def test_the_people_reach_a_search_and_its_regressor(place, rated):
    photos, ratings, people = rated.data[:24], rated.target[:24], np.arange(24) % 12
    fitted = fit_copy(searches()[place], photos, ratings, people)
    expected = make_blbp_pipeline("accurate")
    expected.fit(photos, ratings, kernelridgecv__groups=people)
    assert_allclose(regressor_of(fitted).residuals_, expected[-1].residuals_)
    search = fitted if place == "outside" else fitted[-1]
    for train, test in search.cv.split(photos, groups=people):
        assert not set(people[train]) & set(people[test])


class MeanRegressor(FaceRegressor):
    def fit(self, X, y):
        self.mean_ = np.mean(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


def test_a_new_regressor_need_offer_nothing(rated):
    model = make_blbp_pipeline().set_params(blocknearestscoreregressor=MeanRegressor())
    photos, ratings = rated.data[:24], rated.target[:24]
    result = evaluate_study(photos, ratings, models=model, **QUICK)
    assert result.predictions.low.isna().all()
    assert result.views.empty
    model.fit(photos[:12], ratings[:12])
    assert len(evaluate_study(photos, ratings, models=model, refit=False).photos) == 12


@pytest.mark.parametrize("regressor", [KernelRidgeCV(max_centres=10), Ridge()])
def test_every_training_photo_is_recognised(regressor, rated):
    model = make_blbp_pipeline("accurate").set_params(kernelridgecv=regressor)
    model.fit(rated.data[:30], rated.target[:30])
    result = evaluate_study(rated.data, rated.target, models=model, refit=False)
    assert result.predictions.index.tolist() == list(range(30, 60))
    assert "no record" not in str(result)


def test_a_model_without_fingerprints_goes_by_features_and_says_so(rated):
    model = make_blbp_pipeline().fit(rated.data[:30], rated.target[:30])
    del model[0].fingerprints_
    result = evaluate_study(rated.data, rated.target, models=model, refit=False)
    assert result.predictions.index.tolist() == list(range(30, 60))
    assert "has no record of the photos" in str(result)


def test_the_paper_model_recognises_smaller_copies(data_dir, landmark_model):
    photos = sorted((data_dir / "london" / "neutral_front").glob("*.jpg"))[:60]
    model = make_blbp_pipeline().fit(photos[:20], np.arange(20))
    halves = [Image.open(photo).reduce(2) for photo in photos]
    result = evaluate_study(halves, np.arange(60), models=model, refit=False)
    assert result.predictions.index.tolist() == list(range(20, 60))


@pytest.mark.parametrize(
    "edit", [ImageOps.mirror, lambda photo: photo.point(lambda level: 0.75 * level)]
)
def test_mirrored_and_darker_copies_are_recognised(edit, data_dir, landmark_model):
    photos = sorted((data_dir / "london" / "neutral_front").glob("*.jpg"))[:40]
    twice = photos[:20] * 2  # As in a table with a row for each rating.
    model = make_blbp_pipeline("accurate").fit(twice, np.arange(40))
    edited = [edit(Image.open(photo)) for photo in photos]
    result = evaluate_study(edited, np.arange(40), models=model, refit=False)
    scored = set(result.predictions.index)
    assert scored >= set(range(20, 40))
    assert len(scored) <= 22  # The landmarks of a mirrored face can shift too far.


def test_a_pickled_result_holds_no_face_and_no_model(rated, rated_paths):
    photos = [*rated.data[:12], *rated_paths[12:24]]
    result = evaluate_study(photos, rated.target[:24], models="paper", **QUICK)
    stored = pickle.dumps(result)
    assert len(stored) < rated.data[0].nbytes
    assert not re.search(rb"histograms_|fingerprints_", stored)
    copy = pickle.loads(stored)
    assert (str(copy), copy.methods) == (str(result), result.methods)
    assert copy.photos.tolist() == [None] * 12 + rated_paths[12:24]
    assert "largest errors" in result.to_html(show_faces=True)
    with pytest.raises(ValueError, match="keeps only paths"):
        copy.to_html(show_faces=True)
