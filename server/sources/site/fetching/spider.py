"""Takes tasks from a pipe, and answers each with its outcome."""

import asyncio
import logging
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from twisted.python.failure import Failure

from server.common.errors import Refusal
from server.outbound.scrapy_handler import GuardedHandler
from server.sources.robots import ROBOT
from server.sources.site.fetching import forms, sitemaps
from server.sources.site.fetching.manners import Forbidden, Halt, Manners
from server.sources.site.fetching.relaying import RELAYED, Relay, believed
from server.sources.site.fetching.replies import outcome_of
from server.sources.site.fetching.signing_in import Authorisation, sign_in
from server.sources.site.messages import AT_ONCE, Brief, Outcome, Task


class SiteSpider(Spider):
    name = "site"

    def __init__(self, brief: Brief, pipe: Connection, lines: list[Connection], **options: Any) -> None:
        super().__init__(**options)
        self._brief, self._pipe, self.lines = brief, pipe, lines
        self._sending = ThreadPoolExecutor(1)  # so that downloads go on while the crawl is busy

    async def start(self) -> AsyncIterator[Request]:
        refusal = await self._sign_in()
        while task := await asyncio.to_thread(self._pipe.recv):
            try:
                if refusal:
                    raise Halt(refusal)
                yield self._request(task)
            except (Halt, ValueError) as error:
                self._tell(_outcome_of_failure(task, error))

    async def _sign_in(self) -> str:
        try:
            if self._brief.credentials.form:
                await sign_in(self.crawler, self._brief.credentials)
        except (Refusal, IgnoreRequest) as refusal:
            return f"Signing in failed. {refusal}"
        return ""

    def _request(self, task: Task) -> Request:
        meta = {"task": task, "dont_redirect": True, "handle_httpstatus_all": True}  # the crawl judges each redirect
        return forms.request_for(
            task.url,
            task.form,
            self._answer,
            errback=self._fail,
            headers=task.version.conditions,
            meta=meta,
            dont_filter=True,
        )

    def _answer(self, reply: Response) -> Request | None:
        task = reply.meta["task"]
        try:
            outcome = outcome_of(task, reply)
        except Exception as error:  # one page harms no other
            outcome = Outcome(task.page, "unfit", f"It could not be read ({type(error).__name__}).")
        if sure := believed(outcome, reply.url) if RELAYED in reply.flags else outcome:
            self._tell(sure)
            return None
        return reply.request and reply.request.copy()

    def _fail(self, failure: Failure) -> None:
        self._tell(_outcome_of_failure(failure.request.meta["task"], failure.value))  # type: ignore[attr-defined]

    def _tell(self, outcome: Outcome) -> None:
        manners = self.crawler.get_downloader_middleware(Manners)
        assert manners
        named, manners.sitemaps = tuple(manners.sitemaps), []
        self._sending.submit(self._pipe.send, outcome._replace(sitemaps=named))


def _outcome_of_failure(task: Task, error: BaseException | None) -> Outcome:
    if isinstance(error, Forbidden):
        return Outcome(task.page, "forbidden", "Its robots.txt does not allow it.")
    if isinstance(error, Halt):
        return Outcome(task.page, "halt", str(error), rest_seconds=error.rest_seconds)
    return Outcome(task.page, "failed", str(error) if isinstance(error, Refusal) else "The reply could not be read.")


async def crawl(brief: Brief, pipe: Connection, lines: list[Connection]) -> None:
    logging.disable()  # Scrapy logs addresses, and every failure is told in an outcome
    await AsyncCrawlerRunner(_settings(brief)).crawl(SiteSpider, brief, pipe, lines)


def _settings(brief: Brief) -> dict[str, Any]:
    return {
        "START": brief.start,
        "TRUSTED_ADDRESS": brief.trusted,
        "CREDENTIALS": brief.credentials,
        "LEAST_DELAY": brief.delay,
        "TWISTED_REACTOR_ENABLED": False,
        "USER_AGENT": ROBOT,
        "DEFAULT_REQUEST_HEADERS": {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"},
        "CONCURRENT_REQUESTS": AT_ONCE,
        "CONCURRENT_REQUESTS_PER_DOMAIN": AT_ONCE,
        "DOWNLOAD_DELAY": 0,
        "DOWNLOAD_MAXSIZE": sitemaps.MOST_BYTES,
        "DOWNLOAD_HANDLERS": {
            **dict.fromkeys(("data", "file", "ftp", "s3")),  # a redirect or a form could name any of these
            **dict.fromkeys(("http", "https"), GuardedHandler),
        },
        # Manners comes late, so that a retry or a redirect waits its turn too.
        "DOWNLOADER_MIDDLEWARES": {Authorisation: 720, Manners: 800, Relay: 810},
        "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
        "SCHEDULER_START_MEMORY_QUEUE": None,
        "RETRY_TIMES": 1,
        "RETRY_HTTP_CODES": [500, 502, 503, 504],
        "REDIRECT_MAX_TIMES": 8,
        "METAREFRESH_ENABLED": False,
        "HTTPPROXY_ENABLED": False,
        "EXTENSIONS_BASE": {},  # among them are a telnet console and a remote control
    }
