"""Against mocks, one of which writes what YaCy's templates do."""

import threading

import pytest
from django.test import override_settings

from server.community.bridges import engines
from tests.community.searching import ask, shown, states, there
from tests.support.sites import Site, page
from tests.support.worlds import HERE, store

pytestmark = pytest.mark.usefixtures("patience", "community")

DESCRIPTION = """<?xml version="1.0"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/" xmlns:g="http://a9.com/-/opensearch/extensions/geo/1.0/">
<ShortName>{}</ShortName>{}</OpenSearchDescription>"""
YACY_URL = '<Url type="text/html" template="http://127.0.0.1:1/yacysearch.html?query={searchTerms}"/>'
YACY_HOME = page("YaCy", head='<link rel="search" type="application/opensearchdescription+xml" href="osd.xml">')
YACY_RESULTS = """<?xml version="1.0"?>
<?xml-stylesheet type='text/xsl' href='/yacysearch.xsl' version='1.0'?>
<rss version="2.0" xmlns:yacy="http://www.yacy.net/" xmlns:geo="http://www.w3.org/2003/01/geo/wgs84_pos#">
<channel><title>YaCy P2P-Search</title>
<item><title>A long list</title><link>https://example.org/list</link><guid isPermaLink="false">a1</guid>
  <description>Of many things in Monaco, &lt;b&gt;beekeeping&lt;/b&gt; too</description>
  <pubDate>Tue, 03 Mar 2020 10:00:00 +0000</pubDate><yacy:size>12</yacy:size></item>
<item><title>Beekeeping</title><link>https://example.org/bees</link><description>Beekeeping by the port</description>
  <geo:lat>43.7368</geo:lat><geo:long>7.4246</geo:long></item>
<item><title>Beekeeping in the south</title><link>https://example.org/far</link>
  <geo:lat>-42.9</geo:lat><geo:long>147.3</geo:long></item>
<item><title>Beekeeping trick</title><link>javascript:alert(1)</link></item>
<item><title>Buy pills</title><link>https://example.org/spam</link></item>
</channel></rss>"""
ATOM_RESULTS = """<feed xmlns="http://www.w3.org/2005/Atom" xmlns:georss="http://www.georss.org/georss">
<entry><title>Beekeeping course</title><link href="/course"/><id>1</id><georss:point>43.74 7.42</georss:point></entry>
</feed>"""


@pytest.fixture
def bridged(monkeypatch):
    monkeypatch.setattr(engines, "LIMITS", engines.LIMITS._replace(silence=60, grace=60))
    with Site() as site:
        settings = override_settings()

        def bridge(path, pages):
            site.pages |= pages
            settings.options["BRIDGES"] = [site.url + path]
            settings.enable()
            return site

        yield bridge
        settings.disable()
    engines._engine_at.cache_clear()


@pytest.mark.parametrize("home", [{}, {"/": YACY_HOME, "/osd.xml": DESCRIPTION.format("YaCy/peer", YACY_URL)}])
def test_yacys_results_are_matched_ranked_and_credited_here(bridged, client, home):
    yacy = bridged("", {"/yacysearch.rss": YACY_RESULTS, **home})
    found = ask(client, "beekeeping")
    assert shown(found) == ["Beekeeping", "A long list"]
    assert all(node["name"].startswith("YaCy") for node in shown(found, "node"))
    assert (found["partial"], [each["url"] for each in found["credits"]]) == (False, [yacy.url])
    asked = {"query": "beekeeping", "maximumRecords": "30", "resource": "local", "verify": "false"}
    assert yacy.visits()[-1].values == asked | {"contentdom": "text"}
    opened = client.get(f"/api/v1/resources/{shown(found, 'id')[0]}").json()
    assert opened["properties"]["url"] == "https://example.org/bees"


def test_an_engine_that_takes_only_words_is_told_the_town_but_no_landmark(bridged, client):
    yacy = bridged("", {"/yacysearch.rss": YACY_RESULTS})
    assert shown(ask(client, "beekeeping in Monaco", at=HERE)) == ["Beekeeping", "A long list"]
    ask(client, "beekeeping near 12 Rue Grimaldi")
    ask(client, "beekeeping", kind="place")
    client.get("/api/v1/suggest", {"q": "beek"})
    assert [each.values["query"] for each in yacy.visits(200)] == ["beekeeping Monaco", "beekeeping"]


def test_a_description_is_followed_with_a_coarse_box_and_copies_are_merged(bridged, client):
    urls = (
        '<Url type="application/rss+xml" template="/plain?q={searchTerms}"/><Attribution>© Town</Attribution>'
        '<Url type="application/atom+xml" indexOffset="0"'
        ' template="/geo?q={searchTerms}&amp;box={g:box?}&amp;from={startIndex}&amp;who={g:uid?}"/>'
    )
    engine = bridged("/osd.xml", {"/osd.xml": DESCRIPTION.format("Town", urls), "/geo": ATOM_RESULTS})
    found = ask(client, "beekeeping", radius=1_234)
    assert (shown(found), states(found)) == (["Beekeeping course"], {"Town": "answered"})
    assert found["credits"][0]["text"] == "© Town"
    assert engine.visits()[-1].values == {"q": "beekeeping", "box": "7.05,43.48,7.80,44.02", "from": "0"}
    store([there("Beekeeping course", kind="page", url=f"{engine.url}/course", text="Evenings at the library.")])
    assert [len(each) for each in shown(ask(client, "beekeeping"), "also")] == [1]


@pytest.mark.parametrize(
    "pages",
    [
        {},
        {"/yacysearch.rss": page("Sign in")},
        {"/yacysearch.rss": "x" * 2_000_000},
        {"/": DESCRIPTION.format("Pages only", '<Url type="text/html" template="/?q={searchTerms}"/>')},
        {"/": DESCRIPTION.format("Key", '<Url type="application/rss+xml" template="/?q={searchTerms}&amp;k={key}"/>')},
    ],
)
def test_an_engine_that_fails_makes_the_reply_partial(bridged, client, pages, caplog):
    bridged("/", pages)
    store([there("Beekeeping shop")])
    found = ask(client, "beekeeping")
    assert (shown(found), found["partial"], [*states(found).values()]) == (["Beekeeping shop"], True, ["failed"])
    assert "The bridge to 127.0.0.1" in caplog.text
    assert "beekeeping" not in caplog.text


def test_an_engine_is_held_to_the_deadline(bridged, client, monkeypatch):
    monkeypatch.setattr("server.community.search.gathering.DEADLINE_SECONDS", 0.2)
    released = threading.Event()
    bridged("", {"/yacysearch.rss": lambda visit: released.wait(60) and YACY_RESULTS})
    found = ask(client, "beekeeping")
    released.set()
    assert (found["features"], found["partial"]) == ([], True)


def test_an_engine_cannot_lead_to_another_private_address(bridged, client):
    with Site({"/": YACY_RESULTS}) as other:
        url = f'<Url type="application/rss+xml" template="{other.url}/?q={{searchTerms}}"/>'
        bridged("/", {"/": DESCRIPTION.format("Sly", url)})
        assert ask(client, "beekeeping")["partial"]
        assert not other.visits()
