"""Searches, positions, sockets, loads and crawls, all at once and for long. SOAK_MINUTES shortens it."""

import multiprocessing
import os
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, cast
from urllib.parse import urlencode

import numpy as np
import osmium
import psutil

from benchmarks.checks import needs
from benchmarks.client import Connection
from benchmarks.figures import Figure
from benchmarks.neighbour import SUBJECTS, Neighbour
from benchmarks.running import LIECHTENSTEIN
from benchmarks.supervised import Server
from benchmarks.traffic import DEPOT, Traffic
from benchmarks.typing_errors import with_a_slip

MINUTES = 20
SEARCHES_A_SECOND, SEARCHERS = 40, 8
WARMING_SECONDS, IDLE_SECONDS = 30, 120
VANS, SOCKETS, PAGES = 20, 20, 200
CRAWL_DELAY = "0.05"
RENAMED_SHARE = 0.1
SAMPLE_SECONDS, PROGRESS_SECONDS = 2, 30
KINDS = ("cafe", "restaurant open now", "bus stop", "supermarket", "playground", "hotel", "atm", "pharmacy in Schaan")
NEEDS = ("buy bread", "fix a flat tyre", "somewhere to swim", "post a letter", "get a haircut")


class Usage(NamedTuple):
    """Of all the server's processes together."""

    megabytes: float
    open_files: int
    log_megabytes: float  # of the write-ahead logs


def soak(folder: Path) -> Iterator[Figure]:
    needs(LIECHTENSTEIN)
    with tempfile.TemporaryDirectory(dir=folder) as name, Neighbour(PAGES) as neighbour:
        server = Server(Path(name, "data"), folder / "soak.log", HEREABOUTS_CRAWL_DELAY=CRAWL_DELAY)
        print("Loading Liechtenstein and a site…", file=sys.stderr)
        extracts = [_renamed(LIECHTENSTEIN, Path(name, "renamed.osm.pbf")), LIECHTENSTEIN]
        server.run("load", LIECHTENSTEIN, "--name=region")
        server.run("load", neighbour.url, "--name=site", "--type=site", "--visibility=public")
        try:
            server.start()
            yield from _measure(server, neighbour, extracts, 60 * float(os.environ.get("SOAK_MINUTES", MINUTES)))
        finally:
            server.stop()


