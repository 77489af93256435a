"""Finds a written address among what is loaded: the house, else its street, else its postcode, else its town."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from geonames import Place
from server.accounts.viewers import Viewer
from server.catalog import reading
from server.catalog.models import Source
from server.catalog.records import Address, Kind, Record
from server.enrich.towns import country_called, lies_in, towns_called
from server.geo.box import Point
from server.geo.geodesic import distance
from server.geo.location import Location
from server.index.current import current_index
from server.index.interface import Scope
from server.index.terms import address_term, kind_term, source_term
from server.language.tokens import words
from server.search.ways import whole_names

HOUSE_METRES, LEAST_STREET_METRES, POSTCODE_METRES = 10, 100, 2_000
SAME_TOWN_METRES = 25_000
MOST_CANDIDATES = 50
LONGEST_ADDRESS = 500  # the patterns below take the square of the length
CLEAR_LEAD = 10  # a town this many times as populous as its namesakes is the one meant
UNKNOWN = "whose address was not found"
AMBIGUOUS = "whose address fits several towns, of which --country or --around may choose one"
_CODE = (
    r"(?:[A-Z]{1,2}-)?(\d{4} ?[A-Z]{2}\b|\d{3} \d{2}\b|\d{2}-\d{3}|\d{4,6}(?:-\d{3,4})?"
    r"|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)"
)
_UMLAUT_SPELT_OUT = re.compile(r"(?<=[aou])e")  # which may come with an abbreviation: "Muehlenstr."
_POSTCODE = re.compile(rf"(?:^|\s){_CODE}(?:\s|$)")
_AFTER_THE_HOUSE = re.compile(r"(\D{3,}\d+(?:[-/]\d+)?(?: ?[A-Za-z]\b)?)\s+(.*[^\W\d]{3}.*)")
_NUMBER = re.compile(
    r"^\d+(?:[-/]\d+)?(?: ?[A-Za-z]\b|\s?(?:bis|ter)\b)?,?\s+|,?\s+\d+(?!\d|st\b|nd\b|rd\b|th\b).{0,8}$"
)


class NotFound(Exception):
    pass


class Found(NamedTuple):
    location: Location
    level: str  # house, street, postcode or town
    address: Address  # in its parts


class Geocoder:
    """It uses no source that the source's own readers may not see, and not the source itself."""

    def __init__(self, source: Source, country_code: str = "", near: Point | None = None) -> None:
        self._source, self.country_code, self._near = source, country_code, near
        self._named = lru_cache(maxsize=4_096)(self._look_up)

    def locate(self, written: Address, *, exactly: bool = False, towns: Sequence[Place] = ()) -> Found:
        """`exactly` is to the house or the street. `towns` are those that it may be in, if the caller knows."""
        address = in_parts(replace(written, country_code=written.country_code or self.country_code))
        anchors = [Location(town.lon, town.lat, round(town.reach)) for town in towns] or self._anchors(address)
        street = _NUMBER.sub("", address.street) if not address.house_number else address.street
        number = address.house_number or address.street.replace(street, "").strip(", ")
        if number and (house := self._among(f"{street} {number}", "address", address, anchors)):
            return Found(replace(house, precision=HOUSE_METRES), "house", address)
        if street and (line := self._among(street, "street", address, anchors)):
            return Found(Location(*line.point, round(max(line.box.radius, LEAST_STREET_METRES))), "street", address)
        if exactly:
            raise NotFound(UNKNOWN)
        if postcode := self.postcode(address):
            return Found(postcode, "postcode", address)
        if not anchors:
            raise NotFound(UNKNOWN)
        return Found(self._town(anchors), "town", address)

    @cached_property
    def _sources(self) -> reading.Sources:
        visible = reading.sources_for(Viewer.least_trusted(self._source.visibility))
        return visible._replace(by_id={id: each for id, each in visible.by_id.items() if id != self._source.pk})

    def _look_up(self, name: str, kind: Kind, near: Point | None, also: str = "") -> list[Record]:
        """Those whose whole name this is, give or take abbreviations, and that have `also` in their address."""
        if not (found := words(name)) or not self._sources.by_id:
            return []
        clause = (
            frozenset({*whole_names(found), *whole_names(tuple(_UMLAUT_SPELT_OUT.sub("", word) for word in found))}),
            frozenset({kind_term(kind)}),
            frozenset(map(source_term, self._sources.by_id)),
            *(frozenset({address_term(word)}) for word in words(also)),
        )
        scope = Scope(near, SAME_TOWN_METRES) if near else Scope(self._near or self._sources.home or Point(0, 0))
        ids = [each.id for each in islice(current_index().nearest([clause], scope, 5), MOST_CANDIDATES)]
        return [entry.record for entry in sorted(reading.entries(ids), key=lambda entry: ids.index(entry.id))]

    def _anchors(self, address: Address) -> list[Location]:
        """Where the towns of that name are. The precision of each is its reach."""
        towns = [town for town in towns_called(address.town) if address.country_code in ("", town.country_code)]
        towns = [town for town in towns if lies_in(town, address.region)] or towns
        loaded = _in_country(self._named(address.town, "locality", None), address)
        return [Location(town.lon, town.lat, round(town.reach)) for town in towns] or [
            Location(*each.locations[0].point, max(each.locations[0].precision, POSTCODE_METRES)) for each in loaded
        ]

    def _among(self, name: str, kind: Kind, address: Address, anchors: list[Location]) -> Location | None:
        """The same street and number are found in many towns, so the postcode or the town must agree."""
        agreeing = (self._named(name, kind, None, part) for part in (address.postcode, address.town) if part)
        found = next(filter(None, (_by_any(records, anchors) for records in agreeing)), [])
        for anchor in anchors[:3] if not found else ():  # under another name for the town
            found += [
                each for each in self._named(name, kind, anchor.point) if _is_by(each, anchor, 2 * anchor.precision)
            ]
        if not found and not address.town:
            postcode = self.postcode(address)
            found = self._named(name, kind, postcode.point if postcode else self._near)
            found = [each for each in found if not (address.postcode and each.address.postcode)]
        found = _in_country(found, address)
        if len({each.address.town for each in found}) > 1 and not (address.town or address.postcode):
            raise NotFound(AMBIGUOUS)
        return found[0].locations[0] if found else None

    def postcode(self, address: Address) -> Location | None:
        """GeoNames has only the first part of some countries' codes."""
        for code in dict.fromkeys((address.postcode, re.split("[ -]", address.postcode)[0], address.postcode[:4])):
            found = _in_country(self._named(code, "locality", None), address) if code else []
            found = [each for each in found if "place/postcode" in each.categories]
            found = _by_any(found, self._anchors(address))
            if len({each.address.country_code for each in found}) == 1:
                return Location(*found[0].locations[0].point, POSTCODE_METRES)
        return None

    def _town(self, anchors: list[Location]) -> Location:
        if here := self._near or self._sources.home:
            nearest = min(anchors, key=lambda anchor: distance(here, anchor.point))
            if distance(here, nearest.point) <= 2 * SAME_TOWN_METRES:
                return nearest
        first, *others = anchors
        rivals = (other for other in others if distance(first.point, other.point) > SAME_TOWN_METRES)
        if any(CLEAR_LEAD * other.precision**2 > first.precision**2 for other in rivals):
            raise NotFound(AMBIGUOUS)
        return first


