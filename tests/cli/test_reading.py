"""The options that say how to read a table, and what a command says of it."""

import re
import shlex
import sys
from argparse import ArgumentParser

import pytest
from numpy.testing import assert_array_equal
from ratings_study import Study, workbook

from sklearn_blbp._core.messages import ParameterError
from sklearn_blbp.cli import main
from sklearn_blbp.cli._console import as_option
from sklearn_blbp.cli._reading_options import add_reading_options
from sklearn_blbp.cli._study import read_study

TWO_TRAITS = (
    "Kopf,Bild,Art,Note\n"
    "Jo,ana,warm,1\nJo,ben,warm,2\nJo,ana,klug,5\nJo,ben,klug,7\n"
    "Al,ana,warm,3\nAl,ben,warm,4\nAl,ana,klug,6\nAl,ben,klug,-99\n"
)


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


@pytest.fixture
def read(study):
    def read(text, arguments="", **defaults):
        if text is not None:
            study.table.write_text(text)
        parser = ArgumentParser()
        add_reading_options(parser)
        parser.set_defaults(images=study.folder, ratings=study.table, **defaults)
        try:
            return read_study(parser.parse_args(shlex.split(arguments)))
        except ParameterError as error:
            raise ValueError(error.render(as_option)) from error

    return read


def test_each_error_gives_the_option_that_settles_it(read):
    with pytest.raises(ValueError, match=r"set --scale.* set --na-value=-99"):
        read(TWO_TRAITS)
    arguments = "--na-value=-99 --trait warm"
    with pytest.raises(ValueError, match=r"--pool=Kopf.* --rater-column=Kopf"):
        read(TWO_TRAITS, arguments)
    for option, target in [
        ("--where Kopf=Jo", [1, 2]),
        ("--exclude Kopf=Jo", [3, 4]),
        ("--pool Kopf", [2, 3]),
    ]:
        assert_array_equal(read(TWO_TRAITS, f"{arguments} {option}").target, target)


def test_an_error_names_options_and_leaves_the_users_text_alone(tmp_path, capsys):
    study = Study(tmp_path / "o'neil" / "my_column")
    study.table.write_text("image,{pool},score_column\nana,1,2\n")
    assert main(["fit", str(study.folder), str(study.table), "--output", "m"]) == 1
    message = capsys.readouterr().err
    assert f"In '{study.table}'" in message
    assert "Set --score-column to one of '{pool}', 'score_column'" in message


def test_several_traits_and_the_choices_made(read, capsys):
    arguments = "--rater-column Kopf --na-value -99 --trait klug"
    assert_array_equal(read(TWO_TRAITS, arguments).target, [5.5, 7])
    assert capsys.readouterr().err.splitlines() == [
        "Read the ratings of 2 photos by 2 raters, with means from 5.5 to 7.",
        "The table has a row per rating, with the ratings under 'Note', the names "
        "under 'Bild', the raters under 'Kopf', the traits under 'Art'.",
        "Left out 4 ratings, of other traits.",
        "Left out 1 rating, coded -99 for no answer.",
    ]
    faces = read(TWO_TRAITS, arguments + " --trait warm")
    assert_array_equal(faces.target, [[5.5, 2], [7, 3]])


def test_a_scale_or_an_empty_code_lets_every_number_count(read):
    text = "image,score\nana,1\nben,2\nkim,999\n"
    assert read(text, "--scale -5 1000").scale == (-5, 1000)
    assert_array_equal(read(text, "--na-value=''").target, [1, 2, 999])


def test_sheet_columns_and_missing_photos(read, study, capsys):
    rows = [("image", "warmth", "trust"), ("on_missing.png", 1, 2), ("ana", 3, 4)]
    workbook(first=rows, second=rows).save(study.table)
    arguments = ""
    for message, option in [
        ("Choose one with --sheet", "--sheet second"),
        ("Set --score-column to one of", "--score-column trust"),
        (r"'on_missing\.png'.*set --on-missing", "--on-missing drop"),
    ]:
        with pytest.raises(ValueError, match=message):
            read(None, arguments)
        arguments += f" {option}"
    assert read(None, arguments).target == [4]
    assert "Dropped 1 name with no photo" in capsys.readouterr().err


def test_a_commands_own_columns_are_no_ratings(read):
    text = "id,fold,bmi,mass,liking\nna,1,20,60,3\n"
    faces = read(
        text, "--image-pattern a{name}", split="fold", covariate=["bmi", "mass"]
    )
    assert (faces.target, faces.fold, faces.bmi) == ([3], [1], [20])


def test_a_group_must_describe_the_photos(read, tmp_path):
    text = "rater,rater_sex,rt,image,score\nP1,f,7,ana,1\nP1,f,8,ben,2\nP2,m,9,ana,3\n"
    for group, fault in [
        ("rater_sex", "describes the raters, not the photos"),
        ("rt", "does not have one value for each photo"),
        ("face_sex", "is not a column.*--photo-table"),
    ]:
        with pytest.raises(ValueError, match=f"--group '{group}' {fault}"):
            read(text, group=group)
    (info := tmp_path / "info.csv").write_text("face,face_sex\nben,m\nana,f\n")
    faces = read(text, shlex.join(["--photo-table", str(info)]), group="face_sex")
    assert list(faces.face_sex) == ["f", "m"]


def test_closed_streams_are_no_error(study, monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    assert main(["check", str(study.folder)]) == 0


def test_where_needs_a_value(read, capsys):
    with pytest.raises(SystemExit):
        read(TWO_TRAITS, "--where Art")
    assert "COLUMN=VALUE, got 'Art'" in capsys.readouterr().err


def test_a_warning_is_one_plain_line(study, capsys):
    study.table.write_text("image,score\nana,\nben,2\nkim,3\n")
    main(["evaluate", str(study.folder), str(study.table)])
    warning, summary, *_ = capsys.readouterr().err.splitlines()
    assert re.fullmatch(r"warning: .* no rating for 'ana': left out.", warning)
    assert summary.startswith("Read the ratings of 2 photos")
