from datetime import UTC, datetime, timedelta

import pytest

from server.catalog import sensors
from server.catalog.models import Change, Consumer, LiveValue
from server.sources.removal import remove
from tests.support.people import Caller
from tests.support.status import Sensor, found, id_of, names_found, reply_to
from tests.support.worlds import away, place, store

pytestmark = pytest.mark.usefixtures("catalogue")
SHOPS = {"Out": "shop/supermarket", "Stocked": "shop/supermarket", "Café": "amenity/cafe", "Mute": "shop/supermarket"}


def stored(category, **metres):
    records = [place(name, distance, *filter(None, [category])) for name, distance in metres.items()]
    store(records)
    return records


def test_the_shortest_wait_comes_first_and_unknown_waits_last(clock):
    _, slow, quick, tied, far = stored("amenity/post_office", Silent=50, Slow=100, Quick=900, Tied=950, Far=300_000)
    sensor = Sensor()
    sensor.set(slow, wait_minutes=20)
    sensor.set(quick, ttl=60, wait_seconds=240)
    sensor.set(tied, wait=4)
    sensor.set(far, wait_minutes=0)
    for limit in (1, 2, 20):
        order = names_found("post office with the shortest wait", limit=limit)
        assert order == ["Quick", "Tied", "Slow", "Silent", "Far"]
    assert names_found("post office with the shortest wait", radius=500_000)[0] == "Far"
    assert names_found("post office with a wait under 5 minutes") == ["Quick", "Tied", "Far"]
    clock(61)
    assert names_found("post office with the shortest wait") == ["Tied", "Slow", "Silent", "Quick", "Far"]


def test_free_spaces_near_home(owner):
    here, full, home, _ = stored("amenity/parking", Here=0, Full=3_000, Home=3_200, Silent=3_010)
    lon, lat = away(3_000)
    owner.call("PATCH", "profile", {"saved_places": [{"name": "Home", "lat": lat, "lon": lon}]})
    sensor = Sensor()
    for record, spaces in ((here, 50), (full, 0), (home, 3)):
        sensor.set(record, free_spaces=spaces)
    assert names_found("parking with free spaces near home", owner) == ["Home", "Here"]
    assert names_found("parking with the most free spaces") == ["Here", "Home"]


def test_what_has_free_spaces_is_a_car_park_unless_it_is_known_not_to_be():
    store(records := [place("P1", 100), place("Desks", 50, "amenity/coworking_space")])
    sensor = Sensor()
    for record in records:
        sensor.set(record, free_spaces=3)
    assert names_found("parking with free spaces") == ["P1"]


def test_stock_is_never_used_once_it_has_expired(clock):
    store(records := [place(name, at, kind) for at, (name, kind) in enumerate(SHOPS.items())])
    sensor = Sensor()
    for record, value in zip(records, (False, True, True), strict=False):
        sensor.set(record, oat_milk=value)
    assert names_found("supermarket with oat milk") == ["Stocked"]
    assert names_found("oat milk in stock") == ["Stocked", "Café"]
    assert names_found("supermarket with oat milk", at=(datetime.now(UTC) + timedelta(hours=1)).isoformat()) == []
    before = datetime.now(UTC).isoformat()
    clock(901)
    assert names_found("supermarket with oat milk") == names_found("supermarket with oat milk", at=before) == []
    assert [each["status"] for each in found("supermarket")] == [{}, {}, {}]


@pytest.mark.parametrize("every", [2, 70])
def test_pages_hold_all_that_have_bikes_whether_they_are_many_or_few(every):
    store(records := [place(f"Station {number}", 30 * number) for number in range(220)])
    sensor = Sensor()
    for number, record in enumerate(records[::every]):
        sensor.set(record, bikes_available=number % 3)
    expected = [record.name for number, record in enumerate(records[::every]) if number % 3]
    assert names_found("bikes available near me", limit=7) == names_found("bikes available", limit=1) == expected


def test_a_result_tells_who_reported_what_until_when(owner):
    (office,) = stored("amenity/post_office", Posti=0)
    Sensor().set(office, wait_minutes=4, ttl=600)
    owner.post(f"resources/{id_of(office)}/status", values={"stamps": True})
    for result in (
        found("posti")[0],
        found("pos", path="suggest")[0],
        owner.get(f"resources/{id_of(office)}")["properties"],
    ):
        assert result["status"] == {"wait_minutes": 4, "stamps": True}
        reports = result["status_reports"]
        assert (reports["wait_minutes"]["by"], reports["stamps"]["by"]) == ("sensor", "person")
        time, expires = (datetime.fromisoformat(reports["wait_minutes"][field]) for field in ("time", "expires"))
        assert (expires - time).total_seconds() == pytest.approx(600)


def test_a_person_never_overrides_a_sensor_under_any_spelling(owner, clock):
    (office,) = stored("amenity/post_office", Posti=0)
    path, sensor = f"resources/{id_of(office)}/status", Sensor()
    owner.post(path, values={"wait": 1}, ttl=5_000)
    sensor.set(office, wait_minutes=30)
    assert names_found("post office with a short wait") == []
    for values in ({"wait_minutes": 1}, {"wait_minutes": None}, {"waitingTime": 1}):
        reply = owner.post(path, values=values)
        assert (reply["ignored"], reply["status"]["wait_minutes"]) == (list(values), 30)
    clock(901)
    assert owner.post(path, values={"wait_minutes": 2})["status"]["wait_minutes"] == 2
    assert sensor.set(office, wait_minutes=9)["status_reports"]["wait_minutes"]["by"] == "sensor"
    assert sensor.set(office, wait_minutes=None, wait=None)["status"] == {}


