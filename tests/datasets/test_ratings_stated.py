"""What the user states is obeyed, and the result records all that was left out."""

import json
import re
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from ratings_study import Study

from sklearn_blbp.datasets import load_rated_faces

PHOTOS = [f"f{n:02}.jpg" for n in range(1, 31)]
PEOPLE = ["anna", "ben", "cem", "dora", "eve"]
RNG = np.random.default_rng(0)
SCORES = RNG.integers(2, 7, 30) + RNG.integers(-1, 2, (5, 30))  # Raters × photos.


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path, *PHOTOS)


def across(scores=SCORES):
    return pd.DataFrame(scores, pd.Index(PEOPLE, name="rater"), PHOTOS).reset_index()


def long(scores=SCORES):
    return across(scores).melt("rater", var_name="image", value_name="score")


def page(scores=SCORES):
    table = long(scores).assign(
        trait="warm", response_time_ms=900, timestamp="2026-03-01"
    )
    return table.iloc[:, [0, 1, 3, 2, 4, 5]].assign(later=1)


def load(study, table, **options):
    return study.load(table.to_csv(index=False), **options)


def omitted(faces):
    return [tuple(row) for row in faces.omitted.drop(columns="n_photos").to_numpy()]


@pytest.mark.parametrize(
    "cell, rating",
    [
        ("7 - Very much", 7),
        ("Very much (7)", 7),
        ("Very much - 7", 7),
        ("\N{MINUS SIGN}3 = cold", -3),
        ("4,5 Punkte", 4.5),
        ("7点", 7),
        ("['4']", 4),
        ('{"Q0":4}', 4),
        ('{"1": "2.5"}', 2.5),
        ("<b>6</b>", 6),
        ('{"Q0":""}', np.nan),
        ("[]", np.nan),
    ],
)
def test_a_cell_with_one_number_is_that_number(study, cell, rating):
    table = pd.DataFrame({"image": ["f01", "f02"], "score": [3, cell]})
    scores = study.scores(load(study, table, on_missing="drop"))
    assert_array_equal(scores.get("f02.jpg", np.nan), rating)


@pytest.mark.parametrize(
    "cell", ["7/10", "4-5", "[4,5]", '{"a":4,"b":5}', "A4", "<3", "saw 1 of them"]
)
def test_other_cells_are_errors(study, cell):
    with pytest.raises(ValueError, match="in row 3 is not one number"):
        load(study, pd.DataFrame({"image": "f01", "score": [3, cell]}))


def test_a_scale_settles_what_counts(study):
    scores = SCORES.copy()
    scores[0, 0] = 9
    with pytest.raises(ValueError, match=r"rating 9 in row 2 .* set scale"):
        load(study, long(scores))
    faces = load(study, long(scores), scale=[1, 10])
    assert_allclose(faces.target, scores.mean(axis=0))
    assert faces.scale == (1, 10)
    with pytest.raises(ValueError, match="'9' in row 2 is off the scale of 1 to 7"):
        load(study, long(scores), scale=(1, 7))
    faces = load(study, long(scores), scale=(1, 7), na_values=9)
    assert faces.target[0] == scores[1:, 0].mean()


@pytest.mark.parametrize("scale", [(7, 1), 7, (1, 2, 3), ("a", "b"), (1, np.nan)])
def test_a_wrong_scale(study, scale):
    with pytest.raises(ValueError, match="scale must be"):
        load(study, long(), scale=scale)


def test_the_rating_pages_file_is_never_doubted(study):
    scores = SCORES.copy()
    scores[0, 0], scores[4] = 9, 4  # The last rater always gives the others' count.
    faces = load(study, page(scores))
    assert_array_equal(faces.rater_scores, scores.T)
    assert (faces.scale, faces.questions, faces.target_names) == (None, {}, ["warm"])


