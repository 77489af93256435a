"""Suggestions for the page being read."""

import io
import json
import logging
import zipfile
from datetime import UTC, datetime

import pytest
from django.test import override_settings

from server.accounts import tokens
from server.accounts.models import TokenKind
from server.api import related, schemas
from server.catalog.models import Resource
from server.geo.box import Point
from server.geo.location import Location
from server.language.subjects import subject_of
from server.sources import shared_pages
from server.sources.site.urls import address_of
from tests.support import news
from tests.support.people import Caller
from tests.support.publishers import Publisher
from tests.support.worlds import HERE, away, place, store

pytestmark = pytest.mark.usefixtures("person")

TAMPERE = Point(23.787, 61.499)
SUSHI = {"title": "How to make sushi", "text": "Rinse the rice and roll it in nori. Good sushi needs a sharp knife."}
BEES = {
    "title": "Keeping bees on a roof",
    "text": "A hive on a roof gives honey by July. Beekeepers feed the bees in autumn, and treat the hive for mites.",
}
BEE_COURSE = ("A course for beekeepers", "Learn to keep bees, open a hive and take its honey.")
anyone = Caller()


def ask(caller=anyone, near=HERE, **page):
    return caller.post("related", **page, **(near._asdict() if near else {}))


def names(caller=anyone, **page):
    return [feature["properties"]["name"] for feature in ask(caller, **page)["features"]]


def page(*given, **fields):
    return news.page(*given, now=datetime.now(UTC), **fields)


def event(*given, **fields):
    return news.event(*given, now=datetime.now(UTC), **fields)


@pytest.fixture
def site():
    with Publisher() as publisher, override_settings(PRIVATE_HOSTS=[publisher.url.removeprefix("http://")]):
        yield publisher


@pytest.mark.parametrize(
    ("title", "text", "kind"),
    [
        (*SUSHI.values(), "cuisine/sushi"),
        ("Fixing a flat bike tyre", "Take the wheel off your bicycle and patch the puncture.", "shop/bicycle"),
        ("Immigration solicitors", "Our solicitors advise on visas.", "office/lawyer"),
        (
            "Dune reviewed",
            "The director and his actors make this movie the best film sequel in years.",
            "amenity/cinema",
        ),
        ("Die besten Cafés", "Wer Kaffee und Kuchen mag, findet in diesen Cafés guten Espresso.", "amenity/cafe"),
        ("Tampere - Wikipedia", "Tampere is a city between two lakes.", "tourism/attraction"),
        ("", "pizza", "cuisine/pizza"),
        ("asyncio", "A library for concurrent software. The library runs a network server or a database.", None),
        ("Man charged with robbery", "Police arrested the thief outside a bar. The victim is in hospital.", None),
        ("Contact us", "Phone, fax or email us. See the menu for our address, a map and directions.", None),
    ],
)
def test_the_kind_of_place_that_goes_with_a_page(title, text, kind):
    assert next(iter(subject_of(title, text, {"Tampere"}).kinds), None) == kind


def test_places_events_and_pages_nearby_come_with_their_reasons():
    store(
        [
            place("Zen", 300, "amenity/restaurant", "cuisine/sushi"),
            place("Too far", 40_000, "amenity/restaurant", "cuisine/sushi"),
            place("Bolts", 10, "shop/hardware"),
            event("Sushi evening", "Roll your own.", in_days=2),
            event("Past sushi evening", in_days=-2),
            page("Nori is scarce", "Sushi bars are short of nori and rice."),
            page("Nori is scarce abroad", "Sushi needs nori, and rice too.", metres=900_000),
            page("Council meets", "The mayor had a sharp word for the treasurer."),
        ]
    )
    found = ask(**SUSHI)
    reasons = {each["properties"]["name"]: each["properties"]["because"] for each in found["features"]}
    assert reasons.keys() == {"Zen", "Sushi evening", "Nori is scarce"}
    assert all("sushi" in each for each in reasons.values())
    assert found["understood"]["words"][0] == "sushi"
    assert found["understood"].items() >= {"topics": ["food"], "about": None, "around": "position"}.items()
    assert found.keys() == schemas.Suggestions().fields.keys()
    assert all(each["properties"].keys() <= schemas.SuggestedProperties().fields.keys() for each in found["features"])
    assert "Too far" in names(**SUSHI, radius=50_000)
    assert len(names(**SUSHI, limit=1)) == 1


