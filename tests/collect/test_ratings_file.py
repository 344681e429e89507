import errno
import os
import stat

import pytest
from PIL import Image


def test_a_failed_save_changes_nothing_and_can_be_retried(study, output, monkeypatch):
    study.answer("ann", 1)
    before, view = output.read_bytes(), study.view("ann")

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        for reply in (study.answer("ann", 2), study.undo("ann")):
            assert reply.status_code == 503
            assert output.name not in reply.text
    assert "No space left" in study.told[-1]
    assert (output.read_bytes(), study.view("ann")) == (before, view)
    assert study.answer("ann", 2, view["steps"][0]).json["accepted"]
    assert output.read_bytes().startswith(before)
    assert output.read_bytes().count(b"\n") == 3
    assert not list(output.parent.glob("*.bak"))


def test_saving_does_not_read_or_rewrite_the_file(study, output, monkeypatch):
    study.answer("ann", 1)
    inode = output.stat().st_ino
    monkeypatch.setattr(type(output), "read_bytes", None)
    assert study.answer("ann", 2).json["accepted"]
    assert output.stat().st_ino == inode


def test_a_spreadsheet_that_saves_an_old_version_loses_nothing(study, output, rows):
    study.answer("ann", 1)
    edited = output.read_bytes().replace(b",", b";")
    study.answer("ann", 2)
    output.write_bytes(edited)
    study.answer("ann", 3)
    assert [row["score"] for row in rows()] == ["1", "2", "3"]
    (kept,) = output.parent.glob("*.bak")
    assert kept.read_bytes() == edited
    assert any(kept.name in line for line in study.told)


def test_a_deleted_file_is_written_again(study, output, rows):
    study.answer("ann", 1)
    output.unlink()
    study.answer("ann", 2)
    assert [row["score"] for row in rows()] == ["1", "2"]


@pytest.mark.parametrize(
    "resave",
    [
        lambda content: content + b"ann,grey2",
        lambda content: content.rstrip(),
        lambda content: b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n") + b",,\r\n",
    ],
    ids=["power cut", "no last line break", "spreadsheet"],
)
def test_a_resaved_or_cut_file_resumes(open_study, output, rows, resave):
    open_study().answer("Zoë", 1)
    output.write_bytes(resave(output.read_bytes()))
    assert open_study().answer("Zoë", 2).json["done"] == 2
    assert [row["score"] for row in rows()] == ["1", "2"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("content", [b"image,score\na.jpg,3\n", b"PK\3\4\0\xff", b"\n"])
def test_a_foreign_file_is_refused_untouched(open_study, output, content):
    output.write_bytes(content)
    with pytest.raises(ValueError, match="another --output"):
        open_study()
    assert contents(output.parent) == {output: content}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scale": (1, 7)}, "with --scale 1 10"),
        ({"masked": True}, "without --masked"),
        ({"labels": [("Best", "Worst")]}, "--labels 'Not at all attractive'"),
        ({"traits": ["kind"]}, "with --trait 'attractive'"),
    ],
)
def test_another_design_is_refused_untouched(open_study, output, options, message):
    open_study().answer("ann", 1)
    before = contents(output.parent)
    with pytest.raises(ValueError, match=message):
        open_study(**options)
    assert contents(output.parent) == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda line: line.replace(",1,", ",high,"), "Line 2 "),
        (lambda line: line.replace(",1,", ",11,"), "off the scale"),
        (lambda line: line.replace("ann", "1.23457E+11"), "spreadsheet has rounded"),
        (lambda line: line * 2, "Line 3 .* repeats"),
    ],
)
def test_a_spoilt_row_is_named(open_study, output, spoil, message):
    open_study().answer("ann", 1)
    header, line = output.read_text().splitlines(keepends=True)
    output.write_text(header + spoil(line))
    with pytest.raises(ValueError, match=message):
        open_study()
    assert output.read_text() == header + spoil(line)


def test_ratings_of_an_unknown_scale_are_refused(open_study, output):
    open_study().answer("ann", 1)
    output.with_name("ratings.csv.settings.json").unlink()
    with pytest.raises(ValueError, match=r"ratings\.csv\.settings\.json"):
        open_study()


