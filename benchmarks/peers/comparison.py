from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.memory import memory
from benchmarks.peers.chart import chart
from benchmarks.peers.geocoders import geocoders
from benchmarks.peers.indexes import indexes

CHART = Path(__file__).parents[2] / "docs/benchmark.svg"


def peers(folder: Path) -> Iterator[Figure]:
    folder = folder.resolve()  # the peers run in folders of their own
    panels = [(yield from geocoders(folder)), (yield from indexes(folder))]
    CHART.write_text(chart(panels), "utf-8")
    yield from memory(folder)
