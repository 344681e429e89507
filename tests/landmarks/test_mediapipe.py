import os
import re
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from helpers import face_of, landmarks_in_photo, run_python

from sklearn_blbp import FaceMaskTransformer, clear_cache
from sklearn_blbp._landmarks import face_mesh, models, sources, task_file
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
    monkeypatch.setenv(task_file.MODEL_VARIABLE, str(data_dir / "face_landmarker.task"))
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
def mediapipe_without_the_model(tmp_path, monkeypatch):
    """Stand in for a later release, which has no face_mesh and sends usage metrics."""
    (tmp_path / "mediapipe-0.10.35.dist-info").mkdir()
    (tmp_path / "mediapipe-0.10.35.dist-info/METADATA").write_text("Name: mediapipe")
    monkeypatch.syspath_prepend(tmp_path)


def test_a_later_mediapipe_is_not_used(mediapipe_without_the_model):
    assert models.installed_models.__wrapped__() == ("face_landmarker",)


def test_without_an_engine_the_remedy_is_named(
    mediapipe_without_the_model, monkeypatch
):
    monkeypatch.setitem(sys.modules, "ai_edge_litert", None)
    with pytest.raises(ImportError, match=r"ai-edge-litert.*Python 3\.11 or 3\.12"):
        models.installed_models.__wrapped__()


def test_pinned_release_in_the_advice_is_the_required_one():
    setup = (Path(__file__).parents[2] / "setup.cfg").read_text()
    assert re.search(r"mediapipe==[\d.]+", setup)[0] in face_mesh._MEND_PROTOBUF


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        (TypeError("Downgrade the protobuf package"), "restores its protobuf"),
        (ImportError("cannot import name from 'google.protobuf'"), "TensorFlow"),
        (ImportError("libGL.so.1: cannot open shared object file"), "apt-get"),
    ],
)
def test_failed_start_gets_the_right_advice(monkeypatch, error, advice):
    monkeypatch.setattr(face_mesh.FaceMesh, "_start", Mock(side_effect=error))
    with pytest.raises(ImportError, match=advice):
        face_mesh.FaceMesh(max_faces=1)


@pytest.mark.parametrize("change", ["release", "content"])
def test_disk_cache_tells_models_apart(
    portrait, tmp_path, searches, monkeypatch, change
):
    def run():
        clear_cache()
        face_of(portrait, memory=tmp_path)
        return len(searches)

    assert (run(), run()) == (1, 1)
    monkeypatch.setattr(sources, "model_identity", models.model_identity.__wrapped__)
    assert run() == 1
    if change == "release":
        monkeypatch.setattr(models, "version", lambda name: "0.10.1")
    else:
        model = models.MODELS[models.choose_model(None)]
        monkeypatch.setattr(model, "read_networks", lambda: [b"retrained"])
    assert run() == 2