def test_another_folder_is_refused(open_study, tmp_path):
    open_study().answer("ann", 1)
    (other := tmp_path / "other").mkdir()
    Image.new("RGB", (8, 8)).save(other / "new.png")
    with pytest.raises(ValueError, match="Give their folder"):
        open_study(other)


def test_a_trait_in_another_letter_case_is_the_same_trait(open_study):
    before = open_study(traits=["trustworthy"], questions=["Trust?"], per_rater=2)
    before.answer("ann", 1)
    assert open_study(traits=["Trustworthy"]).settings == before.settings


@pytest.mark.parametrize("new_name", ["grey60.png", "renamed.png"])
def test_renumbered_photos_are_refused_untouched(open_study, folder, output, new_name):
    open_study().finish("ann")
    (folder / "grey20.png").replace(folder / new_name)
    before = contents(output.parent)
    with pytest.raises(ValueError, match=r"replaced or edited: 'grey20\.png'"):
        open_study()
    assert contents(output.parent) == before


def test_a_rated_photo_is_still_known_after_a_run_without_it(open_study, folder):
    open_study().finish("ann")
    (folder / "grey20.png").unlink()
    open_study()
    Image.new("RGB", (8, 8)).save(folder / "grey20.png")
    with pytest.raises(ValueError, match=r"replaced or edited: 'grey20\.png'"):
        open_study()


def test_a_photo_replaced_during_a_run_is_not_shown(open_study, folder, monkeypatch):
    monkeypatch.setattr("sklearn_blbp._collect.gallery._PHOTOS_KEPT", 0)
    study = open_study()
    for path in folder.iterdir():
        Image.new("RGB", (8, 8)).save(path)
    assert (
        study.get(f"photos/{study.view('ann')['steps'][0]['photo']}").status_code == 404
    )
    assert "has changed" in study.told[-1]


def test_a_code_that_lost_its_zeros_is_the_same_rater(open_study, output, rows):
    open_study().answer("002", 1)
    output.write_text(output.read_text().replace("\n002,", "\n2,"))
    assert open_study().answer("002", 2).json["done"] == 2
    assert len({row["rater"] for row in rows()}) == 1


def test_a_folder_that_cannot_be_synced_is_no_obstacle(open_study, scores, monkeypatch):
    def sync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", sync)
    study = open_study()
    study.answer("ann", 1)
    assert study.undo("ann").json["accepted"]
    assert not scores()


@pytest.mark.parametrize(
    ("text", "message"), [('{"format": 99}', "later version"), ("[]", "damaged")]
)
def test_unreadable_settings_are_named(open_study, output, text, message):
    open_study().answer("ann", 1)
    output.with_name("ratings.csv.settings.json").write_text(text)
    with pytest.raises((RuntimeError, ValueError), match=message):
        open_study()


def test_the_design_may_change_before_the_first_rating(open_study):
    old, new = open_study(), open_study(scale=(-3, 3))
    assert new.root != old.root
    assert new.answer("ann", -3).json["accepted"]


def test_photos_and_traits_may_come_and_go(open_study, folder, rows):
    open_study().finish("ann")
    (folder / "grey20.png").unlink()
    Image.new("RGB", (8, 8)).save(folder / "new.png")
    study = open_study(traits=["attractive", "kind"])
    assert "'grey20.png'" in study.told[0]
    study.finish("ann")
    assert len(rows()) == 6 + 1 + 6


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
def test_permissions(study, output):
    output.chmod(0o640)
    study.answer("ann", 1)
    study.undo("ann")
    assert output.stat().st_mode & 0o777 == 0o640
    assert output.with_name("ratings.csv.settings.json").stat().st_mode & 0o777 == 0o600


def test_an_undo_on_a_locked_file_leaves_no_copy(study, output, rows, monkeypatch):
    def refuse(*_):
        raise PermissionError

    study.answer("ann", 5)
    before = set(output.parent.iterdir())
    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.replace", refuse)  # As Windows does.
        assert study.undo("ann").status_code == 503
    assert "such as a spreadsheet" in study.told[-1]
    assert set(output.parent.iterdir()) == before
    assert len(rows()) == 1
    assert study.undo("ann").json["accepted"]
