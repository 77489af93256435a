"""Walks the quadtree outwards from a position, reading only the cells that can hold the next nearest resource."""

import heapq
import math
from collections.abc import Iterator
from typing import Any, Protocol

from server.geo.box import MAX_EARTH_RADIUS, Box
from server.geo.cells import LEVEL_BITS, MAX_LEVEL, Cell, cover
from server.geo.geodesic import WGS84, distance_range
from server.index.interface import Candidate, Scope
from server.index.keys import LOCATED_END, SLOT_BITS, SLOTS

Row = tuple[int, int, float, float, float]  # key, resource, and the lon, lat and radius of a circle around it

PAGE_SIZE = 20  # a cell with more hits than this is split
CROWD_PAGE_SIZE = 2_000  # for one that cannot be split
SMALLEST_REACH = 20.0
GROWTH = 3
COVER_SIDE = 3
PROBE_SIZE = 6
REACH_MARGIN = 1.3
_CELL, _RESOURCE = 0, 1  # at equal distances cells are opened first, so that resources leave in the order of their ids


class Postings(Protocol):
    """The rows that satisfy one clause."""

    def read(self, start: int, end: int, limit: int = -1) -> list[Row]: ...

    def occupied(self, starts: list[int]) -> list[int]:
        """Which of these cells, given by their first slots, have anything filed at their own level."""


def ancestors_of(cells: list[Cell]) -> list[int]:
    """Their first slots. Whatever is larger than these cells is filed there."""
    keys, starts = {cell.key for cell in cells}, list[int]()
    for level in reversed(range(cells[0].level)):
        shift = 2 * (MAX_LEVEL - level) + LEVEL_BITS
        keys = {key >> shift << shift for key in keys}  # neighbours soon share them all
        starts += [(key | level) << SLOT_BITS for key in keys]
    return starts


class Walk:
    def __init__(self, postings: Postings, scope: Scope, after: Candidate) -> None:
        self._postings = postings
        self._origin, self._radius, self._box = scope
        self._after = after
        self._heap: list[tuple[Any, ...]] = []
        if self._box:
            self._radius = min(self._radius, distance_range(self._origin, self._box)[1])

    def candidates(self, wanted: int) -> Iterator[Candidate]:
        seen: set[int] = set()
        reach = self._first_reach(wanted)
        while True:
            cells = cover(Box.around(self._origin, reach), COVER_SIDE)
            if len(cells) == 4 ** cells[0].level:  # the whole world
                reach = self._radius
            heap = self._start_from(cells)
            while heap and heap[0][0] <= reach:
                item = heapq.heappop(heap)
                if item[1] == _CELL:
                    self._open(*item[2:])
                elif item[2] not in seen:
                    seen.add(item[2])
                    yield Candidate(item[0], item[2])
            if reach >= self._radius:
                return
            reach = min(reach * GROWTH, self._radius)

    def _first_reach(self, wanted: int) -> float:
        """How far along the curve the next few hits lie shows how densely they lie on the ground."""
        key = Cell.at(self._origin).key << SLOT_BITS
        rows = self._postings.read(key, LOCATED_END, PROBE_SIZE)
        if len(rows) < PROBE_SIZE:
            return self._radius
        square_degrees = (rows[-1][0] - key) / LOCATED_END * 360 * 180 * wanted / PROBE_SIZE
        degrees = math.sqrt(square_degrees * math.cos(math.radians(self._origin.lat)) / math.pi)
        reach = math.radians(degrees) * MAX_EARTH_RADIUS * REACH_MARGIN
        return min(max(reach, SMALLEST_REACH, self._after.at_least * REACH_MARGIN), self._radius)

    def _start_from(self, cells: list[Cell]) -> list[tuple[Any, ...]]:
        self._heap = []
        for cell in cells:
            self._push_cell(cell, 0)
        for start in self._postings.occupied(ancestors_of(cells)):
            self._push_rows(self._postings.read(start, start + SLOTS))
        return self._heap

    def _push_cell(self, cell: Cell, unread_from: int) -> None:
        start, end = cell.key_range
        start, end = max(start << SLOT_BITS, unread_from), end << SLOT_BITS
        if start >= end:
            return
        box = cell.box
        # A shape that touches the box may come nearest in the next cell, outside it.
        if self._box and not box.grown(box.width, box.width / 2).intersects(self._box):
            return
        nearest, farthest = distance_range(self._origin, box)
        if farthest >= self._after.at_least:
            heapq.heappush(self._heap, (nearest, _CELL, cell, start, end))

    def _open(self, cell: Cell, start: int, end: int) -> None:
        page_size = CROWD_PAGE_SIZE if cell.level == MAX_LEVEL else PAGE_SIZE
        rows = self._postings.read(start, end, page_size)
        self._push_rows(rows)
        if len(rows) < page_size:
            return
        unread_from = rows[-1][0] + 1
        if unread_from >> SLOT_BITS == cell.key:
            self._push_cell(cell, unread_from)
        elif cell.level < MAX_LEVEL:
            for child in cell.children():
                self._push_cell(child, unread_from)

    def _push_rows(self, rows: list[Row]) -> None:
        if box := self._box:
            rows = [row for row in rows if row[4] or box.contains(row[2:4])]
        heap, after = self._heap, self._after
        for (_, resource, _, _, radius), distance in zip(rows, self._distances(rows), strict=True):
            if (distance + radius, resource) > after:
                heapq.heappush(heap, (max(distance - radius, 0.0) if radius else distance, _RESOURCE, resource))

    def _distances(self, rows: list[Row]) -> list[float]:
        lon, lat = self._origin
        inverse = WGS84.inv
        return [inverse(lon, lat, row[2], row[3])[2] for row in rows]
