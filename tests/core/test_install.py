import shutil
from pathlib import Path

import pytest
from helpers import run_python

import sklearn_blbp

ENCODE = """
    import numpy as np, sklearn_blbp
    from sklearn_blbp._features.lbp_kernel import _label
    (code_map,) = sklearn_blbp.LBPRotTransformer().transform([np.zeros((3, 3), "u1")])
    print(code_map.codes[1, 1], sum(_label.stats.cache_hits.values()))
"""


def test_compiled_kernels_are_cached(tmp_path):
    runs = [
        run_python(ENCODE, NUMBA_CACHE_DIR=str(tmp_path)).stdout.split()
        for _ in range(2)
    ]
    assert runs == [["35", "0"], ["35", "1"]]


def test_works_when_no_folder_is_writable(tmp_path):
    package = tmp_path / "sklearn_blbp"
    shutil.copytree(
        Path(sklearn_blbp.__file__).parent,
        package,
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    # A file in the place of each folder stops root too, which permissions would not.
    for folder in (package / "_features", package):
        blocked = folder / "__pycache__"
        blocked.touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert run_python(ENCODE, cwd=tmp_path, **places).stdout.split() == ["35", "0"]


def test_missing_system_libraries_are_named():
    code = """
        import sys
        sys.modules["cv2"] = None
        try:
            from sklearn_blbp import FaceMaskTransformer
        except ImportError as error:
            print(error)
    """
    assert "apt-get install libgl1" in run_python(code).stdout


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ("cv2.__version__ = '4.12.0'", "4.12.0"),
        ("cv2.__version__ = '5.0.0'", "5.0.0"),
        ("del cv2.__version__", "an incomplete one"),
    ],
)
def test_an_old_or_half_removed_opencv_is_refused(change, found):
    code = f"""
        import cv2
        {change}
        try:
            import sklearn_blbp._core.opencv
        except ImportError as error:
            print(error)
    """
    message = run_python(code).stdout
    assert f"found {found}" in message
    assert 'pip install "opencv-contrib-python>=5.1"' in message
