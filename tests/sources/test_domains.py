from unittest import mock

import pytest
from scrapy import Request
from scrapy.downloadermiddlewares import cookies
from scrapy.http import Response

from server.common.progress import SILENT
from server.sources import domains
from server.sources.extraction.sites import Site
from server.sources.feeds import linked, reading
from server.sources.site.fetching.process import keep_cookies_offline
from tests.support.feeds import alert, info, item, rss


@pytest.mark.parametrize(
    ("index", "warning", "is_followed"),
    [
        ("alerts.weather.gov", "api.weather.gov", True),
        ("www.bom.gov.au", "bom.gov.au.", True),
        ("feeds.office.lan", "cap.office.lan", True),
        ("weather", "weather", True),
        ("[2001:db8::a]", "[2001:db8::a]", True),
        ("www.bom.gov.au", "www.ato.gov.au", False),
        ("ours.co.uk", "theirs.co.uk", False),
        ("ours.github.io", "theirs.github.io", False),
        ("s3.amazonaws.com", "theirs.s3.amazonaws.com", False),
        ("ours.lan", "theirs.lan", False),
        ("192.0.2.1", "198.51.2.1", False),
    ],
)
def test_an_index_speaks_for_its_registered_domain_only(index, warning, is_followed):
    url = f"https://{index}/index.xml"
    document = reading.read(rss(item("Flood", f"<link>https://{warning}/1.cap</link>")).encode(), url)
    with mock.patch.object(linked, "fetch", return_value=alert("1", info()).encode()):
        linked.follow_links(document, url, "", {}, SILENT)
    assert [message.id for message in document.messages] == ["1"] * is_followed


@pytest.mark.parametrize("host", ["kb.example", "kb.com.au", "kb.blogspot.com"])
def test_a_site_is_not_named_after_its_public_suffix(host):
    assert Site(f"https://{host}/", "", "", "Kerry's Bakery").is_called_just("KB")


def test_cookies_are_judged_by_the_list_in_the_package(monkeypatch):
    monkeypatch.setattr(cookies, "_split_domain", None)
    domains.splitter.cache_clear()
    keep_cookies_offline()
    middleware, request = cookies.CookiesMiddleware(), Request("https://www.ours.co.uk/")
    given = {"Set-Cookie": ["own=1; Domain=ours.co.uk", "everybodys=1; Domain=co.uk"]}
    with mock.patch("requests.Session.send") as download:
        middleware.process_response(request, Response(request.url, headers=given))
    middleware.process_request(request)
    assert (request.headers["Cookie"], download.called) == (b"own=1", False)
