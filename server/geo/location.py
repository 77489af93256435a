"""Where something is: a point, a line or an area."""

import threading
from collections.abc import Iterator
from functools import lru_cache

import msgspec
import shapely

from server.geo.antimeridian import split_at_antimeridian
from server.geo.box import Box, Point
from server.geo.geodesic import distance, distance_to_shape
from server.geo.sketches import sketch_of
from server.geo.tidying import tidied


class Location(msgspec.Struct, frozen=True, array_like=True):
    """Stored by field position: new fields go last, with a default."""

    lon: float
    lat: float
    precision: float = 0.0  # how far off it may be, in metres
    wkb: bytes | None = None  # of a line or an area, for which `lon` and `lat` place the marker

    @classmethod
    def of(cls, geometry: shapely.Geometry, precision: float = 0.0) -> tuple["Location", ...]:
        """One location for each point in the geometry, one for all its lines and one for all its areas."""
        geometry = split_at_antimeridian(geometry)
        if geometry.is_empty:
            return ()
        if isinstance(geometry, shapely.MultiPoint | shapely.GeometryCollection):
            return tuple(location for part in geometry.geoms for location in cls.of(part, precision))
        if isinstance(geometry, shapely.Point):
            return (cls(geometry.x, geometry.y, precision),)
        marker = _marker_of(geometry)
        return (cls(marker.x, marker.y, precision, geometry.wkb),)

    @property
    def point(self) -> Point:
        return Point(self.lon, self.lat)

    @property
    def geometry(self) -> shapely.Geometry:
        return shapely.Point(self.lon, self.lat) if self.wkb is None else _shape(self.wkb, threading.get_ident())

    @property
    def box(self) -> Box:
        if self.wkb is None:
            return Box(self.lon, self.lat, self.lon, self.lat)
        return sketch.box if (sketch := sketch_of(self.wkb)) else box_of(self.geometry)

    def distance_from(self, origin: Point) -> float:
        if self.wkb is None:
            return distance(origin, (self.lon, self.lat))
        metres = sketch.distance_from(origin) if (sketch := sketch_of(self.wkb)) else None
        return distance_to_shape(origin, self.geometry) if metres is None else metres

    def touches(self, box: Box) -> bool:
        if self.wkb is None:
            return box.contains((self.lon, self.lat))
        if sketch := sketch_of(self.wkb):
            if box.contains(sketch.paths[0][0]):
                return True
            if not box.intersects(sketch.box):
                return False
        return bool(shapely.intersects(self.geometry, list(_outlines(box))).any())


@lru_cache(maxsize=256)
def _shape(wkb: bytes, thread: int) -> shapely.Geometry:
    """Prepared for many tests, which makes it unsafe to share between threads."""
    shape = tidied(shapely.from_wkb(wkb))  # another node, or an earlier release, may have made it
    shapely.prepare(shape)
    return shape


def box_of(geometry: shapely.Geometry) -> Box:
    box = Box(*geometry.bounds)
    if box.width <= 180:
        return box
    return Box.enclosing(Box(*part.bounds) for part in shapely.get_parts(geometry))


def _marker_of(shape: shapely.Geometry) -> shapely.Point:
    if shapely.get_dimensions(shape) == 1:
        return shape.interpolate(0.5, normalized=True)
    centroid = shape.centroid
    return centroid if shape.contains(centroid) else shape.point_on_surface()


def _outlines(box: Box) -> Iterator[shapely.Geometry]:
    for half in box.halves():
        # A box without width or height is a line or a point, not a polygon.
        yield shapely.box(*half).convex_hull
