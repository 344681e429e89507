"""Whole studies, as researchers' tools write them and in other languages."""

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal
from ratings_study import Study

from sklearn_blbp.datasets import load_rated_faces

PHOTOS = [f"f{n:02}.jpg" for n in range(1, 7)]
RATERS = [f"vp{n}" for n in range(1, 6)]
WARM, ABLE = np.random.default_rng(0).integers(1, 8, (2, 6, 5))  # Photos × raters.


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path, *PHOTOS)


def long(scores=WARM, raters=RATERS, photos=PHOTOS, **constants):
    rows = [(raters[j], photos[i], score) for (i, j), score in np.ndenumerate(scores)]
    table = pd.DataFrame(rows, columns=["Proband", "Bild", "Note"]).assign(**constants)
    return table.sort_values("Proband", kind="stable", ignore_index=True)


def two_traits(names=("warm", "fähig")):
    return pd.concat([long(WARM, Merkmal=names[0]), long(ABLE, Merkmal=names[1])])


def across(scores=WARM, raters=RATERS):
    return pd.DataFrame(scores.T, pd.Index(raters, name="Proband"), PHOTOS)


def text(table, **options):
    return table.to_csv(sep=";", decimal=",", index=bool(table.index.name), **options)


def reads(study, content, scores=WARM, **options):
    content = content if isinstance(content, str) else text(content)
    faces = study.load(content, **options)
    assert study.scores(faces) == pytest.approx(
        dict(zip(PHOTOS, np.nanmean(scores, axis=1), strict=True))
    )
    return faces


@pytest.mark.parametrize("names", [("warm", "fähig"), (1, 2)])
@pytest.mark.parametrize("rater", ["Proband", "rater", None])
def test_traits_are_never_averaged_unasked(study, names, rater):
    table = two_traits(names)
    table = table.rename(columns={"Proband": rater}) if rater else table.iloc[:, 1:]
    with pytest.raises(ValueError, match=r"'Merkmal' separates .* pool='Merkmal'"):
        study.load(text(table))
    reads(study, table, ABLE, where={"Merkmal": names[1]})
    reads(study, table, ABLE, trait_column="Merkmal", traits=names[1])
    reads(study, table, (WARM + ABLE) / 2, pool="Merkmal")


def test_a_list_of_traits_adds_an_axis(study):
    table = two_traits().query("Bild != 'f02.jpg' or Merkmal == 'warm'")
    faces = study.load(text(table), traits=["fähig", "warm"])
    expected = np.stack([ABLE, WARM], axis=2).astype(float)
    expected[1, :, 0] = nan
    assert_array_equal(faces.rater_scores, expected)
    assert_allclose(faces.target, expected.mean(axis=1))
    assert_array_equal(faces.n_ratings, np.isfinite(expected).sum(axis=1))
    assert (faces.target_names, faces.raters) == (["fähig", "warm"], RATERS)
    columns = faces.image_column, faces.rater_column, faces.trait_column
    assert columns == ("Bild", "Proband", "Merkmal")
    assert study.load(text(table), traits=["warm"]).target.shape == (6, 1)


def test_traits_as_columns(study):
    table = long().assign(Kraft=long(ABLE).Note)
    faces = study.load(text(table), traits=["Kraft", "Note"])
    assert_array_equal(faces.rater_scores, np.stack([ABLE, WARM], axis=2))
    reads(study, table, ABLE, traits="Kraft")
    reads(study, table.drop(columns="Proband"), ABLE, traits="Kraft")
    means = study.load("Bild;a;b\nf01;1;\nf02;3;4", traits=["b", "a"])
    assert_array_equal(means.target, [[nan, 1], [4, 3]])
    assert means.rater_scores is None


@pytest.mark.parametrize(
    "options, message",
    [
        ({"traits": "kalt"}, "no column 'kalt'"),
        ({"traits": ["warm", "kalt"]}, "no trait 'kalt'.* 'warm', 'fähig'"),
        ({"traits": ["warm", "WARM"]}, "asked for twice"),
        ({"trait_column": "Merkmal"}, "holds 'warm', 'fähig'. Set traits"),
        ({"where": {"Merkmal": "kalt"}}, "no value 'kalt'"),
        ({"where": "Merkmal=warm"}, "where must be a dict"),
        ({"image_pattern": "*.jpg"}, "must hold {name} once"),
    ],
)
def test_wrong_requests(study, options, message):
    with pytest.raises(ValueError, match=message):
        study.load(text(two_traits()), **options)


