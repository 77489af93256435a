"""The area of an event or a warning, simple enough to send with every result."""

from functools import lru_cache
from typing import Any

import shapely

from server.catalog.records import Record
from server.index.prose import is_a_warning

MOST_VERTICES = 300
MOST_PARTS = 30  # the largest. No simplifying brings a thousand islands under the limit
DECIMALS = 5  # about a metre
FINEST_SHARE = 1 / 2_000  # of the width, for the first tolerance


def outline_of(record: Record) -> dict[str, Any] | None:
    if record.kind != "event" and not (record.kind == "page" and is_a_warning(record)):
        return None
    shapes = tuple(location.wkb for location in record.locations if location.wkb)
    return _simplified(shapes) if shapes else None


@lru_cache(maxsize=128)
def _simplified(shapes: tuple[bytes, ...]) -> dict[str, Any] | None:
    if not (parts := _polygons(shapely.make_valid(shapely.from_wkb(list(shapes))))):
        return None
    parts = _polygons(shapely.union_all(parts))[:MOST_PARTS]
    shape: shapely.Geometry = shapely.MultiPolygon(parts)
    tolerance = FINEST_SHARE * max(part.bounds[2] - part.bounds[0] for part in parts)
    while shapely.get_num_coordinates(shape) > MOST_VERTICES:
        # A hole keeps its corners however coarse it is drawn, so the small ones go.
        solid = [
            shapely.Polygon(part.exterior, [hole for hole in part.interiors if hole.length > MOST_PARTS * tolerance])
            for part in parts
        ]
        shape, tolerance = shapely.union_all(solid).simplify(tolerance), 2 * tolerance
    rounded = shapely.transform(shape, lambda points: points.round(DECIMALS))
    single = shapely.get_geometry(rounded, 0) if shapely.get_num_geometries(rounded) == 1 else rounded
    outline: dict[str, Any] = shapely.orient_polygons(single).__geo_interface__
    return outline


def _polygons(shapes: Any) -> list[shapely.Polygon]:
    """The largest first."""
    parts = shapely.get_parts(shapely.get_parts(shapes))
    return sorted((part for part in parts if part.area > 0), key=lambda part: -part.area)
