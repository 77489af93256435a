"""Runs the benchmarks and prints each figure beside its target. Exits non-zero if one is missed."""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx

from benchmarks.addresses import addresses
from benchmarks.alerts import alerts
from benchmarks.cluster import cluster
from benchmarks.cranfield import cranfield
from benchmarks.crawling import crawling
from benchmarks.directory import directory
from benchmarks.faults import faults
from benchmarks.federation import federation
from benchmarks.figures import Figure, report
from benchmarks.fuzzing import fuzzing
from benchmarks.geoparsing import geoparsing
from benchmarks.indexes import indexes
from benchmarks.limits.refusals import limits
from benchmarks.peers.comparison import peers
from benchmarks.relevance import relevance, senses
from benchmarks.rows import rows
from benchmarks.running import LIECHTENSTEIN, run, serving
from benchmarks.scale import scale
from benchmarks.sharing import sharing
from benchmarks.soak import soak
from benchmarks.texts import texts
from benchmarks.topics import topics

REPEATS = 3


def start(folder: Path) -> Iterator[Figure]:
    def until_first_result(data: Path) -> float:
        started = time.perf_counter()
        with serving(data) as address:
            if not httpx.get(f"{address}api/v1/search?q=cafe", trust_env=False).json()["features"]:
                sys.exit("The demo has no cafés.")
            return time.perf_counter() - started

    with tempfile.TemporaryDirectory(dir=folder) as data:
        yield Figure("First start, to the first result", until_first_result(Path(data)), "s", 60)
        yield Figure("Later start, slowest", max(until_first_result(Path(data)) for _ in range(REPEATS)), "s", 3)


def load(folder: Path) -> Iterator[Figure]:
    if not LIECHTENSTEIN.exists():
        sys.exit(f"This benchmark needs {LIECHTENSTEIN}.")
    with tempfile.TemporaryDirectory(dir=folder) as data:
        costs = [run(Path(data, str(attempt)), "load", LIECHTENSTEIN) for attempt in range(REPEATS)]
    yield Figure("Liechtenstein with tiles, median", statistics.median(cost.seconds for cost in costs), "s", 16)


BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        *(start, load, rows, scale, peers, alerts, relevance, addresses, senses, geoparsing, topics, cranfield, texts),
        *(crawling, indexes, cluster, directory, federation, sharing, limits, soak, faults, fuzzing),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep generated data here, and use it again")
    options = parser.parse_args()
    if unknown := set(options.names) - BENCHMARKS.keys():
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(exist_ok=True)
        met = [report(figure) for name in options.names or BENCHMARKS for figure in BENCHMARKS[name](folder)]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
