"""What devices and users send. Whatever is accepted is then decided on, indexed and read back."""

import json
import time
from functools import cache
from random import Random
from typing import Any
from urllib.parse import parse_qsl

from benchmarks.fuzzing import odd
from benchmarks.fuzzing.documents import HOURS, samples
from benchmarks.fuzzing.queries import query, query_string
from benchmarks.fuzzing.trying import Target
from benchmarks.fuzzing.world import HERE, World
from benchmarks.running import SAMPLES
from server.catalog.models import Source
from server.sources.options import described

Sent = tuple[str, bytes]  # a path, and a body
FORM = "application/x-www-form-urlencoded"
QUIET = {"start": "22:00", "end": "07:00", "time_zone": "Europe/Helsinki"}
NEWS = "Fire at Mannerheimintie 5\nHELSINKI, Finland — A café 3 km north of St. Petersburg, Fla. (60.17, 24.94) burned."
PROFILE = {
    "language": "sv",
    "interests": ["sushi"],
    "hidden_sites": ["example.org"],
    "learned": {"amenity/cafe": 2},
    "saved_places": [{"name": "home", **HERE, "resource": "1"}],
}


@cache
def _messages() -> dict[str, list[Any]]:
    def lines(name: str) -> list[str]:
        return (SAMPLES / "tracks/payloads" / name).read_text().splitlines()

    position = {"latitude": 60.17, "longitude": 24.94, "speed": 1, "attributes": {"batteryLevel": 50}}
    return {
        "positions": [{**HERE, "time": 1_700_000_000, "accuracy": 5, "speed": 1, "altitude": 2, "note": "a"}],
        "/ingest/owntracks": list(map(json.loads, lines("owntracks-http.jsonl"))),
        "/ingest/overland": [json.loads("".join(lines("overland-batch.json")))],
        "/ingest/osmand": list(map(json.loads, lines("traccar-client.jsonl"))),
        "/ingest/osmand?": [dict(parse_qsl(line[2:])) | {"id": ""} for line in lines("osmand-queries.txt")],
        "/ingest/traccar": [{"device": {"uniqueId": "1", "name": "Bus"}, "position": position}],
    }


def _report(random: Random) -> Sent:
    path = random.choice(list(_messages()))
    message = random.choice(_messages()[path])
    if isinstance(message, dict):
        message = {key: each for key, each in message.items() if key != "device_id"}
    message = odd.spoilt(random, message)
    if path.endswith("?") and isinstance(message, dict):
        return path + query_string(message), b""
    return path, odd.as_json(message)


def _send_report(world: World, sent: Sent) -> None:
    world.ask("POST", *sent, token=world.forwarder if "traccar" in sent[0] else world.device_token)
    world.work_through_the_queues()
    world.ask("GET", "devices")
    world.ask("GET", f"devices/{world.device}/track.gpx")
    world.ask("GET", "alerts")
    world.ask("DELETE", f"devices/{world.device}/positions")


def _track(random: Random) -> bytes:
    return odd.as_bytes(odd.garbled(random, random.choice(samples("tracks/*/**/*.g*")), 2))


def _import(world: World, content: bytes) -> None:
    world.ask("POST", f"devices/{world.device}/import", content)
    world.ask("GET", f"devices/{world.device}/track.geojson")
    world.ask("DELETE", f"devices/{world.device}/positions")


def _fence(random: Random) -> tuple[Any, Any, list[dict[str, Any]]]:
    """A subscription, an event that may concern it, and a journey that may."""
    area = {"area": odd.geometry(random), "radius": random.choice((0, 5e-324, 0.001, 500, 1_000_000))}
    kinds: list[dict[str, Any]] = [
        {"on": "enter", "device": "DEVICE", **area},
        {"on": "dwell", "device": "DEVICE", "seconds": 1, "quiet_hours": QUIET, **area},
        {"on": "match", "expires": "2999-01-01T00:00:00Z", **area},
        {"on": "match", "device": "DEVICE", "radius": 1_000, "q": query(random), "quiet_hours": QUIET},
    ]
    event = {"name": "Concert", "text": "At the café", "geometry": odd.geometry(random), "key": "a"}
    event |= {random.choice(("starts", "ends")): random.choice(odd.TIMES)} if random.random() < 0.3 else {}
    journey = [
        {"lon": lon, "lat": lat, "accuracy": random.choice((0, 5, 1e308))}
        for lon, lat in (odd.position(random) for _ in range(4))
    ]
    subscription = random.choice(kinds)
    subscription, event = (
        odd.spoilt(random, each) if random.random() < 0.2 else each for each in (subscription, event)
    )
    return subscription, event, journey


