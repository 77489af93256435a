"""What other nodes send. All of it is properly signed, or the signature's check would hide the parsers."""

import json
import secrets
import time
from random import Random
from typing import Any

import msgspec
import shapely
from django.test import override_settings

from benchmarks.fuzzing import odd
from benchmarks.fuzzing.queries import query
from benchmarks.fuzzing.trying import Target
from benchmarks.fuzzing.world import RECORDS, World
from benchmarks.in_process import store
from server.catalog.records import KINDS
from server.community import identity, messages
from server.community.coarseness import coarse_cell
from server.community.copies import parcels
from server.community.directory import entries, tree
from server.community.search import receiving
from server.community.signing import Key
from server.geo.box import Point
from server.geo.cells import Cell
from server.search.deliveries import Node
from server.sources.removal import remove

KEY, ID = Key(bytes(32)), "a" * 40
Message = tuple[str, Any]  # its kind, and its envelope


def _question(random: Random) -> dict[str, Any]:
    lon, lat = random.choice((odd.position(random), [24.94, 60.17]))
    optional = {
        "categories": ["amenity/cafe"],
        "guesses": ["shop"],
        "needs": ["vegan"],
        "live": ["bikes"],
        "past": True,
        "kinds": [random.choice(KINDS)],
        "genre": "news",
        "landmarks": True,
        "of": "",
    }
    return {
        "cell": coarse_cell(Point(max(-180, min(lon, 180)), lat)),
        "reach": random.choice((30_000, 21_000_000)),
        "subjects": [query(random).split()] * random.randrange(2),
        **dict(random.sample(list(optional.items()), 2)),
    }


def _request(random: Random) -> Message:
    bodies: dict[str, Any] = {
        "hello": {},
        "find": {"key": ID, "with_entries": True},
        "store": {"key": ID, "issued": "NOW", "value": {"parts": [["", [[1, 0, 0]]]]}},
        "manifest": {"of": "NODE", "only_events": False, "known": ""},
        "parcels": {"digests": [ID]},
        "resource": {"key": 1},
        "search": _question(random),
    }
    kind = random.choice([*bodies, *["search"] * 7])
    envelope = {"sender": {"name": "A node"}, "to": "NODE", "time": "NOW", "nonce": "NONCE", "body": bodies[kind]}
    if random.random() < 0.2:
        return kind, odd.spoilt(random, envelope)
    return kind, envelope | {"body": odd.spoilt(random, bodies[kind]) if random.random() < 0.7 else bodies[kind]}


def _filled_in(content: Any) -> bytes:
    encoded = odd.as_json(content)
    for gap, filling in {"NODE": identity.own().id, "NOW": int(time.time()), "NONCE": secrets.token_hex(16)}.items():
        encoded = encoded.replace(odd.as_json(gap), odd.as_json(filling))
    return encoded


@override_settings(COMMUNITY=True)
def _send(world: World, message: Message) -> None:
    kind, envelope = message
    if kind == "store" and isinstance(envelope, dict):
        entry = KEY.sign(b"entry", _filled_in(envelope.get("body")))
        envelope = envelope | {"body": {"entry": msgspec.to_builtins(entry)}}
    world.ask("POST", messages.PATH + kind, KEY.sign(f"request {kind}".encode(), _filled_in(envelope)))
    if kind == "store" and isinstance(envelope, dict):
        messages.decoded(entries.opened(entry).value, tree.Coverage)


def _parcel(random: Random) -> bytes:
    record = json.loads(msgspec.json.encode(random.choice(RECORDS)))
    record |= {"other_names": ["Aalto"], "prominence": 0.5, "language": "fi", "feed": {"country_code": "FI"}}
    if random.random() < 0.4 and (shape := shapely.from_geojson(json.dumps(odd.geometry(random)), on_invalid="ignore")):
        wkb = shapely.to_wkb(shapely.set_srid(shape, 4326), include_srid=random.random() < 0.2)
        wkb += random.choice((b"", b"", b"\1"))
        record["locations"] = [[*shapely.get_coordinates(shape)[0].tolist(), 0, msgspec.to_builtins(wkb)]]
    status = {"wait_minutes": [4, "sensor", 1_700_000_000, 9e9]}
    resource = {"key": 1, "record": odd.spoilt(random, record), "source": "theirs", "status": status}
    return odd.as_json({"resource": odd.spoilt(random, resource) if random.random() < 0.2 else resource})


def _unpack(world: World, item: bytes) -> None:
    """As a mirror stores it, and as a search takes it."""
    everywhere, node = Cell(0, 0, 0), Node(ID, "A node", "")
    receiving.delivery_of(node, ID, [messages.decoded(item, parcels.Item).resource], everywhere.box)
    found = [
        each.resource
        for are_events in (False, True)
        for each in parcels.unpack(*parcels.pack(everywhere, are_events, [item]))
    ]
    for resource in found:
        theirs = receiving.delivered(node, ID, resource)
        store("fuzzed", [theirs.entry.record])
        try:
            world.look_at("fuzzed")
        finally:
            remove("fuzzed")


TARGETS = [Target("peers' requests", _request, _send, 1_000), Target("peers' parcels", _parcel, _unpack, 600)]
