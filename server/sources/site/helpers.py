"""Lets somebody else download some of a crawl's pages. The crawl still decides what and when, and reads them."""

import multiprocessing
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from typing import Any

from django.db import connection

from server.catalog.models import Source
from server.outbound.download import Version
from server.sources.signals import help_wanted
from server.sources.site.messages import AT_ONCE, Relayed

Helper = Callable[[str, Version], Relayed | None]  # None leaves the page to the crawl. Several threads call it


def helper_for(source: Source) -> Helper | None:
    """Nobody else gets to see a site that signs in."""
    offers: list[tuple[Any, Any]] = [] if source.credentials else help_wanted.send(source)
    return next((helper for _, helper in offers if helper), None)


def lines_to(helper: Helper) -> list[Connection]:
    """For the fetching process, which has neither the database nor this node's key. Closing one ends its thread."""
    pipes = [multiprocessing.Pipe() for _ in range(AT_ONCE)]
    for ours, _ in pipes:
        threading.Thread(target=_answer, args=(ours, helper), daemon=True).start()
    return [theirs for _, theirs in pipes]


def _answer(line: Connection, helper: Helper) -> None:
    with line, closing(connection), suppress(EOFError, OSError):
        while True:
            line.send(helper(*line.recv()))
