import csv
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest
from fixtures.make_ratings import draw_photos

from sklearn_blbp._collect.app import make_app
from sklearn_blbp._collect.collection import Collection
from sklearn_blbp._collect.gallery import Gallery
from sklearn_blbp._collect.ratings_file import open_ratings
from sklearn_blbp._collect.settings import save_settings, settle
from sklearn_blbp._collect.task import make_task
from sklearn_blbp._photo.folders import find_photos


@pytest.fixture
def folder(tmp_path):
    return draw_photos(tmp_path / "photos")


@pytest.fixture
def output(tmp_path):
    return tmp_path / "ratings.csv"


@pytest.fixture
def rows(output):
    """Read the ratings file as it is on disk now."""

    def read():
        with output.open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return read


class Study:
    """The application without a server, and the requests that a page would send."""

    def __init__(self, stack, folder, output, task):
        self.told = []
        file = stack.enter_context(open_ratings(output, self.told.append))
        settings = settle(task, file)
        gallery = Gallery(folder, find_photos(folder), settings.seed, task.masked)
        collection = Collection(task, gallery, file, settings.seed, self.told.append)
        save_settings(settings, output)
        file.restore()
        self.root = f"/{settings.token}/"
        self.app = make_app(collection, settings.token)

    def get(self, address):
        return self.app.test_client().get(self.root + address)

    def post(self, action, rater, **fields):
        body = {"rater": rater, **fields}
        return self.app.test_client().post(self.root + action, json=body)

    def view(self, rater):
        return self.post("view", rater).json

    def answer(self, rater, score, step=None):
        step = step or self.view(rater)["steps"][0]
        return self.post("answer", rater, **step, score=score, response_time_ms=500)

    def undo(self, rater, step=None):
        return self.post("undo", rater, **step or self.view(rater)["last"])

    def finish(self, rater, score=5):
        while self.view(rater)["steps"]:
            assert self.answer(rater, score).json["accepted"]


@pytest.fixture
def open_study(folder, output):
    """Open the study with some options, after closing the one before."""
    with ExitStack() as stack:

        def open_(images=folder, **options):
            stack.close()
            return Study(stack, images, output, make_task(**options))

        yield open_


@pytest.fixture
def study(open_study):
    return open_study()


class Server:
    """The real command, in a process of its own."""

    def __init__(self, *arguments):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "sklearn_blbp", "rate", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self.link = self.process.stdout.readline().strip()

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.communicate(timeout=60)

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def start_server(folder, output):
    servers = []

    def start(*options):
        servers.append(Server(folder, "--output", output, *options))
        assert servers[-1].link, servers[-1].process.stderr.read()
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
        server.process.stdout.close()
        server.process.stderr.close()
