import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import orthogonal_procrustes

from sklearn_blbp import Face, FaceShapeTransformer


@given(st.floats(-3, 3), st.floats(0.1, 10), st.floats(-50, 50))
def test_shape_is_the_procrustes_fit(angle, scale, shift):
    random = np.random.default_rng(0)
    shapes = random.normal(size=(68, 2)) + random.normal(0, 0.1, (5, 68, 2))
    rotation = [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
    *faces, moved = (
        Face(np.zeros((2, 2, 3), np.uint8), np.ones((2, 2), bool), points)
        for points in (*shapes, shapes[0] @ rotation * scale + shift)
    )
    fitted = FaceShapeTransformer().fit([None, *faces])
    units = shapes - shapes.mean(axis=1, keepdims=True)
    units /= np.linalg.norm(units, axis=(1, 2), keepdims=True)
    assert_allclose(fitted.mean_shape_, units.mean(axis=0), atol=1e-6)
    expected = units[0] @ orthogonal_procrustes(units[0], units.mean(axis=0))[0]
    # Landmarks are float32, so a small face far from the origin loses some digits.
    assert_allclose(
        fitted.transform([moved, None]), [expected.ravel(), [np.nan] * 136], atol=1e-5
    )
