"""Small lines and areas, measured in plain Python. For a building or a street that is ten times as fast as arrays."""

import cmath
import math
import struct
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from server.geo.box import Box, Point
from server.geo.geodesic import WGS84

MOST_BYTES = 3_200  # about 200 vertices
# Within these, the plane that they are drawn on is true to within a metre.
WIDEST_DEGREES, FARTHEST_LATITUDE, FARTHEST_METRES = 0.04, 75, 3_000_000

_LINE, _POLYGON, _LINES, _POLYGONS = 2, 3, 5, 6  # in WKB
_HEADER = struct.Struct("<BII")  # byte order, type, and how many vertices, rings or parts follow
_COUNT = struct.Struct("<I")

Path = list[tuple[float, float]]


class Sketch(NamedTuple):
    paths: list[Path]  # lines, or rings
    is_area: bool
    box: Box

    def distance_from(self, origin: Point) -> float | None:
        """To the nearest point, and zero inside an area. None from the other side of the world."""
        west, south, east, north = self.box
        is_close = west <= origin.lon <= east and south <= origin.lat <= north
        if is_close and self.is_area and self._encloses(origin):
            return 0.0
        centre, viewpoint = origin if is_close else Point(*self.paths[0][0]), 0j
        if not is_close:
            azimuth, _, metres = WGS84.inv(*centre, *origin)
            if metres > FARTHEST_METRES:
                return None
            viewpoint = cmath.rect(metres, math.radians(90 - azimuth))
        least, nearest = math.inf, centre[:]
        for path in self.paths:
            plane = _on_plane(path, centre, viewpoint)
            for number, (start, end) in enumerate(pairwise(plane)):
                share = -(start / (end - start)).real if end != start else 0
                share = 0 if share < 0 else 1 if share > 1 else share
                if (metres := abs(start + share * (end - start))) < least:
                    (lon, lat), (next_lon, next_lat) = path[number : number + 2]
                    least, nearest = metres, (lon + share * (next_lon - lon), lat + share * (next_lat - lat))
        return float(WGS84.inv(*origin, *nearest)[2]) if least else 0.0

    def _encloses(self, point: Point) -> bool:
        lon, lat = point
        crossings = sum(
            lon < x + (lat - y) / (next_y - y) * (next_x - x)
            for ring in self.paths
            for (x, y), (next_x, next_y) in pairwise(ring)
            if (y > lat) != (next_y > lat)
        )
        return crossings % 2 == 1


def sketch_of(wkb: bytes) -> Sketch | None:
    """None if the shape is too large."""
    return _sketch_of(wkb) if len(wkb) <= MOST_BYTES else None


@lru_cache(maxsize=512)
def _sketch_of(wkb: bytes) -> Sketch | None:
    is_little_endian, kind, _ = _HEADER.unpack_from(wkb)
    if not is_little_endian or kind not in (_LINE, _POLYGON, _LINES, _POLYGONS):
        return None
    paths = list(_paths_in(wkb))
    lons, lats = zip(*(vertex for path in paths for vertex in path), strict=True)
    box = Box(min(lons), min(lats), max(lons), max(lats))
    is_small = max(box.width, box.north - box.south) <= WIDEST_DEGREES and abs(box.north) <= FARTHEST_LATITUDE
    return Sketch(paths, kind in (_POLYGON, _POLYGONS), box) if is_small else None


def _paths_in(wkb: bytes) -> Iterator[Path]:
    at = 0
    while at < len(wkb):
        _, kind, count = _HEADER.unpack_from(wkb, at)
        at += _HEADER.size - _COUNT.size * (kind == _LINE)
        for _ in range({_LINE: 1, _POLYGON: count}.get(kind, 0)):
            start = at + _COUNT.size
            at = start + 16 * _COUNT.unpack_from(wkb, at)[0]
            yield list(struct.iter_unpack("<dd", wkb[start:at]))


def _on_plane(path: Path, centre: Point, viewpoint: complex) -> list[complex]:
    """In metres east and north of the viewpoint.

    From afar it is the azimuthal equidistant projection, to the second order. From the centre, edges stay straight.
    """
    lon, lat = centre
    sine, cosine, degree = math.sin(math.radians(lat)), math.cos(math.radians(lat)), math.radians(1)
    flattening = 1 - WGS84.es * sine**2
    across = WGS84.a / math.sqrt(flattening) * degree
    east, north = across * cosine, across * (1 - WGS84.es) / flattening
    narrowing, bending = north * sine * degree, east * sine * degree / 2
    if not viewpoint:
        narrowing = bending = 0
    return [
        complex((x - lon) * (east - narrowing * (y - lat)), (y - lat) * north + bending * (x - lon) ** 2) - viewpoint
        for x, y in path
    ]
