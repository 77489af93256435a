import re

import pytest
from playwright.sync_api import expect

from server.community.search.protocol import SEARCH
from server.geo.cells import Cell
from tests.community.searching import answer_with, there
from tests.support.installation import wait_until
from tests.support.nodes import TRAVELLER, Node
from tests.support.phones import results, search, title
from tests.support.scripted_peers import ScriptedPeer, Sent

THEIRS = [
    there("Café de Paris", 60, "amenity/cafe", tags={"opening_hours": "24/7"}),
    there("Le Phare", 400, "amenity/cafe"),
]
MERGED = ["Café de Paris", "Le Phare", "Our cafe"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A node with one cafe in Helsinki. Two others cover Monaco, where its user is, and one of those is broken."""
    node = Node("helsinki", tmp_path_factory.mktemp("nodes") / "home", [])
    node.load_places("ours", ["Our cafe"], "public")
    node.start()
    with ScriptedPeer("Monaco council") as node.council, ScriptedPeer("Yacht club") as club, node.proxy:
        node.council.answers[SEARCH] = lambda question: answer_with(THEIRS)
        club.answers[SEARCH] = lambda question: Sent(status=422)
        for peer in (node.council, club):
            peer.cover([Cell.at(TRAVELLER, 10)], node=node)
        wait_until(lambda: len(node.server.search("cafe", lat=TRAVELLER.lat, lon=TRAVELLER.lon)) == len(MERGED))
        yield node
        node.stop()


def holding_back(page):
    """The requests for what other nodes have said. The function that it returns lets them through."""
    held, follow_ups = [], re.compile(r"heard=[1-9]")

    def release():
        wait_until(lambda: page.evaluate("true") and held)  # events arrive during a call
        page.route(follow_ups, lambda route: route.continue_())
        held.pop().continue_()

    page.route(follow_ups, lambda route: held.append(route))
    return release


def test_local_results_come_first_and_others_stream_in(home, phone, screenshot):
    app = phone(home.server.url, TRAVELLER, service_workers="block")
    expect(app.get_by_role("img", name="You are here")).to_be_attached()
    release, before = holding_back(app), len(home.council.requests(SEARCH))
    app.get_by_role("searchbox").fill("cafe")
    expect(app.get_by_role("button", name="Ask other nodes too")).to_be_visible()
    expect(app.locator("#view")).to_have_attribute("aria-busy", "false")
    assert len(home.council.requests(SEARCH)) == before
    screenshot(app, "nodes-typing")

    app.get_by_role("searchbox").press("Enter")
    expect(app.get_by_text("Asking other nodes")).to_be_visible()
    expect(results(app)).to_have_text(["Our cafe"])
    release()
    expect(results(app)).to_have_text(MERGED)
    expect(app.get_by_text("Asking other nodes")).to_be_hidden()
    expect(app.get_by_text("Not every node answered")).to_be_visible()
    expect(app.get_by_text("Yacht club did not answer")).to_be_attached()
    expect(app.get_by_role("link", name="© Their mappers")).to_be_attached()
    screenshot(app, "nodes-results")

    app.get_by_role("link", name=re.compile("Café de Paris.*from Monaco council")).click()
    expect(title(app)).to_have_text("Café de Paris")
    expect(app.get_by_role("heading", name="Opening hours")).to_be_attached()
    expect(app.get_by_role("link", name="Monaco council")).to_have_attribute("href", home.council.url)
    expect(app.get_by_role("link", name="Report how it is now")).to_have_count(0)
    screenshot(app, "nodes-card")


def test_the_list_stays_still_under_a_finger(home, phone, screenshot):
    app = phone(home.server.url, TRAVELLER, service_workers="block")
    expect(app.get_by_role("img", name="You are here")).to_be_attached()
    release = holding_back(app)
    search(app, "cafe")
    expect(app.get_by_text("Asking other nodes")).to_be_visible()
    results(app).dispatch_event("pointermove")
    release()
    expect(app.get_by_text("Asking other nodes")).to_be_hidden()
    expect(app.locator(".marker[title='Café de Paris']")).to_be_attached()
    expect(results(app)).to_have_text(["Our cafe"])
    screenshot(app, "nodes-held")
    expect(app.get_by_text("Other nodes have 2 more")).to_be_visible()
    app.get_by_role("button", name="Show", exact=True).click()
    expect(results(app)).to_have_text(MERGED)