def test_the_rating_pages_settings_and_skips(study):
    settings = study.table.with_name("ratings.csv.settings.json")
    wordings = {"warm": ["How warm?", "Cold", "Warm"], "old": ["How old?", "", ""]}
    settings.write_text(json.dumps({"scale": [1, 7], "wordings": wordings, "more": 1}))
    faces = load(study, page(np.where(np.eye(5, 30), np.nan, SCORES)))
    assert (faces.scale, faces.questions) == ((1, 7), {"warm": "How warm?"})
    assert omitted(faces) == [
        ("of photos that were skipped or failed to load", 5, 5, 0)
    ]
    assert load(study, page(), scale=(0, 9)).scale == (0, 9)
    assert load(study, long()).scale is None
    settings.write_text("{")
    with pytest.raises(ValueError, match=r"settings\.json' is damaged"):
        load(study, page())


@pytest.mark.parametrize("layout", [long, across])
@pytest.mark.parametrize("options", [{}, {"rater_column": "rater"}])
def test_unusual_raters_are_raters(study, layout, options):
    scores = SCORES.astype(float)
    scores[1] = 4
    scores[4] += np.random.default_rng(1).uniform(-0.5, 0.5, 30).round(1)
    assert_array_equal(load(study, layout(scores), **options).rater_scores, scores.T)


def test_a_row_in_doubt_is_settled_either_way(study):
    scores = np.vstack([SCORES[:4], SCORES[:2].mean(axis=0) + 0.1])
    scores[4] = (scores[4] + SCORES[:4].mean(axis=0)) / 2 + 0.3
    with pytest.raises(ValueError, match="'eve', may be a rater or a summary"):
        load(study, across(scores))
    assert load(study, across(scores), rater_column="rater").raters == PEOPLE
    assert load(study, across(scores), exclude={"rater": "eve"}).raters == PEOPLE[:4]


@pytest.mark.parametrize("rater", [["rater"], []])
def test_questionnaires_and_norms_are_no_conditions(study, rater):
    table = long().assign(
        loneliness=np.tile([23, 41, 35, 12, 30], 30),
        openness=np.tile([3.2, 4.1, 2.75, 3.2, 1.5], 30),
        norm=np.repeat(SCORES.mean(axis=0), 5),
    )
    table = table[[*rater, *table.columns[1:]]].rename(columns={"score": "answer"})
    faces = load(study, table, score_column="answer")
    assert_allclose(faces.target, SCORES.mean(axis=0))
    assert list(faces.frame) == ["norm"]


def test_neither_a_norm_nor_a_raters_score_outranks_the_answers(study):
    table = long().rename(columns={"score": "answer"})
    for other in (np.repeat(range(30), 5), np.tile([23, 41, 35, 12, 30], 30)):
        assert load(study, table.assign(score=other)).score_columns == ["answer"]


@pytest.mark.parametrize("prefix", ["", "rating_"])
@pytest.mark.parametrize("n_votes", [[30] * 30, range(10, 310, 10)])
def test_counts_of_votes_are_not_raters(study, prefix, n_votes):
    votes = [RNG.normal(RNG.uniform(2, 4), 0.9, n).round().clip(1, 5) for n in n_votes]
    counts = [[(each == point).sum() for point in range(1, 6)] for each in votes]
    table = pd.DataFrame(counts, PHOTOS, range(1, 6)).add_prefix(prefix)
    table = table.assign(mean=list(map(np.mean, votes))).reset_index(names="image")
    with pytest.raises(ValueError, match="may count the votes"):
        load(study, table.drop(columns="mean"))
    with pytest.raises(ValueError, match="score_column to a column of means"):
        load(study, table)
    assert_allclose(load(study, table, score_column="mean").target, table["mean"])
    assert load(study, table, score_column=f"{prefix}?").rater_scores.shape == (30, 5)


@pytest.mark.parametrize("prefix", ["rating", "rating_"])
def test_numbered_rows_beside_numbered_columns(tmp_path, prefix):
    study, scores = Study(tmp_path, *(f"{n}.jpg" for n in range(1, 6))), SCORES[:, :5]
    table = pd.DataFrame(scores, range(1, 6), range(1, 6)).add_prefix(prefix)
    table = table.reset_index(names="id")
    with pytest.raises(ValueError, match=r"set image_column.* set rater_column"):
        load(study, table)
    assert_array_equal(load(study, table, image_column="id").rater_scores, scores)
    assert_array_equal(load(study, table, rater_column="id").rater_scores, scores.T)


