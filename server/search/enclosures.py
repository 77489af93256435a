"""Whether something lies in the localities that an address names after it."""

from functools import lru_cache
from typing import NamedTuple

from geonames import name_key
from server.catalog.reading import Sources
from server.catalog.records import Entry, Record
from server.geo.areas import Circle
from server.geo.box import Box, Point
from server.index.terms import Clause, address_term
from server.language.tokens import words
from server.search import localities, references, world
from server.search.addresses import Part, parts_around
from server.search.atlas import atlas_of
from server.search.query import Match
from server.search.reverse import Position

LONGEST_CODE = 3
POSTAL_MARGIN_DEGREES = 0.03  # an address may lie a little outside its postal town


class _Name(NamedTuple):
    words: tuple[str, ...]
    rank: int = 0  # unless no locality has it
    reach: Circle | None = None  # of a town that is only a point
    country_code: str = ""


class Enclosure(NamedTuple):
    sources: Sources
    names: tuple[_Name, ...] = ()  # the largest first
    box: Box | None = None  # of the smallest whose extent is known
    postcode: Record | None = None

    def with_names(self, names: tuple[str, ...]) -> "Enclosure":
        """The smallest first, and none of them looked up."""
        return self._replace(names=tuple(_Name(words(name)) for name in reversed(names)))

    def narrowed(self, name: str, locality: Match | None) -> "Enclosure":
        if locality is None or locality.location is None:
            return self._replace(names=(*self.names, _Name(words(name))))
        record, location = locality.entry.record, locality.location
        reach, box = None, self.box
        if location.wkb:
            box = location.box.grown(POSTAL_MARGIN_DEGREES, POSTAL_MARGIN_DEGREES)
        elif localities.rank_of(record) >= localities.MUNICIPALITY:
            reach = Circle(location.point, references.TOWN_REACHES * world.reach_of(record))
            box = Circle(location.point, 2 * reach.size + references.LEAST_TOWN_METRES * 2).box
        names = (*self.names, _Name(words(name), localities.rank_of(record), reach, record.address.country_code))
        return self._replace(names=names, box=box)

    def near(self, postcode: Match) -> "Enclosure":
        record = postcode.entry.record
        return self._replace(box=Box.around(record.locations[0].point, record.locations[0].precision), postcode=record)

    def without_unknown_names(self) -> "Enclosure | None":
        """Once the town is known, the rest may be a floor, a building or a county. A state's code still counts."""
        kept = tuple(name for name in self.names if name.rank or _is_a_code(name.words))
        has_a_town = any(name.rank >= localities.MUNICIPALITY for name in kept)
        return self._replace(names=kept) if has_a_town and kept != self.names else None

    def has(self, point: Point | None) -> bool:
        return point is not None and self.box is not None and self.box.contains(point)

    @property
    def is_known(self) -> bool:
        return bool(self.names) and all(name.rank for name in self.names)

    @property
    def terms(self) -> Clause:
        """A name that no locality has can only be a postal town's."""
        if not self.names or any(name.rank for name in self.names):
            return ()
        return tuple(frozenset({address_term(word)}) for word in self.names[-1].words)

    def holds(self, entry: Entry) -> bool:
        record = entry.record
        if self.postcode and not record.address.postcode and not self._is_among_houses_of(self.postcode, record):
            return False
        if not self.names:
            return True
        parts = parts_around(record, record.locations[0].point, atlas_of(self.sources), translated=True)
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

    def _is_among_houses_of(self, postcode: Record, record: Record) -> bool:
        position = Position(record.locations[0].point, self.sources)
        nearby = position.postcode() or position.atlas.postcode_at(position.point)
        return nearby == postcode.name or (record.address.town == postcode.address.town and record.kind == "street")


def _is_a_code(name: tuple[str, ...]) -> bool:
    return len(name) == 1 and name[0].isalpha() and len(name[0]) <= LONGEST_CODE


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
