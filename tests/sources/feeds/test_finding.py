"""Home pages, OPML and the spider."""

import time
from contextlib import ExitStack

import pytest
from django.test import override_settings

from server.catalog.models import Source
from server.common.errors import Refusal
from server.sources import defining, running
from server.sources.removal import remove
from server.sources.spider.seeds import seeds_from
from tests.support.feeds import alert, atom, held_by, home_page, info, item, rss
from tests.support.publishers import Publisher

pytestmark = pytest.mark.usefixtures("catalogue")


@pytest.fixture
def sites():
    """Each has a feed, and links to the next."""
    with ExitStack() as stack:
        found = [stack.enter_context(Publisher()) for _ in range(3)]
        for number, site in enumerate(found):
            site.put("/", home_page("/news", links=[f"{each.url}/deep/page" for each in found[number + 1 :][:1]]))
            site.put("/news", rss(item(f"Story {number}")))
        with override_settings(PRIVATE_HOSTS=[each.url.partition("//")[2] for each in found], CRAWL_DELAY=0):
            yield found


def add(url, type=None, **options):
    defining.add(url, "start", defining.Wishes(type, "public", options=options))
    return running.run("start")


def finds():
    return list(Source.objects.exclude(found_by=None).order_by("pk").values_list("address", flat=True))


def paths(site):
    return [each.path for each in site.asked]


def test_a_home_page_gives_its_main_feed_and_adds_the_others(publisher):
    publisher.put("/", home_page("/dead", "/news", "/news.atom", "/comments/feed", "/sport"))
    for path, title in {"/news": "News", "/news.atom": "News", "/comments/feed": "Me too", "/sport": "Goal"}.items():
        publisher.put(path, rss(item(title)))
    add(publisher.url)
    assert ([each.name for each in held_by("start")], finds()) == (["News"], [f"{publisher.url}/sport"])
    publisher.asked.clear()
    assert running.run("start").not_modified
    assert paths(publisher) == ["/news"]

    publisher.put("/news", (404, {}))
    publisher.put("/", home_page("/moved"))
    publisher.put("/moved", rss(item("Moved")))
    running.run("start")
    assert "Moved" in [each.name for each in held_by("start")]


def test_a_feed_that_is_not_announced_is_looked_for_in_the_usual_places(publisher):
    publisher.put("/", home_page())
    with pytest.raises(Refusal, match="offers no feed"):
        add(publisher.url)
    publisher.put("/index.xml", rss(item("Found")))
    running.run("start")
    assert [each.name for each in held_by("start")] == ["Found"]


def test_opml_adds_many_and_a_removal_lasts(publisher):
    with Publisher() as inside:
        urls = [publisher.put(f"/{name}", rss(item(name))) for name in "ab"]
        outlines = "".join(
            f'<outline text="Q & A" xmlUrl="{url}"/>' for url in [*urls, urls[0], inside.url, "file:///x"]
        )
    report = add(publisher.put("/list", f"<opml><body><outline>{outlines}</outline></body></opml>"))
    assert (finds(), report.skipped.total()) == (urls, 2)
    while running.run_next_due():
        pass
    first, second = Source.objects.exclude(found_by=None).order_by("pk")
    assert [each.name for each in held_by(second.name)] == ["b"]
    remove(first.name)
    publisher.put("/list", f"<opml><body>{outlines}</body></opml>")
    running.run("start")
    assert finds() == urls[1:]
    remove("start")
    assert not Source.objects.exists()


def test_the_spider_hops_within_its_budget_and_goes_on_where_it_stopped(sites):
    add(sites[0].url, "spider", budget="2")
    assert finds() == [f"{each.url}/news" for each in sites[:2]]
    assert (paths(sites[1]), paths(sites[2])) == (["/robots.txt", "/", "/news"], [])
    running.run("start")
    assert finds() == [f"{each.url}/news" for each in sites]


def test_what_the_spider_finds_is_never_official(sites):
    sites[0].put("/news", atom(alert("1", info(severity="Extreme"))))
    add(sites[0].url, "spider", budget="1")
    running.run_next_due()
    found = Source.objects.get(origin="spider")
    assert ([each.official for each in held_by(found.name)], found.urgent) == ([False], False)


@pytest.mark.parametrize(
    ("robots", "asked"),
    [
        ("User-agent: *\nDisallow: /caf%C3%A9/", ["/", "/old", "/news"]),
        ("User-agent: Hereabouts\nDisallow: /\nAllow: /$\nAllow: /n*s", ["/", "/news"]),
        ("User-agent: *\nCrawl-delay: 3600", []),
        ((503, {}), []),
    ],
)
def test_the_spider_obeys_robots_txt_even_after_a_redirect(sites, robots, asked):
    sites[1].put("/robots.txt", robots)
    sites[1].put("/", home_page("/café/menu", "/old", "/news"))
    sites[1].put("/old", (302, {"Location": "/caf%C3%A9/feed"}))
    add(sites[0].url, "spider")
    assert paths(sites[1]) == ["/robots.txt", *asked]


def test_the_spider_pauses_between_requests_to_a_site(sites, monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    with override_settings(CRAWL_DELAY=1_000):
        add(sites[0].url, "spider", budget="1")
    assert len([pause for pause in pauses if pause > 500]) == len(sites[0].asked) - 1 == 2


def test_the_spider_follows_no_link_to_a_private_address(sites):
    with override_settings(PRIVATE_HOSTS=[]):
        report = add(sites[0].url, "spider")
    assert (finds(), sites[1].asked, report.skipped.total()) == ([f"{sites[0].url}/news"], [], 1)


@pytest.mark.parametrize("works", [True, False])
def test_searxng_gives_seeds_and_is_never_required(sites, publisher, works):
    sites[0].put("/", home_page("/news"))
    publisher.put("/search", {"results": [{"url": f"{sites[2].url}/article"}]} if works else (500, {}))
    add(sites[0].url, "spider", search_service=publisher.url, search_words="local news")
    assert finds() == [f"{each.url}/news" for each in [sites[0], *[sites[2]] * works]]
    assert publisher.asked[-1].headers["target"] == "/search?q=local+news&format=json"


def test_an_opensearch_description_gives_seeds(publisher):
    template = f"{publisher.url}/yacysearch.rss?query={{searchTerms}}&amp;n={{count?}}&amp;box={{geo:box?}}"
    urls = f'<Url type="text/html" template="/html"/><Url type="application/rss+xml" template="{template}"/>'
    description = publisher.put("/description.xml", f"<OpenSearchDescription>{urls}</OpenSearchDescription>")
    publisher.put("/", f'<html><link rel="search" type="application/opensearchdescription+xml" href="{description}">')
    publisher.put("/yacysearch.rss", rss(item("Hit", "<link>https://example.org/hit</link>")))
    for service in (description, publisher.url):
        assert seeds_from(service, "a b") == ["https://example.org/hit"]
        assert publisher.asked[-1].headers["target"] == "/yacysearch.rss?query=a%20b&n=50&box="
