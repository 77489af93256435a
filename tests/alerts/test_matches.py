from datetime import UTC, datetime, timedelta

import pytest
import shapely

from server.alerts import following
from server.catalog.records import Address
from server.geo.box import Box
from server.search.understanding import RIVALS
from tests.support.people import circle, fix
from tests.support.worlds import HERE, away, names, place, store, understood

FLOODED = shapely.box(*Box.around(HERE, 30_000)).__geo_interface__


@pytest.fixture
def council(person):
    return person("council", official=True)


def hours_from_now(hours):
    return (datetime.now(UTC) + timedelta(hours=hours)).isoformat()


def test_a_warning_that_covers_a_home_alerts_once(owner, council):
    owner.subscribe("match", q="flood warning", area=circle()["area"])
    council.publish("Flood warning", 500)
    council.publish("Storm warning", geometry=FLOODED)
    event = council.publish("Flood warning", geometry=FLOODED, key="river")
    (alert,) = owner.new_alerts()
    assert alert["resource"]["id"] == event["id"]
    assert alert["text"].startswith("Official, from council. ")
    assert ". Until " in alert["text"]
    council.publish("Flood warning", geometry=FLOODED, key="river", text="Still rising.")
    assert owner.new() == []


def test_an_update_alerts_when_it_begins_to_match_or_turns_severe(owner, council):
    owner.subscribe("match", q="fire", **circle(1_000))
    council.publish("Fire", 5_000, key="fire")
    assert owner.new() == []
    council.publish("Fire", 500, key="fire")
    assert owner.new("urgent") == [False]
    for severity in ("severe", "extreme", "extreme", "severe"):
        council.publish("Fire", 500, key="fire", severity=severity)
    assert owner.new("urgent") == [True, True]


def test_a_first_load_alerts_only_for_current_events(owner):
    owner.subscribe("match", **circle(1_000))
    now = datetime.now(UTC)
    first = [
        place("Old café"),
        place("Over", kind="event", ends=now - timedelta(hours=1)),
        place("On", kind="event", ends=now + timedelta(hours=1)),
    ]
    store(first)
    assert owner.new("title") == ["On"]
    store([*first, place("New café"), place("Far café", 2_000)])
    assert owner.new("title") == ["New café"]


def test_a_brand_alerts_for_none_of_its_rivals_which_a_search_offers_with_a_note(owner):
    first = [place("Lidl", 5_000, "shop/supermarket")]
    store(first)
    owner.subscribe("match", q="Lidl", **circle(1_000))
    first.append(place("Foo Foods", 100, "shop/supermarket"))
    store(first)
    assert owner.new("title") == []
    assert (names("Lidl 200m"), RIVALS in understood("Lidl 200m")["notes"]) == (["Foo Foods"], True)
    store([*first, place("Lidl Kamppi", 150, "shop/supermarket")])
    assert owner.new("title") == ["Lidl Kamppi"]
    assert RIVALS not in understood("Lidl 200m")["notes"]


def test_a_need_alerts_though_a_place_has_its_name(owner):
    first = [place("Bread", 5_000, "shop/clothes")]
    store(first)
    owner.subscribe("match", q="bread", **circle(1_000))
    store([*first, place("Kanniston", 100, "shop/bakery")])
    assert owner.new("title") == ["Kanniston"]


def test_a_subscriber_hears_only_of_what_they_may_see(owner, person):
    admin = person("boss", admin=True)
    for each in (owner, admin):
        each.subscribe("match", **circle())
    for visibility in ("members", "private"):
        store([place(visibility, kind="event")], visibility, visibility)
    assert (owner.new("title"), admin.new("title")) == (["members"], ["members", "private"])


def test_a_new_subscriber_gets_the_severe_warnings_in_force(owner, council, person):
    council.publish("Severe flood", geometry=FLOODED, severity="severe")
    council.publish("Mild flood", geometry=FLOODED, severity="minor")
    council.publish("Past flood", geometry=FLOODED, severity="severe", ends=hours_from_now(-1))
    person("prankster").publish("Unofficial flood", severity="extreme")
    subscription = owner.subscribe("match", q="flood", **circle())
    assert owner.new("title") == ["Severe flood"]
    owner.call("PATCH", f"subscriptions/{subscription}", {"radius": 200})
    assert owner.new() == []


