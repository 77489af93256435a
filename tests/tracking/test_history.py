import json
import re
import time
from xml.etree import ElementTree

import pytest
from django.apps import apps

from server.alerts import lifecycle
from server.catalog.models import Resource
from server.common.times import iso
from tests.support.people import LONG_AGO, circle, fix

DAY = 86_400


@pytest.fixture
def friend(person):
    return person("friend")


def gpx(*points):
    return (
        f'<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg/><trkseg>{"".join(points)}</trkseg></trk></gpx>'
    )


def exported(device, ending):
    return b"".join(device.owner.request("GET", f"devices/{device.id}/track.{ending}").streaming_content)


def test_history_comes_in_pages_oldest_first(owner, van):
    van.report(*(fix(metres, seconds) for metres, seconds in [(1, 30), (2, 10), (3, 10), (4, 10), (5, 0), (6, 40)]))
    path, times = f"devices/{van.id}/positions?limit=2&since={iso(LONG_AGO + 10)}&until={iso(LONG_AGO + 30)}", []
    while path:
        page = owner.get(path)
        times, path = times + [position["time"] for position in page["results"]], page["next"]
    assert times == [iso(LONG_AGO + seconds) for seconds in (10, 10, 10, 30)]


def test_a_share_never_shows_the_earlier_history(owner, van, friend):
    van.report(fix(0))
    owner.post(f"devices/{van.id}/shares", user="Friend")
    friend.watch_fence(van)
    assert (van.history(friend), friend.get("devices")["results"][0]["position"]) == ([], None)
    van.report(fix(900, 0), fix(0, 600), fix(900, 1_200))  # a backlog from before the share
    assert (van.history(friend), friend.new()) == ([], [])

    van.report(now := fix(10))
    assert ([position["lon"] for position in van.history(friend)], friend.new()) == ([now["lon"]], ["enter"])
    assert [share["user"] for share in owner.get(f"devices/{van.id}/shares")["results"]] == ["friend"]


@pytest.mark.parametrize("ending", ["revoked", "expired"])
def test_with_a_share_end_its_fences(owner, van, friend, clock, ending):
    owner.post(f"devices/{van.id}/shares", user="friend", until=iso(time.time() + 3_600))
    own = friend.device()
    friend.subscribe("silent", device=van.id, seconds=4_000)
    friend.subscribe("enter", devices=[van.id, own.id], **circle())
    if ending == "revoked":
        owner.call("DELETE", f"devices/{van.id}/shares/friend")
    clock(5_000)
    assert friend.new() == []
    van.report(fix(0))
    assert (friend.new(), friend.refusal("GET", f"devices/{van.id}/positions")[0]) == ([], 404)
    lifecycle.end_expired_shares()
    assert [each["device"] for each in friend.get("subscriptions")["results"]] == [own.id]
    owner.post(f"devices/{van.id}/shares", user="friend")
    assert van.history(friend) == []


def test_history_is_kept_until_a_limit_is_set(owner, van, clock):
    van.report(fix(0, 0), fix(1, time=time.time() - 5 * DAY))
    lifecycle.forget_what_is_too_old()
    assert len(van.history()) == 2
    owner.call("PATCH", "account", {"keep_days": 7})
    assert len(van.history()) == 1
    clock(3 * DAY)
    lifecycle.forget_what_is_too_old()
    assert (van.history(), van.state()["position"]) == ([], None)


def test_deleting_history_takes_its_alerts_and_a_slip_deletes_nothing(owner, van):
    owner.watch_fence(van)
    van.report(fix(0, 0), fix(900, 600))
    assert len(owner.new_alerts()) == 2
    for slip in ("before=2020-01-01", "until="):
        assert owner.refusal("DELETE", f"devices/{van.id}/positions?{slip}")[0] == 400
    assert owner.call("DELETE", f"devices/{van.id}/positions?until={iso(LONG_AGO)}") == {"deleted": 1}
    assert [alert["on"] for alert in owner.get("alerts")["results"]] == ["leave"]
    van.report(fix(800, 1_200))
    owner.call("DELETE", f"devices/{van.id}/positions?since={iso(LONG_AGO + 1_200)}")
    assert van.state()["position"]["time"] == iso(LONG_AGO + 600)


