"""Whether something lies in the localities that an address names after it."""

from functools import lru_cache
from typing import NamedTuple

from geonames import name_key
from server.catalog.records import Entry, Record
from server.geo.areas import Circle
from server.geo.box import Box, Point
from server.index.terms import Clause, address_term
from server.language.tokens import words
from server.search import localities, references, world
from server.search.addresses import Part, parts_around
from server.search.atlas import Atlas
from server.search.query import Match

POSTAL_MARGIN_DEGREES = 0.03  # an address may lie a little outside its postal town


class _Name(NamedTuple):
    words: tuple[str, ...]
    reach: Circle | None  # of a town that is only a point
    country_code: str


class Enclosure(NamedTuple):
    atlas: Atlas
    names: tuple[_Name, ...] = ()
    box: Box | None = None  # of the smallest whose extent is known
    postal_area: Circle | None = None
    is_known: bool = False  # whether any of the names is a locality's

    def narrowed(self, name: str, locality: Match | None) -> "Enclosure":
        if locality is None or locality.location is None:
            return self._replace(names=(*self.names, _Name(words(name), None, "")))
        record, location = locality.entry.record, locality.location
        reach, box = None, self.box
        if location.wkb:
            box = location.box.grown(POSTAL_MARGIN_DEGREES, POSTAL_MARGIN_DEGREES)
        elif localities.rank_of(record) >= localities.MUNICIPALITY:
            reach = Circle(location.point, references.TOWN_REACHES * world.reach_of(record))
            box = Circle(location.point, 2 * reach.size + references.LEAST_TOWN_METRES * 2).box
        names = (*self.names, _Name(words(name), reach, record.address.country_code))
        return self._replace(names=names, box=box, is_known=True)

    def near(self, postcode: Match) -> "Enclosure":
        location = postcode.entry.record.locations[0]
        area = Circle(location.point, location.precision)
        return self._replace(box=area.box, postal_area=area)

    def has(self, point: Point | None) -> bool:
        return point is not None and self.box is not None and self.box.contains(point)

    @property
    def terms(self) -> Clause:
        """A name that no locality has can only be a postal town's."""
        if self.is_known or not self.names:
            return ()
        return tuple(frozenset({address_term(word)}) for word in self.names[0].words)

    def holds(self, entry: Entry) -> bool:
        record = entry.record
        if self.postal_area and not record.address.postcode and not self.postal_area.touches(record.locations[0]):
            return False
        if not self.names:
            return True
        parts = parts_around(record, record.locations[0].point, self.atlas, translated=True)
        keys = _keys_in(record, parts)
        has_a_boundary = any(localities.STATE < part.rank <= localities.TOWN and part.is_bounded for part in parts)
        return all(
            _is_among(name.words, keys)
            or (
                name.reach is not None
                and not has_a_boundary
                and name.country_code == record.address.country_code
                and name.reach.touches(record.locations[0])
            )
            for name in self.names
        )


def _is_among(name: tuple[str, ...], keys: set[str]) -> bool:
    """Or two names with no comma between them, as in "Austin TX"."""
    return name_key("".join(name)) in keys or any(
        name_key("".join(name[:split])) in keys and name_key("".join(name[split:])) in keys
        for split in range(1, len(name))
    )


def _keys_in(record: Record, parts: list[Part]) -> set[str]:
    address = record.address
    names = [address.house_number, address.postcode, address.town, *(record.names if record.kind == "locality" else ())]
    for part in parts:
        names += [part.name, *(value for key, value in part.tags.items() if "name" in key)]
    return {*map(_key_of, names), *_keys_of_region_and_country(address.region, address.country_code)}


@lru_cache(maxsize=4_096)
def _key_of(name: str) -> str:
    return name_key("".join(words(name)))


@lru_cache(maxsize=256)
def _keys_of_region_and_country(region: str, country_code: str) -> frozenset[str]:
    """Their codes and their names in other languages too."""
    gazetteer = world.gazetteer()
    regions = [
        place for place, _ in gazetteer.named(region) if (place.kind, place.country_code) == ("region", country_code)
    ]
    places = filter(None, (*regions[:1], gazetteer.country(country_code)))
    names = (name for place in places for name in (place.name, gazetteer.code_of(place), *gazetteer.names_of(place)))
    return frozenset(map(name_key, names))
