"""Downloader middleware: offers each page to the crawl's helper, within the turn that `Manners` has given it."""

import asyncio
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse

from server.sources.site.fetching.manners import Manners
from server.sources.site.messages import Relayed, Task


class Relay:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._idle: list[Connection] = crawler.spider.lines  # type: ignore[union-attr]

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> HtmlResponse | None:
        task: Task | None = request.meta.get("task")
        if not (self._idle and task and task.form is None and not task.is_a_sitemap):
            return None
        line = self._idle.pop()
        relayed = await asyncio.to_thread(_ask, line, request.url, task)
        self._idle.append(line)
        if relayed and relayed.status:
            return HtmlResponse(request.url, relayed.status, relayed.headers, relayed.body)
        if relayed:
            manners = self._crawler.get_downloader_middleware(Manners)
            assert manners
            await asyncio.sleep(manners.delay)
        return None


def _ask(line: Connection, url: str, task: Task) -> Relayed | None:
    with suppress(EOFError, OSError):  # a helper that fails is done without
        line.send((url, task.version))
        relayed: Relayed | None = line.recv()
        return relayed
    return None
