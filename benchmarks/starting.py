"""How long a newcomer waits: for the server to start, and for a region to load."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx

from benchmarks.checks import needs, require
from benchmarks.figures import Figure
from benchmarks.running import LIECHTENSTEIN, run, serving

REPEATS = 3


def start(folder: Path) -> Iterator[Figure]:
    def until_first_result(data: Path) -> float:
        started = time.perf_counter()
        with serving(data) as address:
            found = httpx.get(f"{address}api/v1/search?q=cafe", trust_env=False).json()["features"]
            require(bool(found), "the demo has no cafés")
            return time.perf_counter() - started

    with tempfile.TemporaryDirectory(dir=folder) as data:
        yield Figure("First start, to the first result", until_first_result(Path(data)), "s", 60)
        yield Figure("Later start, slowest", max(until_first_result(Path(data)) for _ in range(REPEATS)), "s", 3)


def load(folder: Path) -> Iterator[Figure]:
    needs(LIECHTENSTEIN)
    with tempfile.TemporaryDirectory(dir=folder) as data:
        costs = [run(Path(data, str(attempt)), "load", LIECHTENSTEIN) for attempt in range(REPEATS)]
    yield Figure("Liechtenstein with tiles, median", statistics.median(cost.seconds for cost in costs), "s", 16)
