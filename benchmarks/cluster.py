"""What a place, a position and a subscription cost in PostgreSQL and in each process."""

import asyncio
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any
from unittest import mock

import aiohttp
import numpy as np
import psutil
import psycopg
import uvloop

from benchmarks import population
from benchmarks.alerts import Run, populate
from benchmarks.checks import needs
from benchmarks.figures import Figure
from benchmarks.peers import postgres
from benchmarks.peers.hosting import LOOPBACK, free_port, program, server
from benchmarks.running import COMMAND, LIECHTENSTEIN, environment, run, serving

SINGLES = 5_000
BATCHES, BATCH_SIZE = 1_000, 100
SUBSCRIPTIONS = population.RESIDENTS + population.FENCES


class Store:
    def __init__(self, database: psycopg.Connection) -> None:
        self.database = database

    def number(self, query: str) -> float:
        return float(self.database.execute(query).fetchall()[0][0])

    def count(self, table: str) -> float:
        return self.number(f"SELECT count(*) FROM {table}")

    def bytes_a_row(self, table: str) -> float:
        """With its indexes."""
        return self.number(f"SELECT pg_total_relation_size('{table}')") / self.count(table)

    def logged(self) -> float:
        return self.number("SELECT pg_current_wal_lsn() - '0/0'")


class RunOnPostgres(Run):
    store: Store

    def _connect(self) -> Any:
        return nullcontext(self.store.database)


def _children_called(word: str) -> list[psutil.Process]:
    return [each for each in psutil.Process().children() if word in " ".join(each.cmdline()[:3])]


def _seconds_of(word: str) -> float:
    """The processor time of this benchmark's processes that have the word in their command, and of their children."""
    family = (each for parent in _children_called(word) for each in (parent, *parent.children(recursive=True)))
    return sum(sum(each.cpu_times()[:4]) for each in family)


@contextmanager
def _costs(title: str, count: int, store: Store, figures: list[Figure]) -> Iterator[None]:
    parts = {"web": "hereabouts serve", "workers": "hereabouts worker", "PostgreSQL": "postgres", "Redis": "redis"}
    before, logged = {part: _seconds_of(word) for part, word in parts.items()}, store.logged()
    yield
    for part, word in parts.items():
        figures.append(Figure(f"{title}: CPU in {part}", 1e6 * (_seconds_of(word) - before[part]) / count, "µs"))
    figures.append(Figure(f"{title}: PostgreSQL's log", (store.logged() - logged) / count, "B"))


@contextmanager
def _worker(data: Path) -> Iterator[psutil.Process]:
    with psutil.Popen([COMMAND, "worker"], env=environment(data), stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            while process.cpu_percent(interval=2) > 10:  # until it has loaded the subscriptions
                pass
            yield process
        finally:
            process.terminate()


async def _positions(data: Path, address: str, tokens: dict[str, Any], store: Store) -> list[Figure]:
    figures: list[Figure] = []
    async with aiohttp.ClientSession(address, raise_for_status=True) as http:
        fleet = RunOnPostgres(data, http, tokens)
        fleet.store = store
        await fleet.throughput(population.DEVICES, 1)
        figures.append(Figure("Single positions, stored and decided", await fleet.throughput(SINGLES, 1), "/s"))
        # A busy cluster decides full batches, so for the costs the workers wait until all has been sent.
        for title, requests, size in (
            ("A single position", SINGLES, 1),
            ("One in a batch of 100", BATCHES, BATCH_SIZE),
        ):
            messages, workers = fleet.messages(requests, size), _children_called("hereabouts worker")
            await asyncio.sleep(1)  # so that none is stopped inside a transaction
            with _costs(title, requests * size, store, figures):
                for worker in workers:
                    worker.suspend()
                await fleet.send(messages, size)
                for worker in workers:
                    worker.resume()
                await fleet.until_decided()
        await asyncio.sleep(1)
        figures.append(Figure("Position to websocket, p99", float(np.percentile(await fleet.latencies(), 99)), "ms"))
    return figures


def _measure(data: Path, store: Store) -> Iterator[Figure]:
    seconds, started = _seconds_of("postgres"), time.perf_counter()
    run(data, "load", LIECHTENSTEIN)
    places = store.count("catalog_resource")
    yield Figure(f"Loading Liechtenstein's {places:,.0f} resources", time.perf_counter() - started, "s")
    yield Figure("A place: CPU in PostgreSQL", 1e6 * (_seconds_of("postgres") - seconds) / places, "µs")
    yield Figure("A place: its row", store.bytes_a_row("catalog_resource"), "B")
    for folder in ("tiles", "extracts"):
        size = store.number(f"SELECT sum(size) FROM storage_storedfile WHERE name ^@ '{folder}/'")
        yield Figure(f"A place: its share of the {folder}", size / places, "B")
    with _worker(data) as worker:
        idle = worker.memory_info().rss
    tokens = json.loads(populate(data))
    store.database.execute("ANALYZE")
    with _worker(data) as worker, _worker(data), serving(data, "--web-only") as address:
        yield Figure("A worker's memory, idle", idle / 1e6, "MB")
        yield Figure("A subscription: memory in each worker", (worker.memory_info().rss - idle) / SUBSCRIPTIONS, "B")
        yield from uvloop.run(_positions(data, address, tokens, store))
        yield Figure("Connections to PostgreSQL", store.count("pg_stat_activity WHERE datname = 'postgres'") - 1, "")
    for title, table in (("A position", "tracking_position"), ("An alert", "alerts_alert")):
        yield Figure(f"{title}: its row", store.bytes_a_row(table), "B")


def cluster(folder: Path) -> Iterator[Figure]:
    needs(LIECHTENSTEIN)
    with ExitStack() as stack:
        own, redis_port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        port = stack.enter_context(postgres.running(own / "store", fsync="on"))
        redis = [program("redis-server", "redis-server"), "--bind", LOOPBACK, "--port", str(redis_port), "--save", ""]
        stack.enter_context(server(redis, lambda: "Ready" in (own / "redis.log").read_text(), own / "redis.log"))
        url = f"postgresql://{postgres.USER}@{LOOPBACK}:{port}/postgres"
        settings = {"HEREABOUTS_DATABASE_URL": url, "HEREABOUTS_REDIS_URL": f"redis://{LOOPBACK}:{redis_port}"}
        stack.enter_context(mock.patch.dict(os.environ, settings))
        yield from _measure(own / "data", Store(stack.enter_context(psycopg.connect(url, autocommit=True))))
