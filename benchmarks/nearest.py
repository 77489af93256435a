"""Times searches in this process, against the data folder that HEREABOUTS_DATA names. Prints JSON."""

import json
import os
import random
import sys
import time
from collections.abc import Callable, Iterator
from itertools import islice

import django
import numpy as np

from benchmarks import generated
from server.geo.box import Point

QUERIES = 2_000  # of each type, none repeated
WARM_UP = 200
COUNTRYSIDE_SHARE = 0.2
WANTED = 10


def queries(seed: int) -> Iterator[tuple[generated.Generated, Point]]:
    """Words are drawn as the places' were. Most people ask from a town, and the rest from anywhere."""
    chance, area = random.Random(seed), generated.AREA
    for place in generated.places(QUERIES + WARM_UP, seed):
        anywhere = Point(chance.uniform(area.west, area.east), chance.uniform(area.south, area.north))
        yield place, anywhere if chance.random() < COUNTRYSIDE_SHARE else place.position


def measure() -> dict[str, dict[str, list[float]]]:
    from server.accounts.viewers import Viewer
    from server.index.current import current_index
    from server.index.interface import Scope
    from server.language.ontology import WIDESPREAD
    from server.language.tokens import words
    from server.search.engine import search
    from server.search.query import Request
    from server.search.ways import subject_of

    def in_index(text: str, near: Point) -> Callable[[], int]:
        subject = subject_of(words(text), WIDESPREAD)
        clause = (subject.as_kind or next(way for way in subject.ways if way.words)).clause
        return lambda: len(list(islice(current_index().nearest([clause], Scope(near), WANTED), WANTED)))

    def whole_search(text: str, near: Point) -> Callable[[], int]:
        return lambda: len(search(Request(text=text, near=near, limit=WANTED), Viewer.ANONYMOUS).results)

    texts: dict[str, Callable[[generated.Generated], str]] = {
        "kind": lambda place: place.kind,
        "word": lambda place: place.name.split()[0],
        "word with kind": lambda place: f"{place.name.split()[0]} {place.kind}",
    }
    figures: dict[str, dict[str, list[float]]] = {"index": {}, "search": {}}
    seeds = iter(range(100, 200))
    for stage, prepare in (("index", in_index), ("search", whole_search)):
        everything: list[float] = []
        for name, text_of in texts.items():
            milliseconds, counts = [], []
            for place, near in queries(next(seeds)):
                run = prepare(text_of(place), near)
                started = time.perf_counter()
                counts.append(run())
                milliseconds.append((time.perf_counter() - started) * 1000)
            if np.median(counts) < WANTED:
                sys.exit(f"Most queries by {name} found fewer than {WANTED} places, so their times mean nothing.")
            figures[stage][name] = np.percentile(milliseconds[WARM_UP:], [50, 99]).tolist()
            everything += milliseconds[WARM_UP:]
        figures[stage]["all"] = np.percentile(everything, [50, 99]).tolist()
    return figures


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "server.config.settings"
    django.setup()
    print(json.dumps(measure()))