def test_following_alerts_once_for_each_approach(owner, van):
    store([place("Eliel", 0, "amenity/pharmacy"), place("Ekberg", 0, "amenity/cafe")])
    owner.subscribe("match", q="pharmacy", device=van.id, radius=500)
    for minute, metres in enumerate([2_000, 400, 300, 520, 350, 2_000]):
        van.report(fix(metres, 60 * minute))
    (alert,) = owner.new_alerts()
    assert (alert["title"], alert["device"], alert["time"]) == ("Eliel", van.id, "2023-11-14T22:14:20Z")
    van.report(fix(0, 400, accuracy=5_000))
    assert owner.new() == []
    van.report(*(fix(metres, 500 + second) for second, metres in enumerate([600, 450, 700, 450])))
    assert owner.new("title") == ["Eliel", "Eliel"]


def test_an_event_comes_to_a_device_that_stands_still(owner, van, council):
    van.report(fix(0))
    owner.subscribe("match", q="gas leak", device=van.id, radius=500)
    council.publish("Gas leak", 400)
    council.publish("Gas leak", 900)
    assert owner.new("device") == [van.id]
    van.report(fix(10))
    assert owner.new() == []


def test_a_reused_key_alerts_a_follower_again_and_once(owner, van, council, clock):
    owner.subscribe("match", q="storm", device=van.id, radius=500)
    for _ in range(2):
        council.publish("Storm", key="storm", ends=hours_from_now(1))
        van.report(fix(0))
        assert owner.new("title") == ["Storm"]
        council.publish("Storm", key="storm", ends=hours_from_now(-1))
        assert owner.new() == []


def test_passing_a_place_between_two_fixes(owner, van):
    store([place("Eliel", 0, "amenity/pharmacy")])
    owner.subscribe("match", q="pharmacy", device=van.id, radius=50)
    van.report(fix(150, 0, bearing=270))
    van.report(fix(150, 20))
    assert owner.new("title") == ["Eliel"]


def test_a_crowd_too_large_to_follow_repeats_no_alert(owner, van, monkeypatch):
    monkeypatch.setattr(following, "MOST_NEARBY", 10)
    store([place(str(metres), metres) for metres in range(-300, 300, 10)])
    owner.subscribe("match", device=van.id, radius=5_000)
    van.report(*(fix(50 * (minute % 2), 600 * minute) for minute in range(8)))
    titles = owner.new("title")
    assert len(titles) == len(set(titles)) >= 10


def test_conditions_mean_in_a_subscription_what_they_do_in_search(owner, van):
    store([])
    owner.call("PATCH", "profile", {"saved_places": [{"name": "Home", "lat": HERE.lat, "lon": HERE.lon}]})
    owner.subscribe("match", q="open vegan cafe within 300 m of home", **circle(5_000))
    hours = {"time_zone": "UTC"}
    store(
        [
            place("Right", 200, "amenity/cafe", tags={"diet:vegan": "yes", "opening_hours": "24/7"}, **hours),
            place("Shut", 200, "amenity/cafe", tags={"diet:vegan": "yes", "opening_hours": "off"}, **hours),
            place("Far", 400, "amenity/cafe", tags={"diet:vegan": "yes"}),
            place("Meaty", 200, "amenity/cafe"),
        ]
    )
    assert owner.new("title") == ["Right"]


def test_a_subscription_corrects_no_spelling(owner):
    store([])
    owner.subscribe("match", q="zorpex", **circle())
    store([place("Zorpax")])
    assert owner.new() == []


def test_editing_pausing_and_expiry(owner, council, clock):
    path = f"subscriptions/{owner.subscribe('match', q='market', expires=hours_from_now(1), **circle())}"
    owner.call("PATCH", path, {"paused": True})
    council.publish("Market while paused")
    owner.call("PATCH", path, {"paused": False})
    council.publish("Market")
    assert owner.new("title") == ["Market"]
    assert owner.call("PATCH", path, {"q": "parade"}).items() >= {"q": "parade", **circle(), "active": True}.items()
    council.publish("Market")
    council.publish("Parade")
    assert owner.new("title") == ["Parade"]
    clock(3_601)
    council.publish("Parade")
    assert (owner.new(), owner.get(path)["active"]) == ([], False)


