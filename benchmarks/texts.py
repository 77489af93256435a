"""How long searches take among 140,000 generated pages, from the query to the JSON of twenty results."""

import json
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from benchmarks import generated_pages as generated
from benchmarks.figures import Figure
from benchmarks.in_process import figures_of, print_figures, store
from server.catalog.records import Record
from server.common.progress import SILENT
from server.index.prose import site_of

if TYPE_CHECKING:
    from server.search.query import Request

PAGES, PLACES = 140_000, 5_000
SEARCHES = 50  # of each sort with a position, and as many without. No text is asked twice
COMPARED = 20
COMMON_WORDS, RARE_WORDS = 500, 20_000  # ranks
TITLE = "a page's title"

Json = dict[str, Any]


def texts(folder: Path) -> Iterator[Figure]:
    return figures_of("benchmarks.texts", folder / "texts")


def _load() -> Iterator[Figure]:
    """A kept folder remembers what its load took."""
    from django.conf import settings

    note = settings.DATA_FOLDER / "load-seconds"
    if not note.exists():
        print(f"Generating {PAGES:,} pages…", file=sys.stderr)
        store("places", map(generated.place, range(PLACES)))
        started = time.process_time()
        store("pages", map(generated.page, range(PAGES)))
        note.write_text(str(time.process_time() - started))
    yield Figure("CPU time to generate, store and index a page", 1000 * float(note.read_text()) / PAGES, "ms")
    for title, name in (("Catalogue", "catalogue.sqlite"), ("Index", "index/*.sqlite")):
        yield Figure(title, sum(file.stat().st_size for file in settings.DATA_FOLDER.glob(name)) / 1e6, "MB")


def _answer(request: "Request") -> list[Json]:
    from server.accounts.viewers import Viewer
    from server.search.engine import search
    from server.search.features import View, collection

    found = collection(search(request, Viewer.ANONYMOUS), View(with_distance=request.near is not None))
    json.dumps(found)
    return [feature["properties"] for feature in found["features"]]


def _questions(chance: np.random.Generator) -> dict[str, Callable[[], "Request"]]:
    """Most are made from some page's words, so that there is an answer."""
    from server.search.query import Filters, Request

    def any_page() -> Record:
        return generated.page(int(chance.integers(PAGES)))

    def common(count: int) -> str:
        return " ".join(chance.choice(generated.vocabulary()[0][:COMMON_WORDS], count, replace=False))

    def of_a_text(count: int, page: Record | None = None) -> str:
        return " ".join(chance.choice(sorted(set(re.findall("[a-z]{3,}", (page or any_page()).text))), count))

    def few(page: Record | None = None) -> str:
        return of_a_text(int(chance.integers(1, 3)), page)

    def phrase() -> str:
        return f'"{chance.choice(re.findall("[a-z]{3,} [a-z]{3,}", any_page().text))}"'

    def half_typed() -> Request:
        title = " ".join(any_page().name.split()[:3])
        return Request(text=title[: chance.integers(2, len(title) + 1)], unfinished=True, limit=8)

    def filtered() -> Request:
        page = any_page()
        filters = [Filters(site=site_of(page)), Filters(language="en"), Filters(fresh=60 if page.feed else None)]
        return Request(text=few(page), kinds=frozenset({"page"}), filters=filters[chance.integers(len(filters))])

    texts: dict[str, Callable[[], str]] = {
        "a common word": lambda: common(1),
        "two to four common words": lambda: common(int(chance.integers(2, 5))),
        "a rare word": lambda: generated.words(chance, 1, RARE_WORDS)[0],
        "one or two words of a page": few,
        "three or four words of a page": lambda: of_a_text(int(chance.integers(3, 5))),
        TITLE: lambda: any_page().name,
        "a kind of place, and a word or none": lambda: (
            f"{chance.choice(list(generated.KINDS))} {common(int(chance.integers(2)))}"
        ),
        "a phrase": phrase,
        "a word without another": lambda: f"{common(1)} -{common(1)}",
        "a word, in the news or this week": lambda: f"{common(1)} {chance.choice(['news', 'this week'])}",
    }
    return {title: partial(lambda text: Request(text=text()), text) for title, text in texts.items()} | {
        "suggestions": half_typed,
        "with a filter": filtered,
        "by site": lambda: Request(text=common(1) if chance.integers(2) else few(), by_site=True),
    }


