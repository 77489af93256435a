"""Nominatim's protocol, asked of Nominatim and of Hereabouts."""

import statistics
import time
from collections import Counter
from collections.abc import Generator
from pathlib import Path

import msgspec

from benchmarks.checks import needs
from benchmarks.client import ask_all
from benchmarks.figures import Figure
from benchmarks.peers import nominatim
from benchmarks.peers.chart import Panel
from benchmarks.peers.questions import questions
from benchmarks.running import LIECHTENSTEIN, run, serving
from server.common.batches import batches
from server.config.environment import read_environment

QUESTIONS, WARM_UP = 1_000, 500  # of each type
TURN = 500  # the two take turns, so that both meet whatever else the machine does
OURS, THEIRS, ALL = "Hereabouts", f"Nominatim {nominatim.VERSION}", "all four"


def geocoders(folder: Path) -> Generator[Figure, None, Panel]:
    needs(LIECHTENSTEIN)
    if not (data := folder / "liechtenstein").exists():
        run(data, "load", LIECHTENSTEIN)
    asked, workers = questions(LIECHTENSTEIN, WARM_UP + QUESTIONS), read_environment().workers
    seconds, right = dict[tuple[str, str], float](), Counter[tuple[str, str]]()
    with nominatim.serving(folder, LIECHTENSTEIN, workers) as theirs, serving(data) as ours:
        servers = {OURS: [f"{ours}nominatim/"], THEIRS: theirs}
        for addresses in servers.values():
            ask_all(addresses, [each.path for of_type in asked.values() for each in of_type[:WARM_UP]])
        for query_type, of_type in asked.items():
            for batch in batches(of_type[WARM_UP:], TURN):
                for name, addresses in servers.items():
                    started = time.perf_counter()
                    replies = ask_all(addresses, [each.path for each in batch])
                    seconds[name, query_type] = seconds.get((name, query_type), 0) + time.perf_counter() - started
                    right[name, query_type] += sum(
                        reply.status == 200 and each.is_right(msgspec.json.decode(reply.body))
                        for each, reply in zip(batch, replies, strict=True)
                    )
    rates = {name: {each: QUESTIONS / seconds[name, each] for each in asked} for name in servers}
    for by_type in rates.values():
        by_type[ALL] = statistics.harmonic_mean(by_type.values())
    for query_type in rates[OURS]:
        for name in servers:
            yield Figure(f"{name}, {query_type}", rates[name][query_type], "/s")
            if query_type in asked:
                share = 100 * right[name, query_type] / QUESTIONS
                yield Figure(f"{name}, {query_type}: right", share, "%", at_least=95)
        ratio = rates[OURS][query_type] / rates[THEIRS][query_type]
        yield Figure(f"Against Nominatim, {query_type}", ratio, "times", at_least=5 if query_type == ALL else None)
    subtitle = f"Liechtenstein, over HTTP, {workers} workers each. More is better."
    return Panel("Geocoding: requests a second", subtitle, {OURS: rates[OURS]}, {THEIRS: rates[THEIRS]}, 0)
