"""How finely another node may learn of a place that someone here cares about."""

from server.geo.box import Point
from server.geo.cells import Cell

FINEST_LEVEL = 12  # 4.9 km from south to north, and 9.8 km wide at the equator
# Cells narrow towards the poles, so larger ones are used from these latitudes on. Each is an edge of those cells.
_POLAR_LEVELS = ((84.375, 7), (78.75, 10), (67.5, 11))


def coarse_cell(point: Point) -> Cell:
    latitude = abs(Cell.at(point, FINEST_LEVEL).box.centre.lat)
    return Cell.at(point, next((level for start, level in _POLAR_LEVELS if latitude > start), FINEST_LEVEL))
