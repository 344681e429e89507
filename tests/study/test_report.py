"""Each sentence of a study's result follows from its figures."""

import base64
import html
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.utils import Bunch

from sklearn_blbp import evaluate_study, make_blbp_pipeline
from sklearn_blbp.cli import main

QUICK = {"models": "paper", "cv": 3, "learning_curve": False}
LONG = "How likely is it that this person would " + "really " * 6


def words(result, **options):
    return " ".join(
        html.unescape(re.sub("<[^>]*>", " ", result.to_html(**options))).split()
    )


@pytest.fixture(scope="module")
def faces(rated, rated_paths):
    """Twenty raters of two traits. One is constant, and two reverse the scale."""
    random = np.random.default_rng(0)
    site = np.array(["東京", "Oslo"])[np.arange(60) // 2 % 2]
    truth = np.column_stack([rated.target, rated.target + 3 * (site == "Oslo")])
    scores = truth[:, np.newaxis] + random.normal(0, 0.5, (60, 20, 2))
    scores[:, 0], scores[:, 1:3] = 4, 8 - scores[:, 1:3]
    omitted = [("where age is not '20'", 961, 9610, 961), ("coded -99", 4, 5, 0)]
    return Bunch(
        data=rated_paths,
        target=scores.mean(axis=1),
        target_names=[f"{LONG}help?", f"{LONG}魅力?"],
        rater_scores=scores,
        raters=[f"r{n}" for n in range(20)],
        frame=pd.DataFrame({"site": site, "age": random.integers(20, 60, 60)}),
        source="wave 1.csv",
        scale=(1, 9),
        questions={f"{LONG}help?": "Would they help?"},
        omitted=pd.DataFrame(
            omitted, columns=["reason", "n_rows", "n_ratings", "n_raters"]
        ),
        unrated=["extra1.png", "extra2.png"],
    )


@pytest.fixture(scope="module")
def result(faces):
    options = {"person": np.arange(60), "group": "site", "covariates": ["site", "age"]}
    return evaluate_study(faces, cv=3, **options)


def test_the_methods_state_the_ratings_and_all_that_was_left_out(result):
    for fact in (
        "60 photos, with 2,400 ratings by 20 raters",
        "The scale ran from 1 to 9",
        '"Would they help?"',
        "where age is not '20' (9,610 ratings, which removed 961 raters)",
        "coded -99 (5 ratings).",
        "2 photos (not named in the ratings)",
        "'site' as categories, 'age' as a number",
    ):
        assert fact in result.methods
    text = words(result)
    assert "No photo or rating was left out" not in text
    assert "Predicting the ratings in wave 1.csv" in text
    assert str(result.procedure.date) in text


def report_of(table, rated_paths, tmp_path, *options):
    """Run the command on a table, and give the report's text."""
    table.to_csv(tmp_path / "ratings.csv", index=False)
    files = Path(rated_paths[0]).parent, tmp_path / "ratings.csv"
    quick = "--folds", "2", "--output", tmp_path / "out"
    assert main(["evaluate", *map(str, (*files, *quick)), *options]) == 0
    return html.unescape((tmp_path / "out" / "report.html").read_text("utf-8"))


def test_what_the_reader_left_out_reaches_the_report(rated_paths, tmp_path, capsys):
    names = [Path(path).name for path in rated_paths[:12]] + ["lost.png"]
    table = pd.merge(
        pd.DataFrame({"rater": list("abcde"), "lab": list("xxxxy")}),
        pd.DataFrame({"image": names}),
        how="cross",
    )
    table["status"] = np.where(table.rater == "d", "Rejected", "Approved")
    table["score"] = np.random.default_rng(0).integers(1, 8, len(table))
    table.loc[:1, "score"] = -99
    options = "--where lab=x --na-value=-99 --na-value 0 --scale 1 7 --on-missing drop"
    text = report_of(table, rated_paths, tmp_path, *options.split())
    for fact in (
        "12 photos, with 34 ratings by 3 raters",
        "The scale ran from 1 to 7",
        "where lab is not 'x' (13 ratings, which removed 1 rater)",
        "where status is 'Rejected' (13 ratings, which removed 1 rater)",
        "coded -99 for no answer (2 ratings)",
        "coded 0 for no answer (there were none)",
        "(3 ratings)",
        "The table had 1 name with no photo",
        "48 photos (not named in the ratings)",
    ):
        assert text.count(fact) == 2  # The methods repeat each fact.
    assert (
        "Left out 48 photos (not named in the ratings: 48)" in capsys.readouterr().err
    )


def test_pooled_ratings_and_filtered_photos_reach_the_report(rated_paths, tmp_path):
    names = [Path(path).name for path in rated_paths[:24]]
    rows = pd.MultiIndex.from_product(
        [["p1", "p2", "p3"], names, ["early", "late"]],
        names=["rater", "image", "block"],
    )
    table = rows.to_frame(index=False)
    table["score"] = np.random.default_rng(0).integers(1, 8, len(table))
    options = "--pool=block", f"--exclude=image={names[0]}"
    text = report_of(table, rated_paths, tmp_path, *options)
    assert "23 photos, with 69 ratings by 3 raters" in text
    assert "pooled over 'block'" in text
    assert "The table had 69 such repeats" in text
    assert "(6 ratings, which removed 1 photo)" in text


def test_the_rating_pages_question_reaches_the_report(rated_paths, tmp_path):
    names = [Path(path).name for path in rated_paths[:12]]
    table = pd.DataFrame({"rater": np.repeat(["a", "b"], 12), "image": names * 2})
    table["trait"], table["score"] = "warm", [np.nan, *np.arange(23) % 5 + 1]
    table["response_time_ms"], table["timestamp"] = 900, "2024-01-01T10:00:00Z"
    settings = {"scale": [1, 9], "wordings": {"warm": ["How warm?", "", ""]}}
    (tmp_path / "ratings.csv.settings.json").write_text(json.dumps(settings))
    text = report_of(table, rated_paths, tmp_path)
    assert "23 ratings by 2 raters" in text
    assert "The scale ran from 1 to 9. The question for 'warm' was \"How warm?" in text
    assert "skipped or failed to load (1 rating)" in text


def test_only_adjusted_intervals_are_called_adjusted(result, faces):
    assert "Bonferroni" not in str(result)
    assert "differences between models" not in result.methods
    assert "differences between groups" in result.methods
    assert re.search("than for 'Oslo': [^(]*.Bonferroni-adjusted", words(result))
    two = evaluate_study(
        faces.data[:24],
        faces.target[:24, 0],
        covariates=faces.frame[:24],
        **QUICK | {"models": {"a": "paper", "b": "paper"}},
    )
    verdicts = str(two).splitlines()[3:]
    assert ["Bonferroni" in line for line in verdicts] == [False, True, True]
    assert "differences between models" in two.methods


def test_groups_that_are_too_small_to_compare_are_named(rated):
    group = np.repeat(["a", "b", "few", None], [9, 9, 3, 3])
    result = evaluate_study(rated.data[:24], rated.target[:24], group=group, **QUICK)
    assert "The comparison leaves out 'few', '(missing)'" in words(result)


def test_the_methods_own_up_to_a_pooled_r_and_a_leaking_split(result):
    assert "plain pooled" not in result.methods
    figures = result.figures.assign(pearson=result.figures.pearson_pooled)
    procedure = result.procedure._replace(n_leaking=2)
    text = replace(result, figures=figures, procedure=procedure).methods
    assert "the accurate preset is nevertheless that of the plain pooled" in text
    assert "For 2 test photos" in text and "photos together" not in text


def test_flagged_raters_are_counted_once_and_all_shown(result):
    text = words(result)
    assert "flagged 3 of 20, on at least one trait" in text
    assert len(re.findall(r" r0 60 4.00 0.00 constant", text)) == 2
    assert len(re.findall(r" r[12] 60 [-\d. ]* reversed", text)) == 4
    many = replace(result, raters=pd.concat([result.raters] * 6))
    assert "Only the first 30 of 36 rows are shown" in words(many)


def test_the_baseline_wins_only_where_the_covariates_matter(result, faces):
    assert result.comparisons.versus.tolist() == ["covariates"] * 2
    assert result.comparisons.verdict.tolist() == ["better", "worse"]
    baseline = result.figures.query("preset == 'covariates' and group == 'all'")
    expected = np.corrcoef(faces.frame.site == "Oslo", faces.target[:, 1])[0, 1]
    assert_allclose(baseline.pearson.iloc[1], expected, atol=0.05)
    assert "no clear evidence that the baseline of 'site', 'age'" in str(result)


def test_groups_differ_only_where_they_were_made_to(result, faces):
    differences = result.group_differences.set_index("measure")
    means = differences.loc["mean_rating"]
    assert means.verdict.tolist() == ["no clear difference", "lower"]
    assert differences.verdict["bias"].tolist() == ["no clear difference", "higher"]
    by_site = pd.DataFrame(faces.target).groupby(faces.frame.site).mean()
    assert_allclose(means.difference, by_site.loc["東京"] - by_site.loc["Oslo"])
    assert "the mean rating is lower for '東京' than for 'Oslo'" in words(result)


def test_a_groups_baseline_is_its_own_mean(result, faces):
    figures = result.figures.query("preset == 'accurate'").tail(3).set_index("group")
    ratings = faces.target[faces.frame.site == "Oslo", 1]
    assert_allclose(figures.baseline_rmse["Oslo"], ratings.std(), rtol=0.1)


def test_names_stay_whole_and_stay_text_in_the_plots(result):
    page = result.to_html()
    assert {f"{LONG}help?", f"{LONG}魅力?"} <= set(
        re.findall("<figcaption>(.*?)<", page)
    )
    pictures = re.findall(r"svg\+xml;base64,([^\"]*)", page)
    assert "東京" in base64.b64decode(pictures[0]).decode()


@pytest.mark.parametrize(
    ("ends", "verdict"),
    [
        ((0.01, 0.6), "the accurate preset predicted"),
        ((-0.01, 0.6), "no clear evidence that the accurate preset"),
        ((-0.6, -0.01), "the predictions of the accurate preset ran against"),
    ],
)
def test_the_verdict_follows_the_interval(ends, verdict, result):
    figures = result.figures.assign(pearson_low=ends[0], pearson_high=ends[1])
    assert verdict in str(replace(result, figures=figures)).splitlines()[0]


def test_six_photos_have_no_r(rated):
    result = evaluate_study(rated.data[:6], rated.target[:6], **QUICK)
    assert result.figures.filter(regex="pearson|spearman").isna().all(axis=None)
    assert result.block_counts is None
    assert "has no r" in words(result)
    assert "standardised" not in result.methods
    assert "No photo or rating was left out" in result.methods


@pytest.mark.parametrize(
    ("column", "labels"),
    [("is_test", (0, 1)), ("Test set", (False, True)), ("is_train", ("yes", "no"))],
)
def test_a_column_of_yes_and_no_is_one_split(column, labels, rated):
    split = pd.Series(np.repeat(labels, [16, 8]), name=column)
    result = evaluate_study(rated.data[:24], rated.target[:24], split=split, **QUICK)
    assert result.predictions.index.tolist() == list(range(16, 24))
    assert "8 of the 24 photos were tested" in result.methods
    model = make_blbp_pipeline().fit(rated.data[:16], rated.target[:16])
    assert_allclose(result.predictions.predicted, model.predict(rated.data[16:24]))


def test_a_column_of_yes_and_no_must_say_what_it_marks(rated):
    photos, ratings, split = rated.data[:12], rated.target[:12], pd.Series([0, 1] * 6)
    with pytest.raises(ValueError, match="could mark the test photos"):
        evaluate_study(photos, ratings, split=split.rename("set"), **QUICK)
    result = evaluate_study(photos, ratings, split=split.rename("fold"), **QUICK)
    assert result.predictions.fold.tolist() == [1, 2] * 6


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_nothing_is_cut_off_on_a_phone_or_a_laptop(result):
    from playwright.sync_api import sync_playwright

    page_text = result.to_html(title=LONG)
    with sync_playwright() as playwright:
        offline = ["--disable-background-networking", "--disable-component-update"]
        path = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=path, args=offline)
        for width in (390, 820, 1280):
            page = browser.new_page(viewport={"width": width, "height": 800})
            page.set_content(page_text)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            images = page.evaluate("[...document.images].map(i => i.naturalWidth)")
            assert min(images) > 300
