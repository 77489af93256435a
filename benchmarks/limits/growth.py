"""CPU time and memory at one size and at ten times that, each kind of input in a process of its own."""

import ctypes
import gc
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import count
from typing import Any

import msgspec
from django.conf import settings
from django.core.management import call_command
from django.db import connections
from django.test import Client

from benchmarks.figures import Figure
from benchmarks.in_process import print_figures
from benchmarks.limits import cap, inputs
from server.config.processes import spare_the_collector

ABOUT_TEN = 12
LEAST_MEGABYTES = 2  # below which the allocator's steps are all that is measured
LEAST_SECONDS, MOST_REPEATS = 1.5, 5

Work = Callable[[], object]
_numbers = count()


@cache
def _client() -> Client:
    from server.accounts import tokens, users
    from server.accounts.models import TokenKind

    secret = tokens.issue(users.create(f"user{os.getpid()}", official=True).pk, TokenKind.API, "Benchmark")[1]
    return Client(headers={"host": "localhost", "authorization": f"Bearer {secret}"})


def _call(path: str, body: Any = None) -> Work:
    content = body.encode() if isinstance(body, str) else msgspec.json.encode(body) if body else b""

    def call() -> Any:
        reply = _client().generic("POST" if body else "GET", f"/api/v1/{path}", content, "application/json")
        assert reply.status_code < 300, reply.content
        return reply

    return call


def _device() -> int:
    return int(_client().post("/api/v1/devices", {"name": "Van"}, "application/json").json()["id"])


def _fence(**area: Any) -> Work:
    return _call("subscriptions", {"on": "enter", "device": _device(), **area})


def _load(ending: str, text: str) -> Work:
    (path := settings.DATA_FOLDER.with_name(f"{os.getpid()}-{next(_numbers)}.{ending}")).write_text(text)
    return partial(call_command, "load", str(path))


def _page(markup: str) -> Work:
    from server.catalog.models import Source
    from server.sources.extraction.extractor import Extractor
    from server.sources.feeds.choices import Home
    from server.sources.markup import parse_html
    from server.sources.site.fetching import web_pages

    url = "https://example.org/"
    extractor = Extractor(Source.objects.get_or_create(name="site", type="site", address=url)[0], Home())

    def read() -> None:
        assert web_pages.read(url, markup, url, set()).item
        assert extractor.records(parse_html(markup), url, "en")

    return read


def _document(paragraphs: int) -> Work:
    from server.sources.site.fetching import documents

    return partial(documents.read, inputs.document(paragraphs), "https://example.org/minutes.docx")


# The larger size, and what prepares the work for a size.
KINDS: dict[str, tuple[int, Callable[[int], Work]]] = {
    "positions in a batch": (10_000, lambda size: _call(f"positions?device={_device()}", inputs.positions(size))),
    "points of a GPX file": (100_000, lambda size: _call(f"devices/{_device()}/import", inputs.gpx(size))),
    "vertices of a fence": (300_000, lambda size: _fence(area=inputs.coast(size))),
    "vertices, widened by 1 km": (50_000, lambda size: _fence(area=inputs.coast(size), radius=1_000)),
    "areas of a subscription": (5_000, lambda size: _fence(areas=inputs.circles(size))),
    "words of a query": (40, lambda size: _call(f"search?lat=60.17&lon=24.94&q={inputs.query(size)}")),
    "characters to geoparse": (50_000, lambda size: _call("geoparse", {"text": inputs.prose(size)})),
    "characters of a page being read": (50_000, lambda size: _call("related", {"text": inputs.prose(size)})),
    "firms on a web page": (1_000, lambda size: _page(inputs.page(size))),
    "cells on a web page": (8_000, lambda size: _page(inputs.grid(size))),
    "paragraphs of a document": (1_000, _document),
    "entries of a feed": (500, lambda size: _load("rss", inputs.feed(size))),
    "rows of a CSV file": (20_000, lambda size: _load("csv", inputs.table(size))),
}


def _costs(kind: str) -> list[tuple[float, float]]:
    """The median seconds and the most megabytes, at both sizes."""
    cap.cap_memory()
    for output in (1, 2):  # a load reports on itself
        os.dup2(os.open(os.devnull, os.O_WRONLY), output)
    largest, prepared = KINDS[kind]
    prepared(max(largest // 100, 4))()
    spare_the_collector()
    costs = []
    for size in (largest // 10, largest):
        runs = [_cost_of(prepared(size))]
        while sum(seconds for seconds, _ in runs) < LEAST_SECONDS and len(runs) < MOST_REPEATS:
            runs.append(_cost_of(prepared(size)))
        seconds, megabytes = zip(*runs, strict=True)
        costs.append((statistics.median(seconds), max(megabytes)))
    return costs


def _cost_of(work: Work) -> tuple[float, float]:
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or memory that earlier work has freed would not count
    idle, began = cap.forget_peak(os.getpid()), time.process_time()
    work()
    return time.process_time() - began, cap.peak_of(os.getpid()) - idle


def measure() -> Iterator[Figure]:
    connections.close_all()
    for kind, (largest, _) in KINDS.items():
        with multiprocessing.get_context("fork").Pool(1) as pool:
            small, large = pool.apply_async(_costs, [kind]).get(cap.SECONDS)
        title = f"{largest:,} {kind}"
        yield Figure(f"{title}: CPU", large[0], "s")
        yield Figure(f"{title}: memory", large[1], "MB")
        yield Figure(f"{title}: CPU, to a tenth's", large[0] / small[0], "times", ABOUT_TEN)
        yield Figure(f"{title}: memory, to a tenth's", large[1] / max(small[1], LEAST_MEGABYTES), "times", ABOUT_TEN)


if __name__ == "__main__":
    print_figures(measure)
