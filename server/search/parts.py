"""The parts that a query was understood to have, each with the text that asks the same without it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from server.common.errors import Refusal
from server.language.ontology import ontology
from server.search.interpretation import Interpretation
from server.search.listings import Listings
from server.search.understanding import Understanding
from server.search.vocabulary import interpret

LONGEST_PART_IN_WORDS = 8
LONGEST_DIVIDED_QUERY_IN_WORDS = 16  # the work grows with the square of the length

Aspect = tuple[str, Any]


class Part(NamedTuple):
    type: str
    label: str
    without: str


def parts_of(text: str, understanding: Understanding, leading: Sequence[str] = ()) -> list[Part]:
    """`leading` are the first result's categories, by which a need for several kinds is named."""
    aspects = _aspects(understanding.reading)
    words = text.split()
    subjects = " OR ".join(map(" ".join, understanding.reading.subjects))
    parts = []
    for aspect in aspects:
        is_short = len(words) <= LONGEST_DIVIDED_QUERY_IN_WORDS
        without = _without(words, aspect, frozenset(aspects), understanding.listings) if is_short else None
        if without is None:
            without = "" if aspect[0] == "what" else subjects
        parts.append(Part(aspect[0], _label(aspect, understanding, leading), without))
    return parts


def _aspects(asked: Interpretation) -> list[Aspect]:
    single = {
        "what": asked.subjects,
        "events": asked.only_events,
        "genre": asked.genre,
        "where": asked.where and asked.where._replace(typed=()),
        "position": asked.position,
        "within": asked.within,
        "when": asked.when,
        "order": asked.order,
    }
    return [
        *((name, value) for name, value in single.items() if value),
        *(("need", need) for need in sorted(asked.needs)),
        *(("status", condition) for condition in asked.status),
        *(("without", words) for words in asked.excluded),
    ]


def _without(words: list[str], unwanted: Aspect, aspects: frozenset[Aspect], listings: Listings) -> str | None:
    """Cuts the user's own words rather than writing new ones, so it holds for every language that the parser knows."""
    wanted = aspects - {unwanted}
    if not wanted:
        return ""
    shorter = None
    for rest in _cuts(words, stand_in="near" if unwanted[0] == "within" else ""):
        with suppress(Refusal):
            readings = {frozenset(_aspects(each)) for each in interpret(" ".join(rest), listings)}
            if wanted in readings:
                return " ".join(rest)
            if shorter is None and len(rest) < len(words) and any(_differs_only_in(unwanted, wanted, readings)):
                shorter = rest  # a part may be in two pieces: "open sushi now"
    return _without(shorter, unwanted, aspects, listings) if shorter else None


def _differs_only_in(unwanted: Aspect, wanted: frozenset[Aspect], readings: set[frozenset[Aspect]]) -> Iterator[bool]:
    return (wanted < reading and all(name == unwanted[0] for name, _ in reading - wanted) for reading in readings)


def _cuts(words: list[str], stand_in: str) -> Iterator[list[str]]:
    """The shortest first."""
    for filling in dict.fromkeys(("", stand_in)):
        for length in range(1, min(len(words), LONGEST_PART_IN_WORDS) + 1):
            for start in range(len(words) - length + 1):
                yield [*words[:start], *filling.split(), *words[start + length :]]


def _label(aspect: Aspect, understanding: Understanding, leading: Sequence[str]) -> str:
    match aspect:
        case "what", subjects:
            kinds = understanding.kinds if understanding.is_about_kinds else []
            if not kinds:
                return " / ".join(map(" ".join, subjects))
            main = next((kind for kind in kinds if kind in leading), kinds[0])
            return ontology().labels.get(main, main) + (f" +{len(kinds) - 1}" if kinds[1:] else "")
        case "where", where:
            return understanding.reference.name if understanding.reference else " ".join(where.words)
        case "position", point:
            return f"{point.lat:g}, {point.lon:g}"
        case "without", words:
            return " ".join(words)
        case "events", _:
            return "events"
    return str(aspect[1]).replace("_", " ")
