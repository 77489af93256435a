"""How the time of a search grows with the number of places."""

import sys
from collections.abc import Generator, Iterator
from pathlib import Path

import numpy as np

from benchmarks import generated
from benchmarks.asking import WANTED, Run
from benchmarks.figures import Figure
from benchmarks.nearest import Layer, runs_in_process
from benchmarks.running import run

SMALL, LARGE = 200_000, 2_000_000
FINISHED = ("kind", "word", "word with kind")  # the targets are for these
TARGETS = {("index", 50): 1, ("index", 99): 10, ("search", 50): 3}
LAYERS: tuple[Layer, ...] = ("index", "search")


def loaded(folder: Path, count: int) -> Generator[Figure, None, Path]:
    """Returns a data folder with so many generated places, and gives the cost of loading them unless it was kept."""
    data, extract = folder / f"generated-{count}", folder / f"generated-{count}.osm.pbf"
    if not data.exists():
        print(f"Generating {count:,} places…", file=sys.stderr)
        generated.write_extract(extract, count)
        cost = run(data, "load", extract)
        yield Figure(f"{count:,} places: load", cost.seconds, "s")
        yield Figure(f"{count:,} places: peak memory of the load", cost.megabytes, "MB", 1_000)
    return data


def scale(folder: Path) -> Iterator[Figure]:
    folders = [(yield from loaded(folder, SMALL)), (yield from loaded(folder, LARGE))]
    for layer in LAYERS:
        few, many = (_checked(runs_in_process(data, layer)) for data in folders)
        for query_type in many:
            for share in (50, 99):
                small, large = few[query_type].percentile(share), many[query_type].percentile(share)
                title = f"{layer}, {query_type}, p{share}"
                target = None if query_type == "prefix" else TARGETS.get((layer, share))
                yield Figure(f"{SMALL:,} places: {title}", small, "ms")
                yield Figure(f"{LARGE:,} places: {title}", large, "ms", target)
                yield Figure(f"Growth: {title}", large / small, "times", target and 2)


def _checked(runs: dict[str, Run]) -> dict[str, Run]:
    for query_type, each in runs.items():
        if np.median(list(map(len, each.answers))) < WANTED:
            sys.exit(f"Most queries by {query_type} found fewer than {WANTED} places, so their times mean nothing.")
    return runs | {"all three": Run([each for name in FINISHED for each in runs[name].milliseconds], [])}
