import json
from itertools import pairwise

import pytest

from server.catalog.models import Source
from server.common.errors import Refusal
from server.geo.box import Point
from server.geo.geodesic import distance
from server.sources import defining, running
from tests.support.installation import wait_until
from tests.support.people import circle
from tests.support.status import found, names_found, reply_to
from tests.support.worlds import away, place, store

pytestmark = pytest.mark.usefixtures("catalogue")
NOW = 1_700_000_000


def publish(publisher, version="2.3", ttl=10, updated=NOW, **feeds):
    listed = {"feeds": [{"name": name, "url": f"{publisher.url}/{name}.json"} for name in feeds]}
    for name, data in {"gbfs": listed if version == "3.0" else {"fi": listed}, **feeds}.items():
        publisher.put(f"/{name}.json", {"last_updated": updated, "ttl": ttl, "version": version, "data": data})


def add(publisher, file="gbfs.json"):
    defining.add(f"{publisher.url}/{file}", "bikes", defining.Wishes(visibility="public"))
    return running.run("bikes")


def at(metres):
    return dict(zip(("lon", "lat"), away(metres), strict=True))


def stations(**statuses):
    return {
        "station_information": {
            "stations": [{"station_id": name, "name": name, **at(200 * n)} for n, name in enumerate(statuses)]
        },
        "station_status": {"stations": [{"station_id": name, **status} for name, status in statuses.items()]},
    }


def test_only_what_can_be_rented_is_available(publisher):
    usual = {"num_bikes_available": 3, "num_docks_available": 2, "is_renting": 1, "last_reported": NOW}
    odd = {"Shut": {"is_renting": 0}, "Gone": {"is_installed": False}, "Mute": {"last_reported": NOW - 90_000}}
    feeds = stations(Open=usual, **{name: usual | fields for name, fields in odd.items()})
    feeds["station_information"]["stations"].append({"station_id": "Lost", "lat": 200, "lon": 0})
    publish(publisher, **feeds)
    assert add(publisher).skipped == {"malformed": 1}
    assert names_found("bikes available near me") == ["Open"]
    assert names_found("bike rental with free docks") == ["Open", "Shut"]


def test_version_3_with_its_licence_languages_and_types_of_vehicle(publisher):
    stock = [{"vehicle_type_id": "e", "count": 2}, {"vehicle_type_id": "s", "count": 4}]
    feeds = stations(
        A={"num_vehicles_available": 6, "vehicle_types_available": stock, "last_reported": "2030-01-01T10:00:00+02:00"}
    )
    feeds["station_information"]["stations"][0]["name"] = [
        {"text": "Kauppatori", "language": "fi"},
        {"text": "Salutorget", "language": "sv"},
    ]
    types = [
        {"vehicle_type_id": "e", "form_factor": "bicycle", "propulsion_type": "electric_assist"},
        {"vehicle_type_id": "s", "form_factor": "scooter_standing", "propulsion_type": "electric"},
    ]
    system = {"name": [{"text": "Fillari", "language": "fi"}], "license_id": "CC-BY-4.0", "url": "https://example.org"}
    feeds |= {"vehicle_types": {"vehicle_types": types}, "system_information": system}
    publish(publisher, "3.0", 300, "2030-01-01T08:00:05Z", **feeds)
    add(publisher)
    assert found("salutorget")[0]["status"] == {"bikes_available": 2, "ebikes_available": 2, "scooters_available": 4}
    assert reply_to("scooters available")["credits"] == [{"text": "Fillari", "url": "https://example.org"}]
    source = Source.objects.get()
    assert (source.type, source.licence, source.interval, source.live) == ("gbfs", "CC-BY-4.0", 300, True)


def test_free_vehicles_whose_ids_rotate_alert_once(publisher, owner):
    owner.subscribe("match", q="bikes available", **circle(500))
    publish(publisher, free_bike_status={"bikes": []})
    add(publisher)
    for id, alerts in (("first", 1), ("rotated", 0)):
        bikes = [{"bike_id": id, **at(50)}, {"bike_id": "taken", "is_reserved": 1, **at(300)}]
        publish(publisher, free_bike_status={"bikes": bikes})
        running.run("bikes")
        assert len(owner.new()) == alerts
    publish(publisher, free_bike_status={"bikes": []})
    running.run("bikes")
    assert found("bikes available") == []


