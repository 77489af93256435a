"""The one search, as a geocoder's clients mean it: places by name, kind or address, and no word sets a condition."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from django.utils import timezone

from server.catalog.reading import Sources
from server.catalog.records import Entry, Kind, Record
from server.common.errors import Refusal
from server.geo.box import Box, Point
from server.index.terms import Clause, address_term, kind_term
from server.language.ontology import named
from server.language.tokens import words as words_of
from server.search import localities, weights, world, written
from server.search.atlas import atlas_of
from server.search.attempts import Attempt, Reading, is_good
from server.search.enclosures import Enclosure
from server.search.interpretation import Interpretation
from server.search.listings import Listings
from server.search.ordering import every_result
from server.search.parse import MAX_CHARACTERS, parse
from server.search.planning import Plan
from server.search.postcodes import POSTCODE, postcodes_called
from server.search.query import Match, Query, Request
from server.search.reverse import OF_ITS_PLACE, by_marker
from server.search.shortlist import Ranked, repeats
from server.search.ways import Subject, subject_of

PLACE_KINDS: frozenset[Kind] = frozenset({"place", "address", "street", "locality"})
MOST_TURNED_DOWN = 20_000
OSM_IDS = ("node/", "way/", "relation/")
_NAMED_AFTER_WHERE_IT_IS = ("public_transport", "railway", "highway", "information")
_LOCALITIES: frozenset[Kind] = frozenset({"locality"})

_Order = Callable[[Match], tuple[bool, ...]]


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
        if self.postcode and address.postcode and not written.postcode_fits(address.postcode, self.postcode):
            return False
        return all(test(entry) for test in self.tests)


def geocode(sought: Sought, sources: Sources) -> list[Match]:
    """The best first. Fewer than the limit only if there are no more."""
    if not sought.kinds:
        return []
    if sum(map(len, (sought.text, *sought.inside, sought.postcode))) > MAX_CHARACTERS:
        raise Refusal(f"A query can have at most {MAX_CHARACTERS} characters.")
    if (
        sought.kinds == _LOCALITIES
        and not (sought.inside or sought.unfinished)
        and (country := world.gazetteer().country(sought.text))
    ):
        sought = replace(sought, text=country.name)  # it was its code
    if sought.text[:1].isdigit() and written.FLAT.search(sought.text):
        sought = replace(sought, text=written.FLAT.sub("", sought.text))
    if sought.inside or sought.postcode:
        if not sought.text:
            return _postcode(sought.postcode, sought, sources)
        return _house(sought, sources) or _inside(sought, *_looked_up(sought, sources), sources)
    if POSTCODE.fullmatch(sought.text.upper()) and (found := _postcode(sought.text, sought, sources)):
        return found
    found = _free(sought, sources)
    return _postcode_in_localities(sought, found, sources) or found or _with_its_end_read_anew(sought, sources)


def _free(sought: Sought, sources: Sources) -> list[Match]:
    plan = _Plan(sought, sources)
    if not plan.interpretations:
        return []
    found = _part_by_part(plan, sought, sources) if "," in sought.text.strip(", ") else None
    return _page(plan.best_attempt(), sought) if found is None else found


def _part_by_part(plan: Plan, sought: Sought, sources: Sources) -> list[Match] | None:
    """None if it finds nothing, and a town may be misspelt."""
    # Most addresses are found word for word, which spares looking up their localities.
    attempt, in_parts = plan.best_attempt(may_guess=False), _in_parts(sought)
    postcode = written.postcode_after_a_comma(sought.text)
    order = partial(_differences, in_parts, postcode, sources)
    found = _page(attempt, sought, order) if is_good(attempt) else []
    is_understood = True
    if not (found and words_of(in_parts.text) in map(words_of, found[0].entry.record.names)):
        within, near = _looked_up(in_parts, sources)
        found = _inside(in_parts, within, near, sources, order) or found
        if sought.unfinished and not within.is_known:
            found = _with_an_address_begun(sought, sources) or found
        is_understood = bool(within.names) and all(
            name.rank or written.CODE.fullmatch("".join(name.words)) for name in within.names
        )
    if postcode and not (found and _is_placed_as_typed(found[0].entry.record, in_parts, postcode)):
        found = _in_the_postcode(replace(in_parts, postcode=postcode), sources, order) or found
    return found if found or is_understood else None


def _in_the_postcode(sought: Sought, sources: Sources, order: _Order) -> list[Match]:
    within, near = _looked_up(sought, sources)
    return _inside(sought, within, near, sources, order) if within.postcode else []


def _with_its_end_read_anew(sought: Sought, sources: Sources) -> list[Match]:
    """As the start of a town, or as a country's code. That comes last, as "IL" is also Illinois."""
    if sought.unfinished and (found := _with_an_address_begun(sought, sources)):
        return found
    before, _, last = sought.text.rpartition(",")
    country = world.gazetteer().country(last.strip()) if before else None
    return _free(replace(sought, text=f"{before}, {country.name}"), sources) if country else []


