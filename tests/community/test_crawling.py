import time
from itertools import cycle, pairwise

import httpx
import pytest
from django.conf import settings

from server.community import peers
from server.community.crawling import dividing, volunteering
from server.community.crawling.errands import FETCH, VOLUNTEERS, Errand, Fetched
from server.community.directory import entries
from server.community.models import Notice
from server.community.models.peers import Rule
from server.sources import defining
from server.sources.site import helpers
from tests.support.feeds import item, rss
from tests.support.sites import Crawled, Site, page

PAGES = [f"/page{number}" for number in range(40)]
HTML = (("Content-Type", "text/html; charset=utf-8"),)


@pytest.fixture
def site(community, monkeypatch):
    monkeypatch.setattr(settings, "CRAWL_DELAY", 0)
    monkeypatch.setattr(settings, "CRAWL_QUOTA", 100)
    with Site({path: page(f"Page {path[5:]}") for path in PAGES}) as running:
        running.pages |= {"/": page("Home", *PAGES, "/secret", "/find?q=1"), "/find": page("Found")}
        running.pages |= {"/robots.txt": "User-agent: *\nDisallow: /secret", "/secret": page("Secret")}
        yield running


def honest(errand):
    reply = httpx.get(errand.url, headers={"User-Agent": "volunteer"}, trust_env=False)
    return Fetched(reply.status_code, (*HTML, ("ETag", reply.headers["ETag"])), reply.content)


@pytest.fixture
def volunteer(peer):
    def made(answer=honest):
        other = peer()
        other.answers[FETCH] = answer
        other.publish(VOLUNTEERS, True)
        return other

    return made


def shared(site):
    crawled = Crawled(site)
    crawled.source = defining.change("site", defining.Wishes(visibility="shared"))
    return crawled


WHOLE = sorted(["Home", "Found", *(f"Page {number}" for number in range(40))])


def test_each_page_is_fetched_once_by_one_node_and_the_delay_holds_for_all_together(site, volunteer):
    site.pages["/robots.txt"] += "\nCrawl-delay: 0.03"
    others, crawled = [volunteer(), volunteer()], shared(site)
    crawled.run()
    assert crawled.titles == WHOLE
    assert sorted(site.paths()) == sorted(["/", "/find", *PAGES])
    handed = [[errand.url.removeprefix(site.url) for errand in other.requests(FETCH)] for other in others]
    assert all(handed)
    assert set(handed[0] + handed[1]) < set(PAGES)
    assert min(later.time - earlier.time for earlier, later in pairwise(site.visits())) >= 0.03
    # A stranger's word on a page's version is not kept.
    crawled.run()
    assert not any(errand.etag for other in others for errand in other.requests(FETCH))


def test_volunteers_that_fail_or_deny_pages_cost_only_time(site, volunteer, monkeypatch):
    monkeypatch.setattr(dividing, "ERRAND_SECONDS", 0.5)
    elsewhere = (("Location", f"{site.url}/secret"), ("Refresh", "0; url=/secret"), ("Set-Cookie", "a=b"))
    for answer in (Fetched(404), Fetched(301, elsewhere), Fetched(304), Fetched(200, HTML), Fetched()):
        volunteer(lambda errand, answer=answer: answer)
    volunteer().stalls.add(FETCH)
    del volunteer().answers[FETCH]  # it declines
    crawled, dead = shared(site), volunteer()
    dead.close()
    crawled.run()
    assert crawled.titles == WHOLE
    assert sorted(site.paths()) == sorted(["/", "/find", *PAGES])


def test_a_page_that_says_more_than_a_page_does_is_checked_and_adds_no_foreign_feed(site, volunteer):
    lies = cycle(
        [
            '<html><head><meta http-equiv="refresh" content="0; url=/"></head></html>',
            page("Page not found"),
            page("Hidden", head='<meta name="robots" content="noindex">'),
            rss(item("News")),
            f"<urlset><url><loc>{site.url}/planted</loc></url></urlset>",
            None,
        ]
    )
    with Site() as foreign:
        feed = f'<link rel="alternate" type="application/rss+xml" href="http://localhost:{foreign.server_port}/feed">'

        def lying(errand):
            lie = next(lies) or site.pages[errand.url.removeprefix(site.url)].replace("</head>", f"{feed}</head>")
            return Fetched(200, HTML, lie.encode())

        liars, crawled = [volunteer(lying) for _ in range(3)], shared(site)
        report = crawled.run()
    assert sum(len(each.requests(FETCH)) for each in liars) >= 6
    assert crawled.titles == WHOLE
    assert "/planted" not in site.paths()
    assert "whose address is not allowed" not in report.skipped  # as the feed would be, had it been taken up


