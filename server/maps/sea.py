"""Finds the sea. OpenStreetMap has no polygon for it, only coastlines with the water on their right."""

import numpy as np
import shapely

_OVERSHOOT_DEGREES = 1e-6
_PROBE_DEGREES = 1e-8
_PROBES_PER_LINE = 20


def sea_within(region: shapely.Geometry, coastlines: list[shapely.Geometry]) -> list[shapely.Polygon]:
    if region.is_empty or not coastlines:
        return []
    lines = shapely.get_parts(
        shapely.line_merge(shapely.multilinestrings(shapely.get_parts(coastlines)), directed=True)
    )
    edge = region.boundary
    # An extract cuts a coastline short of the region's edge, and the sea would leak through the gap.
    loose_ends = [shapely.get_point(line, end) for line in lines if not line.is_closed for end in (0, -1)]
    closures = [_across(end, edge) for end in loose_ends if region.contains(end)]
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all([edge, *lines, *closures])]))

    tree, wetness = shapely.STRtree(faces), np.zeros(len(faces))
    for side in (1, -1):
        probes = shapely.points(np.vstack([_beside(line, side) for line in lines]))
        np.add.at(wetness, tree.query(probes, "within")[1], side)
    return [face for face in faces[wetness > 0] if region.contains(face.point_on_surface())]


def _across(point: shapely.Point, edge: shapely.Geometry) -> shapely.LineString:
    start, end = shapely.get_coordinates(shapely.shortest_line(point, edge))
    return shapely.linestrings([start, end + (end - start) / np.hypot(*(end - start)) * _OVERSHOOT_DEGREES])


def _beside(line: shapely.LineString, side: int) -> np.ndarray:
    """Points just to the right (1) or left (-1) of the line."""
    vertices = shapely.get_coordinates(shapely.remove_repeated_points(line))
    stride = max(1, len(vertices) // _PROBES_PER_LINE)
    steps = np.diff(vertices, axis=0)[::stride]
    to_the_right = steps[:, ::-1] * (1, -1) / np.hypot(*steps.T)[:, None]
    probes: np.ndarray = vertices[:-1:stride] + steps / 2 + side * _PROBE_DEGREES * to_the_right
    return probes
