import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from fixtures.make_ratings import post, rate
from helpers import run_python
from PIL import Image

from sklearn_blbp._collect.server import link_to
from sklearn_blbp.cli import main
from sklearn_blbp.datasets import load_rated_faces


def test_a_killed_server_resumes_and_reports(
    start_server, folder, output, rows, capsys
):
    (folder / "broken.jpg").write_text("not a photo")
    first = start_server()
    assert first.link.startswith("http://127.0.0.1:")
    with ThreadPoolExecutor(8) as pool:
        views = list(pool.map(lambda n: rate(first.link, f"r{n}", [1, 2, 3]), range(8)))
    post(first.link, "undo", rater="r0", **views[0]["last"])

    before = output.read_bytes()
    assert main(["rate", str(folder), "--output", str(output)]) == 1
    assert "Another 'sklearn-blbp rate'" in capsys.readouterr().err
    first.kill()
    assert output.read_bytes() == before
    assert len(rows()) == 8 * 3 - 1

    second = start_server()
    assert second.link == first.link
    assert not rate(first.link, "r0", [4, 5, 6, 7])["steps"]
    out, err = second.interrupt()
    assert second.process.returncode == 0
    assert "broken.jpg" in err
    assert "r0: 4 of 6" in err
    assert "r0: 6 of 6, done\n" in out
    assert "27 ratings of 6 photos by 8 raters. The reliability of the mean is" in out


def test_a_taken_port_is_named_and_nothing_is_written(folder, output, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert main(["rate", str(folder), "--output", str(output), "--port", port]) == 1
    assert f"port {port}" in capsys.readouterr().err
    assert not output.exists()


def test_links():
    assert link_to("::1", 80, "t") == "http://[::1]:80/t/"
    assert link_to("0.0.0.0", 80, "t") == f"http://{socket.gethostname()}:80/t/"


def test_without_the_extra_the_install_command_is_given():
    code = """
        import sys
        sys.modules["flask"] = None
        from sklearn_blbp.cli import main
        assert main(["rate", "photos", "--output", "ratings.csv"]) == 1
    """
    assert 'pip install ".[rate]"' in run_python(code).stderr


@pytest.mark.filterwarnings("ignore:.*there is no rating for")
@pytest.mark.parametrize("per_rater", [None, 2])
@pytest.mark.parametrize("traits", [["attractive"], ["kind", "old"], ["old", "+kind"]])
def test_the_reader_takes_the_file_as_it_is(
    open_study, folder, output, rows, traits, per_rater
):
    (folder / "more").mkdir()
    for name in ("=1+1.png", "more/grey20.png", "a, b.png"):
        Image.new("RGB", (8, 8)).save(folder / name)
    study = open_study(traits=traits, scale=(-3, 3), per_rater=per_rater)
    random = np.random.default_rng(0)
    for rater in ("=1+1", "007", "7", "NA"):
        study.answer(rater, None)
        study.answer(rater, 3)
        study.undo(rater)
        while study.view(rater)["steps"]:
            study.answer(rater, int(random.integers(-3, 4)))

    scores = {}
    for row in rows():
        if row["score"] and row["trait"].lstrip("'") == traits[-1]:
            scores.setdefault(str(folder / row["image"]), []).append(int(row["score"]))
    faces = load_rated_faces(folder, output, traits=traits[-1] if traits[1:] else None)
    assert dict(zip(map(str, faces.data), faces.target, strict=True)) == pytest.approx(
        {photo: np.mean(given) for photo, given in scores.items()}
    )
    if per_rater is None:
        assert len(faces.raters) == 4