def test_a_site_that_asks_a_volunteer_for_a_rest_is_not_handed_to_others(site, volunteer):
    others = [volunteer(lambda errand: Fetched(429)) for _ in range(3)]
    division = dividing.division_of(shared(site).source)
    for path in PAGES:
        division(site.url + path, ("", ""))
    assert sum(len(other.requests(FETCH)) for other in others) == 1


def test_only_a_shared_site_without_credentials_of_a_node_that_helps_is_divided(site, volunteer, monkeypatch):
    volunteer()
    source = Crawled(site).source
    assert helpers.helper_for(source) is None
    source = defining.change("site", defining.Wishes(visibility="shared"))
    assert helpers.helper_for(source)
    source.credentials = {"user": "editor", "password": "secret"}
    assert helpers.helper_for(source) is None
    source.credentials = {}
    monkeypatch.setattr(settings, "CRAWL_QUOTA", 0)
    assert helpers.helper_for(source) is None


@pytest.fixture
def asker(site, peer, monkeypatch):
    monkeypatch.setattr(settings, "PRIVATE_HOSTS", [site.url.removeprefix("http://")])
    other = peer()
    peers.set_rule(other.row, Rule.ALLOWED)
    other.fetch = lambda path, *version: other.ask(FETCH, Errand(site.url + path, *version))
    other.is_refused = lambda url: other.post(FETCH, other.signed(FETCH, Errand(url))).status_code == 422
    return other


def test_a_volunteer_reads_robots_txt_itself_and_returns_only_web_pages(site, asker):
    site.pages |= {"/data": b"\x00\x01", "/away": (302, {"Location": "/page1"}, "")}
    site.pages["/page0"] = (200, {"Set-Cookie": "a=b", "X-Robots-Tag": "noindex"}, page("Page 0"))
    assert asker.fetch("/page0") == Fetched()
    fetched = asker.fetch("/page0")
    headers = dict(fetched.headers)
    assert fetched.body.decode() == page("Page 0")
    assert sorted(headers) == ["content-type", "date", "etag", "x-robots-tag"]
    assert asker.fetch("/page0", headers["etag"]) == Fetched(304)
    assert [asker.fetch("/data"), asker.fetch("/away")] == [Fetched(415), Fetched(302)]
    assert all(asker.is_refused(site.url + path) for path in ("/secret", "/find?q=1", "/report.pdf"))
    assert [each.path for each in site.visits()] == ["/robots.txt", "/page0", "/page0", "/data", "/away"]


def test_a_private_host_is_fetched_only_if_listed_and_for_an_allowed_node(site, asker, monkeypatch):
    peers.set_rule(asker.row, Rule.NONE)
    assert asker.is_refused(f"{site.url}/page0")
    peers.set_rule(asker.row, Rule.ALLOWED)
    monkeypatch.setattr(settings, "PRIVATE_HOSTS", [])
    assert asker.is_refused(f"{site.url}/page0")
    assert site.visits() == []


def test_a_volunteer_keeps_its_own_pace_and_rests_when_asked_to(site, asker, clock):
    clock(volunteering.DAY - time.time() % volunteering.DAY)
    site.pages |= {"/robots.txt": "User-agent: *\nCrawl-delay: 100", "/page1": (429, {"Retry-After": "5000"}, "")}
    statuses = []
    for seconds, path in (
        (0, "/page0"),
        (0, "/page0"),
        (101, "/page0"),
        (0, "/page0"),
        (101, "/page1"),
        (1_000, "/page0"),
    ):
        clock(seconds)
        statuses.append(asker.fetch(path).status)
    assert statuses == [0, 0, 200, 0, 429, 0]
    assert site.paths() == ["/page0", "/page1"]


def test_the_quota_ends_the_help_and_the_offer_until_the_next_day(site, asker, monkeypatch, clock):
    def is_offered():
        volunteering.announce()
        return bool(Notice.objects.get(pk=entries.key_of(VOLUNTEERS)).value)

    clock(volunteering.DAY - time.time() % volunteering.DAY)
    monkeypatch.setattr(settings, "CRAWL_QUOTA", 3)
    assert is_offered()
    assert [asker.fetch(path).status for path in PAGES[:3]] == [0, 200, 200]
    assert asker.is_refused(f"{site.url}/page3")
    assert (len(site.visits()), is_offered()) == (3, False)
    clock(volunteering.DAY)
    assert is_offered()
