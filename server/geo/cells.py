"""Quadtree cells over longitude and latitude, numbered along the z-curve."""

import math
from typing import NamedTuple

from server.geo.box import Box, Point

MAX_LEVEL = 20  # 38 by 19 metres at the equator
LEVEL_BITS = 5
KEY_BITS = 2 * MAX_LEVEL + LEVEL_BITS

_HALF_BITS = MAX_LEVEL // 2
_SPREAD = [int(f"{number:b}", 4) for number in range(1 << _HALF_BITS)]  # a zero before every bit


def _spread(number: int) -> int:
    return _SPREAD[number >> _HALF_BITS] << MAX_LEVEL | _SPREAD[number & (1 << _HALF_BITS) - 1]


class Cell(NamedTuple):
    """A cell's key sorts just before its descendants' keys, so that a whole subtree is one range."""

    level: int
    x: int
    y: int

    @classmethod
    def at(cls, point: Point, level: int = MAX_LEVEL) -> "Cell":
        side = 1 << level
        return cls(
            level,
            min(int((point.lon + 180) / 360 * side), side - 1),
            min(int((point.lat + 90) / 180 * side), side - 1),
        )

    @property
    def key(self) -> int:
        position = _spread(self.y) << 1 | _spread(self.x)
        return position << 2 * (MAX_LEVEL - self.level) + LEVEL_BITS | self.level

    @property
    def key_range(self) -> tuple[int, int]:
        """The keys of this cell and its descendants, the end excluded."""
        key = self.key
        return key, key - self.level + (1 << 2 * (MAX_LEVEL - self.level) + LEVEL_BITS)

    @property
    def box(self) -> Box:
        width = 360 / (1 << self.level)
        west, south = self.x * width - 180, self.y * width / 2 - 90
        return Box(west, south, west + width, south + width / 2)

    def ancestor(self, level: int) -> "Cell":
        return Cell(level, self.x >> self.level - level, self.y >> self.level - level)

    def at_most(self, level: int) -> "Cell":
        """Itself, or its ancestor if it is finer than that."""
        return self.ancestor(min(level, self.level))

    def lineage(self) -> list["Cell"]:
        """All that hold it, from the root down, and itself last."""
        return [self.ancestor(level) for level in range(self.level + 1)]

    def exists(self, finest_level: int) -> bool:
        """Of one that comes from outside."""
        return 0 <= self.level <= finest_level and 0 <= self.x < 1 << self.level and 0 <= self.y < 1 << self.level

    def children(self) -> list["Cell"]:
        return [Cell(self.level + 1, 2 * self.x + dx, 2 * self.y + dy) for dy in (0, 1) for dx in (0, 1)]


ROOT = Cell(0, 0, 0)


def cover(box: Box, across: int = 2) -> list[Cell]:
    """The smallest cells of one level that hold the box with at most `across` of them in each direction."""
    extent = max(box.width / 360, (box.north - box.south) / 180, 2**-MAX_LEVEL)
    for level in range(min(int(math.log2(across / extent)), MAX_LEVEL), 0, -1):
        first = Cell.at(Point(box.west, box.south), level)
        last = Cell.at(Point(box.east, box.north), level)
        side = 1 << level
        columns = range(first.x, last.x + (side if box.west > box.east else 0) + 1)[:side]
        if len(columns) <= across and last.y - first.y < across:
            return [Cell(level, x % side, y) for y in range(first.y, last.y + 1) for x in columns]
    return [ROOT]
