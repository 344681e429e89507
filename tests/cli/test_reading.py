import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_blbp import load_model
from sklearn_blbp.cli import main

N_PHOTOS = 24
STUDY = ("photos", "ratings.csv")


@pytest.fixture
def study(rated, rated_paths, tmp_path, monkeypatch):
    """Work in a folder that holds ``photos`` and ``ratings.csv``. Give the table."""
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    names = [Path(shutil.copy(path, "photos")).name for path in rated_paths[:N_PHOTOS]]
    table = pd.DataFrame(
        {
            "image": names,
            "score": rated.target[:N_PHOTOS],
            "sitter": np.array(["=a", "b"])[rated.portrait[:N_PHOTOS]],
        }
    )
    table.to_csv("ratings.csv", index=False)
    return table


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        returned = main(list(map(str, arguments)))
        streams = capsys.readouterr()
        assert returned == status, streams.err
        return streams

    return run


def test_the_readers_options_are_offered_under_their_own_names(run, study):
    table = study.rename(columns={"score": "warmth"}).assign(trust=6 - study.score)
    table.loc[0, "image"] = "on_missing.png"
    with pd.ExcelWriter("ratings.xlsx") as book:
        table.to_excel(book, sheet_name="first", index=False)
        table.to_excel(book, sheet_name="second", index=False)
    fit = ["fit", "photos", "ratings.xlsx", "--output", "m", "--preset", "paper"]
    assert "Choose one with --sheet" in run(*fit, status=1).err
    fit += ["--sheet", "second", "--image-column", "image"]
    assert "Set --score-column to one of" in run(*fit, status=1).err
    fit += ["--score-column", "trust"]
    assert re.search(r"'on_missing\.png'.*set --on-missing", run(*fit, status=1).err)
    assert "Dropped 1 name with no photo" in run(*fit, "--on-missing", "drop").err
    assert_allclose(load_model("m")[-1].ratings_, table.trust[1:])


def test_a_warning_is_one_plain_line(run, study):
    study.assign(score=study.score.mask(study.index == 3)).to_csv(STUDY[1], index=False)
    lines = run("fit", *STUDY, "--output", "m", "--preset", "paper").err.splitlines()
    assert re.fullmatch(r"warning: .* no rating for 'face03.png': left out.", lines[0])
    assert lines[1].startswith("Read the ratings of 23 photos")
