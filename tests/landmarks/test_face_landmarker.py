"""The networks' input against SciPy, and the model against MediaPipe's own class."""

import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.ndimage import map_coordinates

from sklearn_blbp._core.opencv import cv2
from sklearn_blbp._landmarks import models, task_file
from sklearn_blbp._landmarks.network_input import cut_view


@given(
    centre=st.tuples(*[st.integers(-20, 60)] * 2),
    angle=st.integers(-180, 180),
    pad=st.booleans(),
)
def test_view_equals_scipy_at_positions_rounded_to_32nds(centre, angle, pad):
    image = np.random.default_rng(0).integers(256, size=(30, 40, 3), dtype=np.uint8)
    border = cv2.BORDER_CONSTANT if pad else cv2.BORDER_REPLICATE
    view, _ = cut_view(image, (centre, (50, 50), angle), 72, border)
    rows, columns = np.mgrid[:72, :72] * 50 / 72 - 25
    at = (columns + 1j * rows) * np.exp(1j * np.radians(angle)) + complex(*centre)
    in_32nds = 32 * np.array([at.imag, at.real])
    mode = "grid-constant" if pad else "nearest"
    expected = [
        map_coordinates(plane, np.rint(in_32nds) / 32, float, order=1, mode=mode)
        for plane in np.rollaxis(image, 2)
    ]
    # The corners are float32, so a position that is nearly a tie may round either way.
    is_clear = (np.abs(in_32nds % 1 - 0.5) > 0.002).all(axis=0)
    assert is_clear.mean() > 0.9
    assert_array_equal(view[is_clear], np.floor(np.dstack(expected) + 0.5)[is_clear])


@pytest.fixture(scope="module")
def mediapipes_own():
    if task_file.MODEL_VARIABLE not in os.environ:
        pytest.skip(f"{task_file.MODEL_VARIABLE} is not set")
    mp = pytest.importorskip("mediapipe")
    from mediapipe.tasks.python import BaseOptions, vision

    whole = BaseOptions(os.environ[task_file.MODEL_VARIABLE])
    part = BaseOptions(model_asset_buffer=task_file.read_networks()[0])
    with (
        vision.FaceLandmarker.create_from_options(
            vision.FaceLandmarkerOptions(whole, num_faces=4)
        ) as landmarker,
        vision.FaceDetector.create_from_options(
            vision.FaceDetectorOptions(part)
        ) as detector,
    ):

        def find(pixels):
            image = mp.Image(mp.ImageFormat.SRGB, pixels)
            faces = landmarker.detect(image).face_landmarks
            return faces, detector.detect(image).detections

        yield find


@pytest.mark.filterwarnings("ignore:SymbolDatabase")
@pytest.mark.parametrize(
    ("size", "angle", "n_faces"),
    [((240, 256), 0, 1), ((350, 350), 20, 1), ((301, 333), -9, 1), ((190, 203), 0, 2)],
)
def test_equals_mediapipes_own_class(mediapipes_own, portrait, size, angle, n_faces):
    pixels = np.asarray(Image.fromarray(portrait).resize(size).rotate(angle))
    pixels = np.hstack([pixels, pixels // 2 + 60][:n_faces])
    faces, boxes = mediapipes_own(pixels)
    found = models.detect(pixels, "face_landmarker")
    assert len(found) == len(faces) == n_faces
    height, width, _ = pixels.shape
    for (points, score), face, box in zip(found, faces, boxes, strict=True):
        expected = np.array([(p.x * width, p.y * height, p.z * width) for p in face])
        assert_allclose(points[:, :2], expected[:468, :2] - 0.5, atol=0.03)
        # Releases of MediaPipe scale depth differently in an oblong image.
        assert_allclose(points[:, 2], expected[:468, 2], rtol=0.03, atol=0.03)
        assert score == pytest.approx(box.categories[0].score, abs=1e-4)
