"""The Web Mercator grid of map tiles."""

import math
from typing import NamedTuple

from server.geo.box import Box

LAYER = "map"  # every tile has this one layer, whose features have a `kind`
MIN_ZOOM, MAX_ZOOM = 8, 14  # of an extract's tiles; the browser enlarges the last
WORLD_MAX_ZOOM = 10
MARGIN = 1 / 16  # of a tile, so that lines and labels continue across its edge


class Tile(NamedTuple):
    zoom: int
    x: int
    y: int

    def box(self, margin: float = 0) -> Box:
        """`margin` is in tiles."""
        side = 1 << self.zoom

        def lon(x: float) -> float:
            return min(max(x / side * 360 - 180, -180), 180)

        def lat(y: float) -> float:
            return math.degrees(math.atan(math.sinh(math.pi * (1 - 2 * y / side))))

        return Box(lon(self.x - margin), lat(self.y + 1 + margin), lon(self.x + 1 + margin), lat(self.y - margin))

    @property
    def row(self) -> int:
        """MBTiles counts rows from the south."""
        return (1 << self.zoom) - 1 - self.y

    def children(self) -> list["Tile"]:
        return [Tile(self.zoom + 1, 2 * self.x + dx, 2 * self.y + dy) for dy in (0, 1) for dx in (0, 1)]
