"""The page in a real browser, against the real command."""

import pytest
from collect.browsing import button, heading, type_code, wait_for_photo
from fixtures.make_ratings import rate
from PIL import Image
from playwright.sync_api import expect

GREY_ON_SCREEN = """image => {
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.drawImage(image, 0, 0);
    return context.getImageData(0, 0, 1, 1).data[0];
}"""
BLOCK_STORAGE = """for (const name of ["sessionStorage", "localStorage"]) {
    const get = () => { throw new DOMException("Denied", "SecurityError"); };
    Object.defineProperty(window, name, { get });
}"""


def test_a_whole_session(start_server, enter, rows, scores):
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
    button(page, "Continue").click()
    choose(1)
    expect(page.get_by_role("heading")).to_have_text("You are done")
    button(page, "Undo").click()
    choose("3, Yes")
    expect(page.get_by_role("heading")).to_have_text("You are done")
    assert seen.pop() == seen[-1]
    assert [row["image"] for row in rows()] == seen
    assert scores() == ["-3", "", "0", "3"]
    button(page, "Start with another code").click()
    expect(page.get_by_role("textbox")).to_be_focused()


def test_failures_are_told_and_retried(start_server, enter, scores, output):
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
        expect(page.locator("#note")).to_be_empty()

    page.route("**/answer", lose_the_reply)
    retry_after(2, "cannot be reached", page.unroute_all)
    output.unlink()
    output.mkdir()  # Unwritable even for root.
    retry_after(3, "tell the researcher", output.rmdir)
    server.kill()
    retry_after(4, "cannot be reached", start_server)
    assert scores() == ["2", "3", "4"]


def test_a_photo_that_fails_to_load_can_be_skipped(start_server, enter, rows):
    page = enter(
        start_server("--per-rater", 1).link,
        before=lambda page: page.route("**/photos/*", lambda route: route.abort()),
    )
    button(page, "Skip this photo").click()
    expect(page.get_by_role("heading")).to_have_text("You are done")
    assert [(row["score"], row["response_time_ms"]) for row in rows()] == [("", "")]


def test_a_photo_that_hangs_can_be_awaited_retried_or_skipped(
    start_server, enter, scores
):
    held = []
    page = enter(
        start_server("--per-rater", 3).link,
        before=lambda page: page.route("**/photos/*", lambda route: held.append(route)),
    )
    expect(page.locator("#busy")).to_have_text("Loading…")
    button(page, "Skip this photo").click()
    expect(page.locator("#count")).to_have_text("2 of 3")
    expect(page.get_by_role("alertdialog")).to_be_visible()
    held[1].continue_()  # The photo comes after all, which closes the dialog.
    button(page, 2).click()
    expect(page.get_by_role("alertdialog")).to_be_visible()
    page.route("**/photos/*", lambda route: route.continue_())
    button(page, "Try again").click()
    button(page, 3).click()
    expect(heading(page)).to_have_text("You are done")
    assert scores() == ["", "2", "3"]


def test_a_preload_that_failed_is_tried_again_unasked(start_server, enter):
    requests = []

    def fail_the_second(route):
        requests.append(route)
        route.abort() if len(requests) == 2 else route.continue_()

    page = enter(
        start_server().link, before=lambda p: p.route("**/photos/*", fail_the_second)
    )
    button(page, 5).click()
    wait_for_photo(page, 2)


def test_a_slow_save_says_so(start_server, enter):
    page, held = enter(start_server().link), []
    page.route("**/answer", lambda route: held.append(route))
    button(page, 5).click()
    expect(page.locator("#busy")).to_have_text("Saving…")
    held[0].continue_()
    wait_for_photo(page, 2)
    expect(page.locator("#busy")).to_be_empty()


def test_the_page_needs_no_cookies_or_storage(start_server, enter):
    page = enter(start_server().link, before=lambda p: p.add_init_script(BLOCK_STORAGE))
    button(page, 5).click()
    wait_for_photo(page, 2)
    page.reload()
    expect(heading(page)).to_have_text("Welcome back, ann")


