"""Pages of English words, each as frequent as it really is. A page depends only on its number."""

from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np
from numpy.typing import NDArray

from server.catalog.records import Feed, Record
from server.geo.box import Point
from server.geo.location import Location
from server.language.usage import LEAST_ZIPF, USAGE
from server.language.wordnet import WORDNET

NOW = datetime(2026, 6, 1, tzinfo=UTC)
SITES, TOWNS = 300, 40
MEDIAN_WORDS, SPREAD, MOST_CHARACTERS = 450, 1.0, 100_000  # lengths are log-normal
OWN_WORDS, OWN_SHARE = 20, 0.1  # a page comes back to its subject
FUNCTION_WORDS = 150  # the commonest, which are no page's subject
NEWS, LOCATED, OF_THE_LARGEST_SITE = 0.15, 0.25, 0.5
TOPICS = ("flood", "fire", "crime", "sport", "politics")
KINDS = {
    "cafe": "amenity/cafe", "school": "amenity/school", "library": "amenity/library", "park": "leisure/park",
    "bank": "amenity/bank", "hotel": "tourism/hotel", "museum": "tourism/museum", "pharmacy": "amenity/pharmacy",
}  # fmt: skip
_GAPS = np.array([" "] * 85 + [", "] * 6 + [". "] * 5 + [".\n", "-", "\u2019s ", " \u2014 "], object)


@cache
def vocabulary() -> tuple[NDArray[np.object_], NDArray[np.float64]]:
    """The commonest first, with the running total of their shares. The dictionary's other words make the tail."""
    rows = USAGE.rows("SELECT word, tenths FROM frequencies WHERE language = 0 ORDER BY tenths DESC, word")
    uses = {word: 10 ** (tenths / 10) for word, tenths in rows if word.isalpha()}
    rare = [word for (word,) in WORDNET.rows("SELECT DISTINCT lemma FROM senses ORDER BY lemma") if word.isalpha()]
    known = len(uses)
    for rank, word in enumerate(
        np.random.default_rng(0).permutation([word for word in rare if word not in uses]), known
    ):
        uses[str(word)] = 10**LEAST_ZIPF * (known / rank) ** 2
    totals = np.cumsum(list(uses.values()))
    return np.array(list(uses), object), totals / totals[-1]


def words(chance: np.random.Generator, count: int, first: int = 0, last: int = -1) -> NDArray[np.object_]:
    """By their frequency, from between two ranks."""
    known, totals = vocabulary()
    return known[totals.searchsorted(chance.uniform(totals[first - 1] if first else 0, totals[last], count))]


def somewhere(chance: np.random.Generator) -> Point:
    town = np.random.default_rng(chance.zipf(1.5) % TOWNS).uniform((-3, 51), (0, 54))
    return Point(*chance.normal(town, 0.05).tolist())


def site(chance: np.random.Generator) -> str:
    return f"site{0 if chance.random() < OF_THE_LARGEST_SITE else int(SITES ** chance.random())}.example"


def page(number: int) -> Record:
    chance = np.random.default_rng((1, number))
    own = words(chance, OWN_WORDS, FUNCTION_WORDS)
    text = words(chance, 10 + int(chance.lognormal(np.log(MEDIAN_WORDS), SPREAD)))
    is_own = chance.random(len(text)) < OWN_SHARE
    text[is_own] = own[(OWN_WORDS ** chance.random(is_own.sum())).astype(int) - 1]
    gaps = _GAPS[chance.integers(len(_GAPS), size=len(text))]
    is_news = chance.random() < NEWS
    links = [" ".join(chance.choice(own[:6], 2, replace=False)) for _ in range(0 if is_news else chance.integers(4))]
    return Record(
        str(number),
        "page",
        " ".join(own[: chance.integers(2, 9)]).capitalize(),
        text="".join(np.column_stack([text, gaps]).ravel().tolist())[:MOST_CHARACTERS],
        categories=(f"topic/{chance.choice(TOPICS)}",) if is_news else (),
        url=f"https://{site(chance)}/{number}",
        locations=(Location(*somewhere(chance), 3_000),) if chance.random() < LOCATED else (),
        published=NOW - timedelta(days=chance.uniform(0, 60)) if is_news else None,
        language="en",
        feed=Feed() if is_news else None,
        link_texts=tuple(links),
        prominence=0.0 if is_news else round(chance.random() ** 4, 2),
    )


def place(number: int) -> Record:
    chance = np.random.default_rng((2, number))
    kind = str(chance.choice(list(KINDS)))
    name = " ".join([*words(chance, 2, FUNCTION_WORDS), kind]).title()
    return Record(str(number), "place", name, categories=(KINDS[kind],), locations=(Location(*somewhere(chance)),))
