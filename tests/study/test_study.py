import re
import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Bunch

from sklearn_blbp import clear_cache, evaluate_study, explain_rating, make_blbp_pipeline
from sklearn_blbp._study import held_out

HOSTILE = "<script>$\\frac$"
QUICK = {"cv": 3, "learning_curve": False}


@pytest.fixture(scope="module")
def faces(rated, rated_paths):
    random = np.random.default_rng(0)
    truth = np.column_stack([rated.target, 1 + 3 * rated.portrait])[:40]
    scores = truth[:, np.newaxis] + random.normal(0, 0.5, (40, 6, 2))
    scores[:8, :, 1] = np.nan
    return Bunch(
        data=[*rated_paths[:39], f"{HOSTILE}.png"],
        target=scores.mean(axis=1),
        target_names=["clear", HOSTILE],
        rater_scores=scores,
        raters=[HOSTILE, *"bcdef"],
        frame=pd.DataFrame({"who": np.arange(40) // 2, "site": [HOSTILE, "b"] * 20}),
        dropped={"ghost": "no photo"},
    )


@pytest.fixture(scope="module")
def result(faces):
    models = {"paper": "paper", "accurate": "accurate", HOSTILE: DummyRegressor()}
    return evaluate_study(faces, models=models, cv=3, person="who", group="site")


def test_predictions_come_from_fits_on_the_other_folds(result, faces):
    rows = result.predictions.query("preset == 'paper' and trait == 'clear'")
    assert (rows.groupby(faces.frame.who).fold.nunique() == 1).all()
    for fold in (1, 2, 3):
        train, test = rows[rows.fold != fold], rows[rows.fold == fold]
        model = make_blbp_pipeline().fit(train.path, train.rated)
        assert_allclose(test.predicted, model.predict(test.path))


def test_folds_side_by_side_give_the_same_study(rated, rated_paths, monkeypatch):
    results, filters = [], warnings.filters
    for n_threads in (1, 3):
        monkeypatch.setattr(held_out, "kernel_threads", lambda n=n_threads: n)
        clear_cache()
        results.append(evaluate_study(rated_paths[:40], rated.target[:40], cv=4))
    assert warnings.filters is filters
    for table in ("predictions", "learning_curve", "views"):
        pd.testing.assert_frame_equal(*(getattr(r, table) for r in results), atol=1e-4)
    alone, together = (next(iter(r.maps.values())).sizes for r in results)
    assert_allclose(alone, together, atol=1e-5)


def test_figures_and_differences_follow_from_the_predictions(result):
    by_model = result.predictions.groupby(["trait", "preset"])
    r = by_model.apply(lambda rows: rows.rated.corr(rows.predicted))
    overall = result.figures.query("group == 'all'").set_index(["trait", "preset"])
    real = overall.drop(HOSTILE, level="preset")
    assert_allclose(real.pearson_pooled, r[real.index])
    assert_allclose(real.pearson, real.pearson_pooled, atol=0.15)
    assert overall.n.tolist() == [39] * 3 + [31] * 3
    rows = by_model.get_group(("clear", "accurate"))
    assert (
        overall.coverage["clear", "accurate"]
        == rows.rated.between(rows.low, rows.high).mean()
    )

    assert len(result.comparisons) == 6
    for row in result.comparisons.query("preset == 'accurate'").itertuples():
        expected = overall.pearson[row.trait].diff()["accurate"]
        assert row.difference_low < row.difference == pytest.approx(expected)
    assert f"the model '{HOSTILE}' cannot be compared with the accurate" in str(result)


def test_the_other_tables(result, rated):
    assert result.left_out.photo.tolist() == ["ghost", f"{HOSTILE}.png"]
    assert result.reliability.n_ratings.tolist() == [39 * 6, 31 * 6]
    assert len(result.raters) == 12
    # Six raters have noise of SD 0.5, so a mean of k ratings has noise of 0.25 / k.
    signal = np.var(rated.target[:39], ddof=1)
    expected = np.sqrt(signal / (signal + 0.25 / np.array([6, 12, 24])))
    assert_allclose(1 - result.more_raters.ceiling[:3], 1 - expected, rtol=0.3)
    curve = result.learning_curve.query("preset == 'accurate' and trait == 'clear'")
    assert curve.n_photos.tolist() == [13, 26]
    assert curve.pearson.iloc[0] < curve.pearson.iloc[1]
    assert len(result.block_counts.cv_results_["params"]) == 10


def test_view_shares_equal_those_of_single_explanations(rated_paths, rated):
    split = ["train"] * 20 + ["test"] * 8
    photos, ratings = rated_paths[:28], rated.target[:28]
    result = evaluate_study(photos, ratings, split=split, learning_curve=False)
    model = make_blbp_pipeline("accurate").fit(photos[:20], ratings[:20])
    views = pd.DataFrame(explain_rating(model, photo).views for photo in photos[20:])
    total = views.sum(axis=1)
    assert result.views.view.tolist() == list(views)
    assert_allclose(result.views.share, views.apply(total.cov) / total.var(), atol=1e-4)
    assert result.block_counts is None


def test_the_report_stands_alone_and_keeps_text_as_text(result, rated_paths, tmp_path):
    html = result.to_html(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text("utf-8") == html
    assert "<script" not in html
    assert html.count("&lt;script&gt;") > 10
    assert set(re.findall(r'(?:src|href)="(\w+)', html)) == {"data"}
    assert rated_paths[0].rpartition("face")[0] not in html
    for row in result.figures.query("preset == 'accurate'").itertuples():
        assert f">{row.pearson:.2f} (" in html
    assert "The seed was 0" in html
    assert "image/jpeg" not in html
    # Each trait has two averages and six errors.
    assert result.to_html(show_faces=True).count("image/jpeg") == 2 * (2 + 6)


def test_a_fitted_model_is_scored_on_the_photos_that_it_has_not_seen(
    rated, rated_paths
):
    traits = pd.DataFrame({"who": rated.portrait, "clear": rated.target})
    model = make_blbp_pipeline("accurate").fit(rated_paths[:30], traits[:30])
    lower = traits[["clear"]][20:] - 1
    result = evaluate_study(rated_paths[20:], lower, models=model, refit=False)
    assert result.left_out.photo.tolist() == rated_paths[20:30]
    predicted = model.predict(rated_paths[30:])[:, 1]
    assert_allclose(result.predictions.predicted, predicted)
    assert_allclose(result.figures.bias[0], 1 + np.mean(predicted - rated.target[30:]))
    assert result.figures.coverage[0] < 0.7
    with pytest.raises(ValueError, match="fitted on 30 of these 30"):
        evaluate_study(rated_paths[:30], traits[:30], models=model, refit=False)
    with pytest.raises(ValueError, match="predicts 'who', 'clear'"):
        evaluate_study(rated_paths[30:], rated.target[30:], models=model, refit=False)


def test_given_folds_count_the_unusable_photos_too(rated, rated_paths):
    photos = ["absent.png", *rated_paths[1:12]]
    for given in ({"cv": KFold(3)}, {"split": np.repeat([1.0, 2.0, 10.0], 4)}):
        result = evaluate_study(photos, rated.target[:12], models="paper", **given)
        assert result.predictions.fold.tolist() == [1] * 3 + [2] * 4 + [3] * 4


def test_given_folds_may_be_masks(rated, rated_paths):
    is_test = np.arange(12) >= 8
    cv = [(~is_test, is_test)]
    result = evaluate_study(rated_paths[:12], rated.target[:12], models="paper", cv=cv)
    assert result.predictions.path.tolist() == rated_paths[8:12]


def test_a_split_that_parts_a_person_is_called_out(rated, rated_paths):
    result = evaluate_study(
        rated_paths[:12],
        rated.target[:12],
        split=["Train"] * 7 + ["test "] * 4 + ["val"],
        person=np.arange(12) // 2,
        learning_curve=False,
    )
    assert "For 1 test photo, the given split has the person in training" in str(result)
    assert result.left_out.reason.tolist() == ["in no fold"]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"person": "who"}, "person 'who' is not a column"),
        ({"group": [1, 2]}, r"group must have shape \(12,\)"),
        ({"person": [0, 1] * 6}, "3 folds need at least 3 people"),
        ({"cv": ShuffleSplit(9, test_size=4)}, "at most once"),
        ({"split": ["train", "dev"] * 6}, "'train' and 'test'"),
        ({"models": []}, "at least one"),
        ({"ratings": [1, 2]}, "a row for each of the 12 photos"),
    ],
)
def test_bad_input_is_named(wrong, message, rated, rated_paths):
    with pytest.raises(ValueError, match=message):
        evaluate_study(
            rated_paths[:12], **QUICK | {"ratings": rated.target[:12]} | wrong
        )


