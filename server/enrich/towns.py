"""Towns by name, and the towns of many positions at once."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from geonames import Place, name_key
from server.catalog.records import Address
from server.enrich.surroundings import guessed_address
from server.geo.box import Point
from server.geo.cells import Cell
from server.search.world import gazetteer

_EARTH_METRES = 6_371_009
_NEIGHBOURS, _LARGE_NEIGHBOURS, _LARGE_POPULATION = 6, 3, 100_000
_FURTHEST_METRES = 20_000  # beyond this a position may be at sea or abroad, and the country outlines must say
_WILDERNESS_CELL_LEVEL = 10


@lru_cache(maxsize=4_096)
def towns_called(text: str) -> list[Place]:
    """The likeliest first. A region or a country may follow, as in "Paris, Texas"."""
    name, *around = text.split(",")
    found = [place for place, _ in gazetteer().named(name) if place.kind == "town"]
    found = [town for town in found if all(lies_in(town, part) for part in around)]
    return sorted(found, key=lambda town: name_key(town.name) != name_key(name))


def lies_in(town: Place, area: str) -> bool:
    return any(
        name_key(area) in _keys_of(each)
        for each in (gazetteer().region_of(town), gazetteer().country(town.country_code))
    )


@lru_cache(maxsize=1_024)
def country_called(text: str) -> Place | None:
    """By its name in any major language, or by its code."""
    return gazetteer().country(text) or next(
        (each for each, _ in gazetteer().named(text) if each.kind == "country"), None
    )


@lru_cache(maxsize=1_024)
def _keys_of(area: Place | None) -> frozenset[str]:
    return frozenset(map(name_key, (area.name, gazetteer().code_of(area), *gazetteer().names_of(area)) if area else ()))


def guessed_addresses(points: Sequence[Point], *, in_bulk: bool) -> list[Address]:
    """`in_bulk` takes two seconds to begin, and is then some thirty times as fast."""
    return _atlas().addresses(points) if in_bulk and points else list(map(guessed_address, points))


class _Atlas:
    """`Gazetteer.at` over arrays: the largest town that reaches a position, else the one whose edge is nearest."""

    def __init__(self) -> None:
        from pykdtree.kdtree import KDTree  # not scipy's: wherever that is installed, nltk spends 0.6 s importing it

        rows = map(_numbers_of, gazetteer().towns())
        self._towns, self._region, population, self._reach, lon, lat = np.fromiter(rows, (float, 6)).T
        vectors, large = _vectors(np.column_stack([lon, lat])), np.count_nonzero(population >= _LARGE_POPULATION)
        self._all, self._large = KDTree(vectors), KDTree(vectors[:large])
        self._address_of = lru_cache(maxsize=100_000)(self._address)

    def addresses(self, points: Sequence[Point]) -> list[Address]:
        vectors = _vectors(np.array(points))
        near, large = self._all.query(vectors, _NEIGHBOURS), self._large.query(vectors, _LARGE_NEIGHBOURS)
        metres, towns = np.hstack([near[0], large[0]]), np.hstack([near[1], large[1]])
        beyond_edge = np.where(self._region[towns] == self._region[towns[:, :1]], metres - self._reach[towns], np.inf)
        largest = np.where(beyond_edge <= 0, towns, len(self._towns)).min(axis=1)
        nearest = towns[np.arange(len(towns)), beyond_edge.argmin(axis=1)]
        chosen = np.where(largest < len(self._towns), largest, nearest)
        return [
            self._address_of(town) if is_near else _in_the_wilderness(Cell.at(point, _WILDERNESS_CELL_LEVEL))
            for point, town, is_near in zip(points, chosen.tolist(), metres[:, 0] <= _FURTHEST_METRES, strict=True)
        ]

    def _address(self, number: int) -> Address:
        town = cast(Place, gazetteer().get(int(self._towns[number])))
        region, country = gazetteer().region_of(town), gazetteer().country(town.country_code)
        return Address(
            town=town.name,
            region=region.name if region else "",
            country=country.name if country else "",
            country_code=town.country_code,
        )


def _numbers_of(town: Place) -> tuple[float, ...]:
    region = town.region_id or -hash(town.country_code)
    return town.geonames_id, region, town.population, town.reach, town.lon, town.lat


@cache
def _atlas() -> _Atlas:
    return _Atlas()


@lru_cache(maxsize=200_000)
def _in_the_wilderness(cell: Cell) -> Address:
    return guessed_address(cell.box.centre)


def _vectors(positions: NDArray[np.float64]) -> NDArray[Any]:
    lon, lat = np.radians(positions).T
    across = _EARTH_METRES * np.cos(lat)
    return np.column_stack([across * np.cos(lon), across * np.sin(lon), _EARTH_METRES * np.sin(lat)])
