"""The one search, as a geocoder's clients mean it: places by name, kind or address, and no word sets a condition."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import islice

from server.catalog.reading import Sources
from server.catalog.records import Kind, Record
from server.common.errors import Refusal
from server.geo.box import Point
from server.index.terms import Clause
from server.language.tokens import words as words_of
from server.search import localities, world, written
from server.search.atlas import atlas_of
from server.search.attempts import Reading, is_good
from server.search.enclosures import Enclosure
from server.search.geocoding_pages import Order, by_score, page_of
from server.search.geocoding_plan import GeocodingPlan
from server.search.parse import MAX_CHARACTERS
from server.search.planning import Plan
from server.search.postcodes import POSTCODE, postcodes_called
from server.search.query import Match
from server.search.reverse import by_marker
from server.search.sought import Sought, passing

_NAMED_AFTER_WHERE_IT_IS = ("public_transport", "railway", "highway", "information")
_LOCALITIES: frozenset[Kind] = frozenset({"locality"})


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
    begun = cache(partial(_with_an_address_begun, sought, sources))
    found = _free(sought, sources, begun)
    return _postcode_in_localities(sought, found, sources) or found or begun() or _with_a_country_code(sought, sources)


def _free(sought: Sought, sources: Sources, begun: Callable[[], list[Match]] = list) -> list[Match]:
    plan = GeocodingPlan(sought, sources)
    if not plan.interpretations:
        return []
    found = _part_by_part(plan, sought, sources, begun) if "," in sought.text.strip(", ") else None
    return page_of(plan.best_attempt(), sought) if found is None else found


def _part_by_part(plan: Plan, sought: Sought, sources: Sources, begun: Callable[[], list[Match]]) -> list[Match] | None:
    """None if it finds nothing, and a town may be misspelt."""
    # Most addresses are found word for word, which spares looking up their localities.
    attempt, in_parts = plan.best_attempt(may_guess=False), _in_parts(sought)
    postcode = written.postcode_after_a_comma(sought.text)
    order = partial(_differences, in_parts, postcode, sources)
    found = page_of(attempt, sought, order) if is_good(attempt) else []
    is_understood = True
    if not (found and words_of(in_parts.text) in map(words_of, found[0].entry.record.names)):
        within, near = _looked_up(in_parts, sources)
        found = _inside(in_parts, within, near, sources, order) or found
        if not within.is_known:
            found = begun() or found
        is_understood = bool(within.names) and all(
            name.rank or written.CODE.fullmatch("".join(name.words)) for name in within.names
        )
    if postcode and not (found and _is_placed_as_typed(found[0].entry.record, in_parts, postcode)):
        found = _in_the_postcode(replace(in_parts, postcode=postcode), sources, order) or found
    return found if found or is_understood else None


def _in_the_postcode(sought: Sought, sources: Sources, order: Order) -> list[Match]:
    within, near = _looked_up(sought, sources)
    return _inside(sought, within, near, sources, order) if within.postcode else []


def _with_a_country_code(sought: Sought, sources: Sources) -> list[Match]:
    """It is tried last, as "IL" is also Illinois."""
    before, _, last = sought.text.rpartition(",")
    country = world.gazetteer().country(last.strip()) if before else None
    return _free(replace(sought, text=f"{before}, {country.name}"), sources) if country else []


def _with_an_address_begun(sought: Sought, sources: Sources) -> list[Match]:
    """So that "Main Street 5" does not vanish while its postcode, town or country is being typed."""
    if not sought.unfinished:
        return []
    before, _, last = sought.text.replace(",", " ").strip().rpartition(" ")
    plan, begun = GeocodingPlan(replace(sought, text=before, unfinished=False), sources), "".join(words_of(last))
    if not (begun and plan.interpretations):
        return []

    def goes_on_so(match: Match) -> bool:
        address = match.entry.record.address
        rest = words_of(f"{address.postcode} {address.town} {address.region} {address.country}")
        return any(word.startswith(begun) for word in rest)

    ranked = by_score(plan.best_attempt(may_guess=False), sought)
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
    plan = GeocodingPlan(confined, sources)
    if not plan.interpretations:
        return []
    attempt = plan.best_attempt(may_guess=False)
    return page_of(attempt, confined) if attempt.best and attempt.best.score.manner == "name" else []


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
    sought: Sought, within: Enclosure, near: Point | None, sources: Sources, order: Order | None = None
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
    plan = GeocodingPlan(confined, sources)
    if not plan.interpretations:
        return []
    found = page_of(attempt := plan.best_attempt(), confined, order)
    if not found and order and (looser := within.without_unknown_names()):
        return page_of(attempt, replace(confined, tests=(*sought.tests, looser.holds)), order)
    return found


def _locality_called(sought: Sought, sources: Sources) -> Match | None:
    plan = GeocodingPlan(sought, sources)
    ranked = plan.attempt(Reading(len(plan.interpretations) - 1, "plain")).ranked if plan.interpretations else []
    return next(passing((each.match for each in ranked if each.score.manner == "name"), sought), None)
