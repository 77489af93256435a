"""What generated input once broke."""

import json
from datetime import UTC, datetime

import msgspec
import pytest
import shapely
from django.test import Client

from benchmarks.fuzzing.trying import Target, attempt
from benchmarks.fuzzing.world import HERE
from server.alerts.definitions import NamedArea, decode
from server.alerts.models import Subscription
from server.alerts.registry import Registry
from server.api.protocols.parameters import _languages_in
from server.catalog.records import Address
from server.common.errors import Refusal
from server.community.resources import shape_in
from server.enrich.geocoding import in_parts
from server.geo.box import Point
from server.geo.location import Location
from server.search.cursors import BadCursor, Cursor
from server.sources import running
from server.sources.defining import Wishes
from server.sources.extraction.names import names_in
from server.sources.feeds import reading
from server.sources.files import numbers
from tests.support.feeds import calendar, held_by
from tests.support.people import Caller

RING = [[24, 60], [26, 60], [26, 62], [24, 60]]
WITH_EMPTY_PARTS = [
    {"type": "Polygon", "coordinates": [RING, []]},
    {"type": "MultiPolygon", "coordinates": [[RING], [[]]]},
    {"type": "MultiLineString", "coordinates": [RING, []]},
    {"type": "MultiLineString", "coordinates": [[], [[170, 0], [-170, 0]]]},
]
FLAT = {"type": "Polygon", "coordinates": [[[24, 60], [25, 60], [24, 60], [24, 60]]]}


@pytest.mark.parametrize("geometry", WITH_EMPTY_PARTS)
def test_a_shape_with_an_empty_part_ends_no_process(world, geometry):
    event = world.ask("POST", "events", {"name": "Parade", "geometry": geometry})
    assert event["id"] in [each["id"] for each in world.ask("GET", "search?q=parade&lat=0&lon=0")["features"]]
    assert NamedArea(geometry, 100).build().size > 0
    stored_earlier = Location(24, 60, 0, shapely.from_geojson(json.dumps(geometry)).wkb)
    assert stored_earlier.distance_from(Point(0, -30)) > 0
    world.ask("DELETE", f"resources/{event['id']}")


def test_a_shape_that_comes_to_nothing_beyond_the_antimeridian_is_nowhere():
    assert Location.of(shapely.Polygon([(-360, 0), (-360, 60), (-360, 0)], [[(-360, 0), (-360, 60), (-360, 0)]])) == ()


def test_collections_inside_collections_are_flattened():
    nested = shapely.from_wkt("GEOMETRYCOLLECTION(" * 900 + "POINT(24 60)" + ")" * 900)
    assert Location.of(nested) == (Location(24, 60),)
    assert numbers.geometry_in("GEOMETRYCOLLECTION(" * 200_000 + "POINT(24 60)" + ")" * 200_000) is None


def test_a_fence_that_encloses_nothing_is_refused(world):
    status, detail = Caller(world.token).refusal(
        "POST", "subscriptions", {"on": "enter", "device": world.device, "area": FLAT}
    )
    assert (status, detail[:27]) == (400, "This area encloses nothing.")


def test_such_a_fence_from_an_earlier_release_stops_no_other(world):
    broken, sound = Subscription.objects.order_by("pk")[:2]
    definition = decode(broken.definition)
    target = msgspec.structs.replace(definition.target, areas=(NamedArea(FLAT),))
    Subscription.objects.filter(pk=broken.pk).update(
        definition=msgspec.structs.replace(definition, target=target).encode()
    )
    (registry := Registry()).refresh()
    assert registry.fences.meeting([(24, 60, 25, 61)]) == [[(sound.pk, 0)]]


def test_such_a_fence_keeps_no_device_from_joining_its_group(world):
    fence = world.ask(
        "POST", "subscriptions", {"on": "enter", "group": "vans", "area": {"type": "Polygon", "coordinates": [RING]}}
    )
    stored = Subscription.objects.filter(pk=fence["id"])
    definition = decode(stored.get().definition)
    target = msgspec.structs.replace(definition.target, areas=(NamedArea(FLAT),))
    stored.update(definition=msgspec.structs.replace(definition, target=target).encode())
    assert world.ask("PATCH", f"devices/{world.device}", {"group": "vans"})["group"] == "vans"


def test_a_line_can_be_widened_by_next_to_nothing():
    assert (
        NamedArea({"type": "LineString", "coordinates": [[24, 60], [24, 60]]}, 5e-324).build().contains(Point(24, 60))
    )


