"""Boxes of longitude and latitude, which may cross the antimeridian."""

import math
from collections.abc import Iterable
from typing import NamedTuple

# The least and greatest radii of curvature of WGS 84, which make bounds safe at every latitude.
MIN_EARTH_RADIUS = 6_335_439.0
MAX_EARTH_RADIUS = 6_399_594.0


class Point(NamedTuple):
    lon: float
    lat: float


def wrap_longitude(lon: float) -> float:
    return lon if -180 <= lon <= 180 else (lon + 180) % 360 - 180


class Box(NamedTuple):
    """Edges included. `west > east` means that the box crosses the antimeridian, as in GeoJSON."""

    west: float
    south: float
    east: float
    north: float

    @classmethod
    def around(cls, centre: Point, radius: float) -> "Box":
        """A box that holds every point within `radius` metres of `centre`."""
        angle = radius / MIN_EARTH_RADIUS
        south, north = centre.lat - math.degrees(angle), centre.lat + math.degrees(angle)
        if south <= -90 or north >= 90:
            return cls(-180, max(south, -90), 180, min(north, 90))
        half_width = math.degrees(math.asin(min(1, math.sin(angle) / math.cos(math.radians(centre.lat)))))
        return cls(wrap_longitude(centre.lon - half_width), south, wrap_longitude(centre.lon + half_width), north)

    @classmethod
    def enclosing(cls, boxes: Iterable["Box"]) -> "Box":
        """The narrowest box around all the boxes: it leaves out the widest gap in longitude."""
        parts = sorted(half for box in boxes for half in box.halves())
        west, east = parts[0].west, max(part.east for part in parts)
        widest_gap, reached = 360 - (east - west), parts[0].east
        for part in parts[1:]:
            if part.west - reached > widest_gap:
                widest_gap, west, east = part.west - reached, part.west, reached
            reached = max(reached, part.east)
        return cls(west, min(part.south for part in parts), east, max(part.north for part in parts))

    @property
    def width(self) -> float:
        return self.east - self.west + (360 if self.west > self.east else 0)

    @property
    def centre(self) -> Point:
        return Point(wrap_longitude(self.west + self.width / 2), (self.south + self.north) / 2)

    @property
    def radius(self) -> float:
        """No point of the box is farther than this from its centre, in metres."""
        nearest_to_equator = max(0, self.south, -self.north)
        across = self.width * math.cos(math.radians(nearest_to_equator))
        return math.radians(math.hypot(across, self.north - self.south)) / 2 * MAX_EARTH_RADIUS

    def halves(self) -> tuple["Box", ...]:
        """The box itself, or its two sides where it crosses the antimeridian."""
        if self.west <= self.east:
            return (self,)
        return Box(self.west, self.south, 180, self.north), Box(-180, self.south, self.east, self.north)

    def grown(self, lon_margin: float, lat_margin: float) -> "Box":
        south, north = max(self.south - lat_margin, -90), min(self.north + lat_margin, 90)
        if self.width + 2 * lon_margin >= 360:
            return Box(-180, south, 180, north)
        return Box(wrap_longitude(self.west - lon_margin), south, wrap_longitude(self.east + lon_margin), north)

    def widened(self, metres: float) -> "Box":
        """It holds every point within so many metres of this one."""
        poleward = Box.around(self.centre._replace(lat=max(-self.south, self.north)), metres)
        return self.grown(poleward.width / 2, math.degrees(metres / MIN_EARTH_RADIUS))

    def contains(self, point: tuple[float, float]) -> bool:
        lon, lat = point
        return self.south <= lat <= self.north and ((lon - self.west) % 360 <= self.width or abs(lat) == 90)

    def intersects(self, other: "Box") -> bool:
        if self.south > other.north or other.south > self.north:
            return False
        share_a_pole = self.north == other.north == 90 or self.south == other.south == -90
        return (
            (other.west - self.west) % 360 <= self.width
            or (self.west - other.west) % 360 <= other.width
            or share_a_pole
        )
