"""Retakes the README's pictures on the demo city: `make screenshots`."""

import tempfile
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright

from server.geo.box import Point
from tests.support import phones
from tests.support.installation import Installation, Server

FOLDER = Path(__file__).parent / "screenshots"
ESPLANADE = Point(24.9455, 60.1682)


def take(page: Page, name: str) -> None:
    phones.settle(page)
    page.screenshot(path=FOLDER / f"{name}.jpg", quality=82)


def open_search(browser: Browser, server: Server, text: str, **options: str) -> Page:
    page = phones.new_context(browser, ESPLANADE, device_scale_factor=1.5, **options).new_page()
    page.goto(server.url)
    page.get_by_role("img", name="You are here").wait_for()
    phones.search(page, text)
    expect(page.locator(".chip").first).to_be_visible()
    phones.settle(page)
    return page


expect.set_options(timeout=60_000)
with (
    tempfile.TemporaryDirectory() as folder,
    Installation(Path(folder, "data")).serve() as server,
    sync_playwright() as playwright,
):
    browser = phones.launch(playwright)
    take(open_search(browser, server, "somewhere to sleep"), "search")

    page = open_search(browser, server, "Ateneum")
    phones.results(page).first.tap()
    page.locator(".week").wait_for(state="attached")
    take(page, "card")

    page = open_search(browser, server, "restaurant", color_scheme="dark")
    page.get_by_role("button", name="3D view").tap()
    take(page, "3d")

    page = open_search(browser, server, "pharmacy")
    page.goto(server.installation.run("user", "invite").stdout.split()[-1])
    phones.give_credentials(page, "resident")
    page.get_by_role("link", name="Pharmacy", exact=True).wait_for()
    page.goto(f"{server.url}/#/alerts/new?place={server.search('Ateneum')[0]['id']}")
    page.get_by_role("button", name="When I arrive").wait_for()
    take(page, "alert")
