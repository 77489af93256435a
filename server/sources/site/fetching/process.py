"""Starts the fetching process, which keeps a file that hangs or crashes its reader away from everything else."""

import asyncio
import multiprocessing
import resource
import warnings
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection

from django.conf import settings

from server.common.processes import answer_to_parent
from server.sources.domains import splitter
from server.sources.site.messages import Brief, Outcome, Task

MOST_BYTES = 2_000_000_000


class Crashed(Exception):
    pass


class Fetcher:
    def __init__(self, brief: Brief, lines: Sequence[Connection] = ()) -> None:
        """`lines` lead to a helper, and become the process's own."""
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_fetch, args=(brief, theirs, list(lines)), daemon=True)
        self._process.start()
        for each in (theirs, *lines):
            each.close()

    def ask(self, task: Task) -> None:
        with suppress(OSError):  # the next outcome tells
            self._pipe.send(task)

    def outcome(self, seconds: float) -> Outcome | None:
        try:
            return self._pipe.recv() if self._pipe.poll(seconds) else None
        except (EOFError, OSError) as error:
            raise Crashed from error

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


def keep_cookies_offline() -> None:
    """At the first cookie, Scrapy would download the Public Suffix List, past `outbound`. It has no setting for it."""
    from scrapy.downloadermiddlewares import cookies

    cookies._split_domain = splitter()


def _fetch(brief: Brief, pipe: Connection, lines: list[Connection]) -> None:
    answer_to_parent()
    warnings.simplefilter("ignore")  # of libraries about other people's files
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    settings.PRIVATE_HOSTS = brief.private_hosts
    keep_cookies_offline()
    from server.sources.site.fetching.spider import crawl

    asyncio.run(crawl(brief, pipe, lines))
