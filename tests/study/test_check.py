import io
import pickle

import numpy as np
import pytest
from helpers import face_of, landmarks_in_photo
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.transform import Rotation
from skimage import data

from sklearn_blbp import FaceMaskTransformer, check_faces
from sklearn_blbp._landmarks import sources
from sklearn_blbp._landmarks.models import detect, installed_models
from sklearn_blbp._landmarks.search import Sighting
from sklearn_blbp._photo.photo import Photo
from sklearn_blbp._repeats import copies as copy_finder
from sklearn_blbp._repeats.copies import group_copies, make_thumbnail
from sklearn_blbp._study.inspection import inspect_photos
from sklearn_blbp.datasets import load_london


def as_jpeg(image, quality):
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file).copy()


def copies_of(image):
    return [
        image.copy(),
        image.resize((image.width * 2 // 3, image.height * 2 // 3)),
        as_jpeg(image.resize((image.width * 2, image.height * 2)), 80),
        as_jpeg(image, 25),
        image.convert("L"),
        *(image.transpose(turn) for turn in Image.Transpose),
    ]


def test_each_fault(portrait, tmp_path):
    (tmp_path / "empty.jpg").touch()
    small = Image.fromarray(portrait).resize((120, 128))
    pair = np.hstack([portrait, portrait[:, ::-1]])
    files = [tmp_path / "empty.jpg", tmp_path / "missing.jpg"]
    report = check_faces([portrait, *files, data.brick(), pair, small])

    assert report.status.tolist() == [
        *("ok", "unreadable", "unreadable"),
        *("no face", "several faces", "too small"),
    ]
    assert report.usable.tolist() == [True, False, False, False, True, True]
    assert report.duplicates.tolist() == [0, 1, 2, 3, 4, 0]
    assert report.groups.tolist() == [0, 1, 2, 3, 0, 0]
    assert report.messages[:2].tolist() == ["", "the file is empty"]
    assert f"Unreadable: 2\n  {files[0]}: the file is empty" in str(report)

    table = report.to_frame()
    assert list(table) == [
        *("photo", "status", "message", "usable", "n_faces"),
        *("face_height", "yaw", "pitch", "group", "duplicate"),
    ]
    assert table.n_faces.tolist() == [1, 0, 0, 0, 2, 1]
    assert table.face_height[0] == pytest.approx(2 * table.face_height[5], rel=0.1)
    assert table.face_height[1:4].isna().all()


@pytest.mark.parametrize(
    ("axis", "angle", "measure", "change"),
    [("y", -40, "yaw", 40), ("y", 40, "yaw", -40), ("x", 45, "pitch", 45)],
)
def test_turned_head(portrait, searches, monkeypatch, axis, angle, measure, change):
    (frontal,) = inspect_photos([portrait])
    points = detect(portrait, installed_models()[0])[0].points
    turned = Rotation.from_euler(axis, angle, degrees=True).apply(points)
    monkeypatch.setattr(sources, "find_face", lambda *_: Sighting(turned, 2))
    (finding,) = inspect_photos([portrait // 2])

    assert finding.status == "several faces, far from frontal"
    assert finding.usable
    expected = getattr(frontal, measure) + change
    assert getattr(finding, measure) == pytest.approx(expected, abs=3)


def test_a_later_fit_reuses_the_landmarks(rated_paths, searches):
    check_faces(rated_paths[:4], n_jobs=2)
    assert len(searches) == 4
    FaceMaskTransformer().fit_transform(rated_paths[:4])
    assert len(searches) == 4


def test_own_landmarks(portrait, searches):
    points = landmarks_in_photo(face_of(portrait))
    searches.clear()
    report = check_faces([(portrait // 2, points), (portrait, points[:5])])
    assert report.status.tolist() == ["ok", "unreadable"]
    assert "landmarks have shape (5, 2)" in report.messages[1]
    assert report.to_frame().yaw.isna().all()
    assert not searches


def test_copies_share_a_group(rated):
    copies = [copies_of(Image.fromarray(photo)) for photo in rated.data[:2]]
    report = check_faces(copies[0] + copies[1])
    assert report.groups.tolist() == [0] * 12 + [1] * 12
    assert "(12 in all)" in str(report)


def test_other_shots_stay_apart(rated_paths):
    report = check_faces(rated_paths)
    assert report.duplicates.tolist() == list(range(60))
    assert str(report) == "Usable photos: 60 of 60"
    assert len(pickle.dumps(report)) < 500 * 60  # It keeps no picture.


def test_small_faces_against_one_backdrop(rated):
    def scene(photo):
        backdrop = Image.fromarray(data.coffee()).resize((1800, 1200))
        backdrop.paste(Image.fromarray(photo[40:216, 60:196]), (800, 500))
        return backdrop

    first, second = map(scene, rated.data[:2])
    report = check_faces([first, second, as_jpeg(first, 60)])
    assert report.usable.all()
    assert report.groups.tolist() == [0, 1, 0]


def test_blank_photos_join_only_when_identical():
    blanks = [np.full((40, 40), level, np.uint8) for level in (7, 200, 7)]
    thumbnails = [make_thumbnail(Photo(blank), None) for blank in blanks]
    assert group_copies(thumbnails).tolist() == [0, 1, 0]


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 7)), max_size=25))
def test_groups_are_the_sources_across_tiles(picks):
    sources = np.random.default_rng(0).integers(256, size=(6, 64, 96), dtype=np.uint8)
    images = [np.rot90(sources[i].T if n > 3 else sources[i], n) for i, n in picks]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(copy_finder, "_TILE", 4)
        groups = group_copies([make_thumbnail(Photo(image), None) for image in images])
    in_order = list(dict.fromkeys(source for source, _ in picks))
    assert groups.tolist() == [in_order.index(source) for source, _ in picks]


def test_the_summary_stays_short(tmp_path):
    report = check_faces([tmp_path / "missing.jpg"] * 50)
    assert len(set(report.groups)) == 50
    assert str(report).splitlines()[-1] == "  and 47 more"


def test_bad_input():
    with pytest.raises(ValueError, match="single path"):
        check_faces("face.jpg")
    with pytest.raises(ValueError, match="n_jobs"):
        check_faces(["face.jpg"], n_jobs=0)


def test_one_studio_is_not_one_photo(data_dir, landmark_model):
    photos = list(load_london(data_dir / "london").data)
    with Image.open(photos[0]) as first:
        report = check_faces(photos + copies_of(first))
    assert set(report.status) == {"ok"}
    assert report.duplicates.tolist() == [*range(102)] + [0] * 12


def test_crops_and_smiles_share_their_persons_group(data_dir, landmark_model):
    neutral = sorted((data_dir / "london" / "neutral_front").glob("*.jpg"))
    smiling = sorted((data_dir / "london-smiling").glob("*.jpg"))
    crops = [Image.open(path).convert("L").crop((90, 60, 600, 640)) for path in neutral]
    report = check_faces([*neutral, *smiling, *crops], n_jobs=-1)
    assert len(set(report.duplicates)) == 306
    assert (report.groups.reshape(3, 102) == report.groups[:102]).all()
    assert len(set(report.groups)) > 80


def test_a_trimmed_photo_shares_its_group_but_is_no_duplicate(rated):
    report = check_faces([*rated.data[:30], *rated.data[:30, 8:, :-12]])
    assert np.mean(report.groups[:30] == report.groups[30:]) > 0.9
    assert len(set(report.groups)) > 10
    assert len(set(report.duplicates)) == 60
