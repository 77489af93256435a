"""Distances on a sphere, which is exact enough to tell places apart."""

import math
from collections.abc import Sequence

METRES_PER_DEGREE = 111_195.0
EARTH_RADIUS_METRES = math.degrees(METRES_PER_DEGREE)


def metres_between(lat: float, lon: float, other_lat: float, other_lon: float) -> float:
    chord = math.dist(vector(lat, lon), vector(other_lat, other_lon))
    return 2 * math.asin(min(chord / 2, 1)) * EARTH_RADIUS_METRES


def vector(lat: float, lon: float) -> tuple[float, float, float]:
    lat, lon = math.radians(lat), math.radians(lon)
    return math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat)


def mean_position(positions: Sequence[Sequence[float]]) -> tuple[float, float]:
    """Of latitudes and longitudes. Averaging vectors keeps it right across the antimeridian."""
    x, y, z = map(sum, zip(*(vector(*position) for position in positions), strict=True))
    return round(math.degrees(math.atan2(z, math.hypot(x, y))), 4), round(math.degrees(math.atan2(y, x)), 4)
