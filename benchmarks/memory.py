"""The resident memory of each of a server's processes, with the default settings and the encoder loaded."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random

import psutil

from benchmarks.asking import TYPES, asks
from benchmarks.client import CONNECTIONS, ask_all
from benchmarks.figures import Figure
from benchmarks.running import serving
from benchmarks.scale import LARGE, loaded

ROUNDS = 3  # of connections, which is enough to reach every process
QUERIES = 1_000  # of each type


def memory(folder: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(dir=folder) as data, serving(Path(data)) as address:
        _use_the_encoder(address)
        yield from _of_processes("Idle after a first start", 300)
    with serving((yield from loaded(folder, LARGE))) as address:
        _use_the_encoder(address)
        yield from _of_processes(f"Idle with {LARGE:,} places", 300)
        paths = [ask.path for query_type in TYPES for ask in asks(query_type, QUERIES, seed=300)]
        if any(reply.status != 200 for reply in ask_all([address], Random(0).sample(paths, len(paths)))):
            sys.exit("Some searches failed.")
        yield from _of_processes(f"Serving {LARGE:,} places", 600)


def _use_the_encoder(address: str) -> None:
    for _ in range(ROUNDS):
        replies = ask_all([address], ["api/v1/search?q=fix+a+flat+tyre+somewhere"] * CONNECTIONS)
    if b"no sentence encoder" in replies[0].body:
        sys.exit("This benchmark needs the encoder.")


def _of_processes(title: str, target: float) -> Iterator[Figure]:
    (server,) = (child for child in psutil.Process().children() if "serve" in child.cmdline())
    workers = [child.memory_info().rss for child in server.children()]
    yield Figure(f"{title}: `serve`", server.memory_info().rss / 1e6, "MB", target)
    yield Figure(f"{title}: its largest process", max(workers) / 1e6, "MB", target)
