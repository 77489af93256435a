"""Stated coordinates. What is malformed or off the Earth raises ValueError."""

import re
from collections.abc import Sequence
from typing import Any

import shapely
from shapely.geometry import shape

from server.geo.box import Point
from server.geo.geodesic import circle_polygon
from server.geo.location import Location

CIRCLE_STEP_DEGREES = 6
LARGEST_RADIUS_METRES = 9_000_000
MOST_VERTICES = 200_000
_DECIMAL_COMMAS = re.compile(r"-?\d+,\d+\s+-?\d+,\d+")

Position = tuple[float, float]  # longitude first


def numbers_in(text: str) -> list[float]:
    return [float(part) for part in re.split(r"[\s,;]+", text.strip().replace("−", "-")) if part]


def positions_in(text: str, dimensions: int = 2) -> list[Position]:
    """From text that has the latitude first."""
    numbers = numbers_in(text)
    if len(numbers) % dimensions:
        raise ValueError("A coordinate is missing.")
    return list(zip(numbers[1::dimensions], numbers[::dimensions], strict=True))


def point_in(text: str) -> shapely.Point:
    """A height may follow."""
    lat, lon, *rest = numbers_in(text.replace(",", ".") if _DECIMAL_COMMAS.fullmatch(text.strip()) else text)
    if len(rest) > 1:
        raise ValueError("It is more than a point.")
    return shapely.Point(lon, lat)


def box(corners: Sequence[Position]) -> shapely.Geometry:
    """One whose west is greater than its east crosses the antimeridian."""
    (west, south), (east, north) = corners
    east += 360 * (east < west)
    middle = (west + east) / 2  # so that no edge is long enough to be taken the other way round the Earth
    return shapely.Polygon(
        [(west, south), (middle, south), (east, south), (east, north), (middle, north), (west, north)]
        if east - west > 180
        else [(west, south), (east, south), (east, north), (west, north)]
    )


def circle(centre: shapely.Point, metres: float) -> shapely.Geometry:
    if not 0 <= metres <= LARGEST_RADIUS_METRES:
        raise ValueError("The radius is impossible.")
    return circle_polygon(Point(centre.x, centre.y), metres, CIRCLE_STEP_DEGREES) if metres else centre


def from_geojson(geometry: Any) -> tuple[Location, ...]:
    return located(shape(geometry)) if geometry else ()


def located(geometry: shapely.Geometry) -> tuple[Location, ...]:
    """Nothing for 0, 0, which is what publishers write when they do not know."""
    coordinates = abs(shapely.get_coordinates(geometry))
    if len(coordinates) > MOST_VERTICES or not (coordinates <= (360, 90)).all():
        raise ValueError("It is not a shape on the Earth.")
    if not coordinates.any():
        return ()
    flat = shapely.force_2d(geometry)
    if isinstance(flat, shapely.GeometryCollection):
        return tuple(location for part in flat.geoms for location in located(part))
    # A ring that encloses nothing still says where.
    return Location.of(flat.boundary if shapely.get_dimensions(flat) == 2 and not flat.convex_hull.area else flat)