def _is_sound(request: "Request", found: list[Json]) -> bool:
    """Something is found, once, and within the filters."""
    sites = [each.get("site") for each in found]
    return (
        0 < len(found) == len({each["id"] for each in found})
        and (not request.filters.site or set(sites) == {request.filters.site})
        and (not request.by_site or len(set(sites)) == len(sites))
    )


def _is_the_best(request: "Request") -> bool:
    """Whether search has the same ten pages first as scoring every match does."""
    from server.accounts.viewers import Viewer
    from server.search.engine import search

    first = search(request, Viewer.ANONYMOUS)
    results, cursor = list(first.results), first.cursor
    while cursor:
        following = search(replace(request, limit=100, cursor=cursor), Viewer.ANONYMOUS)
        results, cursor = results + following.results, following.cursor
    totals = [each.score.total for each in results if each.score]
    return totals[:10] == sorted(totals, reverse=True)[:10]


def _searches() -> Iterator[Figure]:
    from server.config.processes import spare_the_collector
    from server.search import engine, features  # noqa: F401

    spare_the_collector()  # as the server does
    chance = np.random.default_rng(3)
    questions, asked = _questions(chance), set[str]()
    for question in questions.values():  # loads the word lists and the encoder
        _answer(question())
    times, sound, titled = defaultdict[tuple[str, bool], list[tuple[float, float]]](list), [], []
    for _, (title, question), is_placed in product(range(SEARCHES), questions.items(), (False, True)):
        while (request := question()).text in asked:
            pass
        asked.add(request.text)
        request = replace(request, at=generated.NOW, near=generated.somewhere(chance) if is_placed else None)
        started = time.perf_counter(), time.process_time()
        found = _answer(request)
        times[title, is_placed].append((time.perf_counter() - started[0], time.process_time() - started[1]))
        sound.append(_is_sound(request, found))
        titled += [request.text in (each["name"] for each in found[:10])] if title == TITLE else []
    for title in questions:
        _, own = 1000 * np.array(times[title, False] + times[title, True]).T
        yield Figure(f"CPU, {title}, p50", float(np.median(own)), "ms")
        yield Figure(f"CPU, {title}, p99", float(np.percentile(own, 99)), "ms")
    for is_placed, where in ((False, "without"), (True, "with")):
        wall, own = 1000 * np.array([each for title in questions for each in times[title, is_placed]]).T
        yield Figure(f"All {len(wall):,} {where} a position, CPU, p99", float(np.percentile(own, 99)), "ms")
        yield Figure(f"All {len(wall):,} {where} a position, p50", float(np.median(wall)), "ms")
        yield Figure(f"All {len(wall):,} {where} a position, p99", float(np.percentile(wall, 99)), "ms", 100)
    yield Figure("Answered, without repeats and within the filters", 100 * float(np.mean(sound)), "%", at_least=97)
    yield Figure("Pages among the first ten for their title", 100 * float(np.mean(titled)), "%", at_least=95)


def _exactness() -> Iterator[Figure]:
    from server.search.query import Request

    chance, agreeing = np.random.default_rng(4), []
    for number in range(COMPARED):
        # Hundreds of pages have one such word, or two of the others.
        text = " ".join(generated.words(chance, *((1, 8_000, 20_000) if number % 2 else (2, 1_000, 3_000))))
        near = generated.somewhere(chance) if number % 4 < 2 else None
        agreeing.append(_is_the_best(Request(text=text, kinds=frozenset({"page"}), near=near, at=generated.NOW)))
    yield Figure("The same first ten as from scoring every match", 100 * float(np.mean(agreeing)), "%", at_least=95)


def measure() -> Iterator[Figure]:
    from server.search.encoding import prepare_encoder

    prepare_encoder(SILENT, try_again=True)
    yield from _load()
    yield from _searches()
    yield from _exactness()


if __name__ == "__main__":
    print_figures(measure)
