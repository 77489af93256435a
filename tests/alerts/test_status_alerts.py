import pytest

from tests.support.people import circle, fix
from tests.support.status import Sensor, id_of
from tests.support.worlds import place, store

PARKING = "amenity/parking"


@pytest.mark.parametrize(
    ("text", "category", "key", "false", "true"),
    [
        ("parking with free spaces", PARKING, "free_spaces", 0, 3),
        ("supermarket with oat milk", "shop/supermarket", "oat_milk", False, True),
        ("bikes available near me", "amenity/bicycle_rental", "num_bikes_available", 0, 1),
        ("post office with a wait under 5 minutes", "amenity/post_office", "wait", 20, 4),
    ],
)
@pytest.mark.parametrize("follows", [False, True])
def test_once_each_time_it_becomes_true(owner, van, clock, text, category, key, false, true, follows):
    store([near := place("Near", 100, category), far := place("Far", 900, category)])
    van.report(fix(0))
    owner.subscribe("match", q=text, **({"device": van.id, "radius": 500} if follows else circle(500)))
    sensor = Sensor()

    def alerts_after(*values):
        for value in values:
            sensor.set(near, **{key: value})
            sensor.set(far, **{key: value})
        van.report(fix(1))
        return [alert["resource"]["properties"]["status"][key] for alert in owner.new_alerts()]

    assert alerts_after(true) == [true]
    assert alerts_after(true, true + 0.5) == alerts_after(false) == []
    assert alerts_after(true) == [true]
    assert alerts_after(false, true, true, false, true) == [true, true]
    clock(901)
    assert alerts_after(true) == [true]


def test_what_is_true_already_or_has_expired_meanwhile_does_not_alert(owner, clock):
    store(records := [place("A", 0, PARKING), place("B", 90, PARKING)])
    sensor = Sensor()
    sensor.set(records[0], free_spaces=3)
    for text in ("parking with free spaces", "parking"):
        owner.subscribe("match", q=text, **circle())
    sensor.set(records[0], free_spaces=4)
    sensor.set(records[1], free_spaces=4, ttl=10)
    clock(11)
    assert owner.new() == []


def test_an_alert_says_the_value_and_whether_a_person_gave_it(owner):
    store([garage := place("Garage", 0, PARKING)])
    owner.subscribe("match", q="parking with free spaces", name="Kamppi", **circle())
    owner.post(f"resources/{id_of(garage)}/status", values={"free_spaces": 2, "price": 4})
    assert owner.new("text") == ["Parking in Kamppi. Free spaces: 2, says a person"]


def test_the_shortest_wait_alerts_when_another_place_has_it(owner):
    store(offices := [place(name, 10 * at, "amenity/post_office") for at, name in enumerate("AB")])
    owner.subscribe("match", q="post office with the shortest wait", **circle())
    sensor = Sensor()
    for office, minutes, titles in (
        (0, 10, ["A"]),
        (1, 15, []),
        (0, 8, []),
        (1, 8, []),
        (1, 3, []),
        (0, 2, ["A"]),
        (0, 9, ["B"]),
    ):
        sensor.set(offices[office], wait_minutes=minutes)
        assert owner.new("title") == titles, (office, minutes)


def test_a_device_that_comes_to_a_place_hears_only_if_it_is_true_there(owner, van):
    store(records := [place("Full", 0, PARKING), place("Free", 100, PARKING)])
    sensor = Sensor()
    for spaces, record in enumerate(records):
        sensor.set(record, free_spaces=spaces)
    owner.subscribe("match", q="parking with free spaces", device=van.id, radius=500)
    van.report(fix(5_000, 0), fix(50, 600))
    assert owner.new("title") == ["Free"]


@pytest.mark.parametrize("is_late", [False, True])
def test_two_sources_that_add_one_place_alert_once(owner, is_late):
    for source in ("osm", "list"):
        store([], source)
    owner.subscribe("match", q="cafe", **circle())
    store([place("Ekberg", 0, "amenity/cafe")], "osm")
    titles = [] if is_late else owner.new("title")
    store([place("Café Ekberg", 30, "amenity/cafe")], "list", index=False)
    assert titles + owner.new("title") == ["Ekberg"]


def test_two_sensors_of_one_place_alert_once(owner):
    store([ours := place("P-Kamppi", 0, PARKING)], "osm")
    store([theirs := place("P-Kamppi", 30)], "city")
    owner.subscribe("match", q="parking with free spaces", **circle())
    Sensor("city").set(theirs, free_spaces=5)
    Sensor("osm").set(ours, free_spaces=6)
    (alert,) = owner.new_alerts()
    assert [twin["source"] for twin in alert["resource"]["properties"]["also"]] == ["city"]


def test_a_private_twin_neither_alerts_a_member_nor_silences_their_alert(owner, person):
    store([ours := place("P-Kamppi", 0, PARKING)], "osm")
    store([theirs := place("P-Kamppi", 30)], "secret", "private")
    admin = person("boss", admin=True)
    for each in (owner, admin):
        each.subscribe("match", q="parking with free spaces", **circle())
    Sensor("secret").set(theirs, free_spaces=5, code=1234)
    assert (owner.new(), admin.new()) == ([], ["match"])
    Sensor("osm").set(ours, free_spaces=6)
    (alert,) = owner.new_alerts()
    assert ("secret" in str(alert), alert["resource"]["properties"]["status"]) == (False, {"free_spaces": 6})
    assert admin.new() == []


def test_passing_a_place_that_two_sources_have_alerts_once(owner, van):
    store([place("Eliel", 0, "amenity/pharmacy")], "osm")
    store([place("Apteekki Eliel", 60, "amenity/pharmacy")], "list")
    owner.subscribe("match", q="pharmacy", device=van.id, radius=100)
    for minute, metres in enumerate([900, 150, 90, 0, -90, -900]):
        van.report(fix(metres, 600 * minute))
    assert len(owner.new()) == 1
