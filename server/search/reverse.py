"""What is at a position: the house, else the street, else the area."""

import heapq
import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from operator import attrgetter, itemgetter

import shapely
from django.utils import timezone
from msgspec.structs import replace

from geonames import Place
from geonames.gazetteer import Whereabouts
from server.accounts.viewers import Viewer
from server.catalog import reading as catalog
from server.catalog.reading import Sources
from server.catalog.records import Kind
from server.common.batches import batches
from server.geo.box import Point
from server.geo.geodesic import HALF_MERIDIAN, distance
from server.geo.location import Location
from server.index.current import current_index
from server.index.interface import Scope
from server.index.terms import Clause, kind_term
from server.search import localities, world
from server.search.atlas import Division, atlas_of, rough_distance
from server.search.engine import Page, results_of
from server.search.listings import Listings
from server.search.localities import COUNTRY, HOUSE, MAJOR_STREET, MUNICIPALITY, STATE, TOWN
from server.search.query import Match

ADDRESS_METRES = 100
HALF_A_HOUSE_METRES = 10  # a house is kept as its middle, and its wall is about this much nearer
POSTAL_TOWN_METRES = 40_000
OF_ITS_PLACE = "/address"  # ends the id of an address that only a place carries
_BATCH = 4


class Position:
    """Each thing is looked up when it is first asked for."""

    def __init__(self, point: Point, sources: Sources) -> None:
        self.point, self._sources, self.atlas = point, sources, atlas_of(sources)
        self._read: dict[int, Match | None] = {}

    def best(self, most_rank: int = HOUSE, *, with_places: bool = False) -> Match | None:
        """No finer than the rank. A named place counts where it carries the house's number, or no house is near."""
        street = self.street(only_major=most_rank == MAJOR_STREET) if most_rank >= MAJOR_STREET else None
        if most_rank == HOUSE:
            if house := self.house_by(street):
                return (self._place_of(house) if with_places else None) or house
            place = self._named_place() if with_places else None
            if place and (street is None or place.distance < street.distance):
                return place
        return self._on_this_side(street) if street else self.area(most_rank)

    def street(self, *, only_major: bool = False) -> Match | None:
        """Located where it passes nearest."""
        found = self.atlas.street_at(self.point, only_major=only_major)
        return found and Match(found.entry, Location(*found.point), found.distance)

    @cached_property
    def nearest_house(self) -> Match | None:
        return next(self._houses(), None)

    def house_by(self, street: Match | None) -> Match | None:
        """Someone on a street is at one of its own houses, even if a house round the corner is nearer."""
        nearest = self.nearest_house
        if building := self._building():
            is_its_door = nearest and nearest.entry.id != building.entry.id and _holds(building, nearest.location)
            return nearest if is_its_door else building
        if nearest is None or street is None or nearest.distance - HALF_A_HOUSE_METRES <= street.distance:
            return nearest
        names = street.entry.record.names
        return next((house for house in self._houses() if house.entry.record.address.street in names), None)

    def area(self, most_rank: int) -> Match | None:
        """The smallest that is no finer than the rank. The gazetteer stands in for what is not loaded."""
        loaded = [each for each in self._divisions if each.rank <= most_rank]
        finest = loaded[-1].rank if loaded else 0
        is_mapped = any(each.rank == COUNTRY for each in self._divisions)  # and so are its regions
        return (
            (self.town() if finest < MUNICIPALITY and most_rank >= TOWN else None)
            or (self._guessed(self._guess.region) if finest <= COUNTRY < STATE <= most_rank and not is_mapped else None)
            or (self._loaded(loaded[-1]) if loaded else None)
            or (self.country() if most_rank >= COUNTRY else None)
        )

    def areas(self) -> list[Match]:
        """All that it lies in, the smallest first."""
        found = filter(None, map(self.area, range(MAJOR_STREET - 1, COUNTRY - 1, -1)))
        return list({match.entry.id: match for match in found}.values())

    def town(self) -> Match | None:
        """By its boundary, else by the addresses nearby, which know it better than a point can tell."""
        areas = [each for each in self._divisions if each.location.wkb]
        bounded = localities.town_among(each.entry.record for each in areas)
        if found := next((each for each in areas if each.entry.record is bounded), None):
            return self._loaded(found)
        centre = next((each for each in self._divisions if each.rank == TOWN), None)
        stated = next((place for match in self._neighbours for place in self._towns_named_in(match)), None)
        if centre and (stated is None or stated.name in centre.entry.record.names):
            return self._loaded(centre)
        return self._guessed(stated or self._guess.town)

    def country(self) -> Match | None:
        if found := next((each for each in self._divisions if each.rank == COUNTRY), None):
            return self._loaded(found)
        known = [each.entry for each in self._neighbours] + [
            each.entry for each in self._divisions if each.location.wkb
        ]
        code = next(filter(None, (entry.record.address.country_code for entry in known)), "")
        return self._guessed(world.gazetteer().country(code) or self._guess.country)

    def with_postcode(self, match: Match) -> Match:
        """What has none takes that of the nearest house."""
        record = match.entry.record
        if record.address.postcode or record.kind == "locality":
            return match
        address = replace(record.address, postcode=self.postcode())
        return match._replace(entry=match.entry._replace(record=replace(record, address=address)))

    def postcode(self) -> str:
        houses = islice(self._houses(), _BATCH)
        return next(filter(None, (house.entry.record.address.postcode for house in houses)), "")

    @cached_property
    def _divisions(self) -> list[Division]:
        return self.atlas.divisions_at(self.point)

    @cached_property
    def _guess(self) -> Whereabouts:
        return world.gazetteer().at(self.point.lat, self.point.lon)

    @cached_property
    def _neighbours(self) -> list[Match]:
        return list(filter(None, (self.nearest_house, self.street())))

    @cached_property
    def _house_ids(self) -> list[int]:
        return self.atlas.houses_near(self.point, ADDRESS_METRES)

    def _building(self) -> Match | None:
        """The one that it is in, of those that are large enough to have kept their outlines."""
        here, near = Location(*self.point), self._with_ids(self.atlas.buildings_near(self.point))
        around = min((each for each in near if _holds(each, here)), key=attrgetter("distance"), default=None)
        return around and around._replace(distance=0.0)

    def _named_place(self) -> Match | None:
        """By its marker, so that a forest is not the place of everything in it."""
        places = by_marker(self.point, ADDRESS_METRES, frozenset({"place"}), (), self._sources)
        return next((each for each in places if each.entry.record.name), None)

    def _on_this_side(self, street: Match) -> Match:
        """A street may run on across a border."""
        entry, location = street.entry, street.location or street.entry.record.locations[0]
        areas = [each for each in self.atlas.divisions_at(location.point) if each.location.wkb]
        there = areas[-1].entry.record.address if areas else entry.record.address
        if there.country_code == entry.record.address.country_code:
            return street
        record = replace(entry.record, address=replace(there, street=entry.record.name))
        return street._replace(entry=entry._replace(record=record))

    def _houses(self) -> Iterator[Match]:
        """Nearest first."""
        for batch in batches(self._house_ids, _BATCH):
            yield from self._with_ids(batch)

    def _with_ids(self, ids: Sequence[int]) -> Iterator[Match]:
        if unread := [id for id in ids if id not in self._read]:
            self._read |= dict.fromkeys(unread) | {match.entry.id: match for match in self._measured(unread)}
        return filter(None, map(self._read.get, ids))

    def _measured(self, ids: list[int]) -> Iterator[Match]:
        for entry in catalog.entries(ids):
            if entry.source in self._sources.by_id and entry.record.locations:
                location = min(entry.record.locations, key=lambda each: rough_distance(self.point, each))
                yield Match(entry, location, distance(self.point, location.point))

    def _place_of(self, house: Match) -> Match | None:
        own_id = house.entry.record.source_id
        if not own_id.endswith(OF_ITS_PLACE):
            return None
        place = catalog.entry_by_own_id(house.entry.source, own_id.removesuffix(OF_ITS_PLACE))
        return place and Match(place, place.record.locations[0], house.distance)

    def _towns_named_in(self, match: Match) -> Iterator[Place]:
        for place, _ in world.gazetteer().named(match.entry.record.address.town):
            if place.kind == "town" and distance(self.point, Point(place.lon, place.lat)) <= POSTAL_TOWN_METRES:
                yield place

    def _loaded(self, division: Division) -> Match:
        location = division.location
        return Match(division.entry, location, 0.0 if location.wkb else location.distance_from(self.point))

    def _guessed(self, place: Place | None) -> Match | None:
        if place is None:
            return None
        entry = world.entry_of(place)
        location = entry.record.locations[0]
        return Match(entry, location, location.distance_from(self.point) if place.kind == "town" else 0.0)


