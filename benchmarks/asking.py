"""Nearest-ten queries over the generated places."""

import time
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np

from benchmarks import generated
from benchmarks.generated import Generated
from server.geo.box import Point

WANTED = 10
PREFIX_LENGTH = 3
QUERIES, WARM_UP = 2_000, 200  # of each type


class Ask(NamedTuple):
    near: Point
    tag: str = ""
    word: str = ""
    prefix: str = ""  # of any word of the name

    @property
    def text(self) -> str:
        """As a person would type it."""
        return f"{self.word or self.prefix} {generated.spoken(self.tag)}".strip()

    @property
    def path(self) -> str:
        query = urlencode({"q": self.text, **self.near._asdict(), "limit": WANTED})
        return f"api/v1/{'suggest' if self.prefix else 'search'}?{query}"


Engine = Callable[[Ask], list[int]]  # gives the numbers of the places


def _first_word(place: Generated) -> str:
    return place.name.split()[0].lower()


TYPES: dict[str, Callable[[Generated, Point], Ask]] = {
    "kind": lambda place, near: Ask(near, tag=place.tag),
    "word": lambda place, near: Ask(near, word=_first_word(place)),
    "word with kind": lambda place, near: Ask(near, tag=place.tag, word=_first_word(place)),
    "prefix": lambda place, near: Ask(near, prefix=_first_word(place)[:PREFIX_LENGTH]),
}


def asks(query_type: str, count: int, seed: int) -> list[Ask]:
    """No two are from the same position."""
    seed += list(TYPES).index(query_type)
    return [TYPES[query_type](place, near) for place, near in generated.queries(count, seed)]


def measured_asks(query_type: str) -> list[Ask]:
    return asks(query_type, QUERIES, seed=100)


class Run(NamedTuple):
    milliseconds: list[float]
    answers: list[list[int]]

    def percentile(self, share: float) -> float:
        return float(np.percentile(self.milliseconds, share))


def runs_of(engine: Engine, warm_up: int = WARM_UP) -> dict[str, Run]:
    """By type. Every engine gets the same queries, one at a time, after others to warm up."""
    for query_type in TYPES:
        for ask in asks(query_type, warm_up, seed=200):
            engine(ask)
    runs = {query_type: Run([], []) for query_type in TYPES}
    for query_type, run in runs.items():
        for ask in measured_asks(query_type):
            started = time.perf_counter()
            answer = engine(ask)
            run.milliseconds.append(1000 * (time.perf_counter() - started))
            run.answers.append(answer)
    return runs
