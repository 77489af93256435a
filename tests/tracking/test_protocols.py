import base64
import json
import re
import time
from urllib.parse import parse_qsl, urlencode

import pytest

from tests.support.people import Caller, fix

anonymous = Caller()
FORM = "application/x-www-form-urlencoded"


def owntracks(device, message):
    credentials = base64.b64encode(f"anyone:{device.token}".encode()).decode()
    reply = anonymous.request("POST", "/ingest/owntracks", message, headers={"authorization": f"Basic {credentials}"})
    assert reply.status_code == 200
    return reply.json()


def osmand(device, query):
    reply = anonymous.request("GET", f"/ingest/osmand/?id={device.token}&{query}")
    assert (reply.status_code, reply.content) == (200, b"")


def reasons(device):
    return [entry["reason"] for entry in device.state()["dropped"]]


def test_owntracks(van):
    location = {"_type": "location", "lat": 48.2, "lon": 16.4, "tst": 1_700_000_000, "acc": 8, "vel": 36, "batt": 60}
    assert owntracks(van, {**location, "cog": -1, "conn": "w"}) == []
    for other in ("", {"_type": "status"}, {"_type": "waypoint", "lat": 1, "lon": 1, "tst": 1_700_000_500}):
        assert owntracks(van, other) == []
    expected = {"lat": 48.2, "lon": 16.4, "time": "2023-11-14T22:13:20Z", "accuracy": 8, "speed": 10, "battery": 60}
    assert van.history() == [van.state()["position"]] == [{**expected, "conn": "w"}]
    assert reasons(van) == []


def test_owntracks_shows_shared_devices_as_friends(van, person):
    friend = person("friend")
    bike = friend.device("Bike")
    friend.post(f"devices/{bike.id}/shares", user="owner")
    bike.report(now := fix(0))
    card, location = owntracks(van, {"_type": "status"})
    assert (card["name"], card["tid"], location["lat"]) == ("Bike (friend)", location["tid"], now["lat"])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("timestamp=1700000000&speed=10&batt=80&accuracy=5", {"speed": 5.144, "battery": 80, "accuracy": 5}),
        ("timestamp=1700000000000&speed=10&hdop=7", {"speed": 10, "accuracy": 7}),
        ("timestamp=1700000000&kph=36&bearing=90", {"speed": 10, "course": 90}),
    ],
    ids=["Traccar Client", "OsmAnd", "GPSLogger"],
)
def test_each_apps_units(van, query, expected):
    osmand(van, f"lat=48.2&lon=16.4&{query}")
    assert van.history()[0].items() >= expected.items()


def test_a_form_post(van):
    body = urlencode({"id": van.token, "lat": 1, "lon": 2})
    assert anonymous.request("POST", "/ingest/osmand", body, content_type=FORM).status_code == 200
    assert van.token not in json.dumps(van.history()[0])


def test_every_way_to_write_a_time_is_one_instant(van, monkeypatch):
    with monkeypatch.context() as far_east:
        far_east.setenv("TZ", "AEST-10")
        time.tzset()
        for stamp in (
            "1700000000",
            "1700000000000",
            "2023-11-14T22:13:20Z",
            "2023-11-14+22:13:20",
            "2023-11-15T00:13:20+02:00",
        ):
            osmand(van, f"lat=1&lon=2&timestamp={stamp}")
    time.tzset()
    assert ([position["time"] for position in van.history()], reasons(van)) == (["2023-11-14T22:13:20Z"], [])


def test_an_unusable_message_is_acknowledged_and_its_owner_sees_why(van):
    osmand(van, "lat=&lon=nan")
    osmand(van, "lat=0&lon=0.0")
    osmand(van, "lat=91&lon=0")
    osmand(van, f"lat=1&lon=2&timestamp={time.time() + 365 * 86_400:.0f}")
    owntracks(van, "{broken")
    assert van.post("/ingest/overland", b"[]") == {"result": "ok"}
    osmand(van, "lat=3&lon=4")
    assert reasons(van) == [
        *("no usable coordinates", "the tracker had no fix", "coordinates out of range", "dated in the future"),
        *("not a JSON object", "not a batch of locations"),
    ]
    assert van.state()["position"]["lat"] == 3


