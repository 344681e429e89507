"""Keys, clicks and the slider in a real browser. No slip may become a rating."""

from collect.browsing import button, heading, wait_for_photo
from playwright.sync_api import expect

# Keys go down at stated times, so that a busy machine cannot stretch the gaps. A time
# counts from the first key, and the keys after `waitAfter` wait for the next photo.
PRESS = """async ([keys, waitAfter]) => {
    const [start, before] = [performance.now(), document.querySelector("img")];
    for (const [number, [delay, key]] of keys.entries()) {
        const event = new KeyboardEvent("keydown", { key, bubbles: true });
        Object.defineProperty(event, "timeStamp", { value: start + delay });
        document.activeElement.dispatchEvent(event);
        while (number === waitAfter && (
            [before, null].includes(document.querySelector("img"))
            || document.getElementById("skip").ariaDisabled === "true"
        )) await new Promise(requestAnimationFrame);
    }
}"""


def press(page, *keys, wait_after=0):
    page.evaluate(PRESS, [keys, wait_after])


def press_at(page, key, code):
    """Press a key of another keyboard layout."""
    page.dispatch_event("#question", "keydown", {"key": key, "code": code})


def test_a_second_key_does_not_rate_the_next_photo(start_server, enter, scores):
    page = enter(start_server().link)
    wait_for_photo(page, 1)
    press(page, (0, "6"), (350, "7"))
    expect(page.locator("#note")).to_contain_text("Too soon")
    press(page, (0, "7"), (300, "."), (1200, "5"))
    button(page, 2).click()
    wait_for_photo(page, 4)
    page.keyboard.press("Enter")
    button(page, 3).click()
    wait_for_photo(page, 5)
    assert scores() == ["6", "7", "2", "3"]


def test_the_rest_of_an_early_number_is_not_saved(start_server, enter, scores):
    page = enter(start_server("--scale", -3, 3).link)
    wait_for_photo(page, 1)
    press(page, (0, "1"), (10, "-"), (950, "2"), wait_after=1)
    expect(page.locator("#note")).to_contain_text("Too soon")
    press_at(page, "-", "Digit6")  # The minus of AZERTY.
    page.keyboard.press("1")
    wait_for_photo(page, 3)
    assert scores() == ["1", "-1"]


def test_a_number_off_the_scale_is_not_saved_in_part(start_server, enter, scores):
    page = enter(start_server("--scale", 1, 7).link)
    wait_for_photo(page, 1)
    press(page, (0, "-"), (900, "2"), (2000, "4"), wait_after=2)
    assert scores() == ["4"]


def test_keys_are_read_by_position_on_other_layouts(start_server, enter, scores):
    page = enter(start_server().link)
    keys = [("é", "Digit2"), ("-", "Digit6"), ("ArrowLeft", "Numpad4"), ("ы", "KeyS")]
    for number, key in enumerate(keys, 1):
        wait_for_photo(page, number)
        press_at(page, *key)
    wait_for_photo(page, 5)
    assert scores() == ["2", "6", "4", ""]


def test_undo_goes_back_several_answers(start_server, enter, scores):
    page = enter(
        start_server("--trait", "kind", "--trait", "old", "--per-rater", 2).link
    )
    for name in (2, 3, "Continue", 4, "Undo", "Undo"):
        button(page, name).click()
    expect(heading(page)).to_have_text("Now a different question")
    assert scores() == ["2"]


def test_the_slider_starts_empty_and_needs_confirming(start_server, enter, scores):
    page = enter(start_server("--scale", 0, 100).link)
    slider = page.get_by_role("slider")
    wait_for_photo(page, 1)
    expect(slider).to_have_attribute("aria-valuetext", "No score yet")
    page.keyboard.press("Enter")
    page.locator("#confirm").click()
    slider.click()  # On the hidden handle.
    assert not scores()
    button(page, "Confirm 50").click()

    wait_for_photo(page, 2)
    expect(slider).to_have_attribute("aria-valuetext", "No score yet")
    slider.click(position={"x": slider.bounding_box()["width"] - 2, "y": 20})
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")

    wait_for_photo(page, 3)
    seven = [(0, "7"), (1, "Enter")]
    press(
        page, *seven, (9, "1"), (900, "0"), (1800, "0"), (1900, "Enter"), wait_after=1
    )
    for text in ("150", "7.5", "100"):
        page.keyboard.type(text)
        page.keyboard.press("Enter")
    wait_for_photo(page, 5)
    assert scores() == ["50", "99", "7", "100"]


def test_the_keyboard_never_takes_1_for_10(start_server, enter, scores):
    page = enter(start_server().link)
    for number, keys in enumerate([["1", "0"], ["1", "Enter"], ["0"], ["s"]], 1):
        wait_for_photo(page, number)
        for key in keys:
            page.keyboard.press(key)
            page.wait_for_timeout(400 if key == "1" else 0)
    wait_for_photo(page, 5)
    assert scores() == ["10", "1", "10", ""]
    page.keyboard.press("u")
    wait_for_photo(page, 4)
    assert scores() == ["10", "1", "10"]


def test_repeated_input_counts_once(start_server, enter, scores):
    link = start_server().link
    page, other_tab = enter(link), enter(link)
    wait_for_photo(other_tab, 1)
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
    assert scores() == ["2", "3", "4"]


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
