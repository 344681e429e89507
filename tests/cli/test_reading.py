"""The options that say how to read a table, and what a command says of it."""

import re
import shlex
from argparse import ArgumentParser

import pytest
from numpy.testing import assert_array_equal
from ratings_study import Study, workbook

from sklearn_blbp._core.messages import ParameterError
from sklearn_blbp.cli import main
from sklearn_blbp.cli._console import as_option
from sklearn_blbp.cli._reading import read_ratings
from sklearn_blbp.cli._reading_options import add_reading_options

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
    def read(text, arguments="", **options):
        if text is not None:
            study.table.write_text(text)
        parser = ArgumentParser()
        add_reading_options(parser)
        parser.set_defaults(images=study.folder, ratings=study.table)
        try:
            return read_ratings(parser.parse_args(shlex.split(arguments)), **options)
        except ParameterError as error:
            raise ValueError(error.render(as_option)) from error

    return read


def test_each_error_gives_the_option_that_settles_it(read):
    arguments = ""
    for advice in ["--na-value=-99", "--where=Art=warm"]:
        with pytest.raises(ValueError, match=advice):
            read(TWO_TRAITS, arguments + " --rater-column Kopf")
        arguments += " " + advice
    with pytest.raises(ValueError, match=r"--where=Kopf=Jo.* --pool=Kopf"):
        read(TWO_TRAITS, arguments)
    assert_array_equal(read(TWO_TRAITS, arguments + " --where Kopf=Jo").target, [1, 2])
    assert_array_equal(read(TWO_TRAITS, arguments + " --pool Kopf").target, [2, 3])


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
        "Read the ratings of 2 photos by 2 raters, from 5.5 to 7, under 'Note'.",
        "Took the names from 'Bild', the raters from 'Kopf', the traits ('klug') from "
        "'Art'.",
        "Skipped 4 rows (other trait): 2, 3, 6, 7",
    ]
    faces = read(TWO_TRAITS, arguments + " --trait warm")
    assert_array_equal(faces.target, [[5.5, 2], [7, 3]])


def test_an_empty_code_lets_every_number_count(read):
    text = "image,score\nana,1\nben,2\nkim,999\n"
    with pytest.raises(ValueError, match="With --na-value='', every number counts"):
        read(text)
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
    faces = read(
        "id,fold,liking\nna,1,3\n", "--image-pattern a{name}", described_by=["fold"]
    )
    assert (faces.target, faces.fold) == ([3], [1])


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
