import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlsplit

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
    assert "27 ratings of 6 photos by 8 raters.\n  Every photo has a rating." in out


def test_the_folder_and_output_alone_resume_the_whole_study(start_server, tmp_path):
    (intro := tmp_path / "intro.txt").write_text("Please read this.")
    options = "--trait kind --trait old --scale 0 5 --labels No Yes --per-rater 2 "
    options += "--shuffle-traits --code-parameter PID --finish Thanks --intro"
    first = start_server(*options.split(), intro)
    post(first.link, "study")  # It has said everything once it answers.
    said = first.interrupt()[1]
    for text in [
        "kind: How kind is this face? From 0 (No) to 5 (Yes)",
        "old: How old is this face? From 0 (No) to 5 (Yes)",
        "2 photos, and the traits in a random order",
        *("?PID=", "Please read this.", "Thanks"),
    ]:
        assert text in said
    intro.unlink()
    second = start_server()
    post(second.link, "study")
    out, err = second.interrupt()
    assert (second.link, err) == (first.link, said)
    assert "kind: No rating yet for 6 photos" in out


@pytest.mark.parametrize("hard", [256, 1024])
def test_many_connections_leave_room_to_save(start_server, scores, hard):
    resource = pytest.importorskip("resource")
    limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (256, hard))
    link = urlsplit(start_server(preexec_fn=limit).link)
    step = post(link.geturl(), "view", rater="ann")["steps"][0]
    answer = {"rater": "ann", **step, "score": 5, "response_time_ms": 1}
    with ExitStack() as stack:
        rater = stack.enter_context(closing(HTTPConnection(link.netloc, timeout=60)))
        rater.connect()
        headers = {"Content-Type": "application/json"}
        for _ in range(280):
            stack.enter_context(socket.create_connection((link.hostname, link.port)))
            # While it answers this, the server also takes in the new connection.
            rater.request("POST", f"{link.path}study", headers=headers)
            rater.getresponse().read()
        rater.request("POST", f"{link.path}answer", json.dumps(answer), headers)
        assert rater.getresponse().status == 200
    assert scores() == ["5"]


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
    for rater in ("=1+1", "007", "8", "NA"):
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
