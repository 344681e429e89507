from pathlib import Path

import helpers
from helpers import run_python


def test_only_the_deep_preset_needs_torch_and_it_says_how_to_get_it():
    code = """
        import sys
        from importlib.util import find_spec
        from sklearn_blbp._features import network_files
        network_files.find_spec = lambda name: name != "torch" and find_spec(name)
        from fixtures.make_models import drawn_faces
        from sklearn_blbp import load_model, make_blbp_pipeline
        for preset in ("paper", "accurate", "deep"):
            try:
                make_blbp_pipeline(preset).fit(*drawn_faces(range(4)))
            except ImportError as error:
                print(preset, error)
        assert "torch" not in sys.modules
    """
    (line,) = run_python(code, cwd=Path(helpers.__file__).parent).stdout.splitlines()
    assert line.startswith("deep ")
    assert "whl/cpu" in line
