"""A study that a released version began must resume whole, with its link."""

import json
import shutil
from urllib.parse import urlsplit

import pytest
from fixtures.make_ratings import FOLDER

OPTIONS = {
    "traits": ["trustworthy", "dominant"],
    "questions": ["How {trait} does this person look?"],
    "labels": [("Not at all", "Very")],
    "scale": (1, 7),
    "per_rater": 4,
}


@pytest.fixture
def restore(output):
    """Put a format's files in place, and return what its raters' pages showed."""

    def restore_(number):
        for path in (output, output.with_name("ratings.csv.settings.json")):
            shutil.copyfile(FOLDER / f"format{number}_{path.name}", path)
        return json.loads((FOLDER / f"format{number}_ratings_pages.json").read_text())

    return restore_


@pytest.mark.parametrize(
    ("number", "options"), [(1, OPTIONS), (1, {"per_rater": 4}), (2, OPTIONS), (2, {})]
)
def test_a_study_resumes(restore, open_study, output, rows, number, options):
    pages = restore(number)
    before, link = output.read_bytes(), urlsplit(pages["link"])

    assert not open_study(**options).told
    study = open_study()
    assert (study.root, study.settings.port) == (link.path, link.port)
    assert output.read_bytes() == before
    for code, old in pages["views"].items():
        view = study.view(code)
        for key in ("done", "total", "wording", "scores"):
            assert view[key] == old[key]
        if number > 1:  # Since format 2, a photo's id depends on its content.
            assert view["last"]["photo"] == old["last"]["photo"]
        study.finish(code)
    assert output.read_bytes().startswith(before)
    for code in pages["views"]:
        images = [row["image"] for row in rows() if row["rater"] == code]
        assert len(images) == 8
        assert sorted(images[:4]) == sorted(images[4:])


def test_format_1_asks_for_the_limit_that_it_did_not_store(restore, open_study):
    restore(1)
    assert "--per-rater" in open_study().told[0]


def test_raters_of_format_1_whose_codes_differ_by_zeros_stay_apart(
    restore, open_study, output
):
    restore(1)
    output.write_bytes(output.read_bytes().replace(b"\n001,", b"\n2,"))
    study = open_study(**OPTIONS)
    assert [study.view(code)["done"] for code in ("2", "002")] == [8, 5]