def test_two_photos_of_each_person_leak_nothing(data_dir, landmark_model):
    photos = [
        *sorted((data_dir / "london" / "neutral_front").glob("*.jpg")),
        *sorted((data_dir / "london-smiling").glob("*.jpg")),
    ]
    ratings = np.tile(np.random.default_rng(0).normal(size=102), 2)
    figures = evaluate_study(photos, ratings, cv=5, learning_curve=False).figures
    assert figures.pearson[0] < 0.2
    assert figures.coverage[0] > 0.85


def test_a_model_that_learns_nothing_is_not_called_reversed(rated, rated_paths):
    result = evaluate_study(
        rated_paths[:20], rated.target[:20], models=DummyRegressor()
    )
    assert result.figures.pearson_pooled[0] < 0
    assert "has no r for 'score'" in str(result)
    assert "r = " not in str(result)


def test_a_fitted_model_says_what_it_was_fitted_on(rated, rated_paths):
    model = make_blbp_pipeline("accurate")
    model.fit(rated_paths[:20], pd.Series(rated.target[:20], name="warm"))
    result = evaluate_study(
        rated_paths[:30],
        rated.target[:30],
        models=model,
        refit=False,
        split=["train"] * 20 + ["test"] * 10,
    )
    assert result.figures.n.tolist() == [10]
    assert "was fitted on 'warm'" in str(result)


