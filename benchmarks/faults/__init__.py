"""Does one harm after another to a real server, while clients write to it. FAULTS=disk,clock picks some kinds."""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.faults.clock import clock
from benchmarks.faults.damage import catalogue, files, index
from benchmarks.faults.disk import disk, small_disk
from benchmarks.faults.rig import Rig
from benchmarks.faults.signals import signals
from benchmarks.figures import Figure
from benchmarks.neighbour import Neighbour
from benchmarks.supervised import Server

KINDS = {kind.__name__: kind for kind in (disk, index, files, catalogue, clock, signals)}
PAGES = 40


def faults(folder: Path) -> Iterator[Figure]:
    kinds = [KINDS[name] for name in os.environ.get("FAULTS", ",".join(KINDS)).split(",")]
    with tempfile.TemporaryDirectory(dir=folder) as name, small_disk(Path(name)) as mount, Neighbour(PAGES) as site:
        server = Server(mount / "data", folder / "faults.log", HEREABOUTS_CRAWL_DELAY="0.2")
        try:
            print("Loading the demo city and a site…", file=sys.stderr)
            rig = Rig(server, site, Path(name))
            for kind in kinds:
                yield from kind(rig)
            yield from rig.traffic.audit()
            yield Figure("Requests answered with a 500", len(server.logged(" 500 ")), "", 0)
            yield Figure("Lines of stack traces in the log", len(server.logged('File "')), "", 0)
            yield Figure("Wrong answers, and messages that do not say what to do", rig.surprises, "", 0)
        finally:
            server.stop()
