import hashlib
import os
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from helpers import face_of, landmarks_in_photo, run_python

from sklearn_blbp import FaceMaskTransformer
from sklearn_blbp._landmarks import face_landmarker, models
from sklearn_blbp._landmarks.native_log import without_chatter

needs_face_mesh = pytest.mark.skipif(
    "face_mesh" not in models.installed_models(),
    reason="MediaPipe has no face_mesh",
)


def test_import_leaves_mediapipe_alone():
    code = "from sklearn_blbp import *; import sys; print('mediapipe' in sys.modules)"
    assert run_python(code).stdout.strip() == "False"


def test_nothing_reaches_standard_error(rated_paths):
    code = """
        import sys
        from sklearn_blbp import FaceMaskTransformer
        print(len(FaceMaskTransformer(n_jobs=2).fit_transform(sys.argv[1:])))
    """
    result = run_python(code, *rated_paths[:6], PYTHONWARNINGS="always")
    assert (result.stdout.strip(), result.stderr) == ("6", "")


def test_real_errors_pass_the_filter(capfd):
    error = "E0000 00:00:17.1    56 graph.cc:9] Out of memory\n"
    with without_chatter():
        os.write(
            2,
            b"W0000 00:00:17.1    56 manager.cc:114] Disabling support\n"
            + error.encode(),
        )
    assert capfd.readouterr().err == error


@needs_face_mesh
@pytest.mark.filterwarnings("ignore:SymbolDatabase")
def test_graph_equals_mediapipes_own_wrapper(portrait):
    from mediapipe.python.solutions.face_mesh import FaceMesh

    with FaceMesh(static_image_mode=True) as mesh:
        (face,) = mesh.process(portrait).multi_face_landmarks
    expected = [(p.x * 240 - 0.5, p.y * 256 - 0.5, p.z * 240) for p in face.landmark]
    (found,) = models.detect(portrait, "face_mesh")
    np.testing.assert_allclose(found.points, expected, atol=1e-4)


@needs_face_mesh
def test_fitted_model_is_kept_where_another_is_the_default(
    portrait, data_dir, monkeypatch
):
    monkeypatch.setenv(
        face_landmarker.MODEL_VARIABLE, str(data_dir / "face_landmarker.task")
    )
    with monkeypatch.context() as newer:
        newer.setattr(models, "installed_models", lambda: ("face_landmarker",))
        fitted = FaceMaskTransformer().fit([portrait])
    (face,) = fitted.transform([portrait])
    assert face is face_of(portrait, landmarker="face_landmarker")
    assert face is not face_of(portrait)
    gaps = landmarks_in_photo(face) - landmarks_in_photo(face_of(portrait))
    assert np.abs(gaps).mean() < 2


def test_warns_when_the_fitted_model_is_unavailable(portrait, monkeypatch):
    here = models.installed_models()[0]
    (other,) = set(models.MODELS) - {here}
    fitted = FaceMaskTransformer(landmarker=other).fit([portrait])
    monkeypatch.setattr(models, "installed_models", lambda: (here,))
    with pytest.warns(UserWarning, match=f"fitted with '{other}'"):
        assert fitted.transform([portrait])[0] is face_of(portrait)


@pytest.fixture
def served_model(tmp_path, monkeypatch):
    path = tmp_path / "model.task"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("face_detector.tflite", "stand-in")
    server = HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    )
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.delenv(face_landmarker.MODEL_VARIABLE, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setattr(
        face_landmarker,
        "_MODEL_URL",
        f"http://127.0.0.1:{server.server_port}/model.task",
    )
    yield path
    server.shutdown()
    server.server_close()


def test_model_is_downloaded_once(served_model, monkeypatch):
    content = served_model.read_bytes()
    monkeypatch.setattr(
        face_landmarker, "_MODEL_SHA256", hashlib.sha256(content).hexdigest()
    )
    assert face_landmarker.read_task_model() == content
    served_model.unlink()
    assert face_landmarker.read_task_model() == content


def test_download_with_another_hash_is_refused(served_model):
    with pytest.raises(RuntimeError, match=r"SHA256.*set SKLEARN_BLBP_LANDMARK_MODEL"):
        face_landmarker.read_task_model()
