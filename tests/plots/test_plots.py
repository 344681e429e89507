import numpy as np
import pandas as pd
import pytest
from helpers import face_of, landmarks_in_photo
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import GridSearchCV, cross_val_predict

from sklearn_blbp import (
    LBPRotTransformer,
    evaluate_predictions,
    make_blbp_pipeline,
    pearson_scorer,
    plots,
)

HOSTILE = r"_$\frac$"  # Matplotlib would hide it from a legend, and fail to draw it.


@pytest.fixture(scope="module")
def search(rated):
    grid = {
        "blockhistogramtransformer__n_blocks": [8, 4, (2, 3)],
        "lbprottransformer__radius": [1, 2],
    }
    return GridSearchCV(make_blbp_pipeline(), grid, scoring=pearson_scorer, cv=2).fit(
        rated.data, rated.target
    )


@pytest.fixture(scope="module")
def lookup(rated):
    return make_blbp_pipeline().fit(rated.data[1:], rated.target[1:])


def test_stages_show_the_steps_own_results(portrait):
    on_photo, _, on_codes, _ = plots.StagesDisplay.from_estimator(
        make_blbp_pipeline(), portrait
    ).axes_
    face = face_of(portrait)
    (code_map,) = LBPRotTransformer().transform([face])
    assert_allclose(on_photo.collections[0].get_offsets(), landmarks_in_photo(face))
    assert_array_equal(
        on_codes.images[0].get_array().compressed(), code_map.codes[face.mask]
    )


def test_stages_show_every_view_of_the_accurate_preset(portrait):
    display = plots.StagesDisplay.from_estimator(
        make_blbp_pipeline("accurate"), portrait
    )
    assert [len(region.mask) for region, _ in display.grids] == [192, 128, 40, 64]


def test_contact_sheet_pages_and_problems(portrait, tmp_path):
    Image.fromarray(portrait).save(tmp_path / "$^$.png")
    photos = [portrait] * 3 + [tmp_path / "$^$.png", np.zeros((40, 40)), "lost.jpg"]
    sheet = plots.ContactSheetDisplay.from_photos(photos, page=2, per_page=3)
    assert sheet.names == ["$^$.png", "row 4", "lost.jpg"]
    assert (sheet.problems, sheet.n_pages) == ([None, "no face", "unreadable"], 2)


def test_mosaic_of_a_training_photo_is_that_photo(rated, lookup):
    display = plots.BlockScoreDisplay.from_estimator(
        lookup, rated.data[7], rated.data[1:]
    )
    middle = np.s_[32:96, 32:80]
    assert_array_equal(display.mosaic[middle], display.face.pixels[middle])
    assert (display.scores[2:6, 2:6] == rated.target[7]).all()
    with pytest.raises(ValueError, match="the 59 photos"):
        plots.BlockScoreDisplay.from_estimator(lookup, rated.data[7], rated.data)


def test_a_blemish_changes_only_the_scores_near_it(rated, lookup):
    landmarks = landmarks_in_photo(face_of(rated.data[0]))
    x, y = landmarks[205].astype(int)  # The cheek at the viewer's left.
    blemished = rated.data[0].copy()
    blemished[y - 10 : y + 10 : 2, x - 10 : x + 10 : 2] //= 2
    before, after = (
        plots.BlockScoreDisplay.from_estimator(lookup, (photo, landmarks)).scores
        for photo in (rated.data[0], blemished)
    )
    changed = np.argwhere(np.nan_to_num(after - before))
    assert len(changed)
    assert np.abs(changed - (4, 1)).max() <= 1


@pytest.mark.parametrize("preset", ["paper", "accurate"])
def test_contribution_map_is_centred_on_zero(rated, preset):
    model = make_blbp_pipeline(preset).fit(rated.data[1:20], rated.target[1:20])
    display = plots.ContributionDisplay.from_estimator(model, rated.data[0])
    why, image = display.explanation, display.axes_[1].images[1]
    assert_allclose(
        image.get_array().sum() * 100 / why.face.mask.sum(), why.contributions.sum()
    )
    assert sum(image.get_clim()) == 0
    assert f"{model.predict(rated.data[:1])[0]:.2f}" in display.axes_[0].get_title()