def in_parts(address: Address) -> Address:
    """Takes apart a whole address in one cell, such as "Städtle 5, 9490 Vaduz" or "1 Main St, Dover, DE 19901"."""
    cell = address.street[:LONGEST_ADDRESS]
    street, *rest = [part.strip() for part in re.split("[,;]", cell) if part.strip()] or [""]
    if rest and (re.fullmatch(r"\d{1,3} ?\w?", rest[0]) or re.fullmatch(r"\d+ ?\w{0,3}", street)):
        street = f"{street} {rest.pop(0)}"  # "Calle Mayor, 5" and "5, rue Haute"
    elif rest[1:] and not any(map(str.isdigit, street)) and _NUMBER.search(rest[0]) and not _POSTCODE.match(rest[0]):
        street = rest.pop(0)  # after the name of a building
    if not rest and not address.town and (found := _AFTER_THE_HOUSE.fullmatch(street)):
        street, rest = found[1], [found[2]]
    postcode, code, places = address.postcode, address.country_code, []
    for part in [*rest, address.town]:
        if found := _POSTCODE.search(part):
            postcode, part = postcode or found[1], _POSTCODE.sub(" ", part, 1).strip()
        places += [part] if part else []
    if (
        len(places) > 1
        and (len(places[-1]) > 2 or places[-1] in ("UK", "US"))
        and (country := country_called(places[-1]))
    ):
        code, places = (country.country_code, places[:-1]) if not address.town else (code, places)
    town = places[-1] if address.town and places else next(filter(towns_called, places), next(iter(places), ""))
    region = address.region or (places[-1] if places and places[-1] != town else "")
    return Address(street, address.house_number, postcode, town, region, "", code)


def _in_country(records: list[Record], address: Address) -> list[Record]:
    return [each for each in records if address.country_code in ("", each.address.country_code)]


def _by_any(records: list[Record], anchors: list[Location]) -> list[Record]:
    return [each for each in records if not anchors or any(_is_by(each, town, SAME_TOWN_METRES) for town in anchors)]


def _is_by(record: Record, anchor: Location, metres: float) -> bool:
    return record.locations[0].distance_from(anchor.point) <= metres
