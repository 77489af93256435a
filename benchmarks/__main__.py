"""Runs the benchmarks and prints each figure beside its target. Exits non-zero if one is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.addresses import addresses
from benchmarks.alerts import alerts
from benchmarks.cluster import cluster
from benchmarks.cranfield import cranfield
from benchmarks.crawling import crawling
from benchmarks.directory import directory
from benchmarks.faults import faults
from benchmarks.federation import federation
from benchmarks.figures import report
from benchmarks.fuzzing import fuzzing
from benchmarks.geoparsing import geoparsing
from benchmarks.indexes import indexes
from benchmarks.limits.refusals import limits
from benchmarks.peers.comparison import peers
from benchmarks.relevance import relevance, senses
from benchmarks.rows import rows
from benchmarks.scale import scale
from benchmarks.sharing import sharing
from benchmarks.soak import soak
from benchmarks.starting import load, start
from benchmarks.texts import texts
from benchmarks.topics import topics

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