def test_a_subject_may_be_the_photo(tmp_path):
    study = Study(tmp_path, "1.jpg", "2.jpg", "3.jpg")
    with pytest.raises(ValueError, match="set image_column"):
        study.load("subject,1,2,3\n1,4,5,4\n2,2,1,2\n3,6,7,5\n")


def test_a_trait_is_not_taken_for_a_column_of_its_name(study):
    table = pd.concat([long().assign(Art="age"), long(8 - SCORES).assign(Art="warm")])
    faces = load(study, table.assign(age=30), traits="age")
    assert_allclose(faces.target, SCORES.mean(axis=0))
    means = "image,expression,happy\nf01,happy,6\nf02,sad,2\n"
    assert list(study.load(means, traits="happy").target) == [6, 2]


def test_a_total_is_found_beside_the_raters_own_scores(study):
    table = across().assign(rater=[f"2026-03-0{n}" for n in range(1, 6)])
    table = table.rename(columns={"rater": "Timestamp"}).assign(mood=[11, 30, 7, 9, 14])
    table.loc[5] = ["Total", *table.iloc[:, 1:].sum()]
    assert_allclose(load(study, table).target, SCORES.mean(axis=0))


def test_an_attention_check_among_the_photos_can_filter(study):
    table = across()
    table.insert(3, "check", [1, 1, 1, 1, 5])
    assert load(study, table, where={"check": 1}).raters == PEOPLE[:4]


def test_rejected_work_is_not_averaged_in(study):
    marks = np.tile(["Approved"] * 4 + ["Rejected"], 30)
    faces = load(study, long().assign(AssignmentStatus=marks))
    assert_allclose(faces.target, SCORES[:4].mean(axis=0))
    assert omitted(faces) == [("where AssignmentStatus is 'Rejected'", 30, 30, 1)]
    kept = load(study, long().assign(AssignmentStatus=marks), pool="AssignmentStatus")
    assert kept.raters == PEOPLE
    for table in (long().assign(group=marks), long().assign(excluded=marks > "B")):
        with pytest.raises(ValueError, match="may mark work that was rejected"):
            load(study, table)


@pytest.mark.parametrize("layout, n_rows", [(long, 30), (across, 1)])
def test_all_that_is_left_out_is_counted(study, layout, n_rows):
    scores = SCORES.copy()
    scores[0, :2] = scores[4, 0] = -99
    table = layout(scores)
    table["sex"] = table.rater.map(dict(zip(PEOPLE, "fmfff", strict=True)))
    (study.folder / PHOTOS[-1]).rename(study.folder / "new.jpg")
    faces = load(
        study,
        table,
        where={"sex": "f"},
        exclude={"rater": ["ben", "eve"]},
        na_values=[-99, 88],
        on_missing="drop",
    )
    assert list(faces.omitted)[:4] == ["reason", "n_rows", "n_ratings", "n_raters"]
    assert not faces.omitted.n_photos.any()
    assert omitted(faces) == [
        ("where sex is not 'f'", n_rows, 30, 1),
        ("where rater is one of 'ben', 'eve'", n_rows, 29, 1),
        ("coded -99 for no answer", min(n_rows, 2), 2, 0),
        ("coded 88 for no answer", 0, 0, 0),
        ("whose name fits no single photo", 3, 3, 0),
    ]
    assert faces.raters == ["anna", "cem", "dora"]
    assert faces.rater_frame.to_dict("list") == {"sex": ["f"] * 3}
    assert faces.n_ratings.sum() == 3 * 29 - 2
    assert (faces.unrated, faces.source) == (
        [str(study.folder / "new.jpg")],
        "ratings.csv",
    )


def test_summaries_and_blanks_are_recorded(study):
    table = across(np.where(np.arange(30), SCORES, np.nan))
    table.loc[5] = ["Mean", *table[PHOTOS].mean()]
    faces = load_rated_faces(study.folder, table, on_missing="drop")
    assert omitted(faces) == [("in rows that sum up the others", 1, 0, 0)]
    assert (faces.unrated, faces.unanswered) == ([], [str(study.folder / PHOTOS[0])])
    assert (faces.source, faces.layout.shape) == (None, "a row per rater")


