"""Downloader middleware: offers each page to the crawl's helper, within the turn that `Manners` has given it."""

import asyncio
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse

from server.sources.addresses import is_same_host
from server.sources.site.fetching.manners import Manners
from server.sources.site.messages import Outcome, Relayed, Task

RELAYED, _OFFERED = "relayed", "was_offered"


class Relay:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._idle: list[Connection] = crawler.spider.lines  # type: ignore[union-attr]

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> HtmlResponse | None:
        task: Task | None = request.meta.get("task")
        if not (self._idle and task and task.form is None and not task.is_a_sitemap) or request.meta.get(_OFFERED):
            return None
        request.meta[_OFFERED] = True
        line = self._idle.pop()
        relayed = await asyncio.to_thread(_ask, line, request.url, task)
        self._idle.append(line)
        if relayed and relayed.status:
            return HtmlResponse(request.url, relayed.status, relayed.headers, relayed.body, flags=[RELAYED])
        if relayed:
            manners = self._crawler.get_downloader_middleware(Manners)
            assert manners
            await asyncio.sleep(manners.delay)
        return None


def believed(outcome: Outcome, url: str) -> Outcome | None:
    """Of a relayed reply. None if the crawl must see for itself: a helper removes no page and has no form sent."""
    is_plain = bool(outcome.markup) and all(link.form is None for link in outcome.links)
    feeds = tuple(each for each in outcome.feeds if is_same_host(each, url))  # they would become sources
    return outcome._replace(feeds=feeds) if is_plain or outcome.verdict == "unchanged" else None


def _ask(line: Connection, url: str, task: Task) -> Relayed | None:
    with suppress(EOFError, OSError):  # a helper that fails is done without
        line.send((url, task.version))
        relayed: Relayed | None = line.recv()
        return relayed
    return None
