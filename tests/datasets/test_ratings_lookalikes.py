"""Tables that look like another kind of table, and must not be read as that."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from ratings_study import Study

RNG = np.random.default_rng(5)
SCORES = RNG.integers(2, 7, 24) + RNG.integers(-1, 2, (6, 24))  # Raters × photos.
MEANS = SCORES.mean(axis=0)
NAMES = [f"f{n:02}" for n in range(1, 25)]
NUMBERS = [str(n) for n in range(1, 25)]
PEOPLE = ["amy", "bob", "cho", "dee", "eli", "flo"]


def study_of(folder, names=NAMES):
    return Study(folder, *(f"{name}.jpg" for name in names))


def across(label="{}", names=NAMES, first="rater", raters=PEOPLE):
    labels = [label.format(name) for name in names]
    return pd.DataFrame(SCORES, pd.Index(raters, name=first), labels).reset_index()


def long():
    return across().melt("rater", var_name="image", value_name="rating")


def load(study, table, **options):
    return study.load(table.to_csv(index=False), **options)


@pytest.mark.parametrize(
    "names, raters",
    [
        ([f"{n:02}" for n in range(1, 25)], [f"judge_{n:02}" for n in range(1, 7)]),
        ([chr(97 + n) for n in range(24)], [f"rater {x}" for x in "abcdef"]),
        (PEOPLE + NAMES[6:], [f"score_{name}" for name in PEOPLE]),
    ],
)
def test_labels_may_hold_a_photos_name_by_chance(tmp_path, names, raters):
    table = pd.DataFrame(SCORES.T, [f"{name}.jpg" for name in names], raters)
    table = table.reset_index(names="Datei")
    faces = load(study_of(tmp_path, names), table, score_column=raters)
    assert_array_equal(faces.rater_scores, SCORES.T)


def test_a_favourite_photo_does_not_turn_a_survey_round(tmp_path):
    table = across("Kind? [{}]").assign(favourite=NAMES[:6])
    assert_allclose(load(study_of(tmp_path), table).target, MEANS)


@pytest.mark.parametrize("label", ["{}の魅力度", "请给{}打分", "{}.jpgを評価"])
def test_a_word_ends_where_its_script_does(tmp_path, label):
    assert_allclose(load(study_of(tmp_path), across(label)).target, MEANS)


@pytest.mark.parametrize("label", ["{}_1", "From 1 to 7 [{}]", "r{}", "q{}"])
def test_a_numbered_photo_is_the_number_that_varies(tmp_path, label):
    study = study_of(tmp_path, NUMBERS)
    table = across(label, NUMBERS, "id", range(1, 7))
    assert_array_equal(load(study, table, rater_column="id").rater_scores, SCORES.T)
    try:
        assert_allclose(load(study, table).target, MEANS)
    except ValueError as error:
        if "set rater_column" not in str(error):
            raise


def test_numbered_columns_with_no_other_column(tmp_path):
    table = across("rating{}", NUMBERS).drop(columns="rater")
    faces = load(study_of(tmp_path, NUMBERS), table, score_column="rating*")
    assert_allclose(faces.target, MEANS)


def test_a_questionnaire_beside_numbered_photos(tmp_path):
    table = across(names=NUMBERS).assign(bfi_1=2, bfi_2=5, bfi_3=4)
    assert_allclose(load(study_of(tmp_path, NUMBERS), table).target, MEANS)


def test_times_beside_the_bare_names_are_no_ratings(tmp_path):
    study, table = study_of(tmp_path), across().join(across("{}_rt").iloc[:, 1:] * 100)
    assert_allclose(load(study, table).target, MEANS)
    assert_allclose(load(study, table, traits="rt").target, MEANS * 100)
    with pytest.raises(ValueError, match="'question' separates"):
        load(study, across().join(across("{}_kind").iloc[:, 1:]))


@pytest.mark.parametrize("cell", ["Agree: {}", "Stufe {}"])
def test_words_in_ratings_do_not_change_the_separator(tmp_path, cell):
    table = across().set_index("rater").map(cell.format).reset_index()
    assert_allclose(load(study_of(tmp_path), table).target, MEANS)


def test_a_space_after_each_comma(tmp_path):
    text = across("How kind? [{}]").to_csv(index=False).replace(",", ", ")
    assert_allclose(study_of(tmp_path).load(text).target, MEANS)


def test_a_minus_may_stand_apart(tmp_path):
    assert study_of(tmp_path).read("image,score\nf01,- 3\n") == {"f01.jpg": -3}


def test_numbered_words_do_not_lose_to_other_numbers(tmp_path):
    table = long().rename(columns={"rating": "Antwort"})
    table["Antwort"] = table.Antwort.map("Stufe {}".format)
    table["Alter"] = np.tile([23, 41, 35, 19, 30, 52], 24)
    assert_allclose(load(study_of(tmp_path), table).target, MEANS)


@pytest.mark.parametrize(
    "label, bad, good",
    [
        ("Status", "abgelehnt", "angenommen"),
        ("Status", "RETURNED", "APPROVED"),
        ("state", "Rejected - too fast", "Approved"),
        ("RejectionTime", "2026-04-07", ""),
        ("work_rejected", "yes", "no"),
    ],
)
def test_other_marks_of_rejected_work(tmp_path, label, bad, good):
    study = study_of(tmp_path)
    table = long().assign(**{label: np.tile([good] * 5 + [bad], 24)})
    with pytest.raises(ValueError, match="may mark work that was rejected"):
        load(study, table)
    faces = load(study, table, exclude={label: bad})
    assert_allclose(faces.target, SCORES[:5].mean(axis=0))
    assert_allclose(load(study, table, pool=label).target, MEANS)


def test_columns_that_only_sound_like_rejected_work(tmp_path):
    table = long().assign(
        relationship_status=np.tile(["single", "married"], 72),
        rejection_sensitivity=np.tile([3.2, 4.1, 2.75, 3.3, 1.5, 2], 24),
        status=np.repeat(["high", "low"], 72),
    )
    table = table.rename(columns={"rating": "rejected"})
    assert_allclose(load(study_of(tmp_path), table, traits="rejected").target, MEANS)


def test_counts_of_votes_in_other_shapes(tmp_path):
    study, points = study_of(tmp_path), pd.Index(range(1, 8), name="rating")
    counts = [np.bincount(x, minlength=8)[1:] for x in SCORES.T]
    votes = pd.DataFrame(counts, pd.Index(NAMES, name="image"), points)
    for table in (votes.T, votes.stack().rename("n"), votes.add_prefix("r")):
        with pytest.raises(ValueError, match="may count the votes"):
            load(study, table.reset_index())


@pytest.mark.parametrize(("n_points", "prefix"), [(3, ""), (3, "r"), (5, "r")])
def test_few_votes_of_uneven_number(tmp_path, n_points, prefix):
    names, random = [f"f{n}" for n in range(80)], np.random.default_rng(0)
    study = Study(tmp_path, *(f"{name}.jpg" for name in names))
    opinions = [
        random.normal(random.normal(), 1, random.integers(6, 11)) for _ in names
    ]
    edges = np.linspace(-3, 3, n_points + 1)
    counts = [np.histogram(each.clip(-3, 3), edges)[0] for each in opinions]
    table = pd.DataFrame(counts, names, range(1, n_points + 1)).add_prefix(prefix)
    with pytest.raises(ValueError, match="may count the votes"):
        load(study, table.reset_index(names="image"))


def test_work_that_was_not_approved_is_not_averaged_in(tmp_path):
    study = study_of(tmp_path)
    rows = [
        (f"w{rater}", name, score, int(rater > 0))
        for rater, scores in enumerate(SCORES)
        for name, score in zip(NAMES, scores, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["worker", "image", "rating", "approved"])
    with pytest.raises(ValueError, match="may mark work that was rejected"):
        load(study, table)
    kept = load(study, table, where={"approved": 1})
    assert_allclose(kept.target, SCORES[1:].mean(axis=0))


def test_a_key_pressed_at_each_photo_is_not_its_rating(tmp_path):
    rows = [f"1,{name}.jpg,0\n1,<p>How kind?</p>,4\n" for name in NAMES]
    with pytest.raises(ValueError, match="Recipes"):
        study_of(tmp_path).load("subject,stimulus,response\n" + "".join(rows))


def test_the_photos_ages_are_no_rater(tmp_path):
    study, table = study_of(tmp_path), across()
    table.loc[6] = ["Alter", *range(20, 44)]
    with pytest.raises(ValueError, match="'Alter', may be a rater"):
        load(study, table)
    assert_allclose(load(study, table, exclude={"rater": "Alter"}).target, MEANS)


def test_a_total_may_lie_off_the_scale(tmp_path):
    table = across()
    table.loc[6] = ["Total", *SCORES.sum(axis=0)]
    assert_allclose(load(study_of(tmp_path), table, scale=(1, 7)).target, MEANS)


def test_the_rating_in_words_is_no_condition(tmp_path):
    table = long().assign(key=lambda x: x.rating.map(" abcdefg".__getitem__))
    assert_allclose(load(study_of(tmp_path), table).target, MEANS)


def test_nameless_raters_may_share_a_questionnaire_score(tmp_path):
    table = long().drop(columns="rater")
    table["loneliness"] = np.tile([23, 41, 35, 12, 30, 23], 24)
    assert_allclose(load(study_of(tmp_path), table).target, MEANS)


def test_a_photo_table_of_words_alone(tmp_path):
    (info := tmp_path / "info.csv").write_text("face,sex\nf01,m\nface,sex\nf02,w\n")
    faces = load(study_of(tmp_path), long(), photo_table=info)
    assert list(faces.sex[:2]) == ["m", "w"]


@pytest.mark.parametrize(
    "columns, message",
    [
        ({"face": ["x", "y"], "age": [20, 30]}, "nothing under 'face' names"),
        ({"face": NAMES[:2], "twin": NAMES[2:4]}, "doubt. Give a table with one"),
    ],
)
def test_a_photo_table_that_cannot_be_joined(tmp_path, columns, message):
    with pytest.raises(ValueError, match=message):
        load(study_of(tmp_path), long(), photo_table=pd.DataFrame(columns))