def test_a_trait_may_be_typed_in_several_ways(study):
    table = "image,trait,score\nf01,warm,1\nf01,Warm,2\nf01,warm.,6\nf01,cold,7\n"
    assert study.read(table, traits="WARM") == {"f01.jpg": 3}
    assert study.read(table, where={"trait": "warm"}) == {"f01.jpg": 3}


@pytest.mark.parametrize("name", ["Max", "Sem", "SD", "Sum", "Age", "notes"])
def test_a_rater_is_not_dropped_for_a_name(study, name):
    for others in (["Anna"], ["r1", "r2"]):
        labels = [*others, name]
        table = pd.DataFrame(WARM[:, : len(labels)], PHOTOS, labels).rename_axis(
            "image"
        )
        with pytest.raises(ValueError, match=f"score_column to one of .*'{name}'"):
            study.load(text(table))


def test_a_row_is_not_dropped_for_its_label_alone(study):
    with pytest.raises(ValueError, match="labelled 'Sem', may be a rater"):
        study.load(text(across(raters=["Jo", "Sem", "Al", "Max", "Min"])))


def test_a_trait_written_once_is_refused(study):
    with pytest.raises(ValueError, match="row 3 has a rating but no trait"):
        study.load("image,trait,score\nf01,warm,1\nf02,,2\n", traits="warm")


def test_words_may_be_raters_or_traits(study):
    names = ["Anna", "Ben", "Cem", "Dora", "Max"]
    table = long(raters=names)
    with pytest.raises(ValueError, match="rater_column='Proband'"):
        study.load(text(table))
    assert reads(study, table, rater_column="Proband").raters == names


def test_columns_about_the_rater_or_the_trial_do_not_matter(study):
    rng = np.random.default_rng(1)
    table = long().assign(
        Geschlecht=np.repeat(list("wmwwm"), 6),
        Alter=np.repeat([20, 31, 20, 45, 27], 6),
        Durchgang=np.concatenate([rng.permutation(6) for _ in RATERS]),
        Seite=rng.choice(["links", "rechts"], 30),
        Zeit=rng.integers(400, 3000, 30),
    )
    assert reads(study, table, score_column="Note").raters == RATERS
    reads(study, table.drop(columns=["Durchgang", "Seite", "Zeit"]))
    again = pd.concat([table, table.assign(Durchgang=table.Durchgang + 6)])
    with pytest.warns(UserWarning, match="30 of the ratings repeat"):
        reads(study, again, score_column="Note", rater_column="Proband")


@pytest.mark.parametrize("layout", ["long", "across"])
def test_groups_of_raters_who_answer_different_questions(tmp_path, layout):
    photos = [f"f{n}.jpg" for n in range(40)]
    study, rng = Study(tmp_path, *photos), np.random.default_rng(0)
    truths, groups = rng.normal(4, 1, (2, 40, 1)), ["a"] * 9 + ["b"] * 12

    def load(second):
        means = np.hstack([truths[0].repeat(9, 1), truths[second].repeat(12, 1)])
        scores = (means + rng.normal(size=(40, 21))).round().clip(1, 7)
        table = pd.DataFrame(scores.T, [f"p{n}" for n in range(21)], photos)
        table = table.assign(Gruppe=groups).reset_index(names="Proband")
        if layout == "long":
            table = table.melt(["Proband", "Gruppe"], value_name="score")
        assert_allclose(study.load(text(table)).rater_scores, scores)

    load(second=0)
    with pytest.raises(ValueError, match="'Gruppe' separates"):
        load(second=1)


def test_a_row_per_rater_and_trait(study):
    table = pd.concat(
        [across(WARM).assign(Art="warm"), across(ABLE).assign(Art="klug")]
    )
    with pytest.raises(ValueError, match="'Art' separates"):
        study.load(text(table))
    assert reads(study, table, ABLE, traits="klug").raters == RATERS


STATISTICS = {
    "Moyenne": WARM.mean(axis=1).round(1),
    "合計": WARM.sum(axis=1),
    "Écart": WARM.std(axis=1, ddof=1).round(2),
    "Mediana": np.median(WARM, axis=1),
    "Größter": WARM.max(axis=1),
    "Anzahl": [5] * 6,
}


