import signal
import sqlite3
import subprocess
import threading
from contextlib import closing

import pytest
from django.conf import settings

from server.common.errors import Refusal
from server.sources import defining
from server.sources.site.recrawling import pages_changed
from tests.support.installation import wait_until
from tests.support.sites import Crawled, Site, page

DAY = 86_400
NAMES = ["alder", "birch", "cedar", "elm", "fir", "hazel"]


@pytest.fixture
def crawled(site):
    site.pages = {"/": page("Home", *NAMES), **{f"/{name}": page(name) for name in NAMES}}
    crawled = Crawled(site)
    crawled.run()
    return crawled


def test_a_second_run_downloads_only_what_changed_and_removes_only_what_is_gone(site, crawled):
    assert crawled.run().outcome == {"added": 0, "changed": 0, "unchanged": 7, "removed": 0}
    assert (site.paths(200), len(site.paths(304))) == ([], 7)

    site.pages |= {
        "/alder": page("alder", "new", text="Felled."),
        "/new": page("new"),
        "/birch": (410, {}, ""),
        "/cedar": (500, {}, ""),
        "/elm": page("elm", head='<meta name="robots" content="noindex">'),
        "/fir": (301, {"Location": "/spruce"}, ""),
        "/spruce": page("fir"),
        "/robots.txt": "User-agent: *\nDisallow: /hazel",
    }
    crawled.run()
    assert crawled.titles == ["Home", "alder", "cedar", "fir", "new"]
    assert crawled.pages["alder"].text == "Felled."
    assert crawled.pages["fir"].url == f"{site.url}/spruce"


@pytest.mark.parametrize(
    ("everything", "complaint"),
    [
        ((502, {}, ""), "no page was removed"),
        (page("Database error"), "no page was removed"),
        (page("Back soon"), "6 of its 7 pages seem to have gone"),
    ],
)
def test_a_site_that_is_down_loses_nothing(site, crawled, everything, complaint):
    whole, site.pages, site.otherwise = site.pages, {"/robots.txt": ""}, everything
    with pytest.raises(Refusal, match=complaint):
        crawled.run()
    assert set(NAMES) < set(crawled.titles)
    site.pages, site.otherwise = whole, (404, {}, "")
    crawled.run()
    assert crawled.titles == ["Home", *NAMES]
    assert not crawled.source.held


def test_the_loss_of_most_pages_is_held_until_it_is_accepted(site, crawled):
    site.pages = {"/": page("Home")}
    with pytest.raises(Refusal, match="--force"):
        crawled.run()
    assert (crawled.source.held, len(crawled.titles)) == (True, 7)
    crawled.run(force=True)
    assert crawled.titles == ["Home"]


def test_the_schedule_looks_more_often_at_a_page_that_changes(site, crawled, clock):
    looks = []
    for day in range(4):
        clock(DAY)
        site.pages["/elm"] = page("elm", text=f"Day {day}")
        crawled.run_if_due()
        looks += site.paths()
    assert (looks.count("/elm"), looks.count("/fir")) == (4, 2)
    assert crawled.source.interval <= 2 * 3_600


def test_pages_that_are_said_to_have_changed_are_fetched_and_no_others(site, crawled):
    site.pages |= {"/elm": page("elm", text="Felled."), "/unlinked": page("unlinked")}
    assert pages_changed([f"{site.url}/elm", f"{site.url}/unlinked", "https://example.org/", "nonsense"]) == 2
    crawled.run_if_due()
    assert sorted(site.paths()) == ["/", "/elm", "/unlinked"]
    assert "Felled" in crawled.pages["elm"].text
    assert "unlinked" in crawled.titles


def test_a_narrower_scope_drops_pages_and_a_wider_one_finds_them_again(site, crawled):
    defining.change("site", defining.Wishes(options={"exclude": "/e* *ar"}))
    crawled.run_if_due()
    assert crawled.titles == ["Home", "alder", "birch", "fir", "hazel"]
    defining.change("site", defining.Wishes(options={"exclude": ""}))
    crawled.run_if_due()
    assert crawled.titles == ["Home", *NAMES]


def test_a_copy_takes_over_when_its_original_changes(site):
    site.pages = {"/": page("Home", "print/elm", "elm"), "/elm": page("Elm"), "/print/elm": page("Elm")}
    crawled = Crawled(site)
    crawled.run()
    assert (crawled.titles, crawled.pages["Elm"].url) == (["Elm", "Home"], f"{site.url}/elm")
    site.pages["/elm"] = page("Stump")
    crawled.run()
    assert (crawled.titles, crawled.pages["Elm"].url) == (["Elm", "Home", "Stump"], f"{site.url}/print/elm")


def test_a_killed_crawl_goes_on_where_it_was(quick_installation):
    installation = quick_installation()
    names, released = [f"{first}-{second}" for first in NAMES for second in NAMES], threading.Event()
    pages = {"/": page("Home", *names, "slow"), **{f"/{name}": page(name.replace("-", "")) for name in names}}
    installation.environment["HEREABOUTS_CRAWL_DELAY"] = "0"

    def slow(visit):
        released.wait()
        return page("Slow")

    with Site(pages | {"/slow": slow}) as site:
        installation.run("source", "add", site.url, "--type", "site", "--name", "trees")
        running = installation.start("source", "run", "trees", stderr=subprocess.PIPE)
        with closing(sqlite3.connect(installation.data / settings.DATABASES["default"]["NAME"].name)) as catalogue:
            wait_until(lambda: catalogue.execute("SELECT count(*) FROM catalog_resource").fetchone() == (37,))
        running.send_signal(signal.SIGKILL)
        assert "Crawling" in running.communicate()[1]
        site.answered.clear()
        released.set()
        assert "38 pages" in installation.run("source", "run", "trees").stdout
        assert set(site.paths()) == {"/", "/slow"}
