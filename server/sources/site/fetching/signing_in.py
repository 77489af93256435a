"""Uses the operator's credentials, on the site's own host and nowhere else."""

import asyncio
import re
from typing import Self
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse
from scrapy.http.request import NO_CALLBACK
from w3lib.http import basic_auth_header

from server.common.errors import Refusal
from server.outbound.download import REDIRECTS
from server.sources.addresses import is_same_host
from server.sources.site.fetching import forms
from server.sources.site.fetching.manners import Halt
from server.sources.site.messages import Credentials

MOST_SIGN_INS_FOR_A_PAGE = 3
_WAY_IN = re.compile(r"\b(log[-_]?[io]n|sign[-_]?in|sso|o?auth\w*|anmeld\w*|connexion)\b", re.I)


class Authorisation:
    """Downloader middleware. The header is decided anew at each redirect, and a session that ends is begun again."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._start = crawler, crawler.settings["START"]
        self._credentials: Credentials = crawler.settings["CREDENTIALS"]
        user, password, form, self._header = self._credentials
        if password and not form:
            self._header = f"Authorization: {basic_auth_header(user, password, encoding='utf-8').decode()}"
        self._signing_in, self._session = asyncio.Lock(), 0

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if not any(self._credentials) or request.meta.get("is_no_crawl") or not self._is_turned_away(request, response):
            return response
        tries = request.meta.get("sign_ins", 0)
        if not self._credentials.form or tries >= MOST_SIGN_INS_FOR_A_PAGE:
            raise Refusal("The site asks to be signed in to, in spite of the credentials.")
        async with self._signing_in:
            if request.meta["session"] == self._session:
                self._session += 1
                await sign_in(self._crawler, self._credentials)
        return request.replace(meta=request.meta | {"sign_ins": tries + 1})

    def _is_turned_away(self, request: Request, response: Response) -> bool:
        if self._leads_in(request.url):
            return False
        if response.status in REDIRECTS:
            return self._leads_in(response.urljoin((response.headers.get("Location") or b"").decode("latin-1")))
        return response.status == 401

    def _leads_in(self, url: str) -> bool:
        form, path = self._credentials.form, urlsplit(url).path
        return bool(_WAY_IN.search(path)) or url == form or (len(path) > 1 and form.endswith(path))

    def process_request(self, request: Request) -> None:
        request.meta["session"] = self._session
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
        raise Halt("The site did not accept the name and password.")  # more tries would lock the account
