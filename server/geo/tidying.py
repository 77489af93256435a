"""Shapes that are legal, but on which GEOS ends the whole process with a segmentation fault."""

import shapely

MOST_COLLECTIONS = 1_000


def tidied(geometry: shapely.Geometry) -> shapely.Geometry:
    """Without empty parts and holes, and without collections inside its collection."""
    if isinstance(geometry, shapely.Polygon):
        if shapely.get_num_interior_rings(geometry) and shapely.is_empty(rings := shapely.get_rings(geometry)).any():
            return shapely.Polygon(rings[0], [ring for ring in rings[1:] if not ring.is_empty])
    elif isinstance(geometry, shapely.geometry.base.BaseMultipartGeometry):
        parts, waiting = [], list(geometry.geoms)[::-1]
        while waiting:
            if isinstance(part := waiting.pop(), shapely.GeometryCollection):
                waiting += list(part.geoms)[::-1]
            elif not part.is_empty:
                parts.append(tidied(part))
        return type(geometry)(parts)
    return geometry


def from_wkt(text: str) -> shapely.Geometry:
    """GEOS follows collections inside collections until its stack overflows."""
    if sum(map(text.upper().count, ("COLLECTION", "CURVE", "SURFACE"))) > MOST_COLLECTIONS:
        raise ValueError("It has too many collections.")
    return shapely.from_wkt(text)
