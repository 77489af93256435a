import numpy as np
import pytest
import shapely
from django.db import connection
from shapely.affinity import translate

from server.alerts import definitions, subscriptions
from server.geo import intricacy
from server.geo.areas import area_of
from server.geo.box import Point, wrap_longitude
from server.geo.geodesic import distance_to_shape
from tests.support.people import Caller, fix
from tests.support.worlds import HERE

random = np.random.default_rng(0)


def border(vertices, degrees=2):
    turns = np.linspace(0, 2 * np.pi, vertices - 1, endpoint=False)
    reach = degrees * (1 + 0.1 * np.sin(50 * turns))
    return shapely.Polygon(np.round(HERE + np.column_stack([reach * np.cos(turns), reach * np.sin(turns)]), 6))


def scribble(vertices):
    return shapely.Polygon(HERE + 0.1 * random.random((vertices, 2)))


def match(*shapes, radius=0):
    areas = [{"name": "Here", "area": shapely.geometry.mapping(shape), "radius": radius} for shape in shapes]
    return {"on": "match", "q": "fire", "areas": areas}


def test_a_country_is_a_fence(owner, van):
    owner.subscribe("enter", device=van.id, area=shapely.geometry.mapping(border(30_000)))
    van.report(fix(500_000, 0), fix(0, 10_000))
    assert owner.new() == ["enter"]


def test_a_costly_shape_is_refused_before_any_work_on_it(owner, monkeypatch):
    monkeypatch.setattr(intricacy, "MAX_VERTICES", 20_000)
    monkeypatch.setattr(intricacy, "MAX_WIDENED_VERTICES", 500)
    refused = {
        "too tangled": match(scribble(5_000)),
        "cross at most": match(*[scribble(400)] * 4),
        "20,000 vertices in all": match(*[border(7_000)] * 3),
        "long in all": match(shapely.LineString([(170 * (step % 2), step / 100) for step in range(100)]), radius=1),
        "points, lines and rings": match(shapely.MultiPoint(random.random((10_001, 2))), radius=1),
        "too wide": match(shapely.MultiPoint(random.random((200, 2))), radius=1_000_000),
        "with a radius": match(border(501), radius=1),
    }
    for words, body in refused.items():
        status, detail = owner.refusal("POST", "subscriptions", body)
        assert (status, words in detail) == (400, True), detail
    owner.post("subscriptions", match(scribble(30)))


def test_an_account_has_room_for_so_much(owner, monkeypatch):
    monkeypatch.setattr(subscriptions, "MAX_BYTES", 30_000)
    first = owner.post("subscriptions", match(border(1_000)))["id"]
    assert "subscriptions can take" in owner.refusal("POST", "subscriptions", match(border(1_000)))[1]
    owner.call("PATCH", f"subscriptions/{first}", match(border(1_100)))


def test_without_an_account_there_is_less_room():
    body = {"url": "https://push.example.org/1", "keys": {"p256dh": "a", "auth": "b"}}
    assert (
        "Without an account"
        in Caller().refusal("PUT", "following", body | {"areas": match(border(10_001))["areas"]})[1]
    )


@pytest.mark.parametrize(
    "shape",
    [
        shapely.LineString(HERE + np.cumsum(random.normal(0, 1e-3, (1_000, 2)), axis=0)),
        border(1_000, 0.05).difference(border(300, 0.03)),
        border(100, 1e-6 * 3),
    ],
    ids=["a stroll", "a ring", "a speck"],
)
def test_a_shape_that_is_widened_in_pieces_reaches_as_far_as_its_radius(shape):
    area = area_of(shape, 1_000)
    for point in map(Point._make, HERE + random.normal(0, 0.02, (100, 2))):
        metres = distance_to_shape(point, shape)
        assert abs(metres - 1_000) < 10 or area.contains(point) == (metres < 1_000)


@pytest.mark.parametrize("centre", [HERE, Point(180, -17), Point(10, 89.5)])
def test_looking_only_at_the_nearby_edge_finds_what_measuring_all_of_it_would(centre):
    area = area_of(translate(border(500, 0.3), centre.lon - HERE.lon, centre.lat - HERE.lat), 0)
    for lon, lat in centre + random.uniform(-0.4, 0.4, (20, 2)):
        point = Point(wrap_longitude(lon), lat)
        metres = distance_to_shape(point, area.shape.boundary)
        assert [area.has_edge_within(reach, point) for reach in (0.99 * metres, 1.01 * metres, 1e300)] == [
            False,
            True,
            True,
        ]


def test_empty_parts_and_deep_collections_are_measured_and_then_dropped(owner):
    ring = [[0, 0], [1, 0], [1, 1], [0, 0]]
    parts = [
        {"type": "MultiPolygon", "coordinates": [[], [[]], [ring, []]]},
        {"type": "MultiLineString", "coordinates": [[]]},
        {"type": "Point", "coordinates": []},
        {"type": "GeometryCollection", "geometries": []},
    ]
    for _ in range(100):
        parts = [{"type": "GeometryCollection", "geometries": parts}]
    stored = owner.post("subscriptions", on="match", q="fire", area=parts[0], radius=10)["area"]
    assert shapely.get_coordinates(shapely.geometry.shape(stored)).tolist() == ring


def test_a_shape_is_widened_before_other_writers_are_kept_waiting(owner, monkeypatch):
    in_a_transaction = []

    def watched(*given):
        in_a_transaction.append(connection.in_atomic_block)
        return area_of(*given)

    monkeypatch.setattr(definitions, "area_of", watched)
    created = owner.post("subscriptions", match(border(100), radius=50))
    owner.call("PATCH", f"subscriptions/{created['id']}", match(border(101), radius=50))
    assert in_a_transaction == [False, False]


def test_a_change_that_arrives_meanwhile_is_not_lost(owner, monkeypatch):
    path = f"subscriptions/{owner.post('subscriptions', match(border(100)))['id']}"

    def slowly(*given):
        monkeypatch.undo()
        owner.call("PATCH", path, {"name": "Renamed"})
        return area_of(*given)

    monkeypatch.setattr(definitions, "area_of", slowly)
    assert owner.call("PATCH", path, {"q": "flood"}).items() >= {"name": "Renamed", "q": "flood"}.items()
