"""Distances on the WGS 84 ellipsoid, in metres."""

import math

import numpy as np
import shapely
from pyproj import Geod

from server.geo.box import MIN_EARTH_RADIUS, Box, Point, wrap_longitude

WGS84 = Geod(ellps="WGS84")
HALF_MERIDIAN = 20_003_932.0  # no two points are farther apart

# Edges are straight in longitude and latitude. Pieces this short stay straight enough when projected.
_LONGEST_EDGE_DEGREES = 0.02
_ROUNDING_METRES = 0.001


def distance(origin: Point, target: tuple[float, float]) -> float:
    metres: float = WGS84.inv(origin[0], origin[1], target[0], target[1])[2]
    return metres


def circle_polygon(centre: Point, metres: float, step_degrees: int) -> shapely.Polygon:
    return shapely.Polygon([WGS84.fwd(*centre, bearing, metres)[:2] for bearing in range(0, 360, step_degrees)])


def distance_to_shape(origin: Point, shape: shapely.Geometry) -> float:
    """To the nearest point of a line or an area, and zero inside an area."""
    if shapely.intersects_xy(shape, *origin):
        return 0.0
    vertices, is_edge = _edges(shapely.segmentize(shape, _LONGEST_EDGE_DEGREES))
    # In the azimuthal equidistant plane around the origin, a point's modulus is its true distance.
    count = len(vertices)
    azimuths, _, metres = WGS84.inv(
        np.full(count, origin.lon), np.full(count, origin.lat), vertices[:, 0], vertices[:, 1]
    )
    plane = metres * np.exp(1j * np.radians(azimuths))
    starts, steps = plane[:-1], np.diff(plane) * is_edge
    shares = np.clip(-(starts * steps.conj()).real / np.maximum(np.abs(steps) ** 2, 1e-18), 0, 1)
    edge = np.abs(starts + shares * steps).argmin()
    nearest = vertices[edge] + shares[edge] * (vertices[edge + 1] - vertices[edge])
    return min(distance(origin, Point(*nearest.tolist())), float(metres.min()))


def _edges(shape: shapely.Geometry) -> tuple[np.ndarray, np.ndarray]:
    """All vertices, and for each but the last whether an edge joins it to the next."""
    lines = shape.boundary if shapely.get_dimensions(shape) == 2 else shape
    parts = lines if isinstance(lines, shapely.LineString) else shapely.get_parts(lines)
    vertices, owners = shapely.get_coordinates(parts, return_index=True)
    return vertices, owners[1:] == owners[:-1]


def distance_range(origin: Point, box: Box) -> tuple[float, float]:
    """Bounds on the distance to any point of the box: none is nearer than the first, or farther than the second."""
    centre, radius = box.centre, box.radius
    to_centre = distance(origin, centre)
    # The circle around the box is tight from afar. Close by, the gaps in latitude and longitude are tighter.
    lat_gap = math.radians(max(box.south - origin.lat, origin.lat - box.north))
    lon_gap = math.radians(min(abs(wrap_longitude(origin.lon - centre.lon)) - box.width / 2, 90))
    to_meridian = math.asin(math.cos(math.radians(origin.lat)) * math.sin(lon_gap)) if lon_gap > 0 else 0
    nearest = max(to_centre - radius, max(lat_gap, to_meridian) * MIN_EARTH_RADIUS)
    return max(nearest - _ROUNDING_METRES, 0), to_centre + radius + _ROUNDING_METRES