def _with_an_address_begun(sought: Sought, sources: Sources) -> list[Match]:
    """So that "Main Street 5" does not vanish while its postcode, town or country is being typed."""
    before, _, last = sought.text.replace(",", " ").strip().rpartition(" ")
    plan, begun = _Plan(replace(sought, text=before, unfinished=False), sources), "".join(words_of(last))
    if not (begun and plan.interpretations):
        return []

    def goes_on_so(match: Match) -> bool:
        address = match.entry.record.address
        rest = words_of(f"{address.postcode} {address.town} {address.region} {address.country}")
        return any(word.startswith(begun) for word in rest)

    ranked = _by_score(plan.best_attempt(may_guess=False), sought)
    return list(islice(passing(filter(goes_on_so, ranked), sought), sought.limit))


def nearest(sought: Sought, point: Point, sources: Sources) -> list[Match]:
    """In the order of their markers, which is all that a client sees of them."""
    found = by_marker(point, sought.radius, sought.kinds, sought.having, sources)
    return list(islice(passing(found, sought), sought.limit))


def _postcode(code: str, sought: Sought, sources: Sources) -> list[Match]:
    """Its town stands in for one that no loaded address has."""
    if "locality" not in sought.kinds:
        return []
    found = _postcodes_called(code, sought, sources)
    if not found and sought.inside:
        town = _locality_called(replace(sought, text=" ".join(sought.inside), kinds=_LOCALITIES), sources)
        return [town] if town and localities.rank_of(town.entry.record) >= localities.MUNICIPALITY else []
    within = Enclosure(sources).with_names(sought.inside)
    inside = (
        match
        for match in found
        if within.holds(match.entry) and (sought.box is None or match.entry.record.locations[0].touches(sought.box))
    )
    return list(islice(passing(inside, sought), sought.limit))


def _postcodes_called(code: str, sought: Sought, sources: Sources) -> list[Match]:
    forms = dict.fromkeys((code, written.plain_postcode(code)))
    return next(filter(None, (postcodes_called(form, sought.near, sought.countries, sources) for form in forms)), [])


def _postcode_in_localities(sought: Sought, found: list[Match], sources: Sources) -> list[Match]:
    """As in "9490 Vaduz", which is not whatever has the postcode in its address and the town in its name."""
    if not (code := POSTCODE.search(sought.text)):
        return []
    names = written.localities_among(sought.text.split(","))
    if not names or any(map(str.isdigit, "".join(names))):
        return []
    if found and code[0] == written.plain_postcode(code[0]):
        entry = found[0].entry
        is_called_so = words_of(sought.text) in map(words_of, entry.record.names)
        if is_called_so or not Enclosure(sources).with_names(names).holds(entry):
            return []
    return _postcode(code[0], replace(sought, inside=names, unfinished=False), sources)


class _Plan(Plan):
    """Words are names, addresses and the names of kinds. What they may imply beyond that is not guessed."""

    uses_encoder = False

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
        if reading.mode == "forgiving" and not any(words[-1].isdigit() for words in query.asked.subjects):
            # The word left over may be a town, and then the same street elsewhere is no answer. A flat's number may go.
            query = query._replace(ways=tuple(way for way in query.ways if way.manner != "spare word"))
        if self._having:
            query = query._replace(ways=tuple(way._replace(clause=way.clause + self._having) for way in query.ways))
        return query

    def _may_expand(self, position: int) -> bool:
        return False

    def _subject_of(self, words: tuple[str, ...]) -> Subject:
        may_be_a_kind = not self.request.kinds or "place" in self.request.kinds
        text = " ".join(words)
        if not (may_be_a_kind and any(named(each, self._languages) for each in {text, text.removesuffix("s")})):
            return subject_of(words, self._languages, literal=True)
        subject = subject_of(words, self._languages, may_encode=False)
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


def _page(attempt: Attempt, sought: Sought, order: _Order | None = None) -> list[Match]:
    best = _by_score(attempt, sought)
    if order and best[1:]:
        best.sort(key=order)
    ordinal = written.ordinal_among(attempt.retrieval.query.asked.subjects, sought.text)
    if ordinal and attempt.best and attempt.best.score.manner != "name":
        # To a search for slips, 5th Avenue is much like 75th Avenue.
        return list(islice(passing(filter(partial(written.has_ordinal, ordinal), best), sought), sought.limit))
    found = chain(best, _after_the_best(attempt, sought))
    if sought.tests and not sought.with_repeats:
        found = chain(found, _repeats_of_the_turned_down(attempt, sought))
    if sought.countries and "locality" in sought.kinds:
        found = chain(found, _rarer_namesakes(attempt.retrieval.query))
    return list(islice(passing(found, sought), sought.limit))


def _by_score(attempt: Attempt, sought: Sought) -> list[Match]:
    ranked = attempt.ranked
    if sought.bias != Bias():
        ranked = sorted(ranked, key=lambda each: -_biased(each, sought.bias))
    return [each.match for each in ranked]


