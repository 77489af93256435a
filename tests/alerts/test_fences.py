import math
import time
from datetime import datetime
from xml.etree import ElementTree

import pytest
import shapely

from server.alerts import watches
from server.common.times import iso
from tests.support.people import LONG_AGO, circle, fix
from tests.support.worlds import HERE, away

MINUTE, HOUR = 60, 3_600


@pytest.fixture
def fenced(owner, van):
    owner.watch_fence(van)


def timeline(person):
    return [
        (alert["on"], round(datetime.fromisoformat(alert["time"]).timestamp() - LONG_AGO, 1))
        for alert in person.new_alerts()
    ]


def test_an_alert_says_what_happened_and_when(owner, van):
    subscription = owner.subscribe("enter", device=van.id, name="the depot", **circle())
    van.report(fix(0, 0))
    (alert,) = owner.new_alerts()
    assert alert.items() >= {"id": 1, "subscription": subscription, "on": "enter", "device": van.id}.items()
    assert (alert["title"], alert["time"], alert["resource"]) == ("Van entered the depot", "2023-11-14T22:13:20Z", None)


def test_jitter_at_the_edge_is_no_leave(owner, van, fenced):
    van.report(fix(0, 0))
    assert owner.new() == ["enter"]
    for second in range(1, 61):
        van.report(fix(95 if second % 2 else 108, second, accuracy=15))
    assert owner.new() == []
    van.report(*(fix(300, second, accuracy=15) for second in (61, 62, 63)))
    assert timeline(owner) == [("leave", 61)]


def test_a_vague_fix_neither_enters_nor_leaves(owner, van, fenced):
    van.report(fix(3_000, 0), fix(0, 10, accuracy=3_000), fix(3_000, 20))
    assert owner.new() == []
    van.report(fix(0, HOUR), fix(2_000, HOUR + 10, accuracy=3_000), fix(0, HOUR + 20))
    assert owner.new() == ["enter"]


def test_a_vague_fix_deep_inside_a_large_area_enters(owner, van):
    owner.watch_fence(van, **circle(20_000))
    van.report(fix(19_900, 0, accuracy=3_000), fix(1_000, HOUR, accuracy=3_000))
    assert timeline(owner) == [("enter", HOUR)]


def test_a_batch_is_decided_in_the_order_of_its_own_times(owner, van, fenced):
    van.report(fix(900, 10 * MINUTE), fix(0, 5 * MINUTE), fix(800, 0))
    assert timeline(owner) == [("enter", 5 * MINUTE), ("leave", 10 * MINUTE)]
    assert van.state()["position"]["time"] == iso(LONG_AGO + 10 * MINUTE)


def test_one_stale_fix_only_joins_the_history(owner, van, fenced):
    van.report(fix(900, HOUR))
    van.report(fix(0, 0))
    assert (owner.new(), len(van.history())) == ([], 2)
    assert van.state()["position"]["time"] == iso(LONG_AGO + HOUR)


@pytest.mark.parametrize("one_by_one", [False, True])
@pytest.mark.parametrize("decided_between", [False, True])
def test_a_backlog_behind_a_newer_fix_still_alerts_once(owner, van, fenced, one_by_one, decided_between):
    van.report(fix(900, 0))
    van.report(fix(900, 5 * HOUR))
    backlog = [fix(800, 600), fix(0, 900), fix(10, 1_200), fix(800, 1_500), fix(850, 1_800)]
    alerts = []
    for batch in [[each] for each in backlog] if one_by_one else [backlog]:
        van.report(*batch)
        alerts += timeline(owner) if decided_between else []
    alerts += timeline(owner)
    assert alerts == [("enter", 900), ("leave", 1_500)]
    van.report(*backlog, fix(950, 6 * HOUR))
    assert owner.new() == []


def test_a_backlog_that_breaks_off_inside_alerts_after_a_while_but_claims_no_dwell(owner, van, fenced, clock):
    owner.subscribe("dwell", device=van.id, seconds=600, **circle())
    van.report(fix(900, 0), fix(900, 5 * HOUR))
    van.report(fix(0, 600), fix(5, 660))
    assert owner.new() == []
    clock(5)
    assert timeline(owner) == [("enter", 600), ("leave", 5 * HOUR)]


def test_one_fix_from_the_near_future_does_not_block_those_after_it(owner, van, fenced):
    van.report(fix(900, time=time.time() + 3_000))
    for metres in (900, 0, 5, 900):
        van.report(last := fix(metres))
    assert (owner.new(), van.state()["position"]["lon"]) == (["enter", "leave"], last["lon"])


