"""Uses the operator's credentials, on the site's own host and nowhere else."""

from typing import Self
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import TextResponse
from scrapy.http.request import NO_CALLBACK
from w3lib.http import basic_auth_header

from server.common.errors import Refusal
from server.sources.addresses import is_same_host
from server.sources.site.fetching import forms
from server.sources.site.messages import Credentials


class Authorisation:
    """Downloader middleware. The header is decided anew at each redirect."""

    def __init__(self, start: str, credentials: Credentials) -> None:
        self._start, self._header = start, credentials.header
        if credentials.password and not credentials.form:
            self._header = f"Authorization: {basic_auth_header(*credentials[:2], encoding='utf-8').decode()}"

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings["START"], crawler.settings["CREDENTIALS"])

    def process_request(self, request: Request) -> None:
        name, _, value = self._header.partition(":")
        if name and is_same_host(request.url, self._start):
            request.headers[name] = value.strip()
        elif name:
            request.headers.pop(name, None)


async def sign_in(crawler: Crawler, credentials: Credentials) -> None:
    """Through the site's form. Scrapy keeps the cookie that comes of it."""
    assert crawler.engine
    meta = {"is_no_crawl": True}  # the operator asked for it, and robots.txt usually rules out that page
    page = await crawler.engine.download_async(Request(credentials.form, NO_CALLBACK, meta=meta))
    filled = forms.for_signing_in(page.text, page.url, credentials) if isinstance(page, TextResponse) else None
    if filled is None:
        raise Refusal(f"There is no form with a password at {credentials.form}.")
    if not is_same_host(filled.url, credentials.form):
        raise Refusal(f"The form would send the password to {urlsplit(filled.url).netloc}, which you did not name.")
    request = forms.request_for(filled.url, filled.form, NO_CALLBACK, meta=meta | {"dont_redirect": True})
    request.headers["Referer"] = page.url
    reply = await crawler.engine.download_async(request)
    if location := reply.headers.get("Location"):  # followed by hand, as a 307 would pass the password on
        reply = await crawler.engine.download_async(Request(reply.urljoin(location.decode()), NO_CALLBACK, meta=meta))
    if reply.status >= 400 or (isinstance(reply, TextResponse) and forms.for_signing_in(reply.text, "", credentials)):
        raise Refusal("The site did not accept the name and password.")
