"""The page in a real browser, against the real command."""

import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

OFFLINE_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
GREY_ON_SCREEN = """image => {
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.drawImage(image, 0, 0);
    return context.getImageData(0, 0, 1, 1).data[0];
}"""
PRESS_AT_NEXT_PHOTO = """key => {
    const before = document.querySelector("img");
    const skip = document.getElementById("skip");
    new MutationObserver((_, observer) => {
        if (document.querySelector("img") === before) return;
        if (skip.ariaDisabled === "true") return;
        observer.disconnect();
        document.dispatchEvent(new KeyboardEvent("keydown", { key }));
    }).observe(skip, { attributes: true });
}"""

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE_FLAGS)


@pytest.fixture
def enter(browser):
    """Open a link in a new tab and enter a code. No script may fail or look outside."""
    pages, faults = [], []

    def enter_(link, code="ann", before=None, **device):
        pages.append(page := browser.new_page(**device))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith(link) or faults.append(r.url))
        if before:
            before(page)
        page.goto(link)
        page.get_by_label("Your code", exact=True).fill(code)
        page.keyboard.press("Enter")
        return page

    yield enter_
    for page in pages:
        page.close()
    assert not faults


def button(page, name):
    return page.get_by_role("button", name=str(name), exact=True)


def wait_for_photo(page, number):
    expect(page.locator("#count")).to_contain_text(f"{number} of")
    expect(button(page, "Skip")).to_be_enabled()


def scores(rows):
    return [row["score"] for row in rows()]


def test_a_whole_session(start_server, enter, rows):
    options = "--trait kind --trait <i>old --per-rater 2 --scale -3 3 --labels No Yes"
    page = enter(start_server(*options.split()).link, "<b>x")
    expect(page.get_by_role("banner")).to_contain_text("Rating as <b>x")
    seen = []

    def choose(name):
        expect(button(page, "Skip")).to_be_enabled()
        seen.append(f"grey{page.get_by_role('img').evaluate(GREY_ON_SCREEN)}.png")
        button(page, name).click()

    choose("-3, No")
    choose("Skip")
    button(page, "Continue").click()
    expect(page.get_by_role("group")).to_have_accessible_name(
        "How <i>old is this face?"
    )
    choose(0)
    wait_for_photo(page, 4)
    page.reload()
    choose(1)
    expect(page.get_by_role("heading")).to_have_text("You are done")
    button(page, "Undo").click()
    choose("3, Yes")
    expect(page.get_by_role("heading")).to_have_text("You are done")
    assert seen.pop() == seen[-1]
    assert [row["image"] for row in rows()] == seen
    assert scores(rows) == ["-3", "", "0", "3"]
    button(page, "Start with another code").click()
    expect(page.get_by_role("textbox")).to_be_focused()


def test_the_keyboard_never_takes_1_for_10(start_server, enter, rows):
    page = enter(start_server().link)
    for number, keys in enumerate([["1", "0"], ["1", "Enter"], ["0"], ["s"]], 1):
        wait_for_photo(page, number)
        for key in keys:
            page.keyboard.press(key)
            page.wait_for_timeout(400 if key == "1" else 0)
    wait_for_photo(page, 5)
    assert scores(rows) == ["10", "1", "10", ""]
    page.keyboard.press("u")
    wait_for_photo(page, 4)
    assert scores(rows) == ["10", "1", "10"]


def test_repeated_input_counts_once(start_server, enter, rows):
    link = start_server().link
    page, other_tab = enter(link), enter(link)
    button(page, 2).click()
    wait_for_photo(page, 2)
    page.mouse.down(click_count=2)  # The slow second half of a double click.
    page.mouse.up(click_count=2)
    for number, key in [(3, "3"), (4, "Enter")]:
        button(page, 4).focus()
        page.keyboard.down(key)
        wait_for_photo(page, number)
        page.keyboard.down(key)  # Held, and so repeating.
        page.keyboard.up(key)
    button(other_tab, 9).click()
    wait_for_photo(other_tab, 4)
    expect(other_tab.locator("#note")).to_contain_text("another tab")
    assert scores(rows) == ["2", "3", "4"]


def test_a_quick_answer_counts_unless_it_repeats_the_last(start_server, enter, rows):
    page = enter(start_server().link)
    wait_for_photo(page, 1)
    page.evaluate(PRESS_AT_NEXT_PHOTO, "4")
    page.keyboard.press("3")
    wait_for_photo(page, 3)
    assert scores(rows) == ["3", "4"]
    page.evaluate(PRESS_AT_NEXT_PHOTO, "5")
    page.keyboard.press("5")
    expect(page.locator("#note")).to_contain_text("Too soon")
    assert scores(rows) == ["3", "4", "5"]
    button(page, 5).click()
    wait_for_photo(page, 5)
    assert scores(rows) == ["3", "4", "5", "5"]


def test_nothing_counts_until_the_photo_shows(start_server, enter, rows):
    held = []
    page = enter(
        start_server().link,
        before=lambda page: page.route("**/photos/*", lambda route: held.append(route)),
    )
    expect(button(page, 5)).to_be_disabled()
    page.wait_for_timeout(500)
    page.keyboard.press("5")
    button(page, 5).click(force=True)
    expect(page.locator("#note")).to_contain_text("Too soon")
    assert len(held) > 1  # The next photos are preloaded.
    released = page.evaluate("performance.now()")
    for route in held:
        route.continue_()
    button(page, 6).click()
    clicked = page.evaluate("performance.now()")
    wait_for_photo(page, 2)
    (row,) = rows()
    assert row["score"] == "6"
    assert 0 < int(row["response_time_ms"]) < clicked - released


def test_failures_are_told_and_retried(start_server, enter, rows, output):
    server = start_server()
    page = enter(server.link)

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    def retry_after(score, message, mend):
        button(page, score).click()
        expect(page.get_by_role("alertdialog")).to_contain_text(message)
        mend()
        button(page, "Try again").click()
        wait_for_photo(page, score)

    page.route("**/answer", lose_the_reply)
    retry_after(2, "cannot be reached", page.unroute_all)
    output.unlink()
    output.mkdir()  # Unwritable even for root.
    retry_after(3, "tell the researcher", output.rmdir)
    server.kill()
    retry_after(4, "cannot be reached", start_server)
    assert scores(rows) == ["2", "3", "4"]


def test_a_photo_that_fails_to_load_can_be_skipped(start_server, enter, rows):
    page = enter(
        start_server("--per-rater", 1).link,
        before=lambda page: page.route("**/photos/*", lambda route: route.abort()),
    )
    button(page, "Skip this photo").click()
    expect(page.get_by_role("heading")).to_have_text("You are done")
    assert [(row["score"], row["response_time_ms"]) for row in rows()] == [("", "")]


def test_photos_and_buttons_fit_each_screen(start_server, enter, folder):
    for path in sorted(folder.iterdir())[::2]:
        Image.new("RGB", (1500, 2000)).save(path)
    link = start_server().link
    for width, height in [(1366, 680), (360, 640), (740, 340)]:
        page = enter(link, str(width), viewport={"width": width, "height": height})
        boxes = []
        for number in range(1, 5):
            wait_for_photo(page, number)
            boxes.append(page.get_by_role("img").bounding_box())
            button(page, 5).click()
        assert all(box == boxes[0] for box in boxes)
        assert boxes[0]["height"] > height / 2.2
        for control in page.locator("#scores button, footer button").all():
            expect(control).to_be_in_viewport(ratio=1)
            box = control.bounding_box()
            assert min(box["width"], box["height"]) >= 44
