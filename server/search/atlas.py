"""The boundaries, streets and houses around a position. Their shapes are prepared for each version of the index."""

import math
from collections.abc import Hashable, Iterable
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

import numpy as np
import shapely

from server.accounts.viewers import Viewer
from server.catalog import reading as catalog
from server.catalog.reading import Sources
from server.catalog.records import Entry
from server.geo.box import MAX_EARTH_RADIUS, Box, Point
from server.geo.cells import Cell
from server.geo.geodesic import distance
from server.geo.location import Location
from server.index.current import current_index
from server.index.interface import Scope, Spot
from server.index.terms import category_term, kind_term, source_term
from server.search import localities

STREET_METRES = 500
# How far a locality that is only a point gives its name to addresses.
REACH_METRES = {
    "city": 15_000, "town": 4_000, "borough": 4_000, "village": 2_000, "suburb": 2_000, "hamlet": 1_000,
    "quarter": 1_000, "neighbourhood": 500,
}  # fmt: skip
POSTCODE_METRES = 1_500  # around a cell without addresses
ADDRESSES_ASKED = 16
CELL_LEVEL = 15  # about 600 metres from north to south
MOST_KEPT = 12_000  # shapes and cells together: about 40 MB
HOUSES_TO_A_SHAPE = 100  # in memory
MOST_IN_A_CELL, MOST_HOUSES_IN_A_CELL = 5_000, 50_000
MOST_CELLS_ACROSS = 8  # near the poles they are slivers

_METRES_PER_DEGREE = math.radians(MAX_EARTH_RADIUS)
_FARTHEST_LATITUDE = 89.9
_A_HAIR = 1e-9
_LOCALITIES, _STREETS, _ADDRESSES = (frozenset({kind_term(kind)}) for kind in ("locality", "street", "address"))
_FAR_REACHING = frozenset(category_term(f"place/{word}") for word in ("city", "town", "borough"))


class Division(NamedTuple):
    """A locality as a part of addresses."""

    rank: int
    word: str
    entry: Entry
    location: Location


class Passing(NamedTuple):
    """A street, where it comes nearest to a position."""

    entry: Entry
    point: Point
    distance: float


class _Centre(NamedTuple):
    division: Division
    reach: float
    inside: frozenset[int]  # the ids of the cell's areas that hold it


class _Localities(NamedTuple):
    areas: list[tuple[Division, bool]]  # the largest first, and whether each holds the whole cell
    centres: list[_Centre]


class _Streets(NamedTuple):
    entries: list[Entry]
    tree: shapely.STRtree


class _Houses(NamedTuple):
    ids: np.ndarray
    lons: np.ndarray
    lats: np.ndarray
    outlined: np.ndarray  # the rows id, lon, lat and radius of those that have an outline


