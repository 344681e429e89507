import io

import matplotlib.pyplot as plt
import pytest


@pytest.fixture(autouse=True)
def draw_and_close():
    yield
    for number in plt.get_fignums():
        plt.figure(number).savefig(io.BytesIO(), dpi=20)
    plt.close("all")
