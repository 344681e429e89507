"""Rows per photo, per rating or per rater, and the choice of columns."""

import csv
import io
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal
from ratings_study import Study, workbook

from sklearn_blbp.datasets._ratings import per_photo as _per_photo

LONG = "rater,image,score\nP1,ana,1\nP1,ben,4\nP2,ana,2\nP3,ben,7\nP3,ana,6\n"
LAYOUTS = {
    "row per rating": LONG,
    "column per rater": "image,P1,P2,P3\nana,1,2,6\nben,4,,7\n",
    "with their mean": "image,P1,P2,P3,Mean,SD\nana,1,2,6,3,2.6\nben,4,NA,7,5.5,2.1\n",
    "row per rater": "rater,age,ana,ben\nP1,20,1,4\nP2,31,2,\nP3,44,6,7\nMean,32,3,5.5",
    "two-row header": "Photo,Age,Score,,\n,years,P1,P2,P3\nana,20,1,2,6\nben,30,4,,7\n",
    "ragged header": "Photo,Score\n,P1,P2,P3\nana,1,2,6\nben,4,,7\n",
    "survey export": "rater,ana.jpg,ben.jpg\nID,How?,How?\nP1,1,4\nP2,2,-\nP3,6,7\n",
}


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts_agree(study, text):
    faces = study.load(text)
    assert study.scores(faces) == {"ana.jpg": 3, "ben.jpg": 5.5}
    assert_array_equal(faces.rater_scores, [[1, 2, 6], [4, nan, 7]])
    assert faces.raters == ["P1", "P2", "P3"]


@pytest.mark.parametrize("first_label", ["image", "id", ""])
def test_raters_labelled_by_number(study, first_label):
    faces = study.load(f"{first_label},1,2\nana,1,2\nben,4,7\n")
    assert_array_equal(faces.rater_scores, [[1, 2], [4, 7]])


def test_unnamed_raters_fill_columns_in_order(study):
    faces = study.load("image,subject,score\nana,A,1\nben,B,4\nANA.jpg,A,2\n")
    assert_array_equal(faces.rater_scores, [[1, 2], [4, nan]])
    assert faces.raters is None
    assert list(faces.subject) == ["A", "B"]


def test_a_rater_who_rates_twice_counts_once(study):
    with pytest.warns(UserWarning, match="1 of the ratings repeat a rater and a photo"):
        faces = study.load("rater,image,score\nA,ana,1\nA,ana,3\nB,ana,6\n")
    assert_array_equal(faces.rater_scores, [[2, 6]])
    assert faces.target == [4]


def test_log_of_an_experiment(study):
    faces = study.load(
        "participant,trial_index,stimulus,sex,rt,response\n"
        "1,0,,,5210,\n1,1,img/ben.jpg,m,803,4\n1,2,img/ana.jpg,f,911,1\n"
        "2,0,,,4100,\n2,1,img/ana.jpg,f,650,2\n2,2,img/ben.jpg,,700,None\n"
    )
    assert_array_equal(faces.rater_scores, [[4, nan], [1, 2]])
    assert faces.frame.to_dict("list") == {"sex": ["m", "f"]}
    assert faces.score_columns == ["response"]
    assert faces.n_dropped == 0


def test_other_columns_follow_their_photos(study):
    faces = study.load(
        "image;age;code;target;bmi;score\n"
        "zed;50;000;x;1;1\nkim;24;007;y;21,5;2\nana;31;010;z;;3\n",
        score_column="score",
        on_missing="drop",
    )
    assert study.scores(faces) == {"kim.jpg": 2, "ana.jpg": 3}
    assert list(faces.frame) == ["age", "code", "target", "bmi"]
    assert list(faces.frame["target"]) == ["y", "z"]
    assert list(faces.code) == ["007", "010"]
    assert_array_equal(faces.age, [24, 31])
    assert_array_equal(faces.bmi, [21.5, nan])
    assert faces.rater_scores is None


@pytest.mark.parametrize(
    "first, second",
    [
        ("attractiveness", "trust"),
        ("score", "rating"),
        ("rating_f", "rating_m"),
        ("pc1", "pc2"),
        ("bmi", "age rating"),
    ],
)
def test_two_possible_score_columns_are_listed(study, first, second):
    text = f"image,{first},{second}\nana,1,2\n"
    with pytest.raises(ValueError, match=f"score_column .* '{first}', '{second}'"):
        study.load(text)
    assert study.read(text, score_column=second.upper()) == {"ana.jpg": 2}


@pytest.mark.parametrize(
    "header, row",
    [
        ("attractiveness,Rating (n)", "1,30"),
        ("attractiveness,mean (age)", "1,30"),
        ("attractiveness,p1,p2", "1,0.1,0.4"),
        ("beauty,2019,2020", "1,10,40"),
        ("rater1,rater2,rater3_new", "1,1,7"),
        ("r1,r2,Max", "1,2,7"),
        ("Anna,Max", "1,7"),
        ("Alter,Note", "24,3"),
        ("beauty,bmi", "7/10,20"),
        ("liking,p1,p2", "5 - attractive,0.1,0.4"),
    ],
)
def test_neither_a_label_nor_numbers_beat_a_rival(study, header, row):
    with pytest.raises(ValueError, match="not clear which column holds") as error:
        study.load(f"image,{header}\nana,{row}\n")
    assert str(header.split(","))[1:-1] in str(error.value)


