import json
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import phones
from tests.support.fixtures import missing
from tests.support.worlds import away, node, osm_file

SCREENSHOTS = Path(__file__).parents[2] / "screenshots"
MARKUP = "<img src=x onerror=alert(1)>"

expect.set_options(timeout=30_000)


def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.browser)
            if item.path.name != "test_first_steps.py":
                item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="module")
def town(quick_installation, tmp_path_factory):
    """A server with a few places, on which tests make users of their own. Which files share a process varies."""
    installation, folder = quick_installation(), tmp_path_factory.mktemp("town")
    installation.environment |= {"HEREABOUTS_PRIVATE_HOSTS": "127.0.0.1", "HEREABOUTS_RATE_LIMIT": "off"}
    hours = "Mo-Su 00:00-24:00"
    places = [
        node(1, 0, 0, amenity="pharmacy", name="Eliel", opening_hours=hours, phone="+358 9 123", wheelchair="yes"),
        node(2, 0, 3.6, amenity="cafe", name=MARKUP, website="javascript:alert(1)", description=MARKUP),
        node(3, 21.6, 0, amenity="post_office", name="Posti"),
    ]
    installation.run("load", osm_file(folder / "town.osm", *places))
    with installation.serve() as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    if phones.find_chromium() is None:
        missing("Chromium is not on PATH.")
    with sync_playwright() as playwright:
        yield phones.launch(playwright)


@pytest.fixture
def phone(browser):
    """Opens an address on a phone. A script error or a blocked request fails the test."""
    contexts, errors = [], []

    def open_page(url, position=None, script="", prepare=None, **options):
        context = phones.new_context(browser, position, **options)
        contexts.append(context)
        context.add_init_script(script)
        page = context.new_page()
        page.requested = []
        context.on("request", lambda request: page.requested.append(request.url))
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else errors.append(dialog.message))
        if prepare:
            prepare(page)
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def member(town, phone):
    """A new user's phone, signed in through their link. `page.api` acts as them."""

    def sign_in(name, position=away(900), *flags, **options):  # noqa: B008
        added = json.loads(town.installation.run("user", "add", name, "--json", *flags).stdout)
        page = phone(added["password_link"], position, **options)
        page.get_by_label("Password").fill(phones.PASSWORD)
        page.get_by_label("Password").press("Enter")
        expect(page.get_by_role("searchbox")).to_be_visible()
        page.api = town.client(added["token"])
        return page

    return sign_in


@pytest.fixture
def screenshot():
    def take(page, name):
        phones.settle(page)
        page.screenshot(path=SCREENSHOTS / f"{name}.png")

    return take
