import sys

import pytest

from sklearn_blbp._photo.folders import find_photos


def found_among(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [path.relative_to(folder).as_posix() for path in find_photos(folder)]


def test_photos_come_sorted_from_all_subfolders(tmp_path):
    names = ["a/b/z.png", "a/c.jpg", "b.jpg", "dir.jpg/Zoë 顔 (1).JPG"]
    assert found_among(tmp_path, names[::-1]) == names


def test_every_format_is_found_in_any_case(tmp_path):
    endings = [
        "AVIF",
        "bmp",
        "gif",
        "HEIC",
        "heif",
        "Jpeg",
        "jpg",
        "jp2",
        "pgm",
        "PNG",
        "PPM",
        "tif",
        "tiff",
        "webp",
    ]
    names = [f"{n:02}.{ending}" for n, ending in enumerate(endings)]
    assert found_among(tmp_path, names) == names


def test_clutter_is_left_out(tmp_path):
    clutter = [
        "._a.jpg",
        ".git/b.jpg",
        "__MACOSX/c.jpg",
        "Thumbs.db",
        "a.jpg.txt",
        "jpg",
    ]
    assert found_among(tmp_path, [*clutter, "a.jpg"]) == ["a.jpg"]


def test_the_folder_itself_may_be_hidden(tmp_path):
    assert found_among(tmp_path / ".study", ["a.jpg"]) == ["a.jpg"]


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_links_are_followed_but_not_in_circles(tmp_path):
    found_among(tmp_path, ["elsewhere/b.jpg", "photos/a.jpg"])
    (tmp_path / "photos/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "photos/loop").symlink_to(tmp_path / "photos")
    assert found_among(tmp_path / "photos", []) == ["a.jpg", "linked/b.jpg"]


def test_a_missing_folder_or_a_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere' does not exist"):
        find_photos(tmp_path / "nowhere")
    (tmp_path / "a.jpg").touch()
    with pytest.raises(FileNotFoundError, match=r"a\.jpg' is a file"):
        find_photos(tmp_path / "a.jpg")
