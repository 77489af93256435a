from collections import Counter
from datetime import date

import pytest

from server.sources.site.urls import address_of
from tests.support.sites import Crawled, page
from tests.support.traps import Traps


@pytest.mark.slow
def test_a_site_of_traps_ends_by_itself_with_every_real_page_once(site):
    real, crawled = Traps(site).real, Crawled(site)
    crawled.run()
    titles = Counter(crawled.titles)
    assert {title: titles[title] for title in real} == dict.fromkeys(real, 1)
    assert not [title for title in real if any(id in crawled.pages[title].url for id in ("jsess", "trail", "visit"))]
    fetched = Counter(path.split("/")[1] for path in site.paths())
    assert fetched["article"] == 1
    assert max(fetched[part] for part in ("hall", "wing", "annex", "round")) < 60
    assert fetched.total() < 1_200
    assert max(titles["Shop"], sum(str(date.today().year + 1) in title for title in titles)) < 60  # noqa: DTZ011

    known = {visit.target for visit in site.visits()}
    crawled.run()
    assert len({visit.target for visit in site.visits()} - known) < 20


def test_real_pages_that_differ_only_in_a_number_are_no_trap(site):
    def record(visit):
        number = int(visit.values["id"])
        children = [f"?id={each}" for each in (2 * number, 2 * number + 1) if each <= 300]
        return page(f"Record {number}", *children, text=f"Filed on 3 May 2021 as number {number}.")

    site.pages = {"/": page("Home", "record?id=1"), "/record": record}
    crawled = Crawled(site)
    crawled.run()
    assert len(crawled.titles) == 301


@pytest.mark.parametrize(
    "other",
    [
        "http://www.Example.org:80/a/../café?b=2&a=1#top",
        "https://example.org/caf%c3%a9;jsessionid=0AB1?a=1&b=2&a=1",
        "https://example.org/(S(lit3py55t21z5v55vlm25s55))/caf%C3%A9?a=1&PHPSESSID=9f86d081&b=2&utm_medium=mail",
    ],
)
def test_the_addresses_of_one_page_have_one_key(other):
    assert address_of(other).key == address_of("https://example.org/caf%C3%A9?a=1&b=2").key


def test_filters_are_the_same_in_whichever_order_they_were_clicked():
    assert (
        address_of("http://a.example/?f[0]=x&f[1]=y").key == address_of("http://a.example/?f%5B0%5D=y&f%5B1%5D=x").key
    )


def test_what_only_looks_like_a_visits_id_is_kept():
    urls = ["/?session_id=4", "/?session_id=5", "/?sid=9f86d081884c7d65", "/?sid=2c26b46b68ffc68f", ":8080/", "/"]
    assert len({address_of(f"https://example.org{url}").key for url in urls}) == len(urls)
