"""What the README has a newcomer do. These are the browser's tests that `make test` runs."""

import re

from playwright.sync_api import expect

from tests.support.phones import inbox, move, names_of, results, search, tab, title
from tests.support.worlds import FORUM, HERE


def test_search_to_card_and_back(demo_server, phone, screenshot):
    nearest = demo_server.search("cafe", lat=FORUM.lat, lon=FORUM.lon)
    page = phone(demo_server.url, FORUM)
    expect(page.get_by_role("img", name="You are here")).to_be_in_viewport()
    page.get_by_role("link", name="Cafés").tap()
    expect(results(page)).to_have_text(names_of(nearest))
    expect(page.locator(".distance").first).to_have_text(f"{nearest[0]['distance']:.0f} m")
    screenshot(page, "results")
    clustered = sum(int(text) for text in page.locator(".marker .more").all_inner_texts())
    assert clustered > 0
    assert page.locator(".marker").count() + clustered == len(nearest)

    page.get_by_role("button", name="Show more").tap()
    expect(results(page)).to_have_count(40)
    results(page).first.tap()
    expect(title(page)).to_have_text(nearest[0]["name"])
    expect(page.locator(".direction")).to_contain_text(re.compile(r"\d+ m (north|south|east|west)"))
    expect(page.locator(".week dt")).to_have_count(7)
    expect(page.locator("#view .credit")).to_contain_text("OpenStreetMap contributors")
    expect(page.locator(".marker.selected")).to_be_in_viewport()
    page.get_by_text("Why this result").tap()
    expect(page.get_by_text("the kind of place that you asked for")).to_be_visible()
    assert page.url == f"{demo_server.url}/#/place/{nearest[0]['id']}"

    page.go_back()
    expect(results(page)).to_have_count(40)
    assert page.url == f"{demo_server.url}/#/search?q=cafe"
    assert any(re.search(r"/tiles/\d+/\d+/14/", url) for url in page.requested)
    assert [url for url in page.requested if not url.startswith((demo_server.url, "blob:", "data:"))] == []


def test_subscribe_in_two_taps_walk_past_and_open_the_alert(member, screenshot):
    page = member("walker")
    search(page, "pharmacy")
    page.get_by_role("button", name="Alert me").tap()
    page.get_by_role("button", name="When I pass one").tap()
    expect(page.get_by_role("list", name="My alerts")).to_contain_text("“pharmacy” within 300 m")
    move(page, HERE)
    expect(page.locator("#unread")).to_have_text("1 unread")
    tab(page, "Alerts")
    screenshot(page, "inbox")
    inbox(page).tap()
    expect(title(page)).to_have_text("Eliel")
    expect(page.locator("#unread")).to_be_empty()
