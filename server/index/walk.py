"""Walks the quadtree outwards from a position, reading only the cells that can hold the next nearest resource."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from heapq import heappop, heappush
from typing import Protocol

from server.geo.box import MAX_EARTH_RADIUS, Box
from server.geo.cells import LEVEL_BITS, MAX_LEVEL, Cell, cover
from server.geo.geodesic import WGS84, distance_range
from server.index.interface import Candidate, Scope
from server.index.keys import LOCATED_END, SLOT_BITS, SLOTS

Row = tuple[int, int, float, float, float]  # key, resource, and the lon, lat and radius of a circle around it

PAGE_SIZE = 12  # a cell with more hits than this is split
PEEK_SIZE = 4  # where a cell probably has none of its own
FEW = 48  # reading this many costs less than choosing among them
SMALLEST_REACH = 20.0
GROWTH = 3
COVER_SIDE = 3
REACH_MARGIN = 2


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


class _Stretches:
    """The parts of the curve that have been read."""

    def __init__(self) -> None:
        self._edges: list[int] = []  # starts and ends in turn

    def gap_from(self, start: int) -> tuple[int, int]:
        """The first unread stretch from there on."""
        edges = self._edges
        at = bisect_right(edges, start)
        if at % 2:
            start, at = edges[at], at + 1
        return start, edges[at] if at < len(edges) else LOCATED_END

    def add(self, start: int, end: int) -> None:
        """It lies within a gap."""
        first, last = bisect_left(self._edges, start), bisect_right(self._edges, end)
        self._edges[first:last] = [start] * (first % 2 == 0) + [end] * (last % 2 == 0)


class Walk:
    """A read goes on past the end of its cell. That costs little, and often shows the next cells to be empty."""

    def __init__(self, postings: Postings, scope: Scope, after: Candidate) -> None:
        self._postings = postings
        self._origin, self._radius, self._box = scope
        self._after = after
        self._stretches = _Stretches()
        self._cells: list[tuple[float, Cell]] = []  # heaps, like the next
        self._found: list[tuple[float, int]] = []
        if self._box:
            self._radius = min(self._radius, distance_range(self._origin, self._box)[1])

    def candidates(self, wanted: int) -> Iterator[Candidate]:
        seen, found = set[int](), self._found
        for reach in self._reaches(wanted):
            cells = self._cells
            while True:
                # At equal distances cells are opened first, so that resources leave in the order of their ids.
                if cells and cells[0][0] <= reach and not (found and found[0][0] < cells[0][0]):
                    self._open(heappop(cells)[1])
                elif not found or found[0][0] > reach:
                    break
                elif (nearest := heappop(found))[1] not in seen:
                    seen.add(nearest[1])
                    yield Candidate._make(nearest)

    def _reaches(self, wanted: int) -> Iterator[float]:
        """Ever wider circles. Before it gives one, it queues the cells that cover it."""
        reach = self._first_reach(wanted)
        while self._is_unread(0, LOCATED_END):
            cells = cover(Box.around(self._origin, reach), COVER_SIDE)
            self._cells = []
            for cell in cells:
                self._queue(cell)
            ancestors = [start for start in ancestors_of(cells) if self._is_unread(start, start + SLOTS)]
            for start in sorted(self._postings.occupied(ancestors)):
                self._read_all(start, start + SLOTS)
            if reach >= self._radius or len(cells) == 4 ** cells[0].level:  # the whole world
                break
            yield reach
            reach = min(reach * GROWTH, self._radius)
        yield self._radius

    def _first_reach(self, wanted: int) -> float:
        """How far along the curve the next few hits lie shows how densely they lie on the ground."""
        key = Cell.at(self._origin).key << SLOT_BITS
        rows = self._read(key, LOCATED_END, PAGE_SIZE)
        if len(rows) < PAGE_SIZE:
            self._read(0, key, FEW)  # which for most names is all there is
            reach = self._radius
        else:
            square_degrees = (rows[-1][0] - key) / LOCATED_END * 360 * 180 * wanted / PAGE_SIZE
            degrees = math.sqrt(square_degrees * math.cos(math.radians(self._origin.lat)) / math.pi)
            reach = math.radians(degrees) * MAX_EARTH_RADIUS * REACH_MARGIN
        return min(max(reach, SMALLEST_REACH, self._after.at_least * REACH_MARGIN), self._radius)

    def _is_unread(self, start: int, end: int) -> bool:
        return self._stretches.gap_from(start)[0] < end

    def _queue(self, cell: Cell) -> None:
        start, end = cell.key_range
        if not self._is_unread(start << SLOT_BITS, end << SLOT_BITS):
            return
        box = cell.box
        # A shape that touches the box may come nearest in the next cell, outside it.
        if self._box and not box.grown(box.width, box.width / 2).intersects(self._box):
            return
        nearest, farthest = distance_range(self._origin, box)
        if farthest >= self._after.at_least:
            heappush(self._cells, (nearest, cell))

    def _open(self, cell: Cell) -> None:
        first, end = (key << SLOT_BITS for key in cell.key_range)
        while (gap := self._stretches.gap_from(first))[0] < end:
            rows = self._read(*gap, PAGE_SIZE)
            if len(rows) == PAGE_SIZE and rows[-1][0] < end:
                self._read_all(first, first + SLOTS)
                for child in cell.children() if cell.level < MAX_LEVEL else ():
                    self._queue(child)
                return

    def _read_all(self, first: int, end: int) -> None:
        """Of one cell's own slots, which cannot be split."""
        while (gap := self._stretches.gap_from(first))[0] < end:
            if len(rows := self._read(*gap, PEEK_SIZE)) == PEEK_SIZE and rows[-1][0] + 1 < end:
                self._read(rows[-1][0] + 1, min(end, gap[1]), -1)

    def _read(self, start: int, end: int, limit: int) -> list[Row]:
        if start >= end:
            return []
        rows = self._postings.read(start, end, limit)
        self._stretches.add(start, rows[-1][0] + 1 if len(rows) == limit else end)
        (origin_lon, origin_lat), box, after, found = self._origin, self._box, self._after, self._found
        for _, resource, lon, lat, radius in rows:
            if radius or box is None or box.contains((lon, lat)):
                distance = WGS84.inv(origin_lon, origin_lat, lon, lat)[2]
                if (distance + radius, resource) > after:
                    heappush(found, (max(distance - radius, 0.0) if radius else distance, resource))
        return rows
