import math
import struct
import time
from datetime import UTC, datetime

import msgspec
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from server.catalog.reading import SourceInfo
from server.catalog.records import Entry
from server.catalog.status import Report
from server.community.coarseness import coarse_cell
from server.community.resources import Resource, checked, outgoing
from server.geo.box import Point
from server.geo.geodesic import distance
from server.geo.location import Location
from tests.support.worlds import HERE, place

MAP = SourceInfo(1, "map", "osm", "© Mappers", "https://example.org/licence")
KIOSK = place("Kiosk", 0, "shop/kiosk", tags={"opening_hours": "24/7"}, time_zone="Europe/Helsinki")


def received(**fields):
    return checked(Resource(1, replace(KIOSK, **fields), "map"))


def shaped(shape):
    return {"locations": (Location(*HERE, 0, shape if isinstance(shape, bytes) else shape.wkb),)}


def test_a_place_arrives_as_it_left():
    sent = msgspec.msgpack.encode(outgoing(Entry(7, 1, KIOSK), MAP))
    assert checked(msgspec.msgpack.decode(sent, type=Resource)) == Resource(7, KIOSK, "map", *MAP[3:5])


def test_an_event_leaves_without_its_author():
    event = place("Fair", kind="event", source_id="41/secret-key", author="alice", official=True)
    sent = msgspec.json.encode(outgoing(Entry(7, 1, event), MAP._replace(type="events")))
    assert not any(word in sent for word in (b"alice", b"41/", b"secret-key"))


def test_a_peer_vouches_for_nothing_and_links_only_to_the_web():
    record = received(
        official=True, author="Police", url="javascript:alert(1)", name="a\x1b[2J\0" + "b" * 999, time_zone="../x"
    ).record
    assert (record.official, record.author, record.url, record.time_zone) == (False, "", "", "")
    assert record.name.isprintable()
    assert len(record.name) == 300


@pytest.mark.parametrize(
    "fields",
    [
        {"locations": (Location(math.nan, 0),)},
        {"locations": (Location(0, 91),)},
        {"locations": (Location(0, 0, -1),)},
        {"locations": (Location(0, 0),) * 51},
        {"prominence": 5},
        {"starts": datetime.fromisoformat("2030-01-01")},
        {"starts": datetime(1, 1, 1, tzinfo=UTC)},
        {"starts": datetime(2030, 1, 2, tzinfo=UTC), "ends": datetime(2030, 1, 1, tzinfo=UTC)},
        shaped(b"nonsense"),
        shaped(b""),
        shaped(struct.pack("<BII", 1, 6, 1) * 3_500),
        shaped(struct.pack("<BII6d", 1, 8, 3, 0, 0, 1, 1, 2, 0)),
        shaped(shapely.box(0, 0, 1, 1)),
        shaped(shapely.box(-180, -90, 180, 90)),
        shaped(shapely.Polygon([(24, 60), (25, 61), (25, 60), (24, 61)])),
    ],
)
def test_what_makes_no_sense_is_refused(fields):
    assert received(**fields) is None


def test_a_large_shape_is_simplified_until_it_is_accepted():
    lake = replace(KIOSK, locations=Location.of(shapely.Point(HERE).buffer(0.1, 5_000)))
    assert checked(Resource(1, lake, "map")) is None
    arrived = checked(outgoing(Entry(1, 1, lake), MAP)).record.locations[0]
    assert arrived.geometry.area == pytest.approx(lake.locations[0].geometry.area, rel=0.01)


def test_status_cannot_last_for_ever():
    now = time.time()
    status = {"wait": Report(4, "sensor", now, math.inf), "old": Report(1, "sensor", 1, 2)}
    arrived = checked(Resource(1, KIOSK, "map", status=status)).status
    assert list(arrived) == ["wait"]
    assert arrived["wait"].expires < now + 8 * 86_400


@given(st.floats(-180, 180), st.floats(-89, 89))
def test_a_coarse_cell_is_kilometres_across_and_the_same_for_all_in_it(lon, lat):
    cell = coarse_cell(Point(lon, lat))
    west, south, east, north = cell.box
    assert distance(Point(west, south), (west, north)) > 4_800
    assert distance(Point(west, lat), (east, lat)) > 3_700
    assert coarse_cell(cell.box.centre) == cell
