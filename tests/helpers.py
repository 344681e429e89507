"""Small tools that several test files share."""

import os
import subprocess
import sys
import textwrap

import numpy as np
from PIL import Image

from sklearn_blbp import FaceMaskTransformer


def face_of(photo, **parameters):
    return FaceMaskTransformer(**parameters).fit_transform([photo])[0]


def landmarks_in_photo(face):
    return face.landmarks @ face.to_photo[:, :2].T + face.to_photo[:, 2]


def assert_identical(face, expected):
    np.testing.assert_array_equal(face.pixels, expected.pixels)
    np.testing.assert_array_equal(face.mask, expected.mask)


def assert_same_face(face, expected, grey_levels=10):
    """Allow for resampling and compression, but not for a misplaced landmark."""
    assert abs(face.pixels.shape[1] - expected.pixels.shape[1]) <= 5
    assert np.linalg.norm(face.landmarks - expected.landmarks, axis=1).mean() < 3
    pixels = np.asarray(
        Image.fromarray(face.pixels).resize(expected.mask.shape[::-1]), int
    )
    assert np.abs(pixels - expected.pixels)[expected.mask].mean() < grey_levels


def run_python(code, *arguments, cwd=None, **environment):
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=240,
        cwd=cwd,
        env=os.environ | environment,
    )
    assert result.returncode == 0, result.stderr
    return result