def _after_the_best(attempt: Attempt, sought: Sought) -> Iterator[Match]:
    if sought.with_repeats:
        shown = {each.match.entry.id for each in attempt.ranked}
        yield from (match for match in attempt.retrieval.by_distance(sought.limit) if match.entry.id not in shown)
    else:
        yield from (each.match for each in every_result(attempt, sought.limit, None) if each.stage != "score")


def _repeats_of_the_turned_down(attempt: Attempt, sought: Sought) -> Iterator[Match]:
    """A platform stands for its station, but not once a filter has turned the platform down."""
    standing = [match for match, _ in attempt.ranked if repeats(match, match) and not sought.allows(match)]
    for match in attempt.retrieval.by_distance(sought.limit) if standing else ():
        if any(repeats(match, each) for each in standing) and sought.allows(match):
            yield match
            if not (standing := [each for each in standing if not repeats(match, each)]):
                return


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
    seen = set[int | str]()
    for match in found:
        # A place and the address that it carries are one object.
        entry = match.entry
        own_id = entry.record.source_id.removesuffix(OF_ITS_PLACE)
        identity = own_id if own_id.startswith(OSM_IDS) else entry.id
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
    if rest and (
        written.HOUSE_NUMBER.fullmatch(first) or (written.HOUSE_NUMBER.fullmatch(rest[0]) and len(rest[0]) < 4)
    ):
        first = f"{first} {rest.pop(0)}"
    return replace(sought, text=first, inside=written.localities_among(rest), unfinished=False)


def _is_placed_as_typed(record: Record, typed: Sought, postcode: str) -> bool:
    return _is_in_the_town(record, typed) or written.postcode_fits(record.address.postcode, postcode)


def _is_in_the_town(record: Record, typed: Sought) -> bool:
    return words_of(record.address.town) in map(words_of, typed.inside)


def _differences(typed: Sought, postcode: str, sources: Sources, match: Match) -> tuple[bool, ...]:
    """A town comes before the region of its name, a street before its bus stop, "Bödastrasse" before "Bodastrasse"."""
    record = match.entry.record
    if words_of(typed.text) not in map(words_of, record.names):
        return (True,)
    own = postcode and (record.address.postcode or atlas_of(sources).postcode_at(record.locations[0].point))
    return (
        False,
        bool(own) and not written.postcode_fits(own, postcode),
        record.kind == "place" and any(key in record.tags for key in _NAMED_AFTER_WHERE_IT_IS),
        record.kind != "locality" and not _is_in_the_town(record, typed),
        record.name.casefold() != typed.text.casefold(),
    )


def _house(sought: Sought, sources: Sources) -> list[Match]:
    """An address that itself names the localities needs no look-up of them."""
    if not (sought.inside and "address" in sought.kinds and any(map(str.isdigit, sought.text))):
        return []
    within = Enclosure(sources).with_names(sought.inside)
    confined = replace(sought, tests=(*sought.tests, within.holds), having=_having(sought, within))
    plan = _Plan(confined, sources)
    if not plan.interpretations:
        return []
    attempt = plan.best_attempt(may_guess=False)
    return _page(attempt, confined) if attempt.best and attempt.best.score.manner == "name" else []


def _having(sought: Sought, within: Enclosure) -> Clause:
    """No address is indexed by the code of its state or country."""
    return sought.having + (() if sought.inside and written.CODE.fullmatch(sought.inside[0]) else within.terms)


def _looked_up(sought: Sought, sources: Sources) -> tuple[Enclosure, Point | None]:
    """The localities from the largest down, each within those before it, and where in them to start looking."""
    within, near = Enclosure(sources), sought.near
    for name in reversed(sought.inside):
        wanted = Sought(text=name, near=near, kinds=_LOCALITIES, countries=sought.countries, tests=(within.holds,))
        locality = None if written.CODE.fullmatch(name) else _locality_called(wanted, sources)
        within = within.narrowed(name, locality)
        near = locality.location.point if locality and locality.location and not within.has(near) else near
    if sought.postcode and (area := _postcodes_called(sought.postcode, replace(sought, near=near), sources)):
        within, near = within.near(area[0]), area[0].entry.record.locations[0].point
    return within, near


def _inside(
    sought: Sought, within: Enclosure, near: Point | None, sources: Sources, order: _Order | None = None
) -> list[Match]:
    """Free text comes with an order of its own, and may hold more than localities."""
    confined = replace(
        sought,
        text=sought.text.replace(",", " "),
        near=near if sought.radius is None else sought.near,
        box=sought.box or within.box,
        tests=(*sought.tests, within.holds),
        having=_having(sought, within),
    )
    plan = _Plan(confined, sources)
    if not plan.interpretations:
        return []
    found = _page(attempt := plan.best_attempt(), confined, order)
    if not found and order and (looser := within.without_unknown_names()):
        return _page(attempt, replace(confined, tests=(*sought.tests, looser.holds)), order)
    return found


def _locality_called(sought: Sought, sources: Sources) -> Match | None:
    plan = _Plan(sought, sources)
    ranked = plan.attempt(Reading(len(plan.interpretations) - 1, "plain")).ranked if plan.interpretations else []
    return next(passing((each.match for each in ranked if each.score.manner == "name"), sought), None)
