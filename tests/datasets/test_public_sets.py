from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_blbp.datasets import load_london, load_rated_faces, load_scut_fbp5500

SCUT_SCORES = {"CF7": 2.5, "AM1": 1.0, "AF12": 4.25, "CM3": 3.0, "AF1": 5.0}
SCUT_FOLDS = "train_test_files/5_folders_cross_validations_files"
SCUT_60_40 = "train_test_files/split_of_60%training and 40%testing"


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


@pytest.fixture
def scut(tmp_path):
    lines = [f"{stem}.jpg {score}\r\n" for stem, score in SCUT_SCORES.items()]
    write(tmp_path / "train_test_files/All_labels.txt", "".join(lines))
    for n, stem in enumerate(SCUT_SCORES, start=1):
        write(tmp_path / f"Images/{stem}.jpg")
        fold = tmp_path / SCUT_FOLDS / f"cross_validation_{n}"
        write(fold / f"test_{n}.txt", lines[n - 1])
        write(fold / f"train_{n}.txt", "".join(lines[n:] + lines[: n - 1]))
    write(tmp_path / SCUT_60_40 / "train.txt", "".join(lines[2:]))
    write(tmp_path / SCUT_60_40 / "test.txt", "".join(lines[:2]))
    return tmp_path


@pytest.fixture
def london(tmp_path):
    write(tmp_path / "neutral_front/001_03.jpg")
    write(tmp_path / "neutral_front/172_03.jpg")
    write(
        tmp_path / "london_faces_ratings.csv",
        "rater_sex,rater_age,X001,X172\rfemale,17,3,5\rmale,NA,4,7\r",
    )
    write(
        tmp_path / "london_faces_info.csv",
        "face_id,face_age,face_sex\nX172,NA,male\nX001,24,female\n",
    )
    return tmp_path


def test_scut_in_miniature(scut):
    faces = load_scut_fbp5500(scut)
    assert [Path(path).stem for path in faces.data] == list(SCUT_SCORES)
    assert_array_equal(faces.target, list(SCUT_SCORES.values()))
    assert list(faces.group) == list(faces.frame["group"])
    assert list(faces.group) == ["CF", "AM", "AF", "CM", "AF"]
    assert [list(test) for _, test in faces.cv] == [[0], [1], [2], [3], [4]]
    assert list(faces.cv[1][0]) == [2, 3, 4, 0]
    assert [list(side) for side in faces.split_60_40] == [[2, 3, 4], [0, 1]]
    assert faces.landmark_files[2] == str(scut / "facial landmark" / "AF12.pts")


def test_scut_split_from_another_release(scut):
    write(scut / SCUT_60_40 / "test.txt", "ftw437.jpg 2.9\n")
    with pytest.raises(ValueError, match=r"test\.txt' lists photos .* 'ftw437'"):
        load_scut_fbp5500(scut)


def test_london_in_miniature(london):
    faces = load_london(london)
    assert [Path(path).name for path in faces.data] == ["001_03.jpg", "172_03.jpg"]
    assert_array_equal(faces.target, [3.5, 6])
    assert_array_equal(faces.rater_scores, [[3, 4], [5, 7]])
    assert_array_equal(faces.face_age, [24, np.nan])
    assert list(faces.frame["face_sex"]) == ["female", "male"]
    assert list(faces.rater_sex) == ["female", "male"]
    assert_array_equal(faces.rater_frame.rater_age, [17, np.nan])
    assert (faces.scale, faces.source) == ((1, 7), "london_faces_ratings.csv")


def test_london_info_must_cover_the_photos(london):
    write(london / "london_faces_info.csv", "face_id,face_age\nX001,24\n")
    with pytest.raises(ValueError, match=r"no face_id for '172_03\.jpg'"):
        load_london(london)


@pytest.mark.parametrize(
    "load, part", [(load_scut_fbp5500, "Images"), (load_london, "neutral_front")]
)
def test_the_wrong_folder_names_what_it_lacks(tmp_path, load, part):
    with pytest.raises(FileNotFoundError, match=f"has no '{part}'"):
        load(tmp_path)


def test_the_real_scut(data_dir):
    faces = load_scut_fbp5500(data_dir / "scut-fbp5500")
    labels = data_dir / "scut-fbp5500/train_test_files/All_labels.txt"
    assert_array_equal(faces.target, np.loadtxt(labels, usecols=1))
    counts = faces.frame["group"].value_counts().to_dict()
    assert counts == {"AF": 2000, "AM": 2000, "CF": 750, "CM": 750}
    for train, test in [*faces.cv, faces.split_60_40]:
        assert sorted([*train, *test]) == list(range(5500))
    assert [len(test) for _, test in faces.cv] == [1100] * 5
    assert len(faces.split_60_40[1]) == 2200
    assert all(Path(path).is_file() for path in faces.landmark_files)


def test_the_real_london(data_dir):
    folder = data_dir / "london"
    table = folder / "london_faces_ratings.csv"
    faces = load_london(folder)
    expected = pd.read_csv(table)[faces.face_id]
    assert faces.rater_scores.shape == (102, 2513)
    assert_array_equal(faces.rater_scores, expected.T)
    assert_allclose(faces.target, expected.mean())
    names = [Path(path).name for path in faces.data]
    assert names == [f"{face[1:]}_03.jpg" for face in faces.face_id]
    general = load_rated_faces(folder / "neutral_front", table)
    assert_array_equal(general.target, faces.target)
