"""Cuts geometries at 180°, after which plane geometry on longitude and latitude is right."""

import math

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.affinity import translate

from server.geo.tidying import tidied

Coordinates = NDArray[np.float64]


def split_at_antimeridian(geometry: shapely.Geometry) -> shapely.Geometry:
    """A valid geometry within ±180°.

    An edge runs the short way round, except one from -180° to 180°, which spans the world. A ring that circles
    the Earth encloses the nearer pole.
    """
    geometry = tidied(geometry)
    west, _, east, _ = geometry.bounds
    if geometry.is_empty or (east - west <= 180 and west >= -180 and east <= 180):
        return _valid(geometry)
    if isinstance(geometry, shapely.Polygon):
        holes = shapely.union_all([_enclosed_by(ring) for ring in geometry.interiors])
        return _enclosed_by(geometry.exterior).difference(holes)
    if isinstance(geometry, shapely.LineString):
        return _fold_into_world(_valid(shapely.LineString(_unwrapped(shapely.get_coordinates(geometry)))))
    if isinstance(geometry, shapely.Point):
        return _fold_into_world(geometry)
    return shapely.union_all([split_at_antimeridian(part) for part in geometry.geoms])


def _valid(geometry: shapely.Geometry) -> shapely.Geometry:
    return geometry if geometry.is_valid else shapely.make_valid(geometry, method="structure")


def _unwrapped(coordinates: Coordinates, *, world_edges: bool = True) -> Coordinates:
    steps = np.diff(coordinates[:, 0], prepend=coordinates[0, 0])
    turns = np.round(steps / 360)
    if world_edges:
        turns[np.abs(steps) == 360] = 0
    return np.column_stack([coordinates[:, 0] - 360 * np.cumsum(turns), coordinates[:, 1]])


def _enclosed_by(ring: shapely.LinearRing) -> shapely.Geometry:
    coordinates = shapely.get_coordinates(ring)
    # Elsewhere in a ring, a step between -180° and 180° is a vertex on the antimeridian under its other name.
    spans_world = bool(np.all(np.abs(coordinates[:, 0]) == 180))
    coordinates = _unwrapped(coordinates, world_edges=spans_world)
    if abs(coordinates[0, 0] - coordinates[-1, 0]) > 180:
        pole = math.copysign(90, coordinates[:, 1].mean())
        coordinates = np.vstack([coordinates, [(coordinates[-1, 0], pole), (coordinates[0, 0], pole)]])
    return _fold_into_world(_valid(shapely.Polygon(coordinates)))


def _fold_into_world(geometry: shapely.Geometry) -> shapely.Geometry:
    west, _, east, _ = geometry.bounds
    world = shapely.box(-180, -90, 180, 90)
    turns = range(math.floor((west + 180) / 360), math.floor((east + 180) / 360) + 1)
    pieces = shapely.get_parts([translate(geometry, -360 * turn).intersection(world) for turn in turns])
    return shapely.union_all(pieces[shapely.get_dimensions(pieces) == shapely.get_dimensions(geometry)])