@pytest.mark.parametrize(
    "header, row",
    [
        ("age,score", "24,3"),
        ("bmi,score", "20,3"),
        ("sex,rater1,rater2", "1,2,4"),
        ("hair,attractiveness", "red,3"),
        ("sex,trust,notes", "f,3,smiles"),
        ("r1,r2,M,Median,Max", "2,4,3,3,4"),
        ("M,SD,N", "3,1,20"),
    ],
)
def test_columns_that_are_no_rivals(study, header, row):
    assert study.read(f"image,{header}\nana,{row}\n") == {"ana.jpg": 3}


def test_ratings_in_text_do_not_lose_to_a_duration(study):
    text = "participant,image,response,duration\n1,ana,5 - attractive,812\n"
    assert study.read(text) == {"ana.jpg": 5}


def test_ratings_in_words_do_not_lose_to_other_numbers(study):
    with pytest.raises(ValueError, match="not clear which column holds"):
        study.load("image,liking,weight\nana,high,60\n")


def test_two_spanning_headings_are_not_pooled(study):
    text = "Photo,Beauty,,Trust,\n,R1,R2,R3,R4\nana,1,2,6,7\n"
    with pytest.raises(ValueError, match="'Beauty R1', 'Beauty R2', 'Trust R3'"):
        study.load(text)
    assert study.read(text, score_column="Trust *") == {"ana.jpg": 6.5}


def test_numbers_without_a_label_are_rivals(study):
    with pytest.raises(ValueError, match="one of 'Score', 'column 3'"):
        study.load("Photo,Score,\nana,1,5\n")


ACROSS = "rater,ana.jpg,ben.jpg\nJo,1,4\nAl,3,6\n"


@pytest.mark.parametrize("label", ["Average rating", "StDev", "Std. Dev."])
def test_summaries_are_not_raters(study, label):
    rows = f"{label},9,9\nN,2,2\nMax,3,6\n"
    assert study.read(ACROSS + rows) == {"ana.jpg": 2, "ben.jpg": 5}


@pytest.mark.parametrize("label", ["M", "N", "Min", "Max", ""])
def test_a_last_row_that_may_be_a_summary_is_refused(study, label):
    with pytest.raises(ValueError, match=r"row 4, .* may be a rater or a summary"):
        study.load(f"{ACROSS}{label},2,5\n")


@pytest.mark.parametrize(
    "column", ["rater,Jo,Max,Al", "sex,F,F,M", "age,,20,", "id,,,"]
)
def test_raters_that_only_resemble_summaries(study, column):
    text = "{},ana,ben\n{},1,1\n{},2,2\n{},6,6\n".format(*column.split(","))
    assert study.read(text) == {"ana.jpg": 3, "ben.jpg": 3}


@pytest.mark.parametrize("on_missing", ["raise", "drop"])
def test_ratings_under_a_merged_name_are_never_dropped(study, on_missing):
    book = workbook(Data=[("image", "rater", "score"), ("ana", "x", 1), (None, "y", 3)])
    book["Data"].merge_cells("A2:A3")
    with pytest.raises(ValueError, match=r"row 3 has a rating but no name.* unmerge"):
        study.load_workbook(book, on_missing=on_missing)


def test_age_never_stands_in_for_a_score(study):
    with pytest.raises(ValueError, match="score_column to one of 'age'"):
        study.load("image,age\nana,24\n")
    with pytest.raises(ValueError, match="'high' in row 2 is not one number"):
        study.load("image,age,score\nana,24,high\n")
    with pytest.raises(ValueError, match="no rating under 'score'"):
        study.load("image,age,score\nana,24,\n")


@pytest.mark.parametrize("wanted", [["by Jo", "by Al"], "by *"])
def test_choosing_several_rater_columns(study, wanted):
    faces = study.load("image,by Jo,bmi,by Al\nana,1,22,4\n", score_column=wanted)
    assert_array_equal(faces.rater_scores, [[1, 4]])
    assert faces.bmi == [22]


def test_columns_without_labels_go_by_number(study):
    assert study.read("ana 24 3\n", score_column="column 3") == {"ana.jpg": 3}


def test_wrong_column_choices(study):
    with pytest.raises(ValueError, match=r"no column 'scor'.* one of 'score'\."):
        study.load(LONG, score_column="scor")
    with pytest.raises(ValueError, match="fits several columns"):
        study.load("image,x,x\nana,1,2\n", score_column="x")
    with pytest.raises(ValueError, match="a column for each photo"):
        study.load(LAYOUTS["row per rater"], score_column="age")


def test_two_columns_of_names(study):
    text = "left,right,score\nana,ben,1\nben,kim,2\n"
    with pytest.raises(ValueError, match="image_column to one of 'left', 'right'"):
        study.load(text)
    assert study.read(text, image_column="right") == {"ben.jpg": 1, "kim.jpg": 2}
    assert study.read("id,file,score\nana,ana.jpg,1\n") == {"ana.jpg": 1}