def test_a_place_that_the_page_names_comes_before_nearer_ones_of_its_kind():
    store([place("Near", 10, "tourism/museum"), place("Villa Gyllenberg", 3_000, "tourism/museum")])
    text = "The museum shows its paintings again. Tickets are sold at Villa Gyllenberg from today."
    assert names(title="A museum reopens", text=text) == ["Villa Gyllenberg", "Near"]


def test_an_event_on_the_topic_needs_no_word_in_common_but_an_article_does():
    store([event("Jazzilta", in_days=1, topics=["music"]), page("Levyarvio", topics=["music"])])
    assert names(title="The band's new album", text="The singer wrote the songs on a guitar.") == ["Jazzilta"]


def test_nothing_related_gives_nothing():
    store([place("Zen", 300, "cuisine/sushi"), page(*BEE_COURSE), event("Flea market", in_days=1)])
    assert names(title="Prime numbers", text="Euclid proved that the primes never end.") == []
    assert names(text="?! 12") == []


def test_it_looks_where_the_page_is_about_on_request_or_without_a_position():
    there = place("There", 0, "cuisine/sushi", locations=(Location(*away(200, start=TAMPERE)),))
    store([place("Here", 100, "cuisine/sushi"), there])
    guide = {"title": "The best sushi in Tampere", "text": "We ate sushi all over Tampere, Finland."}
    assert names(**guide) == ["Here"]
    assert names(**guide, around="page") == names(**guide, near=None) == ["There"]
    assert ask(**guide)["understood"]["about"]["name"] == "Tampere"
    assert "tampere" not in ask(**guide)["understood"]["words"]
    nowhere = ask(**SUSHI, around="page")["understood"]
    assert (nowhere["around"], nowhere["notes"]) == ("position", [related.ABOUT_NOWHERE])


def test_the_profile_reorders_and_hides(owner):
    vegan = place("Green", 260, "cuisine/sushi", tags={"diet:vegan": "yes"})
    store([place("Plain", 200, "cuisine/sushi"), vegan, page(*BEE_COURSE, site="tabloid.example")])
    assert (names(owner, **SUSHI), names(owner, **BEES)) == (["Plain", "Green"], [BEE_COURSE[0]])
    owner.call("PATCH", "profile", {"diet": ["vegan"], "hidden_sites": ["tabloid.example"]})
    assert (names(owner, **SUSHI), names(owner, **BEES)) == (["Green", "Plain"], [])


@pytest.mark.parametrize(
    "url",
    ["http://www.example.org/read/?utm_source=x&id=7#top", "https://example.org/read", "https://mirror.example/", ""],
)
def test_the_page_itself_is_never_suggested(url):
    store(
        [
            page(*BEES.values(), url="https://example.org/read?id=7"),
            page(*BEE_COURSE, url="https://example.org/read?id=8"),
        ]
    )
    assert names(url=url, title=f"{BEES['title']} | Example", text=BEES["text"]) == [BEE_COURSE[0]]


@pytest.mark.parametrize("own_id", ["https://example.org/bees", "a feed's guid"])
def test_an_address_alone_is_read_from_a_copy_that_the_caller_may_see(owner, own_id):
    store([page(*BEE_COURSE)])
    hidden = [page(*BEES.values(), url="https://example.org/bees", source_id=own_id), place("Club", 9, "cuisine/sushi")]
    store(hidden, "intranet", "members")
    assert names(owner, url="https://example.org/bees#hive") == [BEE_COURSE[0]]
    assert anyone.refusal("POST", "related", {"url": "https://example.org/bees"})[0] == 401
    assert (names(owner, **SUSHI), names(**SUSHI)) == (["Club"], [])
    assert names(text="bees hive honey") == [BEE_COURSE[0]]


def test_a_crawled_page_is_found_by_its_key_however_large_its_site(monkeypatch):
    monkeypatch.setattr(shared_pages, "NEWEST_OF_A_SITE", 1)
    url = "https://www.example.org/bees/"
    crawled = page(*BEES.values(), url=url, source_id=address_of(url).key, days=9, feed=None)
    store([crawled, page(*BEE_COURSE, site="example.org")])
    assert names(url="http://example.org/bees?utm_source=app") == [BEE_COURSE[0]]


