"""A record's whole geometry, in the notations that Nominatim offers."""

from collections.abc import Callable
from typing import Any

import shapely

from server.catalog.records import Record
from server.geo.location import Location

DECIMALS = 7


def point_at(location: Location) -> dict[str, Any]:
    return {"type": "Point", "coordinates": (round(location.lon, DECIMALS), round(location.lat, DECIMALS))}


def shape_of(record: Record, tolerance: float) -> shapely.Geometry:
    shapes = [location.geometry for location in record.locations]
    shape = shapely.GeometryCollection(shapes) if shapes[1:] else shapes[0]
    if shapely.get_num_geometries(shape) == 1:
        shape = shapely.get_geometry(shape, 0)
    simple = shape.simplify(tolerance) if tolerance else shape
    return shapely.orient_polygons(shapely.transform(simple, lambda points: points.round(DECIMALS)))


def _text(shape: shapely.Geometry) -> str:
    return str(shapely.to_wkt(shape, DECIMALS)).replace(" (", "(").replace(", ", ",")


def _kml(shape: shapely.Geometry) -> str:
    if isinstance(shape, shapely.Polygon):
        sides = [("outer", shape.exterior), *(("inner", hole) for hole in shape.interiors)]
        rings = "".join(f"<{side}BoundaryIs>{_kml(ring)}</{side}BoundaryIs>" for side, ring in sides)
        return f"<Polygon>{rings}</Polygon>"
    if isinstance(shape, shapely.Point | shapely.LineString):
        coordinates = " ".join(f"{x},{y}" for x, y in shape.coords)
        return f"<{shape.geom_type}><coordinates>{coordinates}</coordinates></{shape.geom_type}>"
    return f"<MultiGeometry>{''.join(map(_kml, shapely.get_parts(shape)))}</MultiGeometry>"


def _svg(shape: shapely.Geometry) -> str:
    """Path data, in which south is up the numbers."""
    if isinstance(shape, shapely.Point):
        return f'cx="{shape.x}" cy="{-shape.y}"'
    if isinstance(shape, shapely.LineString):
        is_ring = isinstance(shape, shapely.LinearRing)
        first, *rest = (f"{x} {-y}" for x, y in shape.coords[: -1 if is_ring else None])
        return f"M {first} L {' '.join(rest)}{' Z' * is_ring}"
    parts = shapely.get_rings(shape) if isinstance(shape, shapely.Polygon) else shapely.get_parts(shape)
    return " ".join(map(_svg, parts))


WRITERS: dict[str, Callable[[shapely.Geometry], Any]] = {
    "geojson": lambda shape: shape.__geo_interface__,
    "text": _text,
    "kml": _kml,
    "svg": _svg,
}
