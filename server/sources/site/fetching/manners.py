"""Downloader middleware: robots.txt, its Crawl-delay, and Retry-After."""

import asyncio
import time
from typing import Self
from urllib.parse import urljoin

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from server.common.errors import Refusal
from server.outbound.download import seconds_to_wait
from server.sources import robots
from server.sources.addresses import home_page
from server.sources.markup import web_url

LONGEST_DELAY = 120
LONGEST_PAUSE = 120  # a longer one ends the run, and the schedule takes it over
FIRST_PAUSE, MOST_PAUSES = 5, 3  # when a site says "too many requests" and not for how long
RULES_KEPT_SECONDS = 6 * 3_600


class Forbidden(IgnoreRequest):
    pass


class Halt(Refusal):
    def __init__(self, reason: str, rest_seconds: float = 0) -> None:
        super().__init__(reason)
        self.rest_seconds = rest_seconds


class Manners:
    """With any delay, requests go one at a time, and the delay counts from the end of the one before."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self.delay = crawler, crawler.settings.getfloat("LEAST_DELAY")
        self._rules: dict[str, robots.Rules | Refusal] = {}
        self._rules_expire = time.monotonic() + RULES_KEPT_SECONDS
        self._asking, self._turn = asyncio.Lock(), asyncio.Lock()
        self._not_before = 0.0
        self._halt: Halt | None = None
        self.sitemaps: list[str] = []

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        if not request.meta.get("is_no_crawl") and not (await self._rules_for(request.url)).allow(request.url):
            raise Forbidden
        if self.delay:
            await self._turn.acquire()
            request.meta["has_the_turn"] = True
        while not self._halt and (seconds := self._not_before - time.monotonic()) > 0:
            await asyncio.sleep(seconds)
        if self._halt:
            raise self._halt

    def process_response(self, request: Request, response: Response) -> Request | Response:
        asked = seconds_to_wait(str(response.headers.to_unicode_dict().get("Retry-After", "")))
        if not (response.status == 429 or (response.status == 503 and asked)):
            self._end_turn(request)
            return response
        pauses = request.meta.get("pauses", 0)
        seconds = asked or FIRST_PAUSE * 2**pauses
        self._not_before = max(self._not_before, time.monotonic() + seconds)
        self._end_turn(request)
        if seconds > LONGEST_PAUSE or pauses >= MOST_PAUSES:
            self._halt = Halt(f"The site answered with status {response.status}, and asked for a rest.", seconds)
            raise self._halt
        return request.replace(meta=request.meta | {"pauses": pauses + 1})

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._end_turn(request)

    def _end_turn(self, request: Request) -> None:
        self._not_before = max(self._not_before, time.monotonic() + self.delay)
        if request.meta.pop("has_the_turn", False):
            self._turn.release()

    async def _rules_for(self, url: str) -> robots.Rules:
        async with self._asking:
            if self._rules_expire < time.monotonic():
                self._rules, self._rules_expire = {}, time.monotonic() + RULES_KEPT_SECONDS
            if (site := home_page(url)) not in self._rules:
                try:
                    self._rules[site] = await self._ask(site)
                except Refusal as refusal:
                    self._rules[site] = refusal
            if isinstance(rules := self._rules[site], Refusal):
                raise rules.with_traceback(None)
            return rules

    async def _ask(self, site: str) -> robots.Rules:
        assert self._crawler.engine
        request = Request(urljoin(site, robots.PATH), NO_CALLBACK, meta={"is_no_crawl": True})
        try:
            reply = await self._crawler.engine.download_async(request)
        except IgnoreRequest:  # it redirects without end, which counts as missing
            return robots.Rules("")
        if (rules := robots.rules_in(reply.status, reply.body)) is None:
            raise Refusal(f"Its robots.txt answered with status {reply.status}, so nothing may be fetched for now.")
        if rules.delay > LONGEST_DELAY:
            raise Refusal(f"Its robots.txt asks for more than the limit of {LONGEST_DELAY} s between pages.")
        self.delay = max(self.delay, rules.delay)
        self._not_before = max(self._not_before, time.monotonic() + self.delay)
        self.sitemaps += filter(None, (web_url(each, site) for each in rules.sitemaps))
        return rules