def test_a_careless_raters_column_can_be_excluded(study):
    faces = study.load("image,r1,r2,r3\nf01,1,7,2\n", exclude={"rater": "r2"})
    assert (faces.target, faces.raters) == ([1.5], ["r1", "r3"])
    with pytest.raises(ValueError, match=r"no value 'r4'. Set exclude to one of 'r1'"):
        study.load("image,r1,r2,r3\nf01,1,7,2\n", exclude={"rater": "r4"})


@pytest.mark.parametrize("layout", [long, across])
@pytest.mark.parametrize(
    "text",
    [
        "Gesicht;Geschlecht\nf77;m\nF02;m\nf01.jpg;w\n",
        "Liste\n\nNr;Gesicht;Geschlecht;Größe\n1;f02;m;1,8\n2;f01;w;1,65\n",
    ],
)
def test_a_second_table_describes_the_photos(study, tmp_path, layout, text):
    (info := tmp_path / "info.csv").write_text(text, encoding="utf-8")
    faces = load(study, layout(), photo_table=info)
    assert list(faces.frame.Geschlecht.fillna("")[:3]) == ["w", "m", ""]
    faces = load(study, layout(), photo_table=info, where={"Geschlecht": "m"})
    assert study.scores(faces) == {"f02.jpg": SCORES[:, 1].mean()}


def test_a_photo_described_twice_is_an_error(study):
    info = pd.DataFrame({"face": ["f01", "f01"], "age": [20, 30]})
    with pytest.raises(ValueError, match="In the DataFrame, 'f01' has several rows"):
        load(study, long(), photo_table=info)


def test_an_error_offers_only_plausible_columns_and_short_quotes(study):
    table = (
        long()
        .rename(columns={"score": "kind"})
        .assign(
            Email=np.tile([f"{name}@example.org" for name in PEOPLE], 30),
            browser=RNG.choice(["Safari", "Chrome 120"], 150),
            bold=SCORES.ravel(),
        )
    )
    for options in ({}, {"score_column": "knd"}, {"traits": "knd"}):
        with pytest.raises(ValueError, match="one of 'kind'") as error:
            load(study, table, **options)
        assert "Email" not in str(error.value)
        assert "browser" not in str(error.value)
    with pytest.raises(ValueError, match="not one number") as error:
        load(study, pd.DataFrame({"image": "f01", "score": [1, "so\nlong " * 500]}))
    assert len(str(error.value).splitlines()[0]) == len(str(error.value)) < 400


def test_other_shapes_point_to_the_recipes(study):
    for text in (
        "worker,left,right,rating_left,rating_right\nw1,f01,f02,3,4\nw2,f03,f04,5,6\n",
        'subject,stimulus,response\n1,f01.jpg,null\n1,,"{""Q0"":3}"\n',
        "subject,stimulus,response\n1,f01.jpg,\n1,,3\n1,f02.jpg,\n1,,5\n",
    ):
        with pytest.raises(ValueError, match="Recipes"):
            study.load(text)


@pytest.mark.parametrize(
    "number, text",
    list(
        enumerate(
            [
                "worker,image_1,rating_1,image_2,rating_2\nw1,f01,1,f02,3\nw2,f02,3,f01,2\n",
                "subject,stimulus,response\n"
                + "1,f01.jpg,\n1,,1\n1,f02.jpg,\n1,,3\n2,f01.jpg,\n2,,2\n",
                "image,1,2,3\nf01,2,2,0\nf02,0,0,4\n",
                "rater,item,rating\na,f01_kind,1.5\na,f01_old,7\na,f02_kind,3\n",
                "rater,image,rating\na,f01,Cold\nb,f01,Neutral\na,f02,Warm\n",
            ],
            start=1,
        )
    ),
)
def test_the_manuals_recipes(study, monkeypatch, number, text):
    manual = Path(__file__).parents[2] / "docs" / "ratings.rst"
    recipes = manual.read_text(encoding="utf-8").partition("\nRecipes\n")[2]
    blocks = re.findall(r"python\n((?:\n|    .*\n)+)", recipes)
    study.table.write_text(text)
    monkeypatch.chdir(study.table.parent)
    names = {"load_rated_faces": load_rated_faces}
    exec(textwrap.dedent(blocks[0] + blocks[number]), names)
    assert list(names["faces"].target) == [1.5, 3]
