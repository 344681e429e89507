import hashlib
import io
import zipfile
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from requests import ConnectionError

from sklearn_blbp import FaceMaskTransformer, check_faces
from sklearn_blbp._landmarks import models, sources, task_file


@pytest.fixture
def download(tmp_path, monkeypatch):
    """Stand in for the network, which serves an archive of two made-up networks."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("face_detector.tflite", "one")
        archive.writestr("face_landmarks_detector.tflite", "two")
    fetch = Mock(
        side_effect=lambda url, path, *_: Path(path).write_bytes(content.getvalue())
    )
    digest = hashlib.sha256(content.getvalue()).hexdigest()
    monkeypatch.delenv(task_file.MODEL_VARIABLE, raising=False)
    monkeypatch.setattr("pooch.core.choose_downloader", lambda *_, **__: fetch)
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setattr(task_file, "_SHA256", digest)
    monkeypatch.setattr(task_file, "_next_try", 0.0)
    return fetch


def test_model_is_downloaded_once(download):
    assert task_file.read_networks() == task_file.read_networks() == [b"one", b"two"]
    assert download.call_count == 1


def test_download_with_another_hash_is_refused(download, monkeypatch):
    monkeypatch.setattr(task_file, "_SHA256", "0" * 64)
    with pytest.raises(RuntimeError, match=r"checksum.*set SKLEARN_BLBP_LANDMARK"):
        task_file.read_networks()


def test_offline_there_is_one_try_and_one_short_message(download, monkeypatch):
    download.side_effect = ConnectionError("Max retries exceeded " * 30)
    monkeypatch.setattr(models, "installed_models", lambda: ("face_landmarker",))
    monkeypatch.setattr(sources, "model_identity", models.model_identity.__wrapped__)
    for job in (FaceMaskTransformer(n_jobs=2).fit_transform, check_faces):
        with pytest.raises(RuntimeError, match="could not be downloaded") as raised:
            job([np.eye(side) for side in range(20, 26)])
        assert len(str(raised.value)) < 250
        assert raised.value.__context__ is None
    assert download.call_count == 1


def test_wrong_file_is_named(tmp_path, monkeypatch):
    (tmp_path / "page.task").write_text("<html>")
    monkeypatch.setenv(task_file.MODEL_VARIABLE, str(tmp_path / "page.task"))
    with pytest.raises(RuntimeError, match=r"page\.task.*not the landmark model"):
        task_file.read_networks()