def test_a_sensor_can_do_nothing_but_report_on_its_own_source():
    records = {name: place(name, 500 * at) for at, name in enumerate(("own", "public", "private"))}
    for name, record in records.items():
        store([record], name, "public" if name == "public" else "private")
    sensor, body = Sensor("own"), {"values": {"free": 1}}
    paths = [f"resources/{id_of(record, name)}/status" for name, record in records.items()]
    assert [sensor.request("POST", path, body).status_code for path in paths] == [200, 403, 404]
    assert {sensor.request("GET", path).status_code for path in ("search", "alerts", "devices")} == {403}
    assert Caller().request("POST", paths[1], body).status_code == 401
    sensors.remove("Sensor of own")
    assert sensor.request("POST", paths[0], body).status_code == 401


def test_a_private_source_does_not_even_show_by_its_keys(owner):
    store([place("Market", 0, "shop/supermarket")])
    store([secret := place("Depot", 500)], "secret", "private")
    Sensor("secret").set(secret, oat_milk=True)
    assert reply_to("supermarket with oat milk")["understood"]["what"] == "supermarket with oat milk"
    assert names_found("oat milk in stock", owner) == []
    assert owner.refusal("POST", f"resources/{id_of(secret, 'secret')}/status", {"values": {"x": 1}})[0] == 404


@pytest.mark.parametrize(
    ("body", "sentence"),
    [
        ({}, "values: This field is required."),
        ({"values": {}}, "Give 1 to 50 values"),
        ({"values": [1]}, "Give 1 to 50 values"),
        ({"values": {f"key {number}": 1 for number in range(51)}}, "Give 1 to 50 values"),
        ({"values": {"": 1}}, "A key needs"),
        ({"values": {"good": 1, "bad": {"deep": 1}}}, "bad must be a number"),
        ({"values": {"huge": 10**17}}, "huge must be a number"),
        ({"values": {"wait": 1}, "ttl": 0}, "ttl: Give a number of seconds above 0."),
        ({"values": {"wait": 1}, "ttl": "NaN"}, "ttl:"),
        ({"values": {"wait": 1}, "ttl": 700_000}, "ttl: What a person reports can hold for at most"),
        ({"values": {"wait": 1}, "tll": 5}, "tll: No such field."),
    ],
)
def test_a_bad_report_is_refused_whole(owner, body, sentence):
    (office,) = stored("amenity/post_office", Posti=0)
    status, detail = owner.refusal("POST", f"resources/{id_of(office)}/status", body)
    assert (status, sentence in detail, LiveValue.objects.count()) == (400, True, 0)


def test_status_is_not_indexed_outlives_a_reload_and_goes_with_its_source():
    (office,) = stored("amenity/post_office", Posti=0)
    Sensor().set(office, wait_minutes=4)
    assert not Change.objects.filter(consumer=Consumer.INDEX).exists()
    store([place("Posti Kamppi", 0, source_id=office.source_id)])
    assert found("posti")[0]["status"] == {"wait_minutes": 4}
    remove("test")
    assert not LiveValue.objects.exists()


def test_a_persons_report_changes_the_meaning_of_words_only_for_that_kind_and_for_a_while(owner, clock):
    pizzeria = place("Napoli", 10, "amenity/restaurant", "cuisine/pizza")
    store([pizzeria, gym := place("Sali", 20, "leisure/fitness_centre"), place("Harbour View", 30, "tourism/hotel")])
    for record, values in ((gym, {"view": False}), (pizzeria, {"pizza": False})):
        owner.post(f"resources/{id_of(record)}/status", values=values, ttl=60)
    for ordinary in ("hotel with view", "restaurant with pizza"):
        assert reply_to(ordinary)["understood"]["status"] == []
    assert reply_to("gym with view")["understood"]["status"] == ["view available"]
    clock(2 * 3_600)
    assert reply_to("gym with view")["understood"]["status"] == []


@pytest.mark.parametrize("text", ["supermarket that sells oat milk", "supermarket with oat milk please"])
def test_other_ways_to_ask_for_stock(text):
    shops, sensor = stored("shop/supermarket", Out=10, Stocked=500), Sensor()
    for record, value in zip(shops, (False, True), strict=True):
        sensor.set(record, oat_milk=value)
    assert names_found(text) == ["Stocked"]


def test_a_closed_car_park_has_no_free_spaces_whatever_a_person_says(owner):
    closed, in_use = stored("amenity/parking", Closed=10, Open=500)
    sensor = Sensor()
    sensor.set(closed, free=700, status="geschlossen")
    sensor.set(in_use, free=3, status="open")
    assert owner.post(f"resources/{id_of(closed)}/status", values={"free_spaces": 30})["ignored"] == ["free_spaces"]
    assert names_found("parking with free spaces") == ["Open"]