class Atlas:
    """Of the sources that one viewer may see."""

    def __init__(self, sources: frozenset[int]) -> None:
        self._sources = sources
        self._addresses = [(_ADDRESSES, frozenset(map(source_term, sources)))]
        self._forget()

    def divisions_at(self, point: Point) -> list[Division]:
        """One for each rank, the largest first: the areas that hold the point, and named points near it."""
        cell = Cell.at(point, CELL_LEVEL)
        areas, centres = self._localities.get(cell) or self._read_localities(cell)
        found: dict[int, Division] = {}
        for area, holds_cell in areas:
            if holds_cell or shapely.intersects_xy(area.location.geometry, *point):
                # A town within a town is one of its districts, but two extracts may hold the same one.
                outer = found.get(area.rank)
                rank = area.rank + (outer is not None and outer.entry.record.name != area.entry.record.name)
                found.setdefault(rank, area if rank == area.rank else area._replace(rank=rank))
        if centres:
            _add_nearest_centres(found, centres, point)
        return [found[rank] for rank in sorted(found)]

    def street_at(self, point: Point, *, only_major: bool = False) -> Passing | None:
        """The nearest within reach."""
        cell = Cell.at(point, CELL_LEVEL)
        entries, tree = self._streets.get((cell, only_major)) or self._read_streets(cell, only_major)
        if not entries:
            return None
        lat = math.radians(min(max(point.lat, -_FARTHEST_LATITUDE), _FARTHEST_LATITUDE))
        here = shapely.points((point.lon, math.degrees(math.asinh(math.tan(lat)))))
        nearest = int(tree.nearest(here))
        x, y = shapely.get_coordinates(shapely.shortest_line(tree.geometries[nearest], here))[0].tolist()
        there = Point(x, math.degrees(math.atan(math.sinh(math.radians(y)))))
        metres = distance(point, there)
        return Passing(entries[nearest], there, metres) if metres <= STREET_METRES else None

    def tags_of_street(self, name: str, point: Point) -> dict[str, str]:
        cell = Cell.at(point, CELL_LEVEL)
        entries, _ = self._streets.get((cell, False)) or self._read_streets(cell, only_major=False)
        return next((entry.record.tags for entry in entries if entry.record.name == name), {})

    def postcode_at(self, point: Point) -> str:
        """Only where the addresses around agree on one."""
        cell = Cell.at(point, CELL_LEVEL)
        known = self._postcodes.get(cell)
        return self._read_postcode(cell) if known is None else known

    def houses_near(self, point: Point, metres: float) -> list[int]:
        """The ids of addresses, nearest first."""
        found = list[tuple[float, int]]()
        for half in Box.around(point, metres).halves():
            first, last = Cell.at(Point(*half[:2]), CELL_LEVEL), Cell.at(Point(*half[2:]), CELL_LEVEL)
            for x, y in product(range(first.x, last.x + 1)[:MOST_CELLS_ACROSS], range(first.y, last.y + 1)):
                ids, lons, lats, _ = self._houses_in(Cell(CELL_LEVEL, x, y))
                across = (lons - point.lon - 360 * round((half.west - point.lon) / 360)) * math.cos(
                    math.radians(point.lat)
                )
                degrees = np.hypot(across, lats - point.lat)
                near = degrees <= metres / _METRES_PER_DEGREE
                found += zip(degrees[near].tolist(), ids[near].tolist(), strict=True)
        return list(dict.fromkeys(id for _, id in sorted(found)))  # an outline may reach into several cells

    def buildings_near(self, point: Point) -> list[int]:
        """The ids of addresses whose outlines may hold the point."""
        outlined = self._houses_in(Cell.at(point, CELL_LEVEL)).outlined
        if not outlined.size:
            return []
        ids, lons, lats, radii = outlined
        degrees = np.hypot((lons - point.lon) * math.cos(math.radians(point.lat)), lats - point.lat)
        return [int(id) for id in ids[degrees * _METRES_PER_DEGREE <= radii].tolist()]

    def _houses_in(self, cell: Cell) -> _Houses:
        if (houses := self._houses.get(cell)) is None:
            inside = cell.box.grown(-_A_HAIR, -_A_HAIR)  # or the cells around it would be read too
            spots = current_index().spots_in(self._addresses, inside, MOST_HOUSES_IN_A_CELL)
            ids, lons, lats, radii = rows = np.array(spots, dtype=float).reshape(-1, len(Spot._fields)).T
            self._keep(1 + len(spots) // HOUSES_TO_A_SHAPE)
            self._houses[cell] = houses = _Houses(ids.astype(int), lons.copy(), lats.copy(), rows[:, radii > 0])
        return houses

    def _read_postcode(self, cell: Cell) -> str:
        ids = self._houses_in(cell).ids.tolist()
        if not ids:
            around = current_index().nearest(self._addresses, Scope(cell.box.centre, POSTCODE_METRES), ADDRESSES_ASKED)
            ids = [each.id for each in islice(around, ADDRESSES_ASKED)]
        asked = catalog.entries(ids[:: len(ids) // ADDRESSES_ASKED + 1])
        postcodes = {entry.record.address.postcode for entry in asked} - {""}
        self._postcodes[cell] = agreed = postcodes.pop() if len(postcodes) == 1 else ""
        return agreed

    def _read_localities(self, cell: Cell) -> _Localities:
        box = cell.box
        near = self._entries_around(box, _LOCALITIES, REACH_METRES["village"])
        far = self._entries_around(box, _FAR_REACHING, REACH_METRES["city"])
        divisions = [
            Division(localities.rank_of(entry.record), localities.word_for(entry.record), entry, location)
            for entry in {entry.id: entry for entry in near + far}.values()
            if entry.record.kind == "locality"
            for location in entry.record.locations
        ]
        outline = shapely.box(*box)
        areas = [each for each in divisions if each.location.wkb and each.location.geometry.intersects(outline)]
        areas.sort(key=lambda each: (each.rank, -each.location.geometry.area, each.entry.id))
        centres = [
            _Centre(each, reach, frozenset(area.entry.id for area in areas if _holds(area, each.location.point)))
            for each in divisions
            if each.location.wkb is None
            and (reach := REACH_METRES.get(each.word, 0))
            and rough_distance(box.centre, each.location) <= reach + box.radius
        ]
        found = _Localities([(each, each.location.geometry.contains(outline)) for each in areas], centres)
        self._localities[cell] = found
        return found

    def _read_streets(self, cell: Cell, only_major: bool) -> _Streets:
        entries = [
            entry
            for entry in self._entries_around(cell.box, _STREETS, STREET_METRES)
            if not only_major or localities.rank_of(entry.record) == localities.MAJOR_STREET
        ]
        lines = self._lines
        if new := [entry for entry in entries if entry.id not in lines]:
            shapes = shapely.transform(np.array([_shape_of(entry) for entry in new]), _to_mercator)
            lines.update(zip((entry.id for entry in new), shapes, strict=True))
        found = _Streets(entries, shapely.STRtree([lines[entry.id] for entry in entries]))
        self._streets[cell, only_major] = found
        return found

    def _entries_around(self, box: Box, terms: frozenset[str], metres: float) -> list[Entry]:
        centre, reach = box.centre, box.radius + metres
        spots = current_index().spots_in([(terms,)], Box.around(centre, reach), MOST_IN_A_CELL)
        ids = sorted({spot.resource for spot in spots if rough_distance(centre, spot) <= reach + 1.5 * spot.radius})
        self._keep(1 + sum(id not in self._entries for id in ids))
        known = self._entries
        known.update((entry.id, entry) for entry in catalog.entries([id for id in ids if id not in known]))
        return [entry for id in ids if (entry := known.get(id)) and entry.source in self._sources]

    def _keep(self, shapes: int) -> None:
        if self._kept + shapes > MOST_KEPT:
            self._forget()
        self._kept += shapes

    def _forget(self) -> None:
        """By replacing, as another thread may be reading."""
        self._kept = 0
        self._houses: dict[Cell, _Houses] = {}
        self._entries: dict[int, Entry] = {}
        self._postcodes: dict[Cell, str] = {}
        self._lines: dict[int, shapely.Geometry] = {}
        self._localities: dict[Cell, _Localities] = {}
        self._streets: dict[tuple[Cell, bool], _Streets] = {}


def atlas_of(sources: Sources) -> Atlas:
    return _atlas(current_index().version, frozenset(sources.by_id))


@lru_cache(maxsize=len(Viewer))
def _atlas(version: Hashable, sources: frozenset[int]) -> Atlas:
    return Atlas(sources)


def rough_distance(origin: Point, target: Location | Spot | Point) -> float:
    """On a plane, which is good to a hundredth within a town."""
    across = ((target.lon - origin.lon + 180) % 360 - 180) * math.cos(math.radians(origin.lat))
    return math.hypot(across, target.lat - origin.lat) * _METRES_PER_DEGREE


def _add_nearest_centres(found: dict[int, Division], centres: Iterable[_Centre], point: Point) -> None:
    """A centre counts only on its own side of every boundary, and only where no area has its rank."""
    areas = list(found.values())
    nearest: dict[int, tuple[float, Division]] = {}
    for division, reach, inside in centres:
        if (share := rough_distance(point, division.location) / reach) > 1:
            continue
        rank, name = division.rank, division.entry.record.name
        if any(area.entry.record.name == name or (area.rank <= rank and area.entry.id not in inside) for area in areas):
            continue
        if area := found.get(rank):
            # A village in a municipality that has a centre of its own names only what is nearer to the village.
            if rank != localities.TOWN or rough_distance(point, area.location) < share * reach:
                continue
            division = division._replace(rank=localities.VILLAGE)
        if division.rank not in found and share < nearest.get(division.rank, (math.inf,))[0]:
            nearest[division.rank] = share, division
    found.update((rank, division) for rank, (_, division) in nearest.items())


def _holds(area: Division, point: Point) -> bool:
    return bool(shapely.intersects_xy(area.location.geometry, *point))


def _shape_of(entry: Entry) -> shapely.Geometry:
    shapes = [
        shapely.from_wkb(location.wkb) if location.wkb else shapely.Point(location.point)
        for location in entry.record.locations
    ]
    return shapes[0] if len(shapes) == 1 else shapely.GeometryCollection(shapes)


def _to_mercator(degrees: np.ndarray) -> np.ndarray:
    """There, the nearest on the plane is the nearest on the ground."""
    lats = np.radians(degrees[:, 1].clip(-_FARTHEST_LATITUDE, _FARTHEST_LATITUDE))
    return np.column_stack([degrees[:, 0], np.degrees(np.arcsinh(np.tan(lats)))])