@pytest.mark.parametrize("raters", [RATERS, ["Jo", "Max", "Min", "Al", "M"]])
@pytest.mark.parametrize(
    "labels", [["Moyenne"], ["合計"], ["Écart"], ["Mediana", "Moyenne"], [*STATISTICS]]
)
def test_summaries_in_any_language(study, raters, labels):
    summaries = pd.DataFrame(STATISTICS, PHOTOS).T.loc[labels].rename_axis("Proband")
    faces = reads(study, pd.concat([across(raters=raters), summaries]))
    assert faces.raters == raters
    assert list(faces.rows_left_out["summary"]) == list(range(7, 7 + len(labels)))


def test_summaries_on_top_unlabelled_or_beside(study):
    mean = pd.DataFrame([STATISTICS["Moyenne"]], pd.Index([""], name="Proband"), PHOTOS)
    assert reads(study, pd.concat([mean, across()])).raters == RATERS
    bare = pd.concat([across(), mean], ignore_index=True)
    assert reads(study, bare).rater_scores.shape == (6, 5)
    wide = pd.DataFrame(WARM, pd.Index(PHOTOS, name="Bild")).add_prefix("R")
    reads(study, wide.assign(**STATISTICS))
    means = "Bild;Note\nf01;1\nf02;2\nf03;5\nSchnitt;2,67\nSumme;8"
    assert study.read(means) == {"f01.jpg": 1, "f02.jpg": 2, "f03.jpg": 5}


def test_a_mean_that_is_out_of_date_is_refused(study):
    stale = ";".join(["Schnitt", *map(str, WARM[:, :3].mean(axis=1).round(2))])
    with pytest.raises(ValueError, match="row 7, labelled 'Schnitt', may be"):
        study.load(text(across()) + stale)


@pytest.mark.parametrize(
    "first, second", [("", ""), ("warm\n", "\nfähig\n"), ("warm\n", "fähig\n")]
)
@pytest.mark.parametrize("layout", [long, across, lambda s: long(s[:, :1]).iloc[:, 1:]])
def test_stacked_tables_are_not_merged(study, first, second, layout):
    with pytest.raises(ValueError, match="stacked tables"):
        study.load(first + text(layout(WARM)) + second + text(layout(ABLE)))


def test_one_of_stacked_tables_and_joined_files(study):
    reads(study, f"warm\n{text(long())}\nklug\n{text(long(ABLE))}", ABLE, traits="klug")
    reads(study, "".join(text(part) for _, part in long().groupby("Proband")))
    with pytest.raises(ValueError, match="stacked tables"):
        study.load("Bild;Note\nf01;1\nf02;2\n\nf01;5\nf02;6\n")
    with pytest.raises(ValueError, match="If it starts another table"):
        study.load("Bild;warm\nf01;1\nBild;klug\nf01;2\n", on_missing="drop")


@pytest.mark.parametrize(
    "top, code",
    [
        (7, -99),
        (7, 999),
        (7, 99),
        (7, -9),
        (7, 1000),
        (100, -99),
        (100, 999),
        (100, -9),
    ],
)
def test_codes_for_no_answer(study, top, code):
    scores = np.random.default_rng(0).integers(1, top + 1, (6, 5))
    scores[2, 0] = code
    with pytest.raises(ValueError, match=rf"{code} in row 4 .* na_values=\[{code}\]"):
        study.load(text(long(scores)))
    reads(study, long(scores), np.where(scores == code, nan, scores), na_values=code)
    reads(study, long(scores), scores, na_values=[])


@pytest.mark.parametrize("low, high", [(1, 9), (0, 99), (-99, 99), (-3, 3), (0, 1)])
def test_the_ends_of_a_scale_are_no_codes(study, low, high):
    scores = np.random.default_rng(0).integers(low, high + 1, (6, 5))
    scores[0, :2] = low, high
    reads(study, long(scores), scores)


@pytest.mark.parametrize("counter, names", [("", "subject"), ("Nr", "Ziel")])
def test_a_row_counter_is_not_taken_for_numbered_photos(tmp_path, counter, names):
    study = Study(tmp_path, "1.jpg", "2.jpg", "3.jpg")
    table = f"{counter};{names};Note\n1;pic3;4,5\n2;pic1;5,5\n3;pic2;6,5\n"
    with pytest.raises(ValueError, match=f"image_column to one of .*'{names}'"):
        study.load(table, score_column="Note")


def qualtrics(*questions):
    columns = {("StartDate", "Start Date"): "2026-03-01 10:15", ("Id", "ID"): RATERS}
    for number, (question, scores) in enumerate(questions):
        for n, photo in enumerate(PHOTOS):
            columns[f"{n}_Q{number}", question.format(photo)] = scores[n]
    labels = [(*label, f'{{"ImportId":"{label[0]}"}}') for label in columns]
    table = pd.DataFrame(dict(zip(labels, columns.values(), strict=True)))
    return table.to_csv(index=False)


