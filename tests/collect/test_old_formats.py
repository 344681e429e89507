"""A study that a released version began must resume whole, with its link."""

import json
import shutil
from urllib.parse import urlsplit

from fixtures.make_ratings import FOLDER

OPTIONS = {
    "traits": ["trustworthy", "dominant"],
    "questions": ["How {trait} does this person look?"],
    "labels": [("Not at all", "Very")],
    "scale": (1, 7),
    "per_rater": 4,
}


def test_a_study_of_format_1_resumes(open_study, output, rows):
    settings = output.with_name("ratings.csv.settings.json")
    for path in (output, settings):
        shutil.copyfile(FOLDER / f"format1_{path.name}", path)
    pages = json.loads((FOLDER / "format1_ratings_pages.json").read_text())
    before, link = output.read_bytes(), urlsplit(pages["link"])

    study = open_study(**OPTIONS)
    assert study.root == link.path
    assert json.loads(settings.read_text())["port"] == link.port
    assert output.read_bytes() == before
    for code, old in pages["views"].items():
        view = study.view(code)
        for key in ("done", "total", "wording", "scores"):
            assert view[key] == old[key]
        assert view["last"]["photo"] == old["last"]["photo"]
        if old["steps"]:  # The page that was left open sends its next answer.
            assert study.answer(code, 4, old["steps"][0]).json["accepted"]
        study.finish(code)
    assert output.read_bytes().startswith(before)
    for code in pages["views"]:
        images = [row["image"] for row in rows() if row["rater"] == code]
        assert len(images) == 8
        assert sorted(images[:4]) == sorted(images[4:])