def test_a_fitted_model_knows_its_people_again(data_dir, landmark_model):
    neutral = sorted((data_dir / "london" / "neutral_front").glob("*.jpg"))
    smiling = sorted((data_dir / "london-smiling").glob("*.jpg"))
    model = make_blbp_pipeline("accurate").fit(neutral[:50], np.arange(50))
    result = evaluate_study(smiling, np.arange(102), models=model, refit=False)
    n_alike = int(re.search(r"photos, (\d+) may show people", str(result))[1])
    n_copies = len(result.left_out)
    assert n_alike + n_copies == pytest.approx(50, abs=4)


def test_tables_searches_and_nested_pipelines(rated, rated_paths):
    table = pd.DataFrame({"age": np.arange(24) % 7, "file": rated_paths[:24]})
    accurate = make_blbp_pipeline("accurate")
    columns = [("age", StandardScaler(), ["age"]), ("photo", accurate[:-1], "file")]
    models = {
        "nested": make_pipeline(accurate[0], accurate[1:]),
        "search": GridSearchCV(make_blbp_pipeline(), {}, cv=GroupKFold(2)),
        "table": make_pipeline(ColumnTransformer(columns), accurate[-1]),
    }
    ratings = rated.target[:24] + table.age
    with sklearn.config_context(
        enable_metadata_routing=True, transform_output="pandas"
    ):
        result = evaluate_study(
            table, ratings, models=models, person=np.arange(24) // 2, **QUICK
        )
    nested, search, with_age = result.figures.pearson
    assert with_age > 0.8 > max(nested, search)
    assert result.views.query("view == 'age'").share.item() > 0.5
    assert "GridSearchCV over FaceMaskTransformer" in result.to_html()