def _holds(building: Match, location: Location | None) -> bool:
    outline = building.location
    return bool(outline and location and outline.wkb and shapely.intersects_xy(outline.geometry, *location.point))


def by_marker(
    point: Point, radius: float | None, kinds: frozenset[Kind], having: Clause, sources: Sources
) -> Iterator[Match]:
    """Nearest first, and of a place that several sources have, only the record that speaks for it."""
    scope, listings = Scope(point, HALF_MERIDIAN if radius is None else radius), Listings(sources)
    candidates = current_index().nearest([(frozenset(map(kind_term, kinds)), *having)], scope, 3 * _BATCH)
    waiting: list[tuple[float, int, Match]] = []
    for batch in batches(candidates, 3 * _BATCH):
        entries = [entry for entry in catalog.entries([each.id for each in batch]) if entry.source in sources.by_id]
        for entry, listing in zip(entries, listings.of(entries, with_status=False), strict=True):
            metres, location = min(
                ((distance(point, each.point), each) for each in entry.record.locations),
                key=itemgetter(0),
                default=(math.inf, None),
            )
            if metres <= scope.radius and listing.entries[0].id == entry.id:
                heapq.heappush(waiting, (metres, entry.id, Match(entry, location, metres, listing=listing)))
        # A shape's marker may be farther than its candidate said.
        while waiting and waiting[0][0] <= batch[-1].at_least:
            yield heapq.heappop(waiting)[2]
    yield from (match for _, _, match in sorted(waiting))


def reverse(point: Point, viewer: Viewer) -> Page:
    """The address, the street, the town and the country: those that are known, in that order."""
    sources = catalog.sources_for(viewer)
    position, listings = Position(point, sources), Listings(sources)
    street = position.street()
    house = position.house_by(street) or position.nearest_house
    marked = street and street._replace(location=street.entry.record.locations[0])
    known = (house, marked, position.town(), position.country())
    found = list(filter(None, known))
    twins = listings.of([match.entry for match in found], with_status=False)
    listed = [(match._replace(listing=listing), None) for match, listing in zip(found, twins, strict=True)]
    return Page(results_of(listed, {world.GEONAMES.id: world.GEONAMES, **sources.by_id}, listings), timezone.now())
