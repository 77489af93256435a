"""The one search, as a geocoder's clients mean it: places by name, kind or address, and no word sets a condition."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

from django.utils import timezone

from geonames import name_key
from server.catalog.reading import Sources
from server.catalog.records import Entry, Kind
from server.common.errors import Refusal
from server.geo.box import Box, Point
from server.index.terms import Clause, address_term, kind_term
from server.language.ontology import named
from server.language.tokens import words as words_of
from server.search import weights, world
from server.search.atlas import atlas_of
from server.search.attempts import Attempt, Reading, is_good
from server.search.enclosures import Enclosure
from server.search.interpretation import Interpretation
from server.search.listings import Listings
from server.search.ordering import every_result
from server.search.parse import parse
from server.search.planning import Plan
from server.search.postcodes import POSTCODE, postcodes_called
from server.search.query import Match, Query, Request
from server.search.reverse import OF_ITS_PLACE
from server.search.shortlist import Ranked
from server.search.ways import Subject, subject_of

PLACE_KINDS: frozenset[Kind] = frozenset({"place", "address", "street", "locality"})
MOST_TURNED_DOWN = 20_000
MOST_PARTS = 12
_HOUSE_NUMBER = re.compile(r"\d{1,5}(?:[-/]\d+)? ?[a-z]?", re.IGNORECASE)
_LOCALITIES: frozenset[Kind] = frozenset({"locality"})


class Bias(NamedTuple):
    """How much distance and fame count, where a client says so."""

    next_door: float = weights.NEXT_DOOR_METRES
    fame: float = 1.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Sought:
    text: str = ""
    inside: tuple[str, ...] = ()  # names of the localities that it lies in, the smallest first
    postcode: str = ""
    near: Point | None = None
    radius: float | None = None
    box: Box | None = None
    bias: Bias = Bias()  # noqa: RUF009, as it cannot change
    kinds: frozenset[Kind] = PLACE_KINDS
    countries: frozenset[str] = frozenset()
    tests: tuple[Callable[[Entry], bool], ...] = ()
    having: Clause = ()  # terms that whatever passes the tests has, so that the index can leave out the rest
    language: str = ""
    unfinished: bool = False
    with_repeats: bool = False  # a station's platforms, and a house's doors
    limit: int = 10

    def allows(self, match: Match) -> bool:
        entry, address = match.entry, match.entry.record.address
        if match.location is None or (self.countries and address.country_code not in self.countries):
            return False
        if self.postcode and address.postcode and not name_key(address.postcode).startswith(name_key(self.postcode)):
            return False
        return all(test(entry) for test in self.tests)


def geocode(sought: Sought, sources: Sources) -> list[Match]:
    """The best first. Fewer than the limit only if there are no more."""
    if not sought.kinds:
        return []
    if sought.inside or sought.postcode:
        return _inside(sought, sources) if sought.text else _postcode(sought.postcode, sought, sources)
    if POSTCODE.fullmatch(sought.text.upper()) and (found := _postcode(sought.text, sought, sources)):
        return found
    plan = _Plan(sought, sources)
    if not plan.interpretations:
        return []
    if "," in sought.text.strip(", "):
        attempt = plan.best_attempt(may_guess=False)
        found = _page(attempt, sought) if is_good(attempt) else []
        if found := found or _inside(_in_parts(sought), sources):
            return found
    return _page(plan.best_attempt(), sought)


def _postcode(code: str, sought: Sought, sources: Sources) -> list[Match]:
    found = postcodes_called(code, sought.near, sought.countries, sources) if "locality" in sought.kinds else []
    within = Enclosure(atlas_of(sources))
    for name in sought.inside:
        within = within.narrowed(name, None)
    inside = (
        match
        for match in found
        if within.holds(match.entry) and (sought.box is None or match.entry.record.locations[0].touches(sought.box))
    )
    return list(islice(passing(inside, sought), sought.limit))


class _Plan(Plan):
    """Words are names, addresses and the names of kinds. What they may imply beyond that is not guessed."""

    def __init__(self, sought: Sought, sources: Sources) -> None:
        request = Request(
            near=sought.near,
            radius=sought.radius,
            box=sought.box,
            kinds=frozenset() if sought.kinds == PLACE_KINDS else sought.kinds,
            language=sought.language,
            unfinished=sought.unfinished,
        )
        super().__init__(request, sources, timezone.now(), Listings(sources), only_places=True)
        self.interpretations = _readings_of(sought.text)
        self._having = sought.having + _in_countries(sought.countries)

    def subjects(self, position: int) -> list[Subject]:
        if position not in self._subjects:
            self._subjects[position] = list(map(self._subject_of, self.interpretations[position].subjects))
        return self._subjects[position]

    def query(self, reading: Reading, *, of_texts: bool = False) -> Query:
        query = super().query(reading)
        if not self._having:
            return query
        return query._replace(ways=tuple(way._replace(clause=way.clause + self._having) for way in query.ways))

    def _may_expand(self, position: int) -> bool:
        return False

    def _subject_of(self, words: tuple[str, ...]) -> Subject:
        may_be_a_kind = not self.request.kinds or "place" in self.request.kinds
        text = " ".join(words)
        if not (may_be_a_kind and any(named(each, self._languages) for each in {text, text.removesuffix("s")})):
            return subject_of(words, self._languages, literal=True)
        subject = subject_of(words, self._languages)
        return subject._replace(ways=tuple(way for way in subject.ways if way.manner in ("name", "words", "kind")))


def _readings_of(text: str) -> tuple[Interpretation, ...]:
    """Only those that say what and where, and the whole text as a name."""
    readings = parse(text)
    plain = [
        each
        for each in readings
        if len(each.subjects) <= 1
        and (each.subjects or not each.where)
        and Interpretation(each.subjects, where=each.where, position=each.position)
        == each._replace(literal=(), typed="", transliterated=False, cost=0.0)
    ]
    if readings and not (plain and plain[-1].where is None):
        last = readings[-1]
        plain.append(Interpretation((words_of(text),), typed=last.typed, transliterated=last.transliterated))
    return tuple(plain)


def _in_countries(codes: frozenset[str]) -> Clause:
    """An address ends with its country's name, except that of the country itself."""
    countries = filter(None, map(world.gazetteer().country, codes))
    terms = {address_term(max(words_of(country.name), key=len)) for country in countries}
    return (frozenset({*terms, kind_term("locality")}),) if codes else ()


