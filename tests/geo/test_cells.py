from hypothesis import given
from hypothesis import strategies as st

from server.geo.box import Box, Point, wrap_longitude
from server.geo.cells import MAX_LEVEL, ROOT, Cell, cover
from server.geo.geodesic import WGS84, distance, distance_range
from tests.support.strategies import boxes, points, radii, shares

levels = st.integers(0, MAX_LEVEL)


def inside(box, across, up):
    lon = wrap_longitude(box.west + across * box.width)
    return Point(box.east if across == 1 else lon, min(box.south + up * (box.north - box.south), box.north))


@given(points, levels)
def test_a_cell_holds_its_point(point, level):
    assert Cell.at(point, level).box.contains(point)


@given(points, levels, points, levels)
def test_a_key_range_holds_exactly_the_descendants(point, level, other_point, other_level):
    cell = Cell.at(point, level)
    start, end = cell.key_range
    for other in (Cell.at(other_point, other_level), Cell.at(point, other_level)):
        assert (start <= other.key < end) == (other.level >= level and other.ancestor(level) == cell)


def test_keys_follow_the_z_curve():
    cells = sorted((Cell(2, x, y) for x in range(4) for y in range(4)), key=lambda cell: cell.key)
    assert [(x, y) for _, x, y in cells[:8]] == [(0, 0), (1, 0), (0, 1), (1, 1), (2, 0), (3, 0), (2, 1), (3, 1)]


@given(boxes, shares, shares)
def test_a_cover_holds_every_point_of_its_box(box, across, up):
    cells = cover(box)
    assert len(set(cells)) == len(cells) <= 4
    assert Cell.at(inside(box, across, up), cells[0].level) in cells


@given(points, radii, st.floats(0, 360), shares)
def test_the_cover_of_a_circle_holds_every_point_of_it(centre, radius, bearing, share):
    point = Point(*WGS84.fwd(*centre, bearing, radius * share)[:2])
    assert any(cell.box.contains(point) for cell in cover(Box.around(centre, radius)))


def test_a_small_circle_on_the_antimeridian_has_a_small_cover():
    cells = cover(Box.around(Point(180, -17), 100))
    assert min(cell.level for cell in cells) >= 15
    assert {cell.x for cell in cells} == {0, 2 ** cells[0].level - 1}


def test_a_circle_around_a_pole_takes_in_every_longitude():
    box = Box.around(Point(10, 89.999), 500)
    assert (box.west, box.east, box.north) == (-180, 180, 90)
    assert ROOT not in cover(box)


@given(points, boxes | st.builds(lambda point, level: Cell.at(point, level).box, points, levels), shares, shares)
def test_the_range_of_distances_to_a_box_holds_for_all_its_points(origin, box, across, up):
    nearest, farthest = distance_range(origin, box)
    assert nearest <= distance(origin, inside(box, across, up)) <= farthest


def test_the_box_around_several_takes_the_short_way_round():
    assert Box.enclosing([Box(170, 0, 175, 1), Box(-178, -3, -177, 0)]) == Box(170, -3, -177, 1)
    assert Box.enclosing([Box(-10, 0, -5, 1), Box(5, 0, 10, 2)]) == Box(-10, 0, 10, 2)