def test_block_counts_draw_a_curve_for_each_setting(search):
    ax = plots.BlockCountDisplay.from_search(search).ax_
    curves = dict(
        zip([text.get_text() for text in ax.get_legend().texts], ax.lines, strict=True)
    )
    assert [label.get_text() for label in ax.get_xticklabels()] == ["2×3", "4×4", "8×8"]
    assert_allclose(
        curves["radius=2"].get_ydata(), search.cv_results_["mean_test_score"][[5, 3, 1]]
    )


def test_a_search_stands_for_its_best_model(search, rated):
    display = plots.BlockScoreDisplay.from_estimator(search, rated.data[0])
    assert display.rating == search.predict(rated.data[:1])[0]


def test_ratings_by_group_keep_their_labels_as_text():
    groups = [HOSTILE] * 3 + ["b"] * 2
    ax = plots.RatingDisplay.from_predictions(
        [1, 2, 3, 4, 5], [1, 3, 5, 2, np.nan], groups
    ).ax_
    assert [text.get_text() for text in ax.get_legend().texts] == [
        f"{HOSTILE} (n = 3)",
        "b (n = 1)",
    ]
    assert ax.collections[0].get_offsets().tolist() == [[1, 1], [2, 3], [3, 5]]
    assert "1 with no face" in ax.get_title()


def test_each_trait_gets_a_panel_with_its_name():
    ratings = pd.DataFrame({"warm": [*range(9)], HOSTILE: [*range(8), np.nan]})
    display = plots.RatingDisplay.from_predictions(ratings, -ratings.fillna(0), r=True)
    assert [ax.get_title() for ax in display.axes_] == [
        "warm\nr = -1.00, n = 9",
        f"{HOSTILE}\nr = -1.00, n = 8",
    ]


def test_predictions_that_may_come_from_several_folds_get_no_r():
    noise = np.random.default_rng(0).normal(size=30)
    predicted = cross_val_predict(DummyRegressor(), noise[:, None], noise, cv=10)
    assert np.corrcoef(noise, predicted)[0, 1] < -0.4
    display = plots.RatingDisplay.from_predictions(noise, predicted)
    assert display.ax_.get_title() == "n = 30"


def test_one_model_gets_its_r_unless_the_photos_are_too_few(rated, lookup):
    X, y = rated.data[:12], rated.target[12:24]
    groups = ["a"] * 9 + ["b"] * 3
    ax = plots.RatingDisplay.from_estimator(lookup, X, y, groups).ax_
    assert (
        ax.get_title() == f"r = {np.corrcoef(y, lookup.predict(X))[0, 1]:.2f}, n = 12"
    )
    assert ax.get_legend().texts[1].get_text() == "b (n = 3)"


@pytest.mark.parametrize("traits", [["warm"], ["warm", "kind"]])
def test_the_r_of_a_table_is_printed_for_each_trait_and_group(traits):
    rated, predicted = np.random.default_rng(0).normal(size=(2, 40, len(traits)))
    rated, groups = pd.DataFrame(rated, columns=traits), ["a", "b"] * 20
    r = evaluate_predictions(rated, predicted, groups=groups)["pearson"] / 2
    display = plots.RatingDisplay.from_predictions(rated, predicted, groups, r=r)
    texts = [t for ax in display.axes_ for t in (ax.title, *ax.get_legend().texts)]
    for text, figure in zip(texts, r, strict=True):
        assert f"r = {figure:.2f}," in text.get_text()


@pytest.mark.parametrize("r", [0.5, "high", {"all": 0.5}])
def test_an_r_that_does_not_fit_the_traits_is_refused(r):
    with pytest.raises(ValueError, match="r must be"):
        plots.RatingDisplay.from_predictions(np.eye(2), np.eye(2), r=r)