def _watch(world: World, case: tuple[Any, Any, list[dict[str, Any]]]) -> None:
    fields, event, journey = case
    made = world.ask("POST", "subscriptions", odd.as_json(fields).replace(b'"DEVICE"', b"%d" % world.device))
    published = None
    try:
        published = world.ask("POST", "events", event)
        fixes = [{**fix, "time": time.time() + number / 100} for number, fix in enumerate(journey)]
        world.ask("POST", "positions", fixes, token=world.device_token)
        world.work_through_the_queues()
        world.ask("GET", f"search?kind=event&lat={journey[0]['lat']}&lon=180&bbox=170,-90,-170,90")
    finally:
        if made:
            world.ask("DELETE", f"subscriptions/{made['id']}")
        if published:
            world.ask("DELETE", f"resources/{published['id']}")


def _other(random: Random) -> tuple[str, str, bytes]:
    """No body here has an address that the server would call."""
    place = {"name": "Café", **HERE, "category": "cafe", "text": "Good"}
    calls = [
        ("POST", "geoparse", {"text": NEWS, "lang": "en", **random.choice((HERE, {"country": "FI"}))}),
        ("POST", "related", {"title": "Cafés", "text": NEWS, "radius": 5, "around": "page", "limit": 5, **HERE}),
        ("POST", "resources/CAFE/status", {"values": {"wait_minutes": 4, "note": "a"}, "ttl": 900}),
        ("POST", "submissions", {**place, "opening_hours": random.choice(HOURS)}),
        ("PATCH", "profile", PROFILE),
    ]
    method, path, body = random.choice(calls)
    return method, path, odd.as_json(odd.spoilt(random, body))


def _send_other(world: World, case: tuple[str, str, bytes]) -> None:
    method, path, body = case
    reply = world.ask(method, path.replace("CAFE", world.cafe), body)
    if reply and path not in ("geoparse", "related"):
        world.work_through_the_queues()
        for address in ("search?q=cafe+open+near+home", "search?q=cafe+wait+under+5+minutes", "for-you"):
            world.ask("GET", address)
    if reply and path == "submissions":
        world.ask("DELETE", f"submissions/{reply['id']}")


def _source_form(random: Random) -> dict[str, str]:
    names = ["title", "every", "credit_text", "credit_link", *described()]
    usual = ("15min", "60.17,24.94", "24,60,25,61", "EPSG:4326", "a=b", "utf-8", "(a+", '{"a": 1}', "/a/*")
    return {random.choice(names): odd.garbled(random, random.choice(usual), random.randrange(2)) for _ in range(2)}


def _add_source(world: World, fields: dict[str, str]) -> None:
    secret = "a" * 32
    form = query_string({**fields, "url": f"{world.publisher.url}a.csv", "csrfmiddlewaretoken": secret})
    world.ask("POST", "/admin/catalog/source/add/", form.encode(), content_type=FORM, HTTP_COOKIE=f"csrftoken={secret}")
    added = Source.objects.filter(address=f"{world.publisher.url}a.csv")
    try:
        for source in added:
            world.ask("GET", f"/admin/catalog/source/{source.pk}/change/")
    finally:
        added.delete()


TARGETS = [
    Target("device messages", _report, _send_report, 1_000),
    Target("track files", _track, _import, 300),
    Target("geometries", _fence, _watch, 500),
    Target("other bodies", _other, _send_other, 600),
    Target("the form for a source", _source_form, _add_source, 200),
]
