"""A name finds its photo, and never another one."""

import pytest
from ratings_study import Study


@pytest.mark.parametrize(
    "name, photo",
    [
        ("ana", "ana.JPG"),
        ("ANA.jpg", "ana.JPG"),
        ("ana.jpeg", "ana.jpg"),
        ("ana.v2", "ana.v2.png"),
        ("Zoe\N{COMBINING DIAERESIS} 顔 (1)", "Zoë 顔 (1).JPG"),
        ("Zoë", "Zoe\N{COMBINING DIAERESIS}.jpg"),
        ('" ana, left.jpg "', "ana, left.jpg"),
        ("'ana.jpg'", "ana.jpg"),
        ("ana.jpg", "women/young/ana.jpg"),
        ("./women/ana", "women/ana.jpg"),
        (r"C:\Users\Jo\stimuli\ana.jpg", "ana.jpg"),
        ("https://example.org/faces/ana.jpg", "women/ana.jpg"),
        ("<img src='a/face%201.jpg?v=2'>", "face 1.jpg"),
        ("9aefd3d3-ana.jpg", "ana.jpg"),
        ("007", "007.jpg"),
        ("7", "007.jpg"),
        ("7.0", "007.jpg"),
        ("X007", "007.jpg"),
        ("X007", "007_03.jpg"),
        ("NA", "na.jpg"),
        ("mean", "mean.jpg"),
        ("image", "image.jpg"),
    ],
)
def test_spellings_of_a_name(tmp_path, name, photo):
    study = Study(tmp_path, photo, "other.jpg", "._other.jpg")
    scores = study.read(f"image,score\n{name},3\nother,4\n")
    assert scores == {photo: 3, "other.jpg": 4}


def test_the_longest_tail_wins(tmp_path):
    study = Study(tmp_path, "a.jpg", "x/m/a.jpg", "y/m/a.jpg", "y/f/a.jpg")
    scores = study.read("D:\\old\\y\\m\\a.jpg,1\n/home/jo/x/m/a,2\nf/a.jpg,3\na.jpg,4")
    assert scores == {"y/m/a.jpg": 1, "x/m/a.jpg": 2, "y/f/a.jpg": 3, "a.jpg": 4}


@pytest.mark.parametrize(
    "name, photos",
    [
        ("a", ["a.jpg", "a.png"]),
        ("a.jpg", ["f/a.jpg", "m/a.jpg"]),
        ("1", ["001.jpg", "01.jpg"]),
        ("X001", ["001_03.jpg", "001_08.jpg"]),
    ],
)
def test_an_ambiguous_name_lists_its_photos(tmp_path, name, photos):
    with pytest.raises(ValueError, match=f"'{name}' fits several photos") as error:
        Study(tmp_path, *photos).load(f"image,score\n{name},3\n")
    assert all(str(tmp_path / "photos" / photo) in str(error.value) for photo in photos)


@pytest.mark.parametrize(
    "name, photos",
    [
        ("men/1.jpg", ["women/1.jpg", "men/2.jpg"]),
        ("a.png", ["a.jpg"]),
        ("11.jpg", ["1.jpg"]),
        ("old_z.jpg", []),
        ("a.jpg or b.jpg", ["a.jpg", "b.jpg"]),
        ("a", ["ab.jpg", "a_1.jpg"]),
        ("001", ["001_03.jpg"]),
    ],
)
def test_a_similar_photo_is_no_match(tmp_path, name, photos):
    study = Study(tmp_path, "z.jpg", *photos)
    faces = study.load(f"image,score\n{name},3\nz,4\n", on_missing="drop")
    assert faces.dropped == {name: "no photo"}


def test_names_from_two_folders_do_not_share_a_photo(tmp_path):
    text = "men/1.jpg,3\nwomen/1.jpg,4\n"
    sorted_study = Study(tmp_path / "sorted", "women/1.jpg")
    assert sorted_study.read(text, on_missing="drop") == {"women/1.jpg": 4}
    with pytest.raises(ValueError, match="are in different folders"):
        Study(tmp_path / "flat", "1.jpg").load(text)


def test_two_machines_may_name_one_photo(tmp_path):
    text = "C:\\jo\\faces\\ana.jpg,3\n/home/al/faces/ana.jpg,4\n"
    assert Study(tmp_path).read(text) == {"ana.jpg": 3.5}


def test_unmatched_names_are_an_error_or_counted(tmp_path):
    study = Study(tmp_path)
    text = "image,score\n" + "".join(f"z{n},1\n" for n in range(7)) + "ana,3\nzed,5\n"
    with pytest.raises(ValueError, match=r"8 of the 9 names: 'z0', .* 3 more.*'drop'"):
        study.load(text)
    faces = study.load(text, on_missing="drop")
    assert study.scores(faces) == {"ana.jpg": 3}
    assert faces.n_dropped == 8
    assert faces.dropped["zed"] == "no photo"


@pytest.mark.parametrize("name", ["zed.jpg", "zed"])
def test_the_wrong_folder_shows_both_kinds_of_name(tmp_path, name):
    with pytest.raises(ValueError, match=rf"'{name}'.*'ana\.jpg'"):
        Study(tmp_path).load(f"image,score\n{name},3\n", on_missing="drop")


def test_ambiguous_and_empty_names_are_dropped_on_request(tmp_path):
    study = Study(tmp_path, "a.jpg", "a.png", "b.jpg", "c.jpg")
    faces = study.load("image,score\na,1\nb,2\n,3\nc,4\n", on_missing="drop")
    assert study.scores(faces) == {"b.jpg": 2, "c.jpg": 4}
    assert faces.dropped == {"a": "several photos", "row 4": "no name"}


def test_two_prefixes_do_not_share_a_photo(tmp_path):
    with pytest.raises(ValueError, match="different prefixes"):
        Study(tmp_path).load("sad_ana.jpg,3\nglad_ana.jpg,4\n")
