"""A whole session in Firefox, which Playwright cannot drive unless it is patched."""

import json
import re
import shutil
import subprocess
import time

import pytest
from websockets.sync.client import connect

ENTER = "\ue007"
# Block cookies, and keep Firefox's own services from reaching the network.
PREFERENCES = {
    "network.cookie.cookieBehavior": 2,
    "network.dns.forceResolve": "127.0.0.1",
}


class Firefox:
    """One tab, driven by the WebDriver BiDi protocol."""

    def __init__(self, connection):
        self.connection, self.n_sent = connection, 0
        self.send("session.new", capabilities={})
        self.tab = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.n_sent += 1
        message = {"id": self.n_sent, "method": method, "params": params}
        self.connection.send(json.dumps(message))
        reply = json.loads(self.connection.recv(timeout=120))
        assert reply["type"] == "success", reply
        return reply["result"]

    def evaluate(self, expression):
        options = {"target": {"context": self.tab}, "awaitPromise": False}
        return self.send("script.evaluate", expression=expression, **options)["result"]

    def find(self, selector):
        """Wait until an element is visible and enabled."""
        usable = f"{selector}:not([hidden], [hidden] *, [aria-disabled=true])"
        for _ in range(1200):
            found = self.evaluate(f"document.querySelector({usable!r})")
            if found["type"] == "node":
                return found
            time.sleep(0.05)
        pytest.fail(f"{selector} did not appear")

    def act(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.send("input.performActions", context=self.tab, actions=[source])

    def click(self, selector):
        origin = {"type": "element", "element": self.find(selector)}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        press = [{"type": step, "button": 0} for step in ("pointerDown", "pointerUp")]
        self.act("pointer", [move, *press])

    def type(self, keys):
        steps = "keyDown", "keyUp"
        self.act("key", [{"type": step, "value": k} for k in keys for step in steps])


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    path = shutil.which("firefox-esr")
    if not path:
        pytest.skip("firefox-esr is not on PATH")
    profile = tmp_path_factory.mktemp("firefox")
    lines = [f"user_pref({json.dumps(pair)[1:-1]});" for pair in PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = [path, "--headless", "--remote-debugging-port=0", "--profile", profile]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"ws://\S+", line) for line in process.stderr)
            address = next(filter(None, found))[0]
            with connect(
                f"{address}/session", proxy=None, open_timeout=60
            ) as connection:
                yield Firefox(connection)
        finally:
            process.terminate()


@pytest.mark.parametrize(
    ("highest", "clicks", "keys", "expected"),
    [
        (10, ['#scores [value="4"]'], f"1{ENTER}", ["4", "1", ""]),
        (100, ["#slider", "#confirm"], f"100{ENTER}", ["50", "100", ""]),
    ],
)
def test_a_session(firefox, start_server, scores, highest, clicks, keys, expected):
    link = start_server("--scale", 0, highest, "--per-rater", 3).link
    size = {"width": 375, "height": 553}
    firefox.send("browsingContext.setViewport", context=firefox.tab, viewport=size)
    firefox.send(
        "browsingContext.navigate", context=firefox.tab, url=link, wait="complete"
    )
    firefox.click("#code")
    firefox.type(f"ann{ENTER}")
    firefox.click("#begin")
    firefox.find("#skip")
    assert firefox.evaluate("document.images[0].height")["value"] >= 250
    assert firefox.evaluate("document.body.scrollHeight")["value"] == 553
    for selector in clicks:
        firefox.click(selector)
    firefox.find("#skip")
    firefox.type(keys)
    firefox.click("#undo")
    firefox.find("#skip")
    firefox.send("browsingContext.reload", context=firefox.tab, wait="complete")
    firefox.click("#begin")
    firefox.find("#skip")
    firefox.type(keys)
    firefox.click("#skip")
    firefox.find("#finished")
    assert scores() == expected
