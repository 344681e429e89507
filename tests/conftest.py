import os
from pathlib import Path

import pytest
from hypothesis import settings
from PIL import Image
from skimage.data import astronaut

import sklearn_blbp
from sklearn_blbp._landmarks import models, sources, task_file
from sklearn_blbp.datasets import make_rated_faces

os.environ["MPLBACKEND"] = "agg"
settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=40, database=None
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public face sets. Tests that need it skip without it."""
    folder = os.environ.get("SKLEARN_BLBP_DATA")
    if not folder:
        pytest.skip("SKLEARN_BLBP_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def landmark_model():
    """Skip when this Python needs the downloaded model and cannot get it."""
    if "face_mesh" not in models.installed_models():
        try:
            task_file.read_networks()
        except RuntimeError as error:
            if task_file.MODEL_VARIABLE in os.environ:
                raise
            pytest.skip(str(error))


@pytest.fixture(scope="session")
def portrait(landmark_model):
    """A read-only RGB portrait, 256 high and 240 wide, whose face is about 100 high."""
    pixels = astronaut()[:256, 100:340].copy()
    pixels.flags.writeable = False
    return pixels


@pytest.fixture(scope="session")
def rated(landmark_model):
    """Sixty synthetic photos as ``data``, with ``target``."""
    return make_rated_faces(60, random_state=0)


@pytest.fixture(scope="session")
def rated_paths(rated, tmp_path_factory):
    """The photos of ``rated``, as PNG files."""
    folder = tmp_path_factory.mktemp("photos")
    paths = [str(folder / f"face{row:02}.png") for row in range(len(rated.data))]
    for path, pixels in zip(paths, rated.data, strict=True):
        Image.fromarray(pixels).save(path, compress_level=0)
    return paths


@pytest.fixture
def searches(monkeypatch):
    """Start from an empty cache, and list the digest of each photo landmarked."""
    digests = []
    find_face = sources.find_face

    def listed(photo, detect):
        digests.append(photo.digest)
        return find_face(photo, detect)

    monkeypatch.setattr(sources, "find_face", listed)
    sklearn_blbp.clear_cache()
    return digests
