import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public face sets. Tests that need it skip without it."""
    folder = os.environ.get("SKLEARN_BLBP_DATA")
    if not folder:
        pytest.skip("SKLEARN_BLBP_DATA is not set")
    return Path(folder)