def _page(attempt: Attempt, sought: Sought) -> list[Match]:
    found = _in_order(attempt, sought)
    if sought.countries and "locality" in sought.kinds:
        found = chain(found, _rarer_namesakes(attempt.retrieval.query))
    return list(islice(passing(found, sought), sought.limit))


def _in_order(attempt: Attempt, sought: Sought) -> Iterator[Match]:
    ranked = attempt.ranked
    if sought.bias != Bias():
        ranked = sorted(ranked, key=lambda each: -_biased(each, sought.bias))
    yield from (each.match for each in ranked)
    if sought.with_repeats:
        shown = {each.match.entry.id for each in ranked}
        yield from (match for match in attempt.retrieval.by_distance(sought.limit) if match.entry.id not in shown)
    else:
        yield from (each.match for each in every_result(attempt, sought.limit, None) if each.stage != "score")


def _biased(ranked: Ranked, bias: Bias) -> float:
    match, score = ranked
    metres = match.distance if match.location else weights.UNLOCATED_METRES
    distance = weights.TENFOLD_DISTANCE_COST * math.log10(1 + metres / bias.next_door)
    return score.text + score.prominence * bias.fame - distance


def _rarer_namesakes(query: Query) -> Iterator[Match]:
    """A search weighs only the largest towns of a name, and the country asked for may have none of those."""
    if world.GEONAMES.id not in query.sources or query.radius is not None or query.areas:
        return
    for words in query.asked.subjects:
        for place, _ in world.gazetteer().named("".join(words))[world.MOST_NAMESAKES :]:
            entry = world.entry_of(place)
            location = entry.record.locations[0]
            if query.box is None or location.touches(query.box):
                yield Match(entry, location, location.distance_from(query.origin))


def passing(found: Iterable[Match], sought: Sought) -> Iterator[Match]:
    """It reads on for as long as it takes, or refuses: a short answer must mean that there is no more."""
    turned_down = 0
    seen = set[tuple[int, str]]()
    for match in found:
        # A place and the address that it carries are one object.
        entry = match.entry
        identity = entry.source, entry.record.source_id.removesuffix(OF_ITS_PLACE) if entry.id > 0 else str(entry.id)
        if identity in seen:
            continue
        if sought.allows(match):
            seen.add(identity)
            yield match
        elif (turned_down := turned_down + 1) > MOST_TURNED_DOWN:
            raise Refusal("The filters turn down too much of what fits. Give more words or a smaller area.")


def _in_parts(sought: Sought) -> Sought:
    """As in "5, Main Street, Old Town, 12345 Springfield, USA": what it is, and then ever larger localities."""
    first, *rest = filter(None, map(str.strip, sought.text.split(",")))
    if rest and (_HOUSE_NUMBER.fullmatch(first) or (_HOUSE_NUMBER.fullmatch(rest[0]) and len(rest[0]) < 4)):
        first = f"{first} {rest.pop(0)}"
    names = (POSTCODE.sub("", part).strip() for part in rest)
    return replace(sought, text=first, inside=tuple(filter(words_of, names)), unfinished=False)


def _inside(sought: Sought, sources: Sources) -> list[Match]:
    """Looks up the localities from the largest down, each within those before it, and then the text within all."""
    if len(sought.inside) > MOST_PARTS:
        raise Refusal(f"An address can have at most {MOST_PARTS} parts.")
    within, near = Enclosure(atlas_of(sources)), sought.near
    for name in reversed(sought.inside):
        wanted = Sought(text=name, near=near, kinds=_LOCALITIES, countries=sought.countries, tests=(within.holds,))
        found = _locality_called(wanted, sources)
        within = within.narrowed(name, found)
        near = found.location.point if found and found.location and not within.has(near) else near
    if sought.postcode and (area := postcodes_called(sought.postcode, near, sought.countries, sources)):
        within, near = within.near(area[0]), area[0].entry.record.locations[0].point
    confined = replace(
        sought,
        text=sought.text.replace(",", " "),
        near=near if sought.radius is None else sought.near,
        box=sought.box or within.box,
        tests=(*sought.tests, within.holds),
        having=sought.having + within.terms,
    )
    plan = _Plan(confined, sources)
    return _page(plan.best_attempt(), confined) if plan.interpretations else []


def _locality_called(sought: Sought, sources: Sources) -> Match | None:
    plan = _Plan(sought, sources)
    ranked = plan.attempt(Reading(len(plan.interpretations) - 1, "plain")).ranked if plan.interpretations else []
    return next(passing((each.match for each in ranked if each.score.manner == "name"), sought), None)
