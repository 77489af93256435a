import gzip
from itertools import pairwise

import pytest

from server.catalog.models import Source
from server.common.errors import Refusal
from server.sources import defining, running
from tests.support.feeds import item, rss
from tests.support.sites import Crawled, Site, page


def urlset(*urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


def test_it_keeps_to_robots_txt_meta_tags_and_its_scope(site):
    with Site({"/": page("Elsewhere")}) as other:
        site.pages = {
            "/robots.txt": "\ufeffUser-agent: *\nDisallow: /town/caf%C3%A9/\nDisallow: /*/secret\nAllow: /town/secret-",
            "/town/": page(
                "Town",
                *("café/menu", "secret", "secret-ok", "/county/", other.url, "unlisted", "dead-end", "by-header"),
                *("away", "to-secret", "archive/1", "photo.jpg", "mailto:a@example.org", "javascript:x()", "http://["),
                text='<a rel="ugc nofollow" href="unvouched">x</a>',
            ),
            "/town/secret-ok": page("Allowed"),
            "/town/unlisted": page("Unlisted", "behind", head='<meta name="ROBOTS" content="NOINDEX">'),
            "/town/behind": (200, {"X-Robots-Tag": "otherbot: noindex"}, page("Behind")),
            "/town/dead-end": page(
                "Dead end", "never", head='<meta name="robots" content="nofollow"><meta name="robots" content="index">'
            ),
            "/town/by-header": (200, {"X-Robots-Tag": "none"}, page("By header", "never")),
            "/town/away": (302, {"Location": other.url}, ""),
            "/town/to-secret": (301, {"Location": "secret"}, ""),
        }
        crawled = Crawled(site, "/town/", exclude="/town/archive/")
        report = crawled.run()
        assert other.answered == []
    assert crawled.titles == ["Allowed", "Behind", "Dead end", "Town"]
    fetched = ["", "away", "behind", "by-header", "dead-end", "secret-ok", "to-secret", "unlisted"]
    assert sorted(site.paths()) == [f"/town/{name}" for name in fetched]
    assert report.skipped["that robots.txt rules out"] == 2
    assert {visit.headers["User-Agent"] for visit in site.visits()} == {"Hereabouts"}


@pytest.mark.parametrize(("setting", "robots"), [(0.2, ""), (0, "User-agent: hereabouts\nCrawl-delay: 0.2")])
def test_it_pauses_between_requests(site, monkeypatch, setting, robots):
    monkeypatch.setattr("django.conf.settings.CRAWL_DELAY", setting)
    site.pages = {"/robots.txt": robots, "/": page("Home", "a", "b", "c"), **{f"/{n}": page(n) for n in "abc"}}
    Crawled(site).run()
    assert len(site.paths()) == 4
    assert min(later.time - earlier.time for earlier, later in pairwise(site.visits())) >= 0.2


def test_it_waits_as_retry_after_says_also_from_run_to_run(site, clock):
    replies = [(429, {"Retry-After": "1"}, ""), page("Home", "busy")]
    site.pages = {"/": lambda visit: replies.pop(0) if replies[1:] else replies[0]}
    site.pages["/busy"] = (503, {"Retry-After": "7200"}, "")
    crawled = Crawled(site)
    with pytest.raises(Refusal, match="asked for a rest"):
        crawled.run()
    refused, granted = [visit for visit in site.visits() if visit.path == "/"]
    assert granted.time - refused.time >= 1
    assert crawled.titles == ["Home"]
    assert crawled.source.due >= crawled.source.ran_at + 7_200

    site.pages["/busy"] = page("Busy")
    with pytest.raises(Refusal, match="rest until"):
        crawled.run()
    assert site.answered == []
    clock(7_500)
    crawled.run_if_due()
    assert crawled.titles == ["Busy", "Home"]


def test_a_failing_robots_txt_forbids_everything(site):
    site.pages = {"/robots.txt": (500, {}, ""), "/": page("Home")}
    with pytest.raises(Refusal, match=r"robots\.txt answered with status 500"):
        Crawled(site).run()
    assert site.paths() == []


def test_a_start_that_redirects_out_of_its_scope_says_so(site):
    site.pages = {"/home/": (301, {"Location": "/en/start"}, "")}
    with pytest.raises(Refusal, match=f"to {site.url}/en/start. Start there, or set --scope"):
        Crawled(site, "/home/").run()


def test_sitemaps_give_pages_but_lead_to_no_other_private_host(site):
    with Site({"/map.xml": urlset(f"{site.url}/never")}) as other:
        index = "".join(f"<sitemap><loc>{site.url}/{name}</loc></sitemap>" for name in ("a.xml.gz", "b.txt", "broken"))
        site.pages = {
            "/robots.txt": f"Sitemap: /index.xml\nSitemap: {other.url}/map.xml",
            "/index.xml": f"\n<?xml version='1.0'?><sitemapindex>{index}</sitemapindex>",
            "/a.xml.gz": gzip.compress(urlset(f"{site.url}/zipped?id=1&amp;v=2", f"{other.url}/").encode()),
            "/b.txt": f"\ufeff{site.url}/listed\r\n".encode(),
            "/broken": b"\x1f\x8b nonsense",
            "/sitemap.xml": urlset(f"{site.url}/usual"),
            "/": page("Home"),
            **{f"/{name}": page(name) for name in ("zipped", "listed", "usual")},
        }
        crawled = Crawled(site)
        crawled.run()
        assert other.answered == []
    assert crawled.titles == ["Home", "listed", "usual", "zipped"]


def test_forms_are_sent_only_where_the_page_opts_in_and_only_as_they_stand(site):
    fields = (
        '<input type="hidden" name="office" value="7"><input name="q"><input type="checkbox" name="all">'
        '<select name="year"><option>2025<option selected>2026</select><input name="off" value="1" disabled>'
    )
    forms = (
        f'<form action="/got">{fields}</form><form method="post" action="/posted">{fields}</form>'
        '<form method="post" action="/sign-in"><input name="user"><input type="password" name="password"></form>'
    )
    site.pages = {
        "/": page("Home", "opted", text='<form action="/never"><input type="hidden" name="a" value="1"></form>'),
        "/opted": page("Opted", text=forms, head='<meta name="hereabouts" content="submit-forms">'),
        "/got": page("Got"),
        "/posted": page("Posted"),
    }
    crawled = Crawled(site)
    crawled.run()
    sent = {(each.method, each.path): each.values for each in site.visits() if each.values}
    assert sent == {key: {"office": "7", "q": "", "year": "2026"} for key in (("GET", "/got"), ("POST", "/posted"))}
    assert crawled.pages["Posted"].url == f"{site.url}/opted"

    site.pages["/opted"] = page("Opted", text=forms)
    crawled.run()
    assert "/posted" not in site.paths()
    assert "Posted" not in crawled.titles


def test_feeds_met_on_the_way_become_sources(site):
    announced = '<link rel="alternate" type="application/rss+xml" href="/news.xml">'
    site.pages = {
        "/": page("Home", "jobs", head=announced),
        "/jobs": rss(item("Gardener")),
        "/news.xml": rss(item("Fair")),
    }
    crawled = Crawled(site)
    crawled.run()
    found = Source.objects.filter(found_by=crawled.source)
    assert {(each.type, each.address) for each in found} == {
        ("feed", f"{site.url}/{name}") for name in ("news.xml", "jobs")
    }
    assert crawled.titles == ["Home"]


def test_a_feed_that_is_read_through_its_home_page_is_not_added_again(site):
    announced = '<link rel="alternate" type="application/rss+xml" href="/news.xml">'
    site.pages = {"/": page("Home", head=announced), "/news.xml": rss(item("Fair"))}
    defining.add(site.url, "news", defining.Wishes("feed"))
    running.run("news")
    Crawled(site).run()
    assert set(Source.objects.values_list("name", flat=True)) == {"news", "site"}
