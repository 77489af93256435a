"""Areas that something can be inside of: a circle, or any shape widened by a radius."""

import math
from functools import cached_property

import numpy as np
import shapely

from server.geo.antimeridian import split_at_antimeridian
from server.geo.box import Box, Point
from server.geo.geodesic import HALF_MERIDIAN, WGS84, distance, distance_to_shape
from server.geo.intricacy import paths_of
from server.geo.location import Location, box_of

Passage = tuple[float, float]  # how far along a segment it goes in and comes out, from 0 to 1

_STRAIGHT_DEGREES = 0.05
_MARGINS = (-1e-6, -1e-6, 1e-6, 1e-6)  # in degrees, as clipping drops what lies on the box itself
_WIDENING_SEGMENTS = 32  # a quarter circle's
_WIDENING_TOLERANCE = 0.001  # of the radius
_EDGES_WIDENED_AT_ONCE = 32


class Circle:
    __slots__ = ("centre", "size")

    def __init__(self, centre: Point, radius: float) -> None:
        self.centre, self.size = centre, radius

    @property
    def box(self) -> Box:
        return Box.around(self.centre, self.size)

    def contains(self, point: Point) -> bool:
        return distance(self.centre, point) <= self.size

    def touches(self, location: Location) -> bool:
        return location.distance_from(self.centre) <= self.size

    def has_edge_within(self, metres: float, point: Point) -> bool:
        return abs(distance(self.centre, point) - self.size) <= metres

    def passage(self, start: Point, end: Point, depth: float) -> Passage | None:
        """Of a short segment between two outside points, if it cuts at least `depth` into the area."""
        first, last = (_on_plane(self.centre, point) for point in (start, end))
        if not (length := abs(last - first)):
            return None
        along = -(first * (last - first).conjugate()).real / length**2
        nearest = abs(first + along * (last - first))
        if not 0 < along < 1 or nearest > self.size - min(depth, self.size / 2):
            return None
        half = math.sqrt(self.size**2 - nearest**2) / length
        return max(along - half, 0), min(along + half, 1)


class Region:
    def __init__(self, polygons: shapely.Geometry) -> None:
        self.shape = polygons

    @cached_property
    def box(self) -> Box:
        return box_of(self.shape)

    @cached_property
    def size(self) -> float:
        """The radius of a circle as large."""
        return math.sqrt(abs(WGS84.geometry_area_perimeter(shapely.orient_polygons(self.shape))[0]) / math.pi)

    def contains(self, point: Point) -> bool:
        return bool(shapely.intersects_xy(self.shape, *point))

    def touches(self, location: Location) -> bool:
        return self.contains(location.point) or (location.wkb is not None and self.shape.intersects(location.geometry))

    def has_edge_within(self, metres: float, point: Point) -> bool:
        """Measures only what is near, as all of a country's border would take a quarter of a second for each fix."""
        for half in Box.around(point, min(metres, HALF_MERIDIAN)).halves():
            bounds = np.add(half, _MARGINS)
            if self._edge.intersects(shapely.box(*bounds)):
                near = shapely.clip_by_rect(self._edge, *bounds)
                if not near.is_empty and distance_to_shape(point, near) <= metres:
                    return True
        return False

    @cached_property
    def _edge(self) -> shapely.Geometry:
        shapely.prepare(edge := self.shape.boundary)
        return edge

    def passage(self, start: Point, end: Point, depth: float) -> Passage | None:
        segment = shapely.linestrings([start, end])
        if abs(start.lon - end.lon) > 180:
            segment = split_at_antimeridian(segment)
        if not self.shape.intersects(segment):
            return None
        inside = shapely.get_coordinates(self.shape.intersection(segment)).tolist()
        metres, length = [distance(start, Point(*vertex)) for vertex in inside], distance(start, end)
        if max(metres) - min(metres) <= min(depth, self.size):
            return None
        return min(metres) / length, max(metres) / length


Area = Circle | Region


def area_of(geometry: shapely.Geometry, radius: float) -> Area:
    """Without a radius, the geometry must be a point or have an area."""
    if isinstance(geometry, shapely.Point):
        return Circle(Point(geometry.x, geometry.y), radius)
    parts = shapely.get_parts(shapely.get_parts(split_at_antimeridian(geometry)))
    if radius:
        parts = [split_at_antimeridian(_widened(part, radius)) for part in parts]
    return Region(shapely.union_all([part for part in parts if part.area > 0]))


def _widened(shape: shapely.Geometry, radius: float) -> shapely.Geometry:
    """Buffered in the azimuthal equidistant plane around the shape, where metres are metres."""
    centre = Box(*shape.bounds).centre

    def to_plane(degrees: np.ndarray) -> np.ndarray:
        azimuths, _, metres = WGS84.inv(*np.full(degrees.shape, centre).T, *degrees.T)
        return np.column_stack([metres * np.sin(np.radians(azimuths)), metres * np.cos(np.radians(azimuths))])

    def to_degrees(plane: np.ndarray) -> np.ndarray:
        azimuths = np.degrees(np.arctan2(*plane.T))
        lons, lats = np.full(plane.shape, centre).T
        return np.column_stack(WGS84.fwd(lons, lats, azimuths, np.hypot(*plane.T))[:2])

    flat = shapely.transform(shape.segmentize(_STRAIGHT_DEGREES), to_plane)
    return shapely.transform(_buffered(flat, radius).segmentize(5_000), to_degrees)


def _buffered(flat: shapely.Geometry, radius: float) -> shapely.Geometry:
    """In pieces. At once, the work grows with the square of the number of vertices that lie within the radius."""
    if shapely.get_num_coordinates(flat) <= _EDGES_WIDENED_AT_ONCE:
        return flat.buffer(radius, quad_segs=_WIDENING_SEGMENTS)
    lines = [shapely.LineString(path.coords) for path in paths_of(flat)]
    simplified = shapely.simplify(lines, radius * _WIDENING_TOLERANCE, preserve_topology=False)
    pieces = [
        shapely.LineString(vertices[first : first + _EDGES_WIDENED_AT_ONCE + 1])
        for vertices in map(shapely.get_coordinates, simplified)
        for first in range(0, len(vertices) - 1, _EDGES_WIDENED_AT_ONCE)
    ]
    inside = [shapely.make_valid(flat, method="structure")] if flat.area else []
    return shapely.union_all([*inside, *shapely.buffer(pieces, radius, quad_segs=_WIDENING_SEGMENTS)])


def _on_plane(centre: Point, point: Point) -> complex:
    azimuth, _, metres = WGS84.inv(*centre, *point)
    return complex(metres * math.sin(math.radians(azimuth)), metres * math.cos(math.radians(azimuth)))
