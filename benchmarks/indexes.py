"""The embedded index beside OpenSearch: their answers, their speed and their size.

HEREABOUTS_OPENSEARCH_URL names the cluster. The indexes that this makes there are deleted afterwards.
"""

import os
import random
import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from unittest import mock

import httpx
import numpy as np

from benchmarks import generated_pages
from benchmarks.checks import needs
from benchmarks.cranfield import cranfield
from benchmarks.figures import Figure
from benchmarks.in_process import figures_of, print_figures, store
from benchmarks.relevance import relevance
from benchmarks.running import LIECHTENSTEIN, run
from benchmarks.scale import SMALL, loaded
from server.catalog.records import Record

if TYPE_CHECKING:
    from server.search.query import Request

SETTING = "HEREABOUTS_OPENSEARCH_URL"
PAGES = 10_000
SEARCHES, WARM_UP = 300, 300


def quality(folder: Path) -> Iterator[Figure]:
    """The relevance and Cranfield benchmarks on both."""

    def percentages() -> dict[str, float]:
        return {each.title: each.value for each in (*relevance(folder), *cranfield(folder)) if each.unit == "%"}

    with mock.patch.dict(os.environ, {SETTING: ""}):
        embedded = percentages()
    for catalogue in folder.glob("*/catalogue.sqlite"):
        run(catalogue.parent, "reindex")
    differences = [abs(value - embedded[title]) for title, value in percentages().items()]
    yield Figure(f"Of {len(differences)} figures for relevance, differ", sum(map(bool, differences)), "")
    yield Figure("The largest difference", max(differences), "points", 1)


def liechtenstein(folder: Path) -> Iterator[Figure]:
    needs(LIECHTENSTEIN)
    run(folder / "data", "load", LIECHTENSTEIN)
    return figures_of("benchmarks.indexes", folder / "data")


def places(folder: Path) -> Iterator[Figure]:
    data = yield from loaded(folder, SMALL)
    yield from figures_of("benchmarks.indexes", data)


def pages(folder: Path) -> Iterator[Figure]:
    """An empty data folder is filled with generated pages."""
    return figures_of("benchmarks.indexes", folder / "data")


def _questions(records: list[Record], chance: random.Random) -> Iterator["Request"]:
    """Made from the names of some records, and asked from where others are."""
    from server.search.query import Request

    positions = [record.locations[0].point for record in records if record.locations]
    while True:
        record = chance.choice(records)
        name, slip = record.name, chance.randrange(len(record.name))
        texts = {"name": name, "slip": name[:slip] + name[slip + 1 :] or name, "typing": name[: slip + 1]}
        texts["word or kind"] = chance.choice(
            [name.split()[0], *(each.rpartition("/")[2] for each in record.categories)]
        )
        for sort, text in texts.items():
            near, at = chance.choice(positions), generated_pages.NOW
            yield Request(text=text, near=near, limit=10, unfinished=sort == "typing", at=at)


@contextmanager
def _cost(title: str, count: int, figures: list[Figure]) -> Iterator[None]:
    """In the processor's time, which a busy machine disturbs far less than the clock's."""
    own, theirs = time.process_time(), _seconds_in_opensearch()
    yield
    figures.append(Figure(f"{title}, our CPU time", 1000 * (time.process_time() - own) / count, "ms"))
    if theirs:
        figures.append(Figure(f"{title}, its CPU time", 1000 * (_seconds_in_opensearch() - theirs) / count, "ms"))


def _seconds_in_opensearch() -> float:
    from django.conf import settings

    if not (urls := settings.OPENSEARCH_URLS):
        return 0
    time.sleep(1)  # for which it keeps these numbers
    nodes = httpx.get(f"{urls[0]}/_nodes/stats/process", timeout=None, trust_env=False).json()["nodes"].values()
    return float(sum(node["process"]["cpu"]["total_in_millis"] for node in nodes)) / 1000


def _searches(requests: Iterable["Request"], answers: list[list[int]]) -> Iterator[float]:
    from server.accounts.viewers import Viewer
    from server.search.engine import search

    for request in requests:
        started = time.perf_counter()
        answers.append([result.match.entry.id for result in search(request, Viewer.ANONYMOUS).results])
        yield 1000 * (time.perf_counter() - started)


def _bytes_in_opensearch(url: str) -> float:
    from server.index import ledger

    with httpx.Client(base_url=f"{url}/{ledger.read().generation}/", timeout=None, trust_env=False) as client:
        client.post("_flush").raise_for_status()
        return float(client.get("_stats/store").json()["_all"]["primaries"]["store"]["size_in_bytes"])


def measure(urls: list[str]) -> Iterator[Figure]:
    from django.conf import settings
    from django.test import override_settings

    from server.catalog import reading
    from server.catalog.models import Resource
    from server.index import indexer

    if not Resource.objects.exists():
        store("pages", map(generated_pages.page, range(PAGES)))
    count = Resource.objects.count()
    records = [entry.record for page in reading.all_entries(100) for entry in page[:5] if entry.record.name.strip()]
    answers: dict[str, list[list[int]]] = {"Embedded": [], "OpenSearch": []}
    for title, setting in zip(answers, (list[str](), urls), strict=True):
        with override_settings(OPENSEARCH_URLS=setting):
            with _cost(f"{title}: indexing one", count, figures := list[Figure]()):
                started = time.perf_counter()
                indexer.rebuild()
                yield Figure(f"{title}: indexing {count:,}", count / (time.perf_counter() - started), "/s")
            on_disk = sum(file.stat().st_size for file in settings.DATA_FOLDER.glob("index/*.sqlite"))
            yield Figure(f"{title}: size of one", (_bytes_in_opensearch(urls[0]) if setting else on_disk) / count, "B")
            questions = _questions(records, random.Random(1))
            yield Figure(
                f"{title}: slowest while warming up", max(_searches(islice(questions, WARM_UP), answers[title])), "ms"
            )
            with _cost(f"{title}: a search", SEARCHES, figures):
                times = list(_searches(islice(questions, SEARCHES), answers[title]))
            yield from (
                Figure(f"{title}: search, p{each}", float(np.percentile(times, each)), "ms") for each in (50, 99)
            )
            yield from figures
    same = [ours == theirs for ours, theirs in zip(*answers.values(), strict=True)]
    yield Figure("The same first ten, in the same order", 100 * float(np.mean(same)), "%")


@contextmanager
def _folder_in(parent: Path, url: str) -> Iterator[Path]:
    """For data folders, whose indexes go with it."""
    with tempfile.TemporaryDirectory(dir=parent) as name:
        try:
            yield Path(name)
        finally:
            for catalogue in Path(name).glob("*/catalogue.sqlite"):
                with closing(sqlite3.connect(catalogue)) as database:
                    for (generation,) in database.execute("SELECT generation FROM index_ledger WHERE generation != ''"):
                        httpx.delete(f"{url}/{generation}", timeout=None, trust_env=False)


def indexes(folder: Path) -> Iterator[Figure]:
    if not (url := os.environ.get(SETTING, "").split(",")[0].rstrip("/")):
        print(f"The benchmark `indexes` is left out, as {SETTING} is not set.", file=sys.stderr)
        return
    for part in (liechtenstein, places, pages, quality):
        with _folder_in(folder, url) as own:
            yield from (each._replace(title=f"{part.__name__}: {each.title}") for each in part(own))


if __name__ == "__main__":
    print_figures(partial(measure, [url.rstrip("/") for url in os.environ.pop(SETTING).split(",")]))
