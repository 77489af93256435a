import numpy as np
import pytest
import shapely
from geographiclib.geodesic import Geodesic
from hypothesis import given
from hypothesis import strategies as st

from server.geo.box import Box, Point
from server.geo.geodesic import WGS84, distance_to_shape
from server.geo.location import Location
from tests.support.strategies import points

ACROSS = shapely.Polygon([(170, -10), (-170, -10), (-170, 10), (170, 10)])
SPLIT = shapely.MultiPolygon([shapely.box(170, -10, 180, 10), shapely.box(-180, -10, -170, 10)])


@given(points, points)
def test_distances_are_geodesic(origin, target):
    expected = Geodesic.WGS84.Inverse(origin.lat, origin.lon, target.lat, target.lon)["s12"]
    assert Location(*target).distance_from(origin) == pytest.approx(expected, abs=1e-3)


@given(points, st.floats(-170, 170), st.floats(-80, 80), st.floats(-1, 1), st.floats(0.001, 1))
def test_distance_to_a_line_is_to_its_nearest_point(origin, lon, lat, east, north):
    (line,) = Location.of(shapely.LineString([(lon, lat), (lon + east, lat + north)]))
    steps = np.linspace(0, 1, 3_000)
    sampled = WGS84.inv(steps * 0 + origin.lon, steps * 0 + origin.lat, lon + steps * east, lat + steps * north)[2]
    assert sampled.min() - 30 <= line.distance_from(origin) <= sampled.min() + 0.1


SMALL_SHAPES = [
    shapely.LineString([(0, 0), (3, 1), (3, 1), (4, 9)]),
    shapely.MultiLineString([[(0, 0), (1, 0)], [(3, 2), (9, 4)]]),
    shapely.box(0, 0, 9, 9) - shapely.box(3, 3, 6, 7),
    shapely.MultiPolygon([shapely.box(0, 0, 2, 2), shapely.Polygon([(5, 0), (9, 4), (4, 8)])]),
]


@given(st.sampled_from(SMALL_SHAPES), st.floats(-170, 170), st.floats(-74, 74), st.floats(-4, 3), st.data())
def test_a_small_shape_measures_as_a_large_one_does(drawn, lon, lat, farness, data):
    shape = shapely.transform(drawn, lambda vertices: vertices * 0.001 + (lon, lat))
    east, north = (data.draw(st.floats(-0.01, 0.01)) * 10 ** max(farness, 0) for _ in range(2))
    origin, (location,) = Point(lon + east, lat + north), Location.of(shape)
    assert location.distance_from(origin) == pytest.approx(distance_to_shape(origin, shape), abs=0.3)
    assert location.box == Box(*shape.bounds)
    view = Box.around(origin, 300)
    assert location.touches(view) == shape.intersects(shapely.box(*view)) or view.west > view.east


def test_distance_is_zero_inside_an_area_but_not_inside_its_hole():
    (ring,) = Location.of(shapely.box(0, 0, 1, 1) - shapely.box(0.4, 0.4, 0.6, 0.6))
    assert ring.distance_from(Point(0.2, 0.2)) == 0
    assert ring.distance_from(Point(0.5, 0.5)) == pytest.approx(11_057, abs=2)
    assert ring.geometry.contains(shapely.Point(ring.point))


def test_no_edge_joins_the_parts_of_a_line():
    (lines,) = Location.of(shapely.MultiLineString([[(0, 0), (1, 0)], [(3, 0), (4, 0)]]))
    assert lines.distance_from(Point(2, 0)) == pytest.approx(111_319, abs=1)


@pytest.mark.parametrize("polygon", [ACROSS, SPLIT, shapely.box(170, -10, 190, 10)])
def test_an_area_across_the_antimeridian(polygon):
    (area,) = Location.of(polygon)
    assert area.distance_from(Point(179, 0)) == area.distance_from(Point(-179, 0)) == 0
    assert area.distance_from(Point(0, 0)) > 18_000_000
    assert area.box == Box(170, -10, -170, 10)
    assert area.touches(Box(-175, 0, -160, 1))
    assert not area.touches(Box(-169, 0, 169, 1))


@pytest.mark.parametrize(
    "polygon", [shapely.Polygon([(0, 80), (120, 80), (-120, 80)]), shapely.box(-180, 80, 180, 90)], ids=["ring", "box"]
)
def test_an_area_around_a_pole(polygon):
    (cap,) = Location.of(polygon)
    assert cap.distance_from(Point(55, 90)) == cap.distance_from(Point(-179, 85)) == 0
    assert cap.distance_from(Point(10, 79)) == pytest.approx(111_660, abs=50)


def test_several_points_are_several_locations():
    assert Location.of(shapely.MultiPoint([(1, 2), (3, 4)]), precision=5) == (Location(1, 2, 5), Location(3, 4, 5))