def test_a_failing_feed_removes_nothing_and_its_values_run_out(publisher, clock):
    publish(publisher, **stations(A={"num_bikes_available": 3}))
    add(publisher, "station_information.json")
    for broken in ((503, {}), b"<html>", {"data": {}}):
        publisher.put("/station_status.json", broken)
        with pytest.raises(Refusal, match="nothing changed"):
            running.run("bikes")
    assert names_found("bikes available") == ["A"]
    clock(301)
    assert (names_found("bikes available"), names_found("bicycle rental")) == ([], ["A"])


def test_a_feed_that_has_frozen_is_not_believed(publisher, clock):
    publish(publisher, **stations(A={"num_bikes_available": 3}))
    add(publisher)
    clock(3 * 3_600)
    for _ in range(2):
        with pytest.raises(Refusal, match="has not moved"):
            running.run("bikes")
    assert found("bikes available") == []
    publish(publisher, updated=NOW + 60, **stations(A={"num_bikes_available": 3}))
    running.run("bikes")
    assert names_found("bikes available") == ["A"]


def test_a_station_that_the_map_has_too_is_one_result(publisher):
    store([place("Kamppi", 15, "amenity/bicycle_rental"), place("Kamppi", 5, "highway/bus_stop")], "osm")
    publish(publisher, **stations(Kamppi={"num_bikes_available": 3}))
    add(publisher)
    (result,) = found("bikes available")
    assert (result["source"], result["label"], len(result["also"])) == ("osm", "Bicycle Rental", 1)


def test_the_server_polls_by_itself_and_alerts(publisher, quick_installation):
    installation = quick_installation()
    publish(publisher, ttl=0, **stations(A={"num_bikes_available": 0}))
    installation.run("source", "add", f"{publisher.url}/gbfs.json", "--visibility", "public", "--every", "5s")
    with installation.serve("--no-demo") as server:
        owner = server.add_user("owner")
        wait_until(lambda: server.search("bike rental with no bikes"))
        owner.post("subscriptions", on="match", q="bikes available near me", **circle())
        with owner.socket("/ws/alerts?after=0") as alerts:
            publish(publisher, ttl=0, updated=NOW + 5, **stations(A={"num_bikes_available": 2}))
            assert json.loads(alerts.recv(60))["text"] == "Bicycle Rental in your area. Bikes available: 2"


@pytest.mark.samples
def test_oslos_snapshots_replay_into_the_right_alerts(publisher, samples, owner):
    folder, centre = samples / "feeds/gbfs/oslo", Point(10.75, 59.915)
    snapshots = [path.read_bytes() for path in sorted(folder.glob("station_status-*"))]
    publish(publisher, "2.2", station_information={}, station_status={})
    publisher.put("/station_information.json", information := (folder / "station_information.json").read_bytes())
    listed = json.loads(information)["data"]["stations"]
    inside = {each["station_id"] for each in listed if distance(centre, Point(each["lon"], each["lat"])) <= 3_000}
    with_bikes = [
        {
            each["station_id"]
            for each in json.loads(snapshot)["data"]["stations"]
            if each["num_bikes_available"] and each["is_renting"]
        }
        for snapshot in snapshots
    ]
    expected = [[], *(sorted((after - before) & inside) for before, after in pairwise(with_bikes))]
    assert len(snapshots) == 4 and any(expected)

    owner.subscribe("match", q="bikes available", **circle(3_000, centre))
    for number, snapshot in enumerate(snapshots):
        publisher.put("/station_status.json", snapshot)
        outcome = (running.run("bikes") if number else add(publisher)).outcome
        assert outcome["unchanged" if number else "added"] == outcome.total() == 260
        assert sorted(alert["resource"]["properties"]["source_id"] for alert in owner.new_alerts()) == expected[number]
        results = found("bikes available near me", lat=centre.lat, lon=centre.lon, radius=3_000, limit=50)
        assert {each["source_id"] for each in results} == with_bikes[number] & inside