@pytest.mark.parametrize("year", [1, 9999])
def test_a_cursor_from_the_ends_of_time_is_refused(year):
    with pytest.raises(BadCursor):
        Cursor.decode(Cursor(datetime(year, 1, 1, tzinfo=UTC), 0, "plain", "age", 0, 1).encode())


def test_a_peers_shape_must_be_written_the_usual_way():
    line = shapely.LineString(RING)
    with_an_srid = shapely.to_wkb(shapely.set_srid(line, 4326), include_srid=True)
    with_a_gap = shapely.from_geojson(json.dumps(WITH_EMPTY_PARTS[2])).wkb
    assert [shape_in(wkb) for wkb in (line.wkb, line.wkb + b"\1", with_an_srid, with_a_gap)] == [line, None, None, None]


def test_half_an_emoji_costs_no_item():
    feed = {"version": "https://jsonfeed.org/version/1", "items": [{"id": "a\ud83d", "title": "Fair 😀"}]}
    assert [(item.id, item.title) for item in reading.read(json.dumps(feed).encode()).items] == [("a?", "Fair 😀")]


@pytest.mark.parametrize("encoding", [b"\0", b"UTF-8\xed"])
def test_a_feed_in_no_encoding_is_refused(encoding):
    with pytest.raises(Refusal, match="encoding"):
        reading.read(b'<?xml version="1.0" encoding="%s"?><rss/>' % encoding)


def test_a_position_that_could_not_be_read_back_is_refused(world):
    fixes = [{**HERE, "note": note} for note in ("nested 900", "nested 5")]
    receipt = world.ask("POST", "positions", fixes, token=world.device_token)
    assert (receipt["stored"], receipt["reasons"]) == (1, {"other fields nested too deeply": 1})


def test_nan_and_half_an_emoji_cost_no_station(world):
    station = {"station_id": "1", "name": "Dock \ud83d", "num_bikes_available": 1, **HERE}
    content = json.dumps({"last_updated": float("nan"), "data": {"stations": [station]}}).encode()
    world.publisher.files = {"station_information.json": content, "station_status.json": content}
    running.load(f"{world.publisher.url}station_status.json", "bikes", Wishes(type="gbfs"))
    assert [record.name for record in held_by("bikes", "place")] == ["Dock ?"]


@pytest.mark.parametrize("rule", ["INTERVAL=0", "BYSETPOS=2", "BYMONTH=2;BYMONTHDAY=30", "INTERVAL=7;BYDAY=MO"])
def test_a_rule_that_gives_no_date_costs_only_its_event(rule):
    events = (
        f"UID:{each}\nDTSTART:20260101T100000Z\nRRULE:FREQ={each}" for each in (f"DAILY;{rule}", "YEARLY;COUNT=1")
    )
    document = reading.read(calendar(*events).encode())
    assert (len(document.items), [reason for reason, _ in document.faults]) == (1, ["whose rule gives no date"])


@pytest.mark.parametrize(
    ("header", "status"),
    [
        ({"HTTP_ORIGIN": "http://["}, 403),
        ({"CONTENT_TYPE": "application/json; charset=rot13"}, 200),
        ({"CONTENT_TYPE": "application/json; charset*=none''%41"}, 200),
    ],
)
def test_an_odd_header_is_no_failure(client, header, status):
    assert client.generic("POST", "/api/v1/qr?a=b", '{"text": "a"}', **header).status_code == status


def test_the_admin_filters_only_as_it_offers_to(world):
    headers = {"authorization": f"Bearer {world.token}", "host": "localhost"}
    statuses = [
        Client(headers=headers).get(f"/admin/catalog/source/?{query}").status_code
        for query in ("type=feed", "origin__exact=operator", f"id__in={2**64}")
    ]
    assert statuses == [200, 200, 400]


@pytest.mark.parametrize(
    ("read", "start", "repeated"),
    [
        (numbers.pair_in, "N", " ,"),
        (_languages_in, "sv", " "),
        (lambda text: in_parts(Address(text)), "Katu 1 A", " "),
        (lambda text: list(names_in(text, 0, len(text))), "Café", "."),
    ],
)
def test_a_pattern_does_not_backtrack_through_a_long_run(read, start, repeated):
    """Each of these took from minutes to days."""
    attempt(Target("", None, lambda _, text: read(text), 1), None, start + repeated * 200_000 + "!")
