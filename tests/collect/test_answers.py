from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import numpy as np
import pytest

from sklearn_blbp._collect.ratings_file import Rating
from sklearn_blbp._collect.summary import summarise
from sklearn_blbp._collect.task import RatingTask, apply_options


def test_a_row_per_answer(study, rows, output):
    study.answer("ann", 7)
    study.answer("ann", None)
    header = output.read_text().splitlines()[0]
    assert header == "rater,image,trait,score,response_time_ms,timestamp"
    rated, skipped = rows()
    assert (rated["rater"], rated["trait"]) == ("ann", "attractive")
    assert (rated["score"], rated["response_time_ms"]) == ("7", "500")
    assert datetime.fromisoformat(rated["timestamp"]).tzinfo
    assert skipped["score"] == ""


def test_copies_of_an_answer_count_once(study, rows):
    step = study.view("ann")["steps"][0]
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda s: study.answer("ann", s, step).json, range(1, 9))
    assert sum(reply["accepted"] for reply in replies) == len(rows()) == 1


def test_undo_removes_the_row_and_shows_the_photo_again(study, rows):
    study.answer("ann", 1)
    step = study.view("ann")["steps"][0]
    last = study.answer("ann", 2).json["last"]
    study.answer("bob", 3)
    assert study.undo("ann", last).json["steps"][0]["photo"] == step["photo"]
    assert [row["score"] for row in rows()] == ["1", "3"]

    assert not study.answer("ann", 2, step).json["accepted"]  # A late copy.
    study.answer("ann", 4)
    assert not study.undo("ann", last).json["accepted"]  # A late copy too.
    assert [row["score"] for row in rows()] == ["1", "3", "4"]


def test_a_retry_is_told_that_it_was_saved_and_changes_nothing(open_study, scores):
    study = open_study()
    study.answer("ann", 1)
    step = study.view("ann")["steps"][0]
    last = study.answer("ann", 2, step).json["last"]
    study = open_study()
    assert study.answer("ann", 2, step).json["accepted"]
    assert scores() == ["1", "2"]
    for _ in range(2):
        assert study.undo("ann", last).json["accepted"]
        assert scores() == ["1"]


def test_undo_reaches_every_answer_after_a_restart(open_study, rows):
    open_study(traits=["kind", "old"]).finish("ann")
    study = open_study()
    while last := study.view("ann")["last"]:
        assert study.undo("ann").json["steps"][0]["photo"] == last["photo"]
    assert not rows()


def test_an_undo_cannot_reach_another_rater(study, rows):
    last = study.answer("ann", 1).json["last"]
    study.undo("bob", last)
    assert len(rows()) == 1


@pytest.mark.parametrize("code", ["ann", "=1+1", "<b>", 'a,"b', "007", "Zoë 李"])
def test_a_restart_continues_where_the_rater_stopped(open_study, code, rows):
    before = open_study()
    before.answer(code, 3)
    before.answer(code, None)
    after = open_study()
    assert after.root == before.root
    assert after.view(f" {code.upper()} ") == before.view(code)
    after.finish(code)
    assert len({row["image"] for row in rows()}) == len(rows()) == 6
    assert {row["rater"] for row in rows()} == {"'=1+1" if code == "=1+1" else code}


def test_each_trait_has_its_own_block_of_the_same_photos(open_study, rows):
    study = open_study(traits=["kind", "=old"], per_rater=3)
    first = study.view("ann")
    assert first["wording"]["question"] == "How kind is this face?"
    study.finish("ann")
    assert [row["trait"] for row in rows()] == ["kind"] * 3 + ["'=old"] * 3
    assert set(Counter(row["image"] for row in rows()).values()) == {2}


def test_undo_goes_back_into_the_block_before(open_study):
    study = open_study(traits=["kind", "old"], per_rater=1)
    (step,) = study.view("ann")["steps"]
    study.answer("ann", 5)
    assert study.undo("ann").json["steps"] == [step | {"undos": 1}]


def test_reliability_is_cronbachs_alpha_with_an_interval():
    scores = {"ann": [0, 2, 3, 5, 4], "bob": [4, 3, 7, 7, 8]}
    ratings = [
        Rating(rater, f"{photo}.jpg", "kind", score, 1, "")
        for rater, given_scores in scores.items()
        for photo, score in enumerate(given_scores)
    ]
    others = [
        Rating("cy", "0.jpg", "kind", None, 1, ""),
        Rating("cy", "1.jpg", "old", 5, 1, ""),
    ]
    table = np.array(list(scores.values()))
    alpha = 2 * (1 - table.var(axis=1).sum() / table.sum(axis=0).var())
    photos = [f"{photo}.jpg" for photo in range(7)]
    assert summarise(ratings + others, "kind", photos).startswith(
        "kind: 10 ratings of 5 photos by 2 raters.\n"
        "  No rating yet for 2 photos: '5.jpg', '6.jpg'.\n"
        f"  The reliability of the photos' means is {alpha:.2f} (95% interval 0."
    )
    assert "too few" in summarise(ratings[:9], "kind", photos)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scale": (5, 5)}, "--scale"),
        ({"scale": (0, 10**12)}, "101 scores"),
        ({"per_rater": 0}, "--per-rater"),
        ({"traits": [" "]}, "--trait"),
        ({"traits": ["kind", "Kind"]}, "twice"),
        ({"questions": ["A?", "B?"]}, "--question once"),
        ({"traits": "ab", "questions": ["A?"], "labels": [("no", "yes")]}, "apart"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        apply_options(RatingTask(), **options)
