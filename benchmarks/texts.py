"""The CPU time of searches among generated news, and of searches for places beside it."""

import random
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure
from benchmarks.in_process import figures_of, print_figures, store
from server.catalog.records import Feed, Record
from server.geo.box import Point
from server.geo.location import Location

PAGES, PLACES, SITES, WORDS = 20_000, 5_000, 200, 20_000
NOW = datetime(2026, 6, 1, tzinfo=UTC)
SEARCHES = 60
TOPICS = ("flood", "fire", "crime", "sport", "politics")
_chance = random.Random(1)
_VOCABULARY = ["".join(_chance.choices("bdfgklmnprtv", k=4)) + "ox" for _ in range(WORDS)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, WORDS + 1)))


def texts(folder: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(dir=folder) as data:  # never kept, as it must start without pages
        return figures_of("benchmarks.texts", Path(data))


def _words(count: int) -> str:
    return " ".join(_chance.choices(_VOCABULARY, cum_weights=_ZIPF, k=count))


def _somewhere() -> Point:
    return Point(_chance.uniform(5, 15), _chance.uniform(45, 55))


def _page(number: int) -> Record:
    return Record(
        str(number),
        "page",
        _words(8),
        text=f"{_words(120)} {_chance.choice(('cafe', 'school', 'road', 'river'))}",
        categories=(f"topic/{_chance.choice(TOPICS)}",),
        url=f"https://site{_chance.randrange(SITES)}.example/{number}",
        locations=(Location(*_somewhere(), 3_000),) if number % 4 else (),
        published=NOW - timedelta(days=_chance.uniform(0, 60)),
        mentions=tuple(_words(3).title().split()),
        feed=Feed(),
    )


def _place(number: int) -> Record:
    name = f"{_VOCABULARY[number]} corner"
    return Record(str(number), "place", name, categories=("amenity/cafe",), locations=(Location(*_somewhere()),))


def _timed(title: str, ask: Callable[[], object]) -> Iterator[Figure]:
    _chance.seed(2)  # the same searches with and without pages
    ask()
    milliseconds = []
    for _ in range(SEARCHES):
        started = time.process_time()
        ask()
        milliseconds.append(1000 * (time.process_time() - started))
    yield Figure(f"{title}, p50", float(np.median(milliseconds)), "ms")
    yield Figure(f"{title}, slowest", max(milliseconds), "ms")


def measure() -> Iterator[Figure]:
    from server.accounts.viewers import Viewer
    from server.search.engine import search
    from server.search.features import View, collection
    from server.search.query import Request
    from server.search.trending import trending

    def ask(text: Callable[[], str], by_site: bool = False) -> None:
        collection(search(Request(text=text(), near=_somewhere(), at=NOW, by_site=by_site), Viewer.ANONYMOUS), View())

    of_places = {"a kind of place": lambda: "cafe", "a place's name": lambda: _place(_chance.randrange(PLACES)).name}
    of_places["a word of a name"] = lambda: _VOCABULARY[_chance.randrange(PLACES)]  # which some pages have too
    store("places", map(_place, range(PLACES)))
    for title, text in of_places.items():
        yield from _timed(f"No pages: {title}", partial(ask, text))
    started = time.process_time()
    store("news", map(_page, range(PAGES)))
    yield Figure("Pages stored and indexed in a CPU second", PAGES / (time.process_time() - started), "")
    of_texts = {
        "a word": lambda: _words(1),
        "two words": lambda: _words(2),
        "a topic this week": lambda: f"{_chance.choice(TOPICS)} this week",
        "news near me": lambda: "news near me",
    }
    for title, text in (of_places | of_texts).items():
        yield from _timed(f"{PAGES:,} pages: {title}", partial(ask, text))
    yield from _timed(f"{PAGES:,} pages: a word, by site", partial(ask, lambda: _words(1), by_site=True))
    yield from _timed(
        f"{PAGES:,} pages: trending", lambda: trending(Request(near=_somewhere(), radius=50_000), Viewer.ANONYMOUS, NOW)
    )


if __name__ == "__main__":
    print_figures(measure)
