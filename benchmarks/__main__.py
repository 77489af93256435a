"""Runs the benchmarks and prints each figure beside its target. Exits non-zero if one is missed."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx

from benchmarks import generated
from benchmarks.alerts import alerts
from benchmarks.cranfield import cranfield
from benchmarks.figures import Figure, report
from benchmarks.geoparsing import geoparsing
from benchmarks.relevance import relevance, senses
from benchmarks.rows import rows
from benchmarks.running import SAMPLES, environment, run, serving
from benchmarks.texts import texts
from benchmarks.topics import topics

LIECHTENSTEIN = SAMPLES / "osm/liechtenstein-2024.osm.pbf"
REPEATS = 3
SMALL, LARGE = 200_000, 2_000_000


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


def scale(folder: Path) -> Iterator[Figure]:
    figures = {}
    for count in (SMALL, LARGE):
        data, extract = folder / f"generated-{count}", folder / f"generated-{count}.osm.pbf"
        if not data.exists():
            print(f"Generating {count:,} places…", file=sys.stderr)
            generated.write_extract(extract, count)
            cost = run(data, "load", extract)
            yield Figure(f"{count:,} places: load", cost.seconds, "s")
            yield Figure(f"{count:,} places: peak memory of the load", cost.megabytes, "MB", 1_000)
        timing = [sys.executable, "-m", "benchmarks.nearest"]
        figures[count] = json.loads(subprocess.check_output(timing, env=environment(data)))
    targets = {("index", "p50"): 1, ("index", "p99"): 10, ("search", "p50"): 3}
    for stage, by_type in figures[LARGE].items():
        for query_type, percentiles in by_type.items():
            for name, large, small in zip(("p50", "p99"), percentiles, figures[SMALL][stage][query_type], strict=True):
                title, target = f"{stage}, {query_type}, {name}", targets.get((stage, name))
                yield Figure(f"{SMALL:,} places: {title}", small, "ms")
                yield Figure(f"{LARGE:,} places: {title}", large, "ms", target)
                yield Figure(f"Growth: {title}", large / small, "times", target and 2)


BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (start, load, rows, scale, alerts, relevance, senses, geoparsing, topics, cranfield, texts)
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
