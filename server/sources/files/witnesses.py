"""What a few rows' towns, postcodes, regions and countries say about where their positions should be."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from server.catalog.records import Address
from server.enrich.geocoding import Geocoder, in_parts
from server.enrich.towns import lies_in, towns_called
from server.geo.box import Point
from server.geo.geodesic import distance
from server.search.world import gazetteer
from server.sources.files.axes import Turn

ROWS_HEARD = 24
OUTSKIRTS_METRES = 15_000
FAR_METRES = 100_000
WELL_KNOWN_POPULATION = 50_000  # a smaller town may well be the namesake of a village that the gazetteer lacks
ENOUGH_TO_STAND, ENOUGH_TO_OVERTURN = 0.3, 0.6

Test = Callable[[Point], bool]


class Witnesses:
    def __init__(self, addresses: Sequence[Address], geocoder: Geocoder) -> None:
        self._addresses, self._geocoder = list(map(in_parts, addresses)), geocoder

    def choice(self, readings: Mapping[Turn, Sequence[Point]], favoured: Turn | None = None) -> Turn | None:
        """The reading that they bear out, if they tell. Each has a position for each address."""
        for witness in (_town, self._postcode, _region, self._country):  # the most exact first
            tests = {row: test for row, address in enumerate(self._addresses) if (test := witness(address))}
            if not tests:
                continue
            if favoured is not None and _share(tests, readings[favoured]) >= ENOUGH_TO_STAND:
                return favoured
            if borne_out := [turn for turn, points in readings.items() if _share(tests, points) >= ENOUGH_TO_OVERTURN]:
                return borne_out[0] if favoured is not None or len(borne_out) == 1 else None
        return None

    def objection(self, points: Sequence[Point]) -> str:
        """An example, if most rows name a well-known town and all are far from theirs."""
        gaps = [
            (min(distance(point, Point(town.lon, town.lat)) for town in towns), address.town)
            for address, point in zip(self._addresses, points, strict=True)
            if _is_on_earth(point)
            and (towns := towns_called(address.town))
            and towns[0].population >= WELL_KNOWN_POPULATION
        ]
        if 2 * len(gaps) <= len(points) or min(gaps)[0] < FAR_METRES:
            return ""
        return f"a row of {gaps[0][1]} is {gaps[0][0] / 1_000:,.0f} km from there"

    def _postcode(self, address: Address) -> Test | None:
        code = address.country_code or self._geocoder.country_code
        found = self._geocoder.postcode(Address(postcode=address.postcode, country_code=code))
        return (lambda point: distance(point, found.point) <= OUTSKIRTS_METRES) if found else None

    def _country(self, address: Address) -> Test | None:
        code = address.country_code or self._geocoder.country_code
        return (lambda point: _country_at(point) == code) if code else None


def is_on_land(point: Point) -> bool:
    return _is_on_earth(point) and bool(_country_at(point))


def _town(address: Address) -> Test | None:
    reaches = [(Point(town.lon, town.lat), OUTSKIRTS_METRES + 2 * town.reach) for town in towns_called(address.town)]
    return (lambda point: any(distance(point, centre) <= reach for centre, reach in reaches)) if reaches else None


def _region(address: Address) -> Test | None:
    return partial(_is_in_region, address.region) if address.region else None


def _is_in_region(region: str, point: Point) -> bool:
    town = gazetteer().at(point.lat, point.lon).town
    return town is not None and lies_in(town, region)


def _country_at(point: Point) -> str:
    country = gazetteer().at(point.lat, point.lon).country
    return country.country_code if country else ""


def _share(tests: Mapping[int, Test], points: Sequence[Point]) -> float:
    return sum(_is_on_earth(points[row]) and test(points[row]) for row, test in tests.items()) / len(tests)


def _is_on_earth(point: Point) -> bool:
    return abs(point.lon) <= 180 and abs(point.lat) <= 90