def test_deleting_an_account_leaves_nothing_of_it(owner, van, friend):
    owner.post(f"devices/{van.id}/shares", user="friend")
    for each in (owner, friend):
        each.watch_fence(van)
    owner.subscribe("match", device=van.id, radius=100)
    owner.post("channels", type="webhook", url="https://hooks.example/")
    owner.publish("Party")
    van.report(fix(0))
    assert (owner.new_alerts() != [], friend.new()) == (True, ["enter"])
    van.report(fix(900))

    owner.call("DELETE", "account")
    models = [model for app in ("accounts", "tracking", "alerts") for model in apps.get_app_config(app).get_models()]
    left = {model.__name__: model.objects.count() for model in [*models, Resource] if model.objects.exists()}
    assert left.keys() - {"Revision", "Allowance"} == {"User", "Token", "Inbox"}
    assert (left["User"], left["Token"], left["Inbox"], friend.new()) == (1, 1, 1, [])


def test_an_import_raises_no_alert_and_counts_what_it_cannot_use(owner, van):
    owner.watch_fence(van)
    timed = '<trkpt lat="60.17" lon="24.94"><ele>5</ele><time>2020-01-01T10:00:00+02:00</time></trkpt>'
    receipt = owner.post(f"devices/{van.id}/import", gpx(timed, '<trkpt lat="1" lon="2"/>'))
    assert receipt == {"stored": 1, "repeated": 0, "refused": 1, "reasons": {"no time": 1}}
    assert van.history() == [
        {"lat": 60.17, "lon": 24.94, "time": "2020-01-01T08:00:00Z", "accuracy": None, "altitude": 5}
    ]
    assert owner.new() == []


@pytest.mark.parametrize(
    "content",
    [
        gpx('<trkpt lat="1" lon="2"><time>2020-01-01T10:00:00Z</time></trkpt>')[:-10],
        '<!DOCTYPE gpx [<!ENTITY a "aaaa">]><gpx>&a;</gpx>',
        "<kml/>",
        '{"type": "Point"}',
        "",
    ],
)
def test_a_broken_file_imports_nothing(owner, van, content):
    status, detail = owner.refusal("POST", f"devices/{van.id}/import", content)
    assert (status, detail.startswith("Nothing was imported"), van.history()) == (400, True, [])


@pytest.mark.parametrize("ending", ["gpx", "geojson"])
def test_an_export_comes_back_whole(owner, ending):
    van, copy = owner.device("<Van> & \x01co"), owner.device()
    van.report(fix(0, 0.5, altitude=12.5), fix(10, DAY), {"lat": 0.00001, "lon": -180, "time": LONG_AGO + 5})
    content = exported(van, ending)
    assert (ElementTree.fromstring if ending == "gpx" else json.loads)(content) is not None
    assert owner.post(f"devices/{copy.id}/import", content)["stored"] == 3
    assert copy.history() == van.history()


@pytest.mark.samples
def test_every_sample_track(owner, samples):
    files = sorted((samples / "tracks/gpx").rglob("*.gpx"))
    assert len(files) == 9
    for file in files:
        device, text = owner.device(), file.read_text()
        points = re.findall(r"<trkpt\b(?:[^>]*/>|.*?</trkpt>)", text, re.DOTALL)
        usable = [point for point in points if re.search(r"<time>2\d{3}-", point)]
        receipt = owner.post(f"devices/{device.id}/import", file.read_bytes())
        assert receipt["stored"] + receipt["repeated"] == len(usable), file.name
        assert receipt["refused"] == len(points) - len(usable) + text.count("<wpt"), file.name
        assert len(device.history()) == receipt["stored"]