def test_an_unknown_address_is_fetched_for_users_only_and_nothing_is_kept(owner, site, caplog):
    store([place("Café Bleu", 50, "amenity/cafe"), place("Zen", 60, "cuisine/sushi")])
    html = (
        '<html><head><meta charset="windows-1252"><title>Our favourite cafés</title></head><body><nav>Sushi</nav>'
        f"<article><p>{'A café is for coffee, and for a cappuccino with a friend. ' * 6}</p></article></body></html>"
    )
    url = site.put("/secret-path", html.encode("cp1252"))
    assert ask(url=url, title="Sushi")["understood"]["notes"] == [related.ONLY_THE_TITLE]
    assert names(owner, url=url, text="sushi") == ["Zen"]
    assert site.asked == []
    with caplog.at_level(logging.INFO):
        found = ask(owner, url=url)
    assert found["understood"]["title"] == "Our favourite cafés"
    assert [each["properties"]["name"] for each in found["features"]] == ["Café Bleu"]
    assert Resource.objects.count() == 2
    assert "related" in caplog.text
    assert not any(word in caplog.text for word in ("secret", "coffee", "favourite"))


def test_what_cannot_be_fetched_is_refused_or_read_by_its_title(owner, site):
    with Publisher() as unlisted:
        private = unlisted.put("/page", "<html><title>Sushi</title></html>")
        site.files["/moved"] = (302, {"Location": private})
        site.files["/huge"] = (200, {"Content-Length": 9_000_000})
        causes = {
            private: "not public",
            f"{site.url}/moved": "not public",
            f"{site.url}/gone": "404",
            f"{site.url}/huge": "larger than the limit",
            site.put("/photo", b"\x89PNG\r\n\x1a\n\0\0<"): "not a web page",
        }
        for url, cause in causes.items():
            status, detail = owner.refusal("POST", "related", {"url": url})
            assert (status, cause in detail) == (400, True), detail
            assert cause in ask(owner, url=url, title="Sushi")["understood"]["notes"][0]
        assert unlisted.asked == []


@pytest.mark.parametrize(
    "body",
    [
        {},
        [],
        {"text": " "},
        {"text": "x" * 50_001},
        {"url": "javascript:alert(1)"},
        {"url": "https://["},
        {"text": "x", "lat": 1},
        {"text": "x", "around": "moon"},
        {"text": "x", "radius": 1e9},
        {"text": "x", "html": "<p>"},
    ],
)
def test_bad_input_is_refused(body):
    assert anyone.refusal("POST", "related", body)[0] == 400


def test_requests_and_fetches_are_limited(owner, site, monkeypatch):
    monkeypatch.setattr(related, "REQUESTS", related.REQUESTS._replace(most=3))
    monkeypatch.setattr(related, "FETCHES", related.FETCHES._replace(most=1))
    address = {"url": site.put("/a", "<html><head><title>Sushi</title></head><body><p>Rice.</p></body></html>")}
    statuses = [owner.request("POST", "related", body).status_code for body in (address, address, SUSHI, SUSHI)]
    assert (statuses, len(site.asked)) == ([200, 429, 200, 429], 1)
    assert anyone.request("POST", "related", SUSHI).status_code == 200


def test_an_extension_counts_as_signed_in_by_its_token_and_never_by_the_cookie(owner):
    store([place("Club", 9, "cuisine/sushi")], "intranet", "members")
    browser = Caller()
    browser.client.cookies["hereabouts_session"] = tokens.issue(owner.user.pk, TokenKind.SESSION, "test")[1]

    def reply(caller, origin):
        return caller.request("POST", "related", {**SUSHI, **HERE._asdict()}, headers={"origin": origin})

    assert reply(browser, "http://localhost").json()["features"]
    assert reply(owner, "moz-extension://abc").json()["features"]
    assert reply(browser, "moz-extension://abc").json()["features"] == []
    assert reply(browser, "https://elsewhere.example").status_code == 403


@pytest.mark.parametrize(("file", "key"), [("chromium.zip", "side_panel"), ("firefox.xpi", "sidebar_action")])
def test_the_extension_is_set_to_this_server_and_asks_for_little(file, key):
    with override_settings(PUBLIC_URL="https://near.example:8443"):
        archive = zipfile.ZipFile(io.BytesIO(anyone.request("GET", f"extension/{file}").content))
    manifest = json.loads(archive.read("manifest.json"))
    assert {"side_panel", "sidebar_action", "content_scripts"} & manifest.keys() == {key}
    assert set(manifest["permissions"]) - {"sidePanel"} == {"activeTab", "scripting", "storage"}
    assert (manifest["host_permissions"], manifest["incognito"]) == (["https://near.example/*"], "not_allowed")
    assert b'data-server="https://near.example:8443"' in archive.read("panel.html")
    assert anyone.request("GET", "extension/safari.zip").status_code == 404
