import errno
import os
import stat
from pathlib import Path

import numpy as np
import pytest
from helpers import run_python

from sklearn_blbp._core.disk_cache import read_entry, write_entry
from sklearn_blbp._core.files import atomic_write
from sklearn_blbp.cli._output import check_outputs

posix_only = pytest.mark.skipif(os.name != "posix", reason="Needs POSIX files.")


@pytest.fixture
def old(tmp_path):
    (tmp_path / "scores.csv").write_bytes(b"old")
    return tmp_path / "scores.csv"


def write(path, **options):
    with atomic_write(path, **options) as file:
        file.write(b"new")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def deny(*arguments, **options):
    raise PermissionError(errno.EACCES, "Access is denied", str(arguments[0]))


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
@pytest.mark.parametrize("private", [False, True])
def test_a_replaced_file_keeps_its_mode(old, mode, private):
    old.chmod(mode)
    with atomic_write(old, private=private) as file:
        assert mode_of(Path(file.name)) & ~mode == 0
        file.write(b"new")
    assert (mode_of(old), old.read_bytes()) == (mode, b"new")


@posix_only
def test_a_new_file_follows_the_umask_unless_it_is_private(tmp_path, old):
    write(tmp_path / "plain")
    write(tmp_path / "private", private=True)
    assert mode_of(tmp_path / "plain") == mode_of(old)
    assert mode_of(tmp_path / "private") == 0o600


@posix_only
def test_a_groups_rights_stay_with_that_group(old, monkeypatch):
    group = os.getegid() + 1
    try:
        os.chown(old, -1, group)
    except OSError:
        pytest.skip("Needs the right to change a file's group.")
    old.chmod(0o640)
    write(old)
    assert (old.stat().st_gid, mode_of(old)) == (group, 0o640)
    monkeypatch.setattr(os, "chown", deny)
    write(old)
    assert mode_of(old) == 0o600


def test_an_interrupted_write_leaves_only_the_old_file(old):
    with pytest.raises(KeyboardInterrupt), atomic_write(old) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


def test_both_versions_of_a_locked_file_survive(old, monkeypatch):
    monkeypatch.setattr(Path, "replace", deny)  # As Windows does for an open file.
    with pytest.raises(PermissionError, match=r"scores\.csv.*spreadsheet") as error:
        write(old)
    (kept,) = set(old.parent.iterdir()) - {old}
    assert kept.suffix == ".csv" and kept.name in str(error.value)
    assert (old.read_bytes(), kept.read_bytes()) == (b"old", b"new")


def test_a_locked_cache_entry_is_left_as_it_is(tmp_path, monkeypatch):
    write_entry(str(tmp_path), "key", np.arange(3))
    monkeypatch.setattr(Path, "replace", deny)
    write_entry(str(tmp_path), "key", np.arange(3))
    assert len(list(tmp_path.iterdir())) == 1
    assert read_entry(str(tmp_path), "key").tolist() == [0, 1, 2]


def test_a_locked_output_is_refused_before_the_work(old, monkeypatch):
    check_outputs([old], [])
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]
    monkeypatch.setattr(Path, "open", deny)
    with pytest.raises(PermissionError, match=r"scores\.csv.*spreadsheet"):
        check_outputs([old], [])


def test_an_unwritable_folder_is_tried_once(tmp_path, monkeypatch):
    tries = []

    def refuse(path, *arguments):
        tries.append(path)
        assert len(tries) == 1
        deny(path)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="Cannot write"):
        patch.setattr(os, "open", refuse)
        patch.setattr("tempfile._os", _AsOnWindows())
        check_outputs([tmp_path / "scores.csv"], [])


class _AsOnWindows:
    """The os module, under the name for which tempfile retries."""

    def __getattr__(self, attribute):
        return "nt" if attribute == "name" else getattr(os, attribute)


@posix_only
def test_a_write_that_finds_no_room_names_its_path(tmp_path):
    code = """
        import resource, sys, numpy
        from sklearn_blbp._core.files import atomic_write
        from sklearn_blbp._core.disk_cache import write_entry

        def write_file():
            with atomic_write(sys.argv[1] + "/table.csv") as file:
                file.write(bytes(999))

        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        for write in write_file, lambda: write_entry(sys.argv[1], 0, numpy.ones(99)):
            try:
                write()
            except OSError as error:
                print(error)
    """
    of_file, of_cache = run_python(code, tmp_path).stdout.splitlines()
    assert str(tmp_path / "table.csv") in of_file
    assert f"'{tmp_path}'" in of_cache and "as memory" in of_cache
    assert not list(tmp_path.iterdir())