def test_a_batch_keeps_its_good_positions(van):
    receipt = van.report(fix(0, fuel=0.5), None, {"lat": True, "lon": 1}, fix(1, time="soon"), fix(2, note="x" * 5_000))
    assert (receipt["stored"], receipt["refused"], van.history()[0]["fuel"]) == (1, 4, 0.5)
    assert van.refusal("POST", "positions", [fix(0)] * 10_001)[0] == van.refusal("POST", "positions", "{")[0] == 400


def test_a_traccar_server_forwards_many_trackers(owner):
    forwarder = Caller(owner.post("tokens", name="Traccar", kind="forwarder")["token"])
    for unique_id, minute in (("861", 1), ("862", 1), ("861", 2)):
        position = {"latitude": 49, "longitude": 8, "fixTime": f"2018-09-14T15:0{minute}:00.000+0000", "speed": 10}
        message = {"device": {"uniqueId": unique_id, "name": f"Lorry {unique_id}"}, "position": position}
        position["attributes"] = {"ignition": True, "batteryLevel": 40}
        forwarder.post("/ingest/traccar", message)
    first, second = owner.get("devices")["results"]
    assert (first["name"], second["name"]) == ("Lorry 861", "Lorry 862")
    assert (
        first["position"].items()
        >= {"time": "2018-09-14T15:02:00Z", "speed": 5.144, "ignition": True, "battery": 40}.items()
    )
    assert forwarder.refusal("GET", "devices")[0] == 403


@pytest.mark.samples
class TestSamples:
    @pytest.fixture
    def lines(self, samples):
        return lambda name: (samples / "tracks/payloads" / name).read_text().splitlines()

    @pytest.mark.parametrize("name", ["owntracks-2024-03.rec", "owntracks-demo-iphone.rec", "owntracks-http.jsonl"])
    def test_owntracks(self, van, lines, name):
        messages = [json.loads(line[line.index("{") :]) for line in lines(name)]
        for message in messages:
            assert owntracks(van, message) == []
        expected = {(each["tst"], each["lat"], each["lon"]) for each in messages if each["_type"] == "location"}
        assert [(each["lat"], each["lon"]) for each in van.history()] == [each[1:] for each in sorted(expected)]

    def test_osmand(self, owner, lines):
        for line in lines("osmand-queries.txt"):
            device, given = owner.device(), dict(parse_qsl(line[2:]))
            osmand(device, re.sub(r"\b(device)?id=\d+", "", line[2:]))
            latitude = given.get("lat", given.get("location", "").partition(",")[0])
            assert [each["lat"] for each in device.history()] == ([float(latitude)] if latitude else [])
            assert reasons(device) == ([] if latitude else ["no usable coordinates"])

    def test_traccar_client(self, owner, lines):
        for line in lines("traccar-client.jsonl"):
            device, message = owner.device(), json.loads(line)
            anonymous.post("/ingest/osmand", line.replace(message["device_id"], device.token))
            (position,), coords = device.history(), message["location"]["coords"]
            assert (position["lon"], position["time"]) == (coords["longitude"], message["location"]["timestamp"])
            assert position.get("speed", -1) == coords["speed"]
            assert device.token not in json.dumps(position)

    def test_overland(self, van, lines):
        assert van.post("/ingest/overland", "".join(lines("overland-batch.json"))) == {"result": "ok"}
        (position,) = van.history()
        assert position.items() >= {"lat": 37.3318, "time": "2015-10-01T15:00:00Z", "battery": 89, "speed": 4}.items()
        assert reasons(van) == []

    def test_gpslogger(self, van, lines):
        van.owner.post(f"devices/{van.id}/import", "".join(lines("gpslogger.geojson")))
        assert van.history()[0].items() >= {"time": "2024-11-03T09:30:11.331Z", "speed": 1.2}.items()
