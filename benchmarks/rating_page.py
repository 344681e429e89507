"""Time the rating page: from a click to the next photo, and 50 raters at once.

It needs the extra ``rate``, Playwright, and ``chromium`` on PATH.
"""

import csv
import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import numpy as np
import psutil
from _timing import show
from PIL import Image
from playwright.sync_api import sync_playwright
from skimage.data import astronaut

N_CLICKS = 40
N_RATERS, N_PHOTOS, N_PARTS = 50, 200, 5
OFFLINE_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
# The second animation frame begins once the one with the new photo has been drawn.
TIME_CLICKS = """() => {
    window.delays = [];
    let clickedAt;
    addEventListener("click", (event) => (clickedAt = event.timeStamp), true);
    const frame = document.getElementById("frame");
    new MutationObserver(async () => {
        if (!frame.firstChild) return;
        await new Promise(requestAnimationFrame);
        await new Promise(requestAnimationFrame);
        delays.push(performance.now() - clickedAt);
    }).observe(frame, { childList: true });
}"""


@contextmanager
def study(n_photos, size):
    """Run the command on a folder of grainy JPEGs."""
    pixels = np.asarray(Image.fromarray(astronaut()).resize(size))
    grain = np.random.default_rng(0).integers(16, size=pixels.shape, dtype=np.uint8)
    with TemporaryDirectory() as name:
        folder, output = Path(name), Path(name, "ratings.csv")
        Image.fromarray(pixels.clip(0, 240) + grain).save(folder / "0.jpg", quality=92)
        for number in range(1, n_photos):
            shutil.copy(folder / "0.jpg", folder / f"{number}.jpg")
        command = [sys.executable, "-m", "sklearn_blbp", "rate", folder]
        with psutil.Popen(
            [*command, "--output", output],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as server:
            try:
                yield server, server.stdout.readline().strip(), output
            finally:
                if server.poll() is None:
                    server.kill()


def click_to_photo():
    with study(N_CLICKS + 2, (3000, 4000)) as (_, link, _), sync_playwright() as driver:
        page = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=OFFLINE_FLAGS
        ).new_page()
        page.goto(link)
        page.get_by_role("textbox").fill("rater")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Continue").click()
        page.get_by_role("img").wait_for()
        page.evaluate(TIME_CLICKS)
        for _ in range(N_CLICKS):
            page.get_by_role("button", name="5", exact=True).click()
        page.get_by_role("button", name="Undo").click(trial=True)
        delays = page.evaluate("delays")
    figures = np.percentile(delays, [50, 95, 100])
    names = ("median", "95%", "longest")
    show(
        "From a click to the next 12-megapixel photo on screen, in ms",
        [{"clicks": len(delays), **dict(zip(names, figures, strict=True))}],
    )


def rate(link, rater, n_ratings):
    """Rate with no pause. Return each score and how long it took to save."""
    address, answers = urlsplit(link), []
    with closing(HTTPConnection(address.netloc, timeout=60)) as connection:

        def post(action, **fields):
            body = json.dumps({"rater": rater, **fields})
            headers = {"Content-Type": "application/json"}
            connection.request("POST", address.path + action, body, headers)
            return json.load(connection.getresponse())

        view = post("view")
        for _ in range(n_ratings):
            score, start = 1 + view["done"] % 10, time.perf_counter()
            view = post("answer", **view["steps"][0], score=score, response_time_ms=1)
            answers.append((rater, score, time.perf_counter() - start))
    return answers


def many_raters():
    codes = [f"rater{number}" for number in range(N_RATERS)]
    sent, table = [], []
    with (
        study(N_PHOTOS, (60, 80)) as (server, link, output),
        ThreadPoolExecutor(N_RATERS) as pool,
    ):
        for _ in range(N_PARTS):
            start, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
            parts = pool.map(lambda code: rate(link, code, N_PHOTOS // N_PARTS), codes)
            answers = [answer for part in parts for answer in part]
            cpu = sum(server.cpu_times()[:2]) - cpu
            sent += [(rater, score) for rater, score, _ in answers]
            table.append(
                {
                    "rows in the file": len(sent),
                    "ratings/s": len(answers) / (time.perf_counter() - start),
                    "server CPU ms each": 1000 * cpu / len(answers),
                    "median wait ms": 1000 * np.median([a[2] for a in answers]),
                }
            )
        server.kill()
        server.wait()
        with output.open(newline="") as file:
            rows = list(csv.DictReader(file))
    show(f"{N_RATERS} raters at once, with no pause", table)
    saved = [(row["rater"], int(row["score"])) for row in rows]
    n_distinct = len({(row["rater"], row["image"]) for row in rows})
    print(f"After a kill, the file has {n_distinct:,} of {len(sent):,} ratings.")
    if sorted(saved) != sorted(sent) or n_distinct != len(sent):
        raise SystemExit("The file does not hold what was sent.")


if __name__ == "__main__":
    click_to_photo()
    many_raters()
