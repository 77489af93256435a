import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.fixtures import missing

SCREENSHOTS = Path(__file__).parents[2] / "screenshots"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        missing("Chromium is not on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader", *QUIET])


@pytest.fixture
def phone(browser):
    """Opens an address on a phone. A script error or a blocked request fails the test."""
    contexts, errors = [], []

    def open_page(url, position=None, script=""):
        located = {"geolocation": {"latitude": position[0], "longitude": position[1]}} if position else {}
        context = browser.new_context(
            viewport={"width": 390, "height": 780},
            is_mobile=True,
            has_touch=True,
            reduced_motion="reduce",
            permissions=["geolocation"] if position else [],
            **located,
        )
        contexts.append(context)
        context.add_init_script(script)
        page = context.new_page()
        page.requested = []
        context.on("request", lambda request: page.requested.append(request.url))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def screenshot():
    def take(page, name):
        expect(page.locator("#map")).to_have_attribute("aria-busy", "false")
        page.screenshot(path=SCREENSHOTS / f"{name}.png")

    return take