def test_qualtrics(study):
    warm, able = ("{} - Wie warm?", WARM), ("Wie klug ist https://a.org/{}?", ABLE)
    assert reads(study, qualtrics(warm)).raters == RATERS
    for second in (able, (warm[0], ABLE)):
        with pytest.raises(ValueError, match="'question' separates"):
            study.load(qualtrics(warm, second))
    reads(study, qualtrics(warm, able), ABLE, traits="*klug*")
    (study.folder / PHOTOS[0]).unlink()
    with pytest.raises(ValueError, match="no photo for 1 of the 6"):
        study.load(qualtrics(warm))


def test_jspsych(study):
    trials = long(photos=[f'<img src="img/{photo}" width="300">' for photo in PHOTOS])
    others = pd.DataFrame({"Bild": ["<p>Hallo</p>", ""], "Note": ["j", '{"a":"24"}']})
    table = pd.concat([others[:1], trials, others[1:]]).assign(rt=range(800, 832))
    faces = reads(study, table.fillna({"Proband": "vp1"}))
    assert faces.raters == RATERS
    assert list(faces.rows_left_out["no photo and no rating"]) == [2, 33]


def test_label_studio(study):
    names = [f"/data/upload/3/9aefd3d{n}-{photo}" for n, photo in enumerate(PHOTOS)]
    table = long(photos=names, raters=range(1, 6), lead_time=np.arange(30) / 7)
    reads(study, table.rename(columns={"Proband": "annotator"}))


def test_an_id_within_the_files_name(tmp_path):
    photos = ["AF/DB-AF-1-101-N.jpg", "AF/DB-AF-1-102-H.jpg", "DB-AF-11-103-N.JPG"]
    study = Study(tmp_path, *photos)
    faces = study.load(
        "Ziel,Note\nAF-11,2\nAF-1,3\n", image_pattern="DB-{name}-*-N.jpg"
    )
    assert study.scores(faces) == {photos[2]: 2, photos[0]: 3}
    assert list(faces.subfolder) == [".", "AF"]


def test_the_rating_pages_file(study):
    header = "rater,image,trait,score,response_time_ms,timestamp\n"
    rows = [
        "'=A,./f01.jpg,'+warm,3,812,2026-03-01T10:15:00+00:00\n",
        "'=A,f02.jpg,'+warm,,930,2026-03-01T10:15:01+00:00\n",
        "007,f01.jpg,'+warm,4,700,2026-03-01T10:16:00+00:00\n",
        "007,f02.jpg,'+warm,7,650,2026-03-01T10:16:01+00:00\n",
        "rater,f03.jpg,score,1,650,2026-03-01T10:17:01+00:00\n",
    ]
    assert study.read(header + rows[0]) == {"f01.jpg": 3}
    faces = study.load(header + "".join(rows[:4]))
    assert_array_equal(faces.rater_scores, [[3, 4], [nan, 7]])
    assert faces.raters == ["=A", "007"]
    with pytest.raises(ValueError, match=r"holds '.warm', 'score'. Set traits"):
        study.load(header + "".join(rows))
    faces = study.load(header + "".join(rows), traits=["+warm", "score"])
    assert_array_equal(faces.target, [[3.5, nan], [7, nan], [nan, 1]])


@pytest.mark.parametrize("table", [long(), across(), long().set_index("Bild")])
def test_a_dataframe(study, table):
    faces = load_rated_faces(study.folder, table)
    assert_array_equal(faces.rater_scores, WARM)
    assert faces.raters == RATERS


def test_columns_that_describe_the_photo_are_no_ratings(study):
    faces = study.load("Bild;Person;Note\nf01;1;3\nf02;2;5\n", described_by="Person")
    assert (list(faces.target), list(faces.Person)) == ([3, 5], [1, 2])


def test_one_million_impressions(data_dir):
    folder, traits = data_dir / "omi", ["happy", "age"]
    if not folder.is_dir():
        pytest.skip("The data folder has no omi")
    means = pd.read_csv(folder / "attribute_means.csv")[traits]
    for file in ("attribute_ratings.csv", "attribute_means.csv"):
        faces = load_rated_faces(folder / "images", folder / file, traits=traits)
        assert_allclose(faces.target, means, atol=1e-3)
        with pytest.raises(ValueError, match="'attractive'"):
            load_rated_faces(folder / "images", folder / file)
