import json
import os
import shutil

import numpy as np
import pytest
from fixtures import other_kinds, own_landmarks
from fixtures.make_models import (
    FOLDER,
    LANDMARKERS,
    PRESETS,
    eyes_and_chin,
    new_faces,
    new_portraits,
)
from numpy.testing import assert_allclose

from sklearn_blbp import load_model, save_model
from sklearn_blbp._landmarks.models import installed_models
from sklearn_blbp._landmarks.task_file import MODEL_VARIABLE
from sklearn_blbp._mask import face_store
from sklearn_blbp._saving.persistence import FORMAT

pytestmark = pytest.mark.filterwarnings("ignore:.*was saved with scikit-learn")
each_format = pytest.mark.parametrize("number", range(1, FORMAT + 1))


@each_format
@pytest.mark.parametrize("preset", PRESETS)
def test_saved_files_still_predict_the_same(preset, number):
    path = FOLDER / f"format{number}_{preset}.blbp"
    expected = json.loads(path.with_suffix(".json").read_text())
    assert np.ptp(expected) > 0.5
    # Releases of OpenCV round a few pixels differently.
    assert_allclose(load_model(path).predict(new_faces()), expected, atol=0.02)


@each_format
@pytest.mark.parametrize("landmarker", LANDMARKERS)
@pytest.mark.parametrize("preset", PRESETS)
def test_saved_files_still_find_the_same_faces(preset, landmarker, number):
    if landmarker not in installed_models():
        pytest.skip(f"{landmarker} is not installed")
    if landmarker == "face_landmarker" and MODEL_VARIABLE not in os.environ:
        pytest.skip(f"{MODEL_VARIABLE} is not set")
    path = FOLDER / f"format{number}_{preset}_{landmarker}.blbp"
    expected = json.loads(path.with_suffix(".json").read_text())
    model, photos = load_model(path), new_portraits()
    assert_allclose(eyes_and_chin(model, photos), expected["landmarks"], atol=0.05)
    assert np.ptp(expected["predictions"]) > 0.3
    errors = np.abs(model.predict(photos) - expected["predictions"])
    # In two faces, one block has neighbours so alike that a thousandth of a pixel in
    # the landmarks chooses between them, and that much differs between processors.
    n_ties = 2 if (preset, landmarker) == ("paper", "face_landmarker") else 0
    assert (errors > 0.02).sum() <= n_ties
    assert errors.max() <= (5 - 1) / 9  # The most that one of nine blocks can change.


@pytest.mark.parametrize("name", own_landmarks.MODELS)
def test_files_of_format_1_still_read_own_landmarks_the_same(name, tmp_path):
    path = FOLDER / f"format1_{name}.blbp"
    expected = json.loads(path.with_suffix(".json").read_text())
    assert np.ptp(expected["predictions"]) > 0.5
    save_model(load_model(path), tmp_path / "saved_again.blbp")
    for file in (path, tmp_path / "saved_again.blbp"):
        found = own_landmarks.results(load_model(file), name, tmp_path)
        assert_allclose(found["to_photo"], expected["to_photo"], atol=1e-3)
        assert_allclose(found["predictions"], expected["predictions"], atol=0.005)


@pytest.mark.parametrize("name", other_kinds.MODELS)
def test_other_kinds_of_model_still_predict_the_same(name):
    path = FOLDER / f"format2_{name}.blbp"
    expected = json.loads(path.with_suffix(".json").read_text())
    assert_allclose(load_model(path).predict(new_faces()), expected, atol=0.02)


def test_a_memory_folder_is_read_by_the_version_that_wrote_it(tmp_path, monkeypatch):
    expected = other_kinds.kept_face(memory=None)
    monkeypatch.setattr("sklearn_blbp._core.disk_cache.__version__", "0.2.0")
    monkeypatch.delattr(face_store, "align_face")
    face = other_kinds.kept_face(shutil.copytree(other_kinds.MEMORY, tmp_path / "copy"))
    assert_allclose(face.pixels, expected.pixels, atol=1)
    assert_allclose(face.to_photo, expected.to_photo)
