"""Gives a position its town, region and country: from boundaries where there are any, else from the gazetteer."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache

import shapely
from msgspec.structs import replace
from rtree.index import Index as RTree

from server.catalog.records import Address, Record
from server.geo.box import Point
from server.geo.cells import Cell
from server.search import localities
from server.search.world import gazetteer

CELL_LEVEL = 15  # about 600 metres: the answer is worked out once for each cell that no boundary crosses
NEIGHBOURHOOD_LEVEL = 14


class Boundaries:
    """Areas by position. Only their boxes stay in memory; `fetch` gives an area's record by its key."""

    def __init__(self, keys: Iterable[int], fetch: Callable[[int], Record]) -> None:
        self._fetch = fetch
        self._area = lru_cache(maxsize=256)(self._read_area)
        self._in_cell = lru_cache(maxsize=4_096)(self._look_in_cell)
        self._boxes = RTree()
        for key in keys:
            for location in fetch(key).locations:
                for half in location.box.halves():
                    self._boxes.insert(key, half)

    def around(self, point: Point) -> tuple[int, ...]:
        """The keys of the areas that hold the point, smallest first."""
        return tuple(
            key
            for key, holds_cell in self._in_cell(Cell.at(point, CELL_LEVEL))
            if holds_cell or shapely.intersects_xy(self._area(key)[1], *point)
        )

    def record(self, key: int) -> Record:
        return self._area(key)[0]

    def _look_in_cell(self, cell: Cell) -> list[tuple[int, bool]]:
        keys = sorted(set(self._boxes.intersection(cell.box)), key=lambda key: (self._area(key)[1].area, key))
        return [(key, self._area(key)[1].contains(shapely.box(*cell.box))) for key in keys]

    def _read_area(self, key: int) -> tuple[Record, shapely.Geometry]:
        record = self._fetch(key)
        return record, record.locations[0].geometry


class Surroundings:
    def __init__(self, boundaries: Boundaries) -> None:
        self._boundaries = boundaries
        self._towns_given: dict[Cell, Counter[str]] = defaultdict(Counter)
        self._stated = lru_cache(maxsize=4_096)(self._read_boundaries)

    def hear(self, address: Address, point: Point) -> None:
        """An address that names its town speaks for its neighbours too."""
        if address.town:
            self._towns_given[Cell.at(point, NEIGHBOURHOOD_LEVEL)][address.town] += 1

    def stated_at(self, point: Point) -> Address:
        """Only what the boundaries say."""
        return self._stated(self._boundaries.around(point))

    def complete(self, address: Address, point: Point) -> Address:
        """What the address already says stands."""
        stated, guessed = self.stated_at(point), _guess(Cell.at(point, CELL_LEVEL))
        codes = (address.country_code, stated.country_code, guessed.country_code)
        country = next(filter(None, map(gazetteer().country, codes)), None)
        if country and country.country_code != guessed.country_code:
            guessed = Address()
        elif stated.country:  # where the country's boundary is loaded, so is that of every region that it has
            guessed = replace(guessed, region="")
        return Address(
            street=address.street,
            house_number=address.house_number,
            postcode=address.postcode,
            town=address.town or stated.town or self._town_of_neighbours(point) or guessed.town,
            region=stated.region or guessed.region,
            country=country.name if country else stated.country,
            country_code=country.country_code if country else "",
        )

    def _town_of_neighbours(self, point: Point) -> str:
        given = self._towns_given.get(Cell.at(point, NEIGHBOURHOOD_LEVEL))
        return given.most_common(1)[0][0] if given else ""

    def _read_boundaries(self, keys: tuple[int, ...]) -> Address:
        areas = [self._boundaries.record(key) for key in keys]
        town = localities.town_among(areas)
        region = localities.at_level(areas, localities.REGION_LEVEL)
        country = localities.at_level(areas, localities.COUNTRY_LEVEL)
        return Address(
            town=town.name if town else "",
            region=region.name if region else "",
            country=country.name if country else "",
            country_code=next(filter(None, map(localities.country_code_of, reversed(areas))), "") or _country_of(areas),
        )


def _country_of(areas: list[Record]) -> str:
    """No boundary straddles a border, and the gazetteer is surer of an area's middle than of its edge."""
    middles = (area.locations[0].point for area in reversed(areas) if localities.admin_level(area))
    return next((_guess(Cell.at(middle, CELL_LEVEL)).country_code for middle in middles), "")


def guessed_address(point: Point) -> Address:
    """From the gazetteer alone."""
    guessed = _guess(Cell.at(point, CELL_LEVEL))
    country = gazetteer().country(guessed.country_code)
    return replace(guessed, country=country.name if country else "")


def completed(address: Address, guessed: Address) -> Address:
    """What the address says stands. A guess from across a border is of no use."""
    country = gazetteer().country(address.country_code or guessed.country_code)
    if country is None:
        return address
    if country.country_code != guessed.country_code:
        guessed = Address()
    town, region = address.town or guessed.town, guessed.region or address.region
    return Address(
        address.street, address.house_number, address.postcode, town, region, country.name, country.country_code
    )


@lru_cache(maxsize=4_096)
def _guess(cell: Cell) -> Address:
    centre = cell.box.centre
    town, region, country = gazetteer().at(centre.lat, centre.lon)
    return Address(
        town=town.name if town else "",
        region=region.name if region else "",
        country_code=country.country_code if country else "",
    )