def test_a_subscription_can_be_written_back_as_it_was_read(owner, van):
    quiet = {"start": "22:00", "end": "07:00", "time_zone": "Europe/Helsinki"}
    areas = [{"name": "A", **circle()}, {"name": "B", "area": FLOODED}]
    path = f"subscriptions/{owner.subscribe('dwell', device=van.id, seconds=5, areas=areas, quiet_hours=quiet)}"
    assert owner.call("PATCH", path, owner.get(path)) == owner.get(path)


def test_an_address_alone_is_no_match(owner):
    store([])
    owner.subscribe("match", q="Zorpville", **circle())
    store([place("Kiosk", address=Address(town="Zorpville"))])
    assert owner.new() == []


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"on": "arrive"}, "on"),
        ({"on": "match", "q": "cafe"}, "area or a device"),
        ({"on": "match", "q": "???", **circle()}, "no word"),
        ({"on": "match", "device": 1}, "radius"),
        ({"on": "match", "raduis": 5, **circle()}, "raduis"),
        ({"on": "enter", **circle()}, "device"),
        ({"on": "enter", "device": 999_999, **circle()}, "no device"),
        ({"on": "enter", "group": "vans", **circle(0)}, "radius"),
        ({"on": "dwell", "group": "vans", **circle()}, "seconds"),
        ({"on": "match", **circle(5, (60, 124))}, "longitude first"),
        ({"on": "match", "area": {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 1]]]}}, "GeoJSON"),
        ({"on": "match", "area": shapely.Point(0, 0).buffer(1, 13_000).__geo_interface__, "radius": 1}, "vertices"),
        ({"on": "match", "expires": "2001-01-01T00:00Z", **circle()}, "passed"),
        (
            {"on": "match", "quiet_hours": {"start": "1:00", "end": "2:00", "time_zone": "../x"}, **circle()},
            "time_zone",
        ),
    ],
)
def test_a_bad_subscription_is_refused_with_the_reason(owner, fields, named):
    status, detail = owner.refusal("POST", "subscriptions", fields)
    assert (status, named in detail) == (400, True), detail


def test_events_are_searchable_at_once_and_until_they_end(owner, client):
    event = owner.publish("Lost cat", text="Grey, answers to Zorp", ends=hours_from_now(1))
    assert event["properties"].items() >= {"kind": "event", "author": "owner", "official": False}.items()

    def found(**parameters):
        reply = client.get("/api/v1/search", {"q": "zorp cat", "lat": HERE.lat, "lon": HERE.lon, **parameters})
        return [feature["id"] for feature in reply.json()["features"]]

    assert (found(), found(at=hours_from_now(2))) == ([event["id"]], [])


def test_a_key_belongs_to_its_author(owner, council):
    theirs, mine = council.publish("Theirs", key="a/b"), owner.publish("Mine", key="a/b")
    assert owner.publish("Mine again", key="a/b")["id"] == mine["id"] != theirs["id"]
    owner.call("DELETE", "events/a/b")
    assert [each["properties"]["name"] for each in owner.get("search?kind=event")["features"]] == ["Theirs"]
    assert owner.refusal("DELETE", "events/a/b")[0] == 404


def test_unofficial_events_are_limited_and_can_be_removed(owner, person):
    assert owner.refusal("POST", "events", {"name": "Flood", "geometry": FLOODED})[0] == 400
    spread = shapely.MultiPoint([HERE, away(90_000)]).__geo_interface__
    assert owner.refusal("POST", "events", {"name": "Flood", "geometry": spread})[0] == 400
    events = [owner.publish(f"Spam {number}") for number in range(30)]
    reply = owner.request("POST", "events", {"name": "More", "lat": 0, "lon": 0})
    assert (reply.status_code, int(reply["Retry-After"]) > 0) == (429, True)
    assert person("stranger").refusal("DELETE", f"resources/{events[0]['id']}")[0] == 403
    person("boss", admin=True).call("DELETE", f"resources/{events[0]['id']}")
    assert len(owner.get("search?kind=event&limit=100")["features"]) == 29


def test_a_subscription_cannot_deny_a_place(owner):
    body = {"on": "match", "q": "cafe not in Helsinki", **circle()}
    assert "“not in helsinki” is not understood" in owner.refusal("POST", "subscriptions", body)[1]
    id = owner.post("subscriptions", {**body, "q": "hotel Sans Souci"})["id"]
    assert owner.refusal("PATCH", f"subscriptions/{id}", {"q": "cafe not open now"})[0] == 400