def test_a_backlog_that_only_moves_a_known_enter_earlier_alerts_nothing(owner, van, fenced):
    van.report(fix(900, 0), fix(0, HOUR))
    assert owner.new() == ["enter"]
    van.report(fix(800, 600), fix(0, 900), fix(0, 1_200))
    assert owner.new() == []


SQUARE = shapely.box(*away(70, 225), *away(70, 45)).__geo_interface__


@pytest.mark.parametrize("area", [circle(50), {"area": SQUARE}], ids=["circle", "polygon"])
def test_passing_through_between_two_fixes(owner, van, area):
    owner.watch_fence(van, **area)
    van.report(fix(200, 0, bearing=270))
    van.report(fix(200, 20))
    (enter, entered), (leave, left) = timeline(owner)
    assert (enter, entered, leave, left) == (
        "enter",
        pytest.approx(7.5, abs=0.2),
        "leave",
        pytest.approx(12.5, abs=0.2),
    )
    van.report(fix(200, 3 * HOUR, bearing=270))
    assert owner.new() == []


def test_a_jump_faster_than_any_vehicle_passes_through_nothing(owner, van, fenced):
    van.report(fix(5_000, 0, bearing=270), fix(5_000, 5))
    assert owner.new() == []


def test_a_fence_drawn_around_a_device_gives_no_enter_but_a_leave(owner, van):
    van.report(fix(900, 0))
    van.report(fix(0, HOUR))  # still queued when the fence is drawn
    owner.watch_fence(van)
    van.report(fix(10, 2 * HOUR))
    assert owner.new() == []
    van.report(fix(900, 3 * HOUR))
    assert owner.new() == ["leave"]


def test_long_gaps(owner, van, fenced):
    van.report(fix(0, 0), fix(5_000, 2 * HOUR), fix(0, 15 * HOUR))
    assert timeline(owner) == [("enter", 0), ("leave", 2 * HOUR), ("enter", 15 * HOUR)]


@pytest.mark.parametrize(
    "shape",
    [
        shapely.Polygon([(170, -10), (-170, -10), (-170, 10), (170, 10)]),
        shapely.MultiPolygon([shapely.box(170, -10, 180, 10), shapely.box(-180, -10, -170, 10)]),
    ],
    ids=["whole", "split"],
)
def test_a_fence_across_the_antimeridian(owner, van, shape):
    owner.watch_fence(van, area=shape.__geo_interface__)
    van.report(*({"lat": 0, "lon": lon, "time": LONG_AGO + HOUR * n} for n, lon in enumerate([0, 179, -179, 0, -179])))
    assert timeline(owner) == [("enter", HOUR), ("leave", 3 * HOUR), ("enter", 4 * HOUR)]


def test_a_line_is_widened_by_its_radius(owner, van):
    owner.watch_fence(van, area=shapely.LineString([HERE, away(5_000, 0)]).__geo_interface__, radius=200)
    van.report(fix(205, 0), fix(195, HOUR))
    assert timeline(owner) == [("enter", HOUR)]


def test_a_batch_sent_twice(owner, van, fenced):
    batch = [fix(900, 0), fix(0, HOUR), fix(0, HOUR), fix(10, 2 * HOUR)]
    assert van.report(*batch).items() >= {"stored": 3, "repeated": 1, "refused": 0}.items()
    assert van.report(*batch).items() >= {"stored": 0, "repeated": 4, "refused": 0}.items()
    assert (len(van.history()), owner.new()) == (3, ["enter"])


def test_dwell_fires_on_time_without_another_fix(owner, van, clock):
    owner.subscribe("dwell", device=van.id, seconds=300, **circle())
    van.report(fix(0))
    clock(100)
    van.report(fix(5))
    clock(190)
    assert owner.new() == []
    clock(20)
    (alert,) = owner.new_alerts()
    assert (alert["on"], alert["fix_age"]) == ("dwell", pytest.approx(200, abs=5))
    van.report(fix(6))
    clock(HOUR)
    assert owner.new() == []


def test_dwell_goes_by_a_backlogs_own_times(owner, van, clock):
    owner.subscribe("dwell", device=van.id, seconds=300, **circle())
    for each in (fix(0, 0), fix(900, 200), fix(0, 1_000), fix(0, 1_200)):
        van.report(each)
        assert owner.new() == []
    van.report(fix(900, 2_000))
    clock(HOUR)
    assert timeline(owner) == [("dwell", 1_300)]


