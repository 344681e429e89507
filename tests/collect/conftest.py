import csv
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest
from collect.browsing import button, type_code
from fixtures.make_ratings import draw_photos
from playwright.sync_api import expect, sync_playwright

from sklearn_blbp._collect.app import make_app
from sklearn_blbp._collect.collection import Collection
from sklearn_blbp._collect.gallery import Gallery
from sklearn_blbp._collect.ratings_file import open_ratings
from sklearn_blbp._collect.settings import save_settings, settle, with_photos
from sklearn_blbp._photo.folders import find_photos

OFFLINE_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP *.test 127.0.0.1",
]

expect.set_options(timeout=30_000)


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

    def __init__(self, stack, folder, output, options):
        self.told = []
        file = stack.enter_context(open_ratings(output, self.told.append))
        settings = settle(file, **options)
        gallery = Gallery(folder, find_photos(folder), settings.seed, settings.masked)
        self.settings = with_photos(settings, gallery.digests, file)
        self.app = make_app(Collection(self.settings, gallery, file))
        save_settings(self.settings, file)
        file.restore()
        self.root = f"/{settings.token}/"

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
            return Study(stack, images, output, options)

        yield open_


@pytest.fixture
def study(open_study):
    return open_study()


class Server:
    """The real command, in a process of its own."""

    def __init__(self, *arguments, preexec_fn=None):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "sklearn_blbp", "rate", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            preexec_fn=preexec_fn,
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

    def start(*options, preexec_fn=None):
        servers.append(
            Server(folder, "--output", output, *options, preexec_fn=preexec_fn)
        )
        assert servers[-1].link, servers[-1].process.stderr.read()
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
        server.process.stdout.close()
        server.process.stderr.close()


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE_FLAGS)


@pytest.fixture
def visit(browser):
    """Open a link in a new tab. No script may fail or reach another site."""
    pages, faults = [], []

    def visit_(link, before=None, **device):
        site = "/".join(link.split("/")[:3])
        pages.append(page := browser.new_page(**device))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith(site) or faults.append(r.url))
        if before:
            before(page)
        page.goto(link)
        return page

    yield visit_
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture
def enter(visit):
    """Open a link, enter a code and go on to the first photo."""

    def enter_(link, code="ann", **options):
        page = visit(link, **options)
        type_code(page, code)
        button(page, "Continue").click()
        return page

    return enter_


@pytest.fixture
def scores(rows):
    return lambda: [row["score"] for row in rows()]
