"""The gazetteer's towns, regions and countries, presented as resources of a source that is always there."""

import math
from collections.abc import Iterator, Sequence
from functools import cache

from geonames import Gazetteer, Place, name_key
from server.catalog.reading import SourceInfo
from server.catalog.records import Address, Entry, Record
from server.geo.geodesic import distance
from server.geo.location import Location
from server.search.query import Match

GEONAMES = SourceInfo(0, "geonames", "geonames", "GeoNames", "https://www.geonames.org")

MOST_NAMESAKES = 60
SAME_TOWN_METRES = 15_000
REGION_SHARE = 0.7  # of the prominence of a town as populous, so that New York the city comes before the state
REGION_PRECISION_METRES = 100_000
CITY_POPULATION = 100_000


@cache
def gazetteer() -> Gazetteer:
    return Gazetteer()


def prominence_of_population(population: float) -> float:
    """0 at a hundred people, 1 at ten million."""
    return round(min(max(math.log10(max(population, 1)) - 2, 0) / 5, 1), 3)


def address_of(place: Place) -> Address:
    """Of the place itself, so without its own name."""
    if place.kind == "country":
        return Address(country_code=place.country_code)
    region, country = gazetteer().region_of(place), gazetteer().country(place.country_code)
    return Address(
        region=region.name if region else "", country=country.name if country else "", country_code=place.country_code
    )


def entry_of(place: Place, other_names: Sequence[str] = ()) -> Entry:
    """Its id is the GeoNames id, negated to keep it apart from the catalogue's."""
    town = place.kind == "town"
    category = ("city" if place.population >= CITY_POPULATION else "town") if town else place.kind
    record = Record(
        source_id=str(place.geonames_id),
        kind="locality",
        name=place.name,
        other_names=tuple(other_names),
        categories=(f"place/{category}",),
        tags={"population": str(place.population)} if place.population and place.kind != "region" else {},
        address=address_of(place),
        locations=(Location(place.lon, place.lat, place.reach if town else REGION_PRECISION_METRES),),
        prominence=prominence_of_population(place.population) * (REGION_SHARE if place.kind == "region" else 1),
    )
    return Entry(-place.geonames_id, GEONAMES.id, record)


def entries_named(words: Sequence[str]) -> Iterator[Entry]:
    """Places named by the first words. Whether the rest fits, as in "Paris Texas", is for matching to say."""
    for length in range(len(words), 0, -1):
        name, rest = " ".join(words[:length]), name_key("".join(words[length:]))
        found = [pair for pair in gazetteer().named(name) if not rest or rest in _surroundings_key(pair[0])]
        towns = {(place.region_id, place.name) for place, _ in found}
        for place, spelling in found[:MOST_NAMESAKES]:
            if (place.geonames_id, place.name) not in towns:  # a region named after its town adds nothing
                # The gazetteer ignores spaces and script, so what it matched may not have the typed words.
                yield entry_of(place, [spelling, name])


def _surroundings_key(place: Place) -> str:
    address = address_of(place)
    return name_key(address.region + address.country)


def is_loaded_too(match: Match, loaded: Sequence[Match]) -> bool:
    """Whether a gazetteer place is among the loaded localities, whose record knows more."""
    record = match.entry.record
    names, location = set(map(name_key, record.names)), record.locations[0]
    return any(
        other.location
        and other.entry.record.address.country_code == record.address.country_code
        and not names.isdisjoint(map(name_key, other.entry.record.names))
        and distance(location.point, other.location.point) <= max(SAME_TOWN_METRES, location.precision)
        for other in loaded
    )