@pytest.mark.parametrize(
    "text",
    [
        "trial,image,score\n1,3,1\n2,1,2\n",
        "id,score\n3,1\n1,2\n",
        "3 1\n1 2\n",
        "participant,face,score\n001,3,1\n002,1,2\n",
        "image,1,2\n3,1,1\n1,2,2\n",
        "rater,3,1\n1,1,2\n2,1,2\n",
    ],
)
def test_numbered_photos_among_other_numbers(tmp_path, text):
    study = Study(tmp_path, "001.jpg", "002.jpg", "003.jpg")
    assert study.read(text) == {"003.jpg": 1, "001.jpg": 2}


def test_numbered_rows_and_columns_are_not_guessed(tmp_path):
    study = Study(tmp_path, "1.jpg", "2.jpg")
    with pytest.raises(ValueError, match="numbered, and so are the columns"):
        study.load("id,X1,X2\n1,5,6\n2,7,3\n")


def test_a_missing_photo_is_noticed_in_a_row_per_rater(tmp_path):
    study = Study(tmp_path, "001_03.jpg", "002_03.jpg")
    text = "rater_age,X001,X002,X003\r20,1,2,3\r30,3,4,5\r"
    with pytest.raises(ValueError, match="no photo for 1 of the 3 names: 'X003'"):
        study.load(text)
    assert study.read(text, on_missing="drop") == {"001_03.jpg": 2, "002_03.jpg": 3}


@pytest.mark.parametrize("header", ["image,score\n", ""])
def test_an_unrated_photo_is_dropped_with_a_warning(study, header):
    with pytest.warns(UserWarning, match="no rating for 'ana', 'kim'"):
        faces = study.load(header + "ana,\nben,2\nkim,n/a\n")
    assert study.scores(faces) == {"ben.jpg": 2}
    assert faces.dropped == {"ana": "no rating", "kim": "no rating"}


def test_a_huge_sparse_crowd_still_gives_the_target(study, monkeypatch):
    monkeypatch.setattr(_per_photo, "MAX_RATER_SCORES", 5)
    with pytest.warns(UserWarning, match="rater_scores is None"):
        faces = study.load(LONG)
    assert faces.rater_scores is None
    assert_array_equal(faces.target, [3, 5.5])


def test_a_folder_may_hold_only_the_end_of_a_long_table(study):
    absent = "".join(f"face {n};{n % 7},5\n" for n in range(3000))
    faces = study.load(f"code;beauty\n{absent}kim;2,5\n", on_missing="drop")
    assert study.scores(faces) == {"kim.jpg": 2.5}
    assert faces.n_dropped == 3000


def test_a_table_of_totals_has_no_ratings(tmp_path):
    with pytest.raises(ValueError, match="no rating under 'score'"):
        Study(tmp_path, "1.jpg").load("image,n,score\nmean,1,2\n")


@st.composite
def rated_photos(draw):
    stem = st.text("abcé顔 ,;'_019", max_size=6).map("f{}x".format)
    names = draw(st.lists(stem, min_size=2, max_size=5, unique=True))
    score = st.integers(-300, 700).map(lambda n: n / 100)
    row = st.tuples(score, score, st.one_of(score, st.just(nan)))
    return {f"{name}.jpg": draw(row) for name in names}


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    ratings=rated_photos(),
    separator=st.sampled_from(",;\t"),
    decimal=st.sampled_from(".,"),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_ratings_survive_every_layout(ratings, separator, decimal, newline):
    names, raters = list(ratings), ["r1", "r2", "r3"]
    scores = np.array(list(ratings.values()))
    cells = np.char.replace(scores.astype(str), ".", decimal)
    wide = [["image", *raters], *np.column_stack([names, cells])]
    across = [["rater", *names], *np.column_stack([raters, cells.T])]
    long = [["rater", "image", "score"]]
    long += [[raters[j], names[i], cell] for (i, j), cell in np.ndenumerate(cells)]

    for rows in (wide, across, long):
        file = io.StringIO()
        csv.writer(file, delimiter=separator, lineterminator=newline).writerows(rows)
        with TemporaryDirectory() as root:
            study = Study(root, *names)
            faces = study.load(file.getvalue(), encoding="utf-8-sig")
        assert list(study.scores(faces)) == names
        assert_allclose(faces.target, np.nanmean(scores, axis=1), atol=1e-12)
        assert_array_equal(faces.rater_scores[:, :2], scores[:, :2])


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    st.lists(
        st.sampled_from(
            [*',,,;\n\n\n "/12', "ana", "ben", "z.jpg", "3.5", "image", "rater", "mean"]
        ),
        max_size=25,
    )
)
def test_any_text_gives_ratings_or_an_error_that_names_the_file(pieces):
    with TemporaryDirectory() as root:
        try:
            faces = Study(root, "ana.jpg", "ben.jpg", "1.jpg").load("".join(pieces))
        except ValueError as error:
            assert "ratings.csv" in str(error)
        else:
            assert np.isfinite(faces.target).sum() == len(faces.data) > 0
