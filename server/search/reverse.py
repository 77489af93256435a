"""What is at a position: its address, street, town and country."""

from collections.abc import Iterator

from django.utils import timezone

from geonames import Place
from server.accounts.viewers import Viewer
from server.catalog.records import Kind, Record
from server.geo.box import Point
from server.geo.geodesic import distance
from server.search import world
from server.search.engine import Page, Result, search
from server.search.localities import COUNTRY_LEVEL, at_level, town_among
from server.search.query import Match, Request

ADDRESS_METRES = 100
STREET_METRES = 500
POSTAL_TOWN_METRES = 40_000
MOST_ENCLOSING_AREAS = 30


def reverse(position: Point, viewer: Viewer) -> Page:
    """Those of the four that are known, in that order."""

    def within(radius: float, kind: Kind, limit: int = 1) -> list[Result]:
        return search(Request(near=position, radius=radius, kinds=frozenset({kind}), limit=limit), viewer).results

    nearby = within(ADDRESS_METRES, "address") + within(STREET_METRES, "street")
    areas = within(0, "locality", MOST_ENCLOSING_AREAS)
    records = [area.match.entry.record for area in areas]

    def loaded(record: Record | None) -> Result | None:
        return next((area for area in areas if area.match.entry.record is record), None)

    guess = world.gazetteer().at(position.lat, position.lon)
    # What is loaded nearby knows its town and country better than the gazetteer can guess them.
    stated_towns = (place for result in nearby for place in _towns_named_in(result, position))
    known_codes = (result.match.entry.record.address.country_code for result in nearby + areas)
    country = world.gazetteer().country(next(filter(None, known_codes), "")) or guess.country
    enclosing = [
        loaded(town_among(records)) or _from_gazetteer(next(stated_towns, guess.town), position),
        loaded(at_level(records, COUNTRY_LEVEL)) or _from_gazetteer(country, position),
    ]
    return Page(nearby + [result for result in enclosing if result], timezone.now())


def _towns_named_in(result: Result, position: Point) -> Iterator[Place]:
    for place, _ in world.gazetteer().named(result.match.entry.record.address.town):
        if place.kind == "town" and distance(position, Point(place.lon, place.lat)) <= POSTAL_TOWN_METRES:
            yield place


def _from_gazetteer(place: Place | None, position: Point) -> Result | None:
    if place is None:
        return None
    entry = world.entry_of(place)
    location = entry.record.locations[0]
    return Result(
        Match(entry, location, location.distance_from(position) if place.kind == "town" else 0), world.GEONAMES
    )
