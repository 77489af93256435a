"""The gazetteer's towns, regions and countries, presented as resources of a source that is always there."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import shapely
from msgspec.structs import replace

from geonames import Gazetteer, Place, name_key
from server.catalog.reading import SourceInfo
from server.catalog.records import Address, Entry, Record
from server.geo.box import Point
from server.geo.cells import Cell
from server.geo.geodesic import distance
from server.geo.location import Location
from server.search import weights
from server.search.interpretation import Words
from server.search.query import Manner, Match, Query

GEONAMES = SourceInfo(0, "geonames", "geonames", "GeoNames", "https://www.geonames.org")

MOST_NAMESAKES = 30
SAME_TOWN_METRES = 15_000
REGION_SHARE = 0.7  # of the prominence of a town as populous, so that New York the city comes before the state
REGION_PRECISION_METRES = 100_000
CITY_POPULATION = 100_000
# A town named like a kind of place ("Bar", "Tours") is what people mean when it is this near or this large.
NAMESAKE_TOWN_METRES = 25_000
NAMESAKE_TOWN_POPULATION = 50_000
SHORTEST_WITH_A_SLIP = 5
SHORTEST_START = 3
_LANGUAGE_CELL_LEVEL, _TOWNS_GIVING_LANGUAGES = 8, 20
# A pasted position is its own id, in millionths of a degree, beyond every GeoNames id.
_POSITIONS_FROM, _MILLION = 10**17, 1_000_000
_ROW = 360 * _MILLION + 1


@cache
def gazetteer() -> Gazetteer:
    return Gazetteer()


def prominence_of_population(population: float) -> float:
    """0 at a hundred people, 1 at ten million."""
    return round(min(max(math.log10(max(population, 1)) - 2, 0) / 5, 1), 3)


def reach_of(record: Record) -> float:
    """Of a locality that is only a point. A loaded one's prominence tells its population."""
    population = 10 ** (2 + 5 * record.prominence)
    return record.locations[0].precision or Place(0, "town", "", 0, 0, "", None, round(population)).reach


def languages_at(point: Point) -> frozenset[str]:
    return _languages_in(Cell.at(point, _LANGUAGE_CELL_LEVEL))


@lru_cache(maxsize=4_096)
def _languages_in(cell: Cell) -> frozenset[str]:
    countries = {town.country_code for town in gazetteer().towns_in(*cell.box, limit=_TOWNS_GIVING_LANGUAGES)}
    return frozenset(language for country in countries for language in gazetteer().languages_of(country)[:4])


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


def entry_at(point: Point, called: str = "") -> Entry:
    row, column = round((point.lat + 90) * _MILLION), round((point.lon + 180) * _MILLION)
    town, _, country = gazetteer().at(point.lat, point.lon)
    address = replace(address_of(town), town=town.name) if town else Address(country=country.name if country else "")
    name = f"{round(point.lat, 6)}, {round(point.lon, 6)}"
    record = Record(source_id=name, kind="place", name=called or name, address=address, locations=(Location(*point),))
    return Entry(-(_POSITIONS_FROM + row * _ROW + column), GEONAMES.id, record)


def entry_by_id(id: int) -> Entry | None:
    if -id < _POSITIONS_FROM:
        place = gazetteer().get(-id)
        return place and entry_of(place, gazetteer().names_of(place))
    row, column = divmod(-id - _POSITIONS_FROM, _ROW)
    return entry_at(Point(column / _MILLION - 180, row / _MILLION - 90)) if row <= 180 * _MILLION else None


def outline_of(entry: Entry) -> shapely.Geometry | None:
    """Of a country, a little widened since it is rough."""
    record = entry.record
    is_country = "place/country" in record.categories or record.tags.get("place") == "country"
    return _outline(record.address.country_code) if is_country else None


@lru_cache(maxsize=8)
def _outline(country_code: str) -> shapely.Geometry | None:
    polygons = [polygon for code, polygon in gazetteer().outlines_in(-180, -90, 180, 90, 50) if code == country_code]
    return (
        shapely.clip_by_rect(shapely.MultiPolygon(polygons).buffer(0.04, 2), -180, -90, 180, 90) if polygons else None
    )


def is_likely(place: Place, origin: Point) -> bool:
    is_near = distance(origin, Point(place.lon, place.lat)) <= NAMESAKE_TOWN_METRES
    return is_near or place.population >= NAMESAKE_TOWN_POPULATION


def names_a_likely_town(words: Words, origin: Point) -> bool:
    return any(is_likely(place, origin) for place in towns_called("".join(words)))


@lru_cache(maxsize=256)
def towns_called(name: str) -> list[Place]:
    return [place for place, _ in gazetteer().named(name) if place.kind == "town" and name_key(place.name) == name]


def places_for(query: Query) -> Iterator[tuple[Place, float, Manner]]:
    """The places that the query's words may name, each with its text score."""
    for words in query.asked.subjects:
        name = name_key("".join(words))
        yield from ((place, text, "name") for place, text in _named(words))
        if query.towns == "nearly named" and len(name) >= SHORTEST_WITH_A_SLIP:
            text = weights.WHOLE_NAME - weights.SLIP_COST - weights.ALTERNATE_TOWN_NAME_COST
            yield from ((place, text, "spelling") for place in gazetteer().nearly_named(name))
        if query.towns == "begun" and len(name) >= SHORTEST_START:
            for place in gazetteer().completing(name):
                text = weights.PART_OF_NAME + weights.START_COVERAGE_WEIGHT * min(len(name) / len(place.name), 1)
                yield place, text, "start of a name"


def _named(words: Words) -> Iterator[tuple[Place, float]]:
    """The first words are the name, and the rest its region or country: "Paris Texas", "Portland OR"."""
    for length in range(min(len(words), 8), 0, -1):
        name, rest = name_key("".join(words[:length])), words[length:]
        found = [place for place, _ in gazetteer().named(name)]
        if rest:
            found = [place for place in found if _lies_in(place, rest)]
        towns = {(place.region_id, place.name) for place in found}
        for place in found[:MOST_NAMESAKES]:
            if (place.geonames_id, place.name) not in towns:  # a region named after its town adds nothing
                is_main = name_key(place.name) == name or place.kind != "town"
                cost = 0 if is_main else weights.OTHER_NAME_COST + weights.ALTERNATE_TOWN_NAME_COST
                yield place, weights.WHOLE_NAME - cost - weights.IN_ADDRESS_COST * bool(rest)


def _lies_in(place: Place, words: Words) -> bool:
    if place.kind == "country":
        return False
    region, country = gazetteer().region_of(place), gazetteer().country(place.country_code)
    keys = [name_key("".join(part)) for split in range(len(words) + 1) for part in (words[:split], words[split:])]
    return any(
        (not first or first in _keys_of(region)) and (not second or second in _keys_of(country))
        for first, second in zip(keys[::2], keys[1::2], strict=True)
    )


@lru_cache(maxsize=1_024)
def _keys_of(place: Place | None) -> frozenset[str]:
    names = (place.name, gazetteer().code_of(place), *gazetteer().names_of(place)) if place else ()
    return frozenset(map(name_key, names))


def is_loaded_too(match: Match, loaded: Sequence[Match]) -> bool:
    """Whether a gazetteer place is among the loaded localities, whose record knows more."""
    record = match.entry.record
    location = record.locations[0]
    return any(
        other.location
        and other.entry.record.address.country_code == record.address.country_code
        and distance(location.point, other.location.point) <= max(SAME_TOWN_METRES, location.precision)
        and name_key(record.name) in map(name_key, other.entry.record.names)
        for other in loaded
    )