def _measure(server: Server, neighbour: Neighbour, extracts: list[Path], seconds: float) -> Iterator[Figure]:
    traffic, places = Traffic(server, neighbour, vans=VANS, sockets=SOCKETS), _places(server)
    runs, ended, versions = Counter[str](), threading.Event(), cycle(extracts)

    def keep_running(title: str, command: Callable[[], Sequence[str | Path]]) -> None:
        while not ended.is_set():
            succeeded, said = server.attempt(*command())
            if has_failed := not succeeded or "Traceback" in said or " 0 changed" in said:
                print(said, file=sys.stderr)
            runs["failed" if has_failed else title] += 1

    def crawl() -> Sequence[str]:
        neighbour.change()
        return "source", "run", "site"

    # The searches are timed in a process of their own, which the other clients' threads cannot hold up.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as timer, ThreadPoolExecutor() as threads:
        print("Searching an idle server…", file=sys.stderr)
        timer.submit(_search, server.address, _paths(places, min(WARMING_SECONDS, seconds / 4), seed=0)).result()
        idle = timer.submit(_search, server.address, _paths(places, min(IDLE_SECONDS, seconds / 2), seed=1)).result()
        traffic.start()
        searching = timer.submit(_search, server.address, _paths(places, seconds, seed=2))
        commands = [
            threads.submit(keep_running, "loads", lambda: ("load", next(versions), "--name=region")),
            threads.submit(keep_running, "crawls", crawl),
        ]
        usages, started = list[Usage](), time.monotonic()
        try:
            while wait([searching], SAMPLE_SECONDS).not_done:
                usages.append(now := _usage_of(server))
                if len(usages) % (PROGRESS_SECONDS // SAMPLE_SECONDS) == 0:
                    print(
                        f"{(time.monotonic() - started) / 60:4.1f} of {seconds / 60:g} min: {now.megabytes:.0f} MB,"
                        f" {now.open_files} files, {runs['loads']} loads, {runs['crawls']} crawls,"
                        f" {runs['failed'] + traffic.failures.total()} failures",
                        file=sys.stderr,
                    )
        finally:
            ended.set()
        for command in commands:
            command.result()
    busy = searching.result()
    if traffic.failures:
        print(f"Failed: {dict(traffic.failures)}. The log is {server.log}.", file=sys.stderr)
    yield Figure("Searches while busy", len(busy), "")
    yield Figure("Loads that changed the region", runs["loads"], "", at_least=1)
    yield Figure("Crawls that changed pages", runs["crawls"], "", at_least=1)
    yield from traffic.audit()
    yield Figure("Failed searches", np.isinf([*idle, *busy]).sum(), "", 0)
    yield Figure("Other failed requests, and broken sockets", traffic.failures.total(), "", 0)
    yield Figure("Failed commands", runs["failed"], "", 0)
    yield Figure("Errors and warnings in the log", len(server.logged("Traceback", " ERROR ", " WARNING ")), "", 0)
    yield from _growth(usages)
    yield from _latencies(idle, busy)


def _growth(usages: list[Usage]) -> Iterator[Figure]:
    """Medians of the second fifth of the time and of the last, so the first is for warming up."""
    fifth = len(usages) // 5
    early, late = (
        [statistics.median(each) for each in zip(*part, strict=True)]
        for part in (usages[fifth : 2 * fifth], usages[-fifth:])
    )
    yield Figure("Memory of the server's processes, once warm", early[0], "MB")
    yield Figure("Its growth by the end", 100 * (late[0] / early[0] - 1), "%", 5)
    yield Figure("Open files and sockets, once warm", early[1], "")
    yield Figure("Their growth by the end", 100 * (late[1] / early[1] - 1), "%", 10)
    yield Figure("Write-ahead logs at their largest", max(each.log_megabytes for each in usages), "MB", 64)


def _latencies(idle: list[float], busy: list[float]) -> Iterator[Figure]:
    (idle_median, idle_slowest), (median, slowest) = (np.percentile(each, [50, 99]) for each in (idle, busy))
    yield Figure("Search on the idle server, p50", idle_median, "ms")
    yield Figure("Search on the idle server, p99", idle_slowest, "ms")
    # Or a machine that was disturbed while the server idled would pass, however slow it was when busy.
    yield Figure("Idle p99 to idle p50", idle_slowest / idle_median, "times", 5)
    yield Figure("Search on the busy server, p50", median, "ms")
    yield Figure("Search on the busy server, p99", slowest, "ms")
    yield Figure("Busy p99 to idle p99", slowest / idle_slowest, "times", 5)


def _usage_of(server: Server) -> Usage:
    memory = files = logs = 0
    for process in server.processes():
        with suppress(psutil.NoSuchProcess):
            memory, files = memory + process.memory_info().rss, files + process.num_fds()
    for path in (*server.data.glob("*-wal"), *server.data.glob("index/*-wal")):
        with suppress(FileNotFoundError):
            logs += path.stat().st_size
    return Usage(memory / 1e6, files, logs / 1e6)


def _renamed(extract: Path, copy: Path) -> Path:
    """Some of its places, streets and localities have other names."""
    chance, objects = Random(0), cast(Iterable[Any], osmium.FileProcessor(extract))
    with osmium.SimpleWriter(copy) as writer:
        for each in objects:
            if (name := each.tags.get("name")) and chance.random() < RENAMED_SHARE:
                writer.add(each.replace(tags={**dict(each.tags), "name": f"{name} Neu"}))
            else:
                writer.add(each)
    return copy


def _places(server: Server) -> list[dict[str, Any]]:
    """Named places from all over the country."""
    found: dict[str, Any] = {}
    for step in range(-8, 10):
        near = DEPOT | {"lat": DEPOT["lat"] + step / 100}
        page = server.http.get(f"api/v1/search?kind=place&limit=100&{urlencode(near)}").json()
        found |= {each["id"]: each for each in page["features"]}
    return [each for each in found.values() if (own := each["properties"])["address"] and own["name"][:1].isalpha()]


def _paths(places: list[dict[str, Any]], seconds: float, seed: int) -> list[str]:
    chance = Random(seed)

    def path() -> str:
        sought, (lon, lat) = chance.choice(places)["properties"], chance.choice(places)["geometry"]["coordinates"]
        call, text = chance.choice(
            [
                *(("search", chance.choice(texts)) for texts in (KINDS, NEEDS, SUBJECTS)),
                ("search", sought["name"]),
                ("search", with_a_slip(sought["name"], chance)),
                ("search", sought["address"]),
                ("suggest", sought["name"][: chance.randint(3, 8)]),
                ("reverse", ""),
            ]
        )
        near = {"lon": lon + chance.uniform(-0.002, 0.002), "lat": lat + chance.uniform(-0.002, 0.002)}
        return f"api/v1/{call}?{urlencode({'q': text, **near} if text else near)}"

    return [path() for _ in range(int(seconds * SEARCHES_A_SECOND))]


def _search(address: str, paths: list[str]) -> list[float]:
    """Milliseconds from when each was due, so that a stall cannot hide. A failure takes for ever."""
    start = time.perf_counter() + 0.1

    def take_turns(first: int) -> list[float]:
        connection, taken = Connection(address), []
        for number in range(first, len(paths), SEARCHERS):
            time.sleep(max((due := start + number / SEARCHES_A_SECOND) - time.perf_counter(), 0))
            try:
                succeeded = connection.ask(paths[number]).status == 200
            except OSError:
                connection, succeeded = Connection(address), False
            taken.append((time.perf_counter() - due) * 1000 if succeeded else float("inf"))
        connection.close()
        return taken

    with ThreadPoolExecutor(SEARCHERS) as threads:
        return [each for taken in threads.map(take_turns, range(SEARCHERS)) for each in taken]