def test_spoilt_links(start_server, visit):
    link = start_server().link
    for spoilt in (f"{link},", f"{link[:-1]}).", link[:-1]):
        page = visit(spoilt)
        expect(page.get_by_role("textbox")).to_be_focused()
        assert page.url == link
    phone = {"viewport": {"width": 375, "height": 553}, "is_mobile": True}
    for wrong in (link[:-5], f"{link}more"):
        page = visit(wrong, **phone)
        expect(page.get_by_text("Ask the researcher")).to_be_in_viewport(ratio=1)
        assert page.evaluate("innerWidth") == 375  # Not shrunk from a desktop's width.


def test_new_and_returning_codes_are_told_apart_first(start_server, visit, scores):
    link = start_server().link
    rate(link, "p01", [1, 2])
    page = visit(link)
    type_code(page, "p10")
    expect(heading(page)).to_have_text("New rater: p10")
    button(page, "Use another code").click()
    type_code(page, "P01")
    expect(heading(page)).to_have_text("Welcome back, p01")
    expect(page.get_by_text("2 of 6 answers")).to_be_visible()
    expect(button(page, "Continue")).to_be_enabled()
    page.keyboard.type("u5")
    button(page, "Continue").click()
    wait_for_photo(page, 3)
    assert scores() == ["1", "2"]


def test_a_corrected_code_frees_its_photo(start_server, enter):
    link = start_server("--per-rater", 1).link
    others = [f"r{number}" for number in range(6)]
    photos = {rate(link, code, [])["steps"][0]["photo"] for code in others[:5]}
    page = enter(link, "mistyped")
    wait_for_photo(page, 1)
    with page.expect_response("**/greet"):
        button(page, "Change your code").click()
    assert rate(link, others[5], [])["steps"][0]["photo"] not in photos


def test_a_photo_added_in_the_second_block_loses_no_answer(
    start_server, enter, folder, rows
):
    for path in sorted(folder.iterdir())[1:]:
        path.unlink()
    server = start_server("--trait", "kind", "--trait", "old")
    page = enter(server.link)
    button(page, 2).click()
    button(page, "Continue").click()
    wait_for_photo(page, 2)
    server.kill()
    button(page, 3).click()
    expect(page.get_by_role("alertdialog")).to_be_visible()
    Image.new("RGB", (60, 80)).save(folder / "added.png")
    start_server()
    button(page, "Try again").click()
    wait_for_photo(page, 3)
    expect(heading(page)).to_have_text("How old is this face?")
    button(page, 4).click()
    expect(heading(page)).to_have_text("Now a different question")
    expect(page.locator("#pause")).to_contain_text("How kind is this face?")
    assert [row["trait"] + row["score"] for row in rows()] == ["kind2", "old3", "old4"]


def test_a_retried_answer_that_cannot_be_saved_says_so(
    start_server, enter, folder, rows
):
    server = start_server()
    page = enter(server.link)
    wait_for_photo(page, 1)
    shown = folder / f"grey{page.get_by_role('img').evaluate(GREY_ON_SCREEN)}.png"
    server.kill()
    button(page, 3).click()
    expect(page.get_by_role("alertdialog")).to_be_visible()
    Image.new("RGB", (60, 80), "red").save(shown)  # Allowed, as nobody has rated it.
    start_server()
    button(page, "Try again").click()
    expect(page.locator("#note")).to_contain_text("Not saved")
    assert not rows()


@pytest.mark.parametrize("scale", [(1, 7), (0, 10), (0, 100)])
def test_the_photo_and_the_whole_scale_fit_each_screen(
    start_server, enter, folder, scale
):
    for path in sorted(folder.iterdir())[::2]:
        Image.new("RGB", (750, 1000)).save(path)
    link = start_server("--trait", "trustworthy", "--scale", *scale).link
    page = enter(link)
    wait_for_photo(page, 1)
    for width, height, least_photo_height in [
        (320, 454, 160),
        (454, 320, 200),
        (375, 553, 250),
        (553, 375, 250),
        (667, 331, 250),
        (360, 650, 250),
        (1366, 680, 400),
    ]:
        page.set_viewport_size({"width": width, "height": height})
        assert page.get_by_role("img").bounding_box()["height"] >= least_photo_height
        for part in page.locator("#rating *:visible, footer button").all():
            expect(part).to_be_in_viewport(ratio=0.99)
        for control in page.locator("#scale :is(button, input):visible").all():
            box = control.bounding_box()
            assert box["width"] >= 32 and box["height"] >= 44
