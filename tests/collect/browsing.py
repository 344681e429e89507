"""What the browser tests do again and again."""

from playwright.sync_api import expect


def button(page, name):
    return page.get_by_role("button", name=str(name), exact=True)


def heading(page):
    return page.get_by_role("heading", level=1)


def type_code(page, code):
    page.get_by_label("Your code", exact=True).fill(code)
    page.keyboard.press("Enter")


def wait_for_photo(page, number):
    """Wait until the page takes an answer about its photo of this number."""
    expect(page.locator("#count")).to_contain_text(f"{number} of")
    expect(button(page, "Skip")).to_be_enabled()
