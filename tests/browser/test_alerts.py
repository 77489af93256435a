import re

import pytest
from playwright.sync_api import expect

from tests.support.installation import Installation
from tests.support.worlds import HERE, away, node, osm_file

pytestmark = pytest.mark.browser

PASSWORD = "correct horse"
START = away(900)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alerts")
    installation = Installation(folder / "data")
    installation.run("load", osm_file(folder / "town.osm", node(1, 0, 0, amenity="pharmacy", name="Eliel")))
    with installation.serve() as running:
        yield running


def fill_in(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("Password").press("Enter")


def joined(server, phone, name):
    page = phone(server.installation.run("user", "invite").stdout.split()[-1], (START.lat, START.lon))
    fill_in(page, name)
    expect(page.locator("#account-button")).to_have_text("Alerts")
    return page


def alert_me(page, text, choice):
    page.get_by_role("searchbox").fill(text)
    page.get_by_role("button", name="Alert me").tap()
    page.get_by_role("button", name=choice).tap()
    expect(page.get_by_role("list", name="Subscriptions")).to_contain_text(text)


def test_the_administrator_is_created_signs_out_and_signs_in(server, phone, screenshot):
    page = phone(re.search(r"http\S+#setup=\w+", server.log.read_text())[0])
    expect(page.get_by_role("heading")).to_have_text("Create the administrator")
    assert "#" not in page.url
    screenshot(page, "setup")
    fill_in(page, "first")
    page.get_by_role("button", name="Alerts").tap()
    page.get_by_role("button", name="Sign out").tap()
    page.get_by_role("button", name="Sign in").tap()
    fill_in(page, "nobody")
    expect(page.get_by_role("alert")).to_contain_text("wrong")
    fill_in(page, "first")
    expect(page.get_by_text("Signed in as first")).to_be_attached()


def test_walking_past_a_pharmacy(server, phone, screenshot):
    page = joined(server, phone, "walker")
    alert_me(page, "pharmacy", "When I pass one")
    expect(page.get_by_role("switch")).to_be_checked()
    page.context.set_geolocation({"latitude": HERE.lat, "longitude": HERE.lon})
    expect(page.get_by_role("list", name="Alerts")).to_contain_text("Eliel")
    expect(page.locator("#account-button .count")).to_have_text("1")
    screenshot(page, "inbox")

    page.get_by_role("list", name="Alerts").get_by_role("button").tap()
    expect(page.locator("#card h1")).to_have_text("Eliel")
    expect(page.locator("#account-button .count")).to_have_count(0)
    page.reload()
    page.get_by_role("button", name="Alerts").tap()
    expect(page.get_by_role("switch")).to_be_checked()
    page.get_by_role("switch").uncheck()
    expect(page.locator(".sharing")).to_have_count(0)


def test_an_event_arrives_live_and_stays_text(server, phone):
    page = joined(server, phone, "resident")
    alert_me(page, "flood", "When one appears here")
    page.go_back()
    server.add_user("council", "--official").post("events", name="<b>Flood</b>", lat=HERE.lat, lon=HERE.lon)
    expect(page.locator("#toast")).to_have_text("<b>Flood</b>")
