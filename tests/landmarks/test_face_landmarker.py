"""Our kernel against SciPy, and the whole model against MediaPipe's own class."""

import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from PIL import Image
from scipy.ndimage import map_coordinates
from scipy.signal import correlate

from sklearn_blbp._landmarks import models, network, task_file
from sklearn_blbp._landmarks.network_input import fill_view
from sklearn_blbp._landmarks.network_kernel import DENSE, DEPTHWISE, MAX_POOL
from sklearn_blbp._landmarks.tflite import Layer, Tensor


def convolved(image, weights, stride):
    """Pad as TensorFlow's "SAME" does: any odd pixel goes after."""
    padding = max(len(weights) - stride, 0)
    padded = np.pad(image, [(padding // 2, padding - padding // 2)] * 2 + [(0, 0)])
    planes = [correlate(padded, kernel, "valid") for kernel in np.rollaxis(weights, 3)]
    return np.dstack(planes)[::stride, ::stride]


@given(
    side=st.sampled_from([1, 2, 4, 8, 16]),
    window=st.sampled_from([2, 3, 5]),
    narrow=st.integers(1, 20),
    extra=st.integers(0, 20),
)
def test_residual_block_equals_scipy(side, window, narrow, extra):
    normal, wide = np.random.default_rng(0).normal, narrow + extra

    def layer(kind, source, channels, stride, *shape):
        weights, bias = normal(size=(*shape, channels)), normal(size=channels)
        return Layer(side, channels, kind, source, stride, weights, bias)

    identity = np.eye(narrow)[np.newaxis, np.newaxis]
    image = Layer(2 * side, narrow, DENSE, Tensor(2 * side, narrow), 1, identity, 0)
    first = layer(DENSE, image, wide, 2, window, window, narrow)
    pool = layer(MAX_POOL, image, narrow, 2, 2, 2, 1)
    spread = layer(DEPTHWISE, first, wide, 1, 3, 3, 1)
    last = layer(DENSE, spread, wide, 1, 1, 1, wide)
    first.slope, pool.bias, last.skip = normal(size=wide), -np.inf, pool
    with pytest.MonkeyPatch.context() as patch:
        graph = [image, first, pool, spread, last], [[last]]
        patch.setattr(network, "read_tflite", lambda content: graph)
        block = network.Network(b"")

    for _ in range(2):  # The second run meets what the first left in memory.
        block.image[:] = pixels = normal(size=block.image.shape)
        expected = convolved(pixels, first.weights, 2) + first.bias
        expected = np.where(expected < 0, expected * first.slope, expected)
        expected = convolved(expected, spread.weights * np.eye(wide), 1) + spread.bias
        expected = expected @ last.weights[0, 0] + last.bias
        expected[..., :narrow] += pixels.reshape(side, 2, side, 2, -1).max(axis=(1, 3))
        assert_allclose(block.run()[0], expected.ravel(), rtol=1e-4, atol=5e-3)


@given(
    centre=st.tuples(*[st.integers(-20, 60)] * 2),
    angle=st.integers(-180, 180),
    pad=st.booleans(),
)
def test_view_equals_scipy(centre, angle, pad):
    image = np.random.default_rng(0).integers(100, 164, (30, 40, 3), np.uint8)
    view = np.empty((72, 72, 3), np.float32)
    fill_view(view, image, (centre, (50, 50), angle), -1, pad)
    rows, columns = np.mgrid[:72, :72] * 50 / 72 - 25
    at = (columns + 1j * rows) * np.exp(1j * np.radians(angle)) + complex(*centre)
    mode = "grid-constant" if pad else "nearest"
    expected = [
        map_coordinates(plane, [at.imag, at.real], float, order=1, mode=mode)
        for plane in np.rollaxis(image, 2)
    ]
    assert_allclose((view + 1) * 127.5, np.dstack(expected), atol=5)


@pytest.fixture(scope="module")
def mediapipes_own():
    if task_file.MODEL_VARIABLE not in os.environ:
        pytest.skip(f"{task_file.MODEL_VARIABLE} is not set")
    import mediapipe as mp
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
