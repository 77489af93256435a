"""Positions, with more than their share at the antimeridian and the poles."""

from hypothesis import strategies as st

from server.geo.box import Box, Point


def _degrees(low, high):
    return st.floats(low, high).map(lambda number: round(number, 7))


longitudes = _degrees(-180, 180) | _degrees(179.9, 180) | _degrees(-180, -179.9) | st.sampled_from([-180.0, 0.0, 180.0])
latitudes = _degrees(-90, 90) | _degrees(89.9, 90) | _degrees(-90, -89.9) | st.sampled_from([-90.0, 0.0, 90.0])
points = st.builds(Point, longitudes, latitudes)
radii = st.floats(0, 7.3).map(lambda exponent: 10**exponent)
boxes = st.builds(lambda a, b: Box(a.lon, min(a.lat, b.lat), b.lon, max(a.lat, b.lat)), points, points)
shares = st.floats(0, 1)