def test_silence_alerts_once_for_each_silence(owner, van, clock):
    owner.subscribe("silent", device=van.id, seconds=600)
    clock(500)
    van.report(fix(0))
    clock(500)
    assert owner.new() == []
    clock(HOUR)
    assert owner.new("title") == ["Van has not reported for 10 min"]
    clock(HOUR)
    van.report(fix(0))
    assert owner.new() == []
    clock(601)
    assert owner.new() == ["silent"]


def test_a_message_without_a_fix_breaks_the_silence(owner, van, clock):
    owner.subscribe("silent", device=van.id, seconds=600)
    for _ in range(3):
        clock(500)
        van.post("/ingest/owntracks", {"_type": "status"})
    assert owner.new() == []


def test_the_servers_own_downtime_is_not_a_devices_silence(owner, van, clock):
    owner.subscribe("silent", device=van.id, seconds=600)
    clock(HOUR)
    watches.allow_for_downtime(time.time())
    clock(100)
    assert owner.new() == []
    clock(300)
    assert owner.new() == ["silent"]


def test_adding_an_area_repeats_no_alert_for_the_others(owner, van, clock):
    north, south = {"name": "North", **circle()}, {"name": "South", **circle(100, away(5_000))}
    subscription = owner.subscribe("dwell", device=van.id, seconds=60, areas=[north])
    van.report(fix(0))
    clock(100)
    assert owner.new("area") == ["North"]
    owner.call("PATCH", f"subscriptions/{subscription}", {"areas": [south, north]})
    clock(100)
    assert owner.new() == []


def test_one_subscription_covers_a_fleet_and_its_depots(owner, person):
    first, car = owner.device("Van 1", group="vans"), owner.device("Car")
    others = person("rival").device("Their van", group="vans")
    owner.subscribe(
        "enter", group="vans", areas=[{"name": "West", **circle()}, {"name": "East", **circle(100, away(5_000))}]
    )
    second = owner.device("Van 2", group="vans")
    for device, metres in ((first, 0), (second, 5_000), (car, 0), (others, 0)):
        device.report(fix(metres, 0))
    assert owner.new("title") == ["Van 1 entered West", "Van 2 entered East"]

    owner.call("PATCH", f"devices/{car.id}", {"group": "vans"})
    owner.call("PATCH", f"devices/{first.id}", {"group": ""})
    for device in (first, car):
        device.report(fix(1, HOUR), fix(5_000, 2 * HOUR))
    assert owner.new("title") == ["Car entered East"]
    latest = owner.get("devices?group=vans")["results"]
    assert [(device["name"], device["position"]["time"]) for device in latest] == [
        ("Car", iso(LONG_AGO + 2 * HOUR)),
        ("Van 2", iso(LONG_AGO)),
    ]


def metres_apart(a, b):
    across = math.cos(math.radians(a[1])) * 111_560 * (a[0] - b[0])  # a degree at Limerick's latitude
    return math.hypot(across, 111_280 * (a[1] - b[1]))


@pytest.mark.samples
@pytest.mark.parametrize("batch_size", [1_000, 7])
def test_a_real_bus_ride(owner, van, samples, batch_size):
    root = ElementTree.parse(samples / "tracks/gpx/bus-304-limerick.gpx")
    ride = [
        {"lon": float(point.get("lon")), "lat": float(point.get("lat")), "time": point.find("{*}time").text}
        for point in root.iterfind(".//{*}trkpt")
    ]
    stops = {f"Stop {index}": (ride[index]["lon"], ride[index]["lat"]) for index in range(0, len(ride), 150)}
    areas = [{"name": name, **circle(150, centre)} for name, centre in stops.items()]
    for on, more in (("enter", {}), ("leave", {}), ("dwell", {"seconds": 120})):
        owner.subscribe(on, device=van.id, areas=areas, **more)

    expected = []
    for name, centre in stops.items():
        entered = None
        for point in ride:
            metres, moment = metres_apart(centre, (point["lon"], point["lat"])), datetime.fromisoformat(point["time"])
            if entered is None and metres <= 150:
                entered, dwelt = moment.timestamp(), False
                expected.append((name, "enter", point["time"]))
            if entered is not None and not dwelt and moment.timestamp() > entered + 120 - (metres <= 165) / 2:
                dwelt = True
                expected.append((name, "dwell", iso(entered + 120)))
            if entered is not None and metres > 165:
                entered = None
                expected.append((name, "leave", point["time"]))

    for start in range(0, len(ride), batch_size):
        van.report(*ride[start : start + batch_size])
    assert sorted((alert["area"], alert["on"], alert["time"]) for alert in owner.new_alerts()) == sorted(expected)
    assert len(expected) > 2 * len(stops)
