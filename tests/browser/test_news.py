"""Events and news in the app, from feeds that a local publisher serves."""

import re

import pytest
from playwright.sync_api import expect

from server.geo.box import Point
from tests.support import feeds
from tests.support.phones import KEEP_PIXELS, PIXELS, give_credentials, results, search, settle, title
from tests.support.publishers import Publisher

CAGLIARI = Point(*feeds.CAGLIARI)
STORY = (
    "🌧 Heavy rain has flooded the harbour road in Cagliari, and &amp;lt;b&amp;gt;ferries&amp;lt;/b&amp;gt; are late."
)
REDDENED = "(red, at, all) => at % 4 === 0 && red > all[at + 1] + 25 && red > all[at + 2] + 25"


@pytest.fixture(scope="module")
def newsroom(quick_installation):
    installation = quick_installation()
    installation.environment["HEREABOUTS_PRIVATE_HOSTS"] = "127.0.0.1"
    dated = f"<pubDate>{feeds.hours(-2)}</pubDate><link>https://courier.example/floods</link>"
    story = feeds.item("Floods in Cagliari", f"<description>{STORY}</description>{dated}")
    with Publisher() as publisher:
        publisher.put("/news.xml", feeds.rss(story))
        publisher.put("/warnings.xml", feeds.atom(feeds.alert("1", feeds.info(severity="Severe"))))
        for name in ("news", "warnings"):
            installation.run("load", f"{publisher.url}/{name}.xml", "--visibility", "public")
        with installation.serve() as server:
            server.publisher = publisher
            yield server


def test_a_warning_in_force_is_listed_and_drawn_from_the_start(newsroom, phone, screenshot):
    page = phone(newsroom.url, CAGLIARI, script=KEEP_PIXELS)
    expect(results(page).first).to_have_text("Flood warning")
    expect(page.get_by_text("Severe · Official")).to_be_visible()
    page.get_by_role("button", name="Events").tap()
    expect(results(page)).to_have_text(["Flood warning"])
    screenshot(page, "warning")
    assert page.evaluate(f"{PIXELS}.filter({REDDENED}).length") > 10_000


def test_the_news_tab_marks_the_matched_words_and_opens_the_article(newsroom, phone, screenshot):
    page = phone(newsroom.url, CAGLIARI)
    page.get_by_role("button", name="News").tap()
    expect(results(page).first).to_have_text("Floods in Cagliari")
    search(page, "harbour")
    expect(page.locator("mark")).to_have_text(["harbour"])
    screenshot(page, "news")
    page.get_by_role("button", name="Places").tap()
    settle(page)
    expect(page.locator("mark")).to_have_count(0)
    page.go_back()
    results(page).first.tap()
    expect(title(page)).to_have_text("Floods in Cagliari")
    expect(page.get_by_role("link", name="Read")).to_have_attribute("href", "https://courier.example/floods")
    screenshot(page, "article")


def test_a_user_submits_a_feed_and_a_place(newsroom, phone):
    newsroom.publisher.put("/club.xml", feeds.rss(feeds.item("Regatta"), title="The Club"))
    page = phone(newsroom.installation.run("user", "invite").stdout.split()[-1], CAGLIARI)
    give_credentials(page, "sailor")
    expect(page.get_by_role("searchbox")).to_be_visible()
    page.goto(f"{newsroom.url}/#/you/submissions")
    page.get_by_label("Address of a feed or a page").fill(f"{newsroom.publisher.url}/club.xml")
    page.get_by_role("button", name="Submit").tap()
    expect(page.get_by_role("list", name="What you have submitted")).to_contain_text("club.xml")
    page.goto(f"{newsroom.url}/#/add-place")
    page.get_by_label("Name").fill("Circolo Velico")
    page.get_by_role("button", name="Submit").tap()
    page.get_by_role("link", name=re.compile("^Circolo Velico")).tap()
    expect(results(page)).to_have_text(["Circolo Velico"])


def test_the_places_in_a_pasted_text(newsroom, phone):
    page = phone(f"{newsroom.url}/#/you/geoparse")
    page.get_by_label("Text").fill("The ferry from Cagliari to Naples was late.")
    page.get_by_role("button", name="Search").tap()
    expect(page.get_by_role("list", name="Places").locator(".name")).to_have_text(["Cagliari", "Naples"])
