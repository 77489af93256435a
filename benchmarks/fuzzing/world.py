"""What generated input is tried on: a few records, a user with a watched device, and a publisher on loopback."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import msgspec
from django.test import Client

from benchmarks.fuzzing import odd
from benchmarks.in_process import store
from server.accounts import tokens, users
from server.accounts.models import TokenKind
from server.alerts.decider import Decider
from server.catalog.models import Source
from server.catalog.records import Address, Record
from server.geo.location import Location
from server.index import indexer

HERE = {"lat": 60.17, "lon": 24.94}
AROUND_HERE = {"area": {"type": "Point", "coordinates": [24.94, 60.17]}, "radius": 50_000}
_NOW, _SPOT = datetime.now(UTC), (Location(24.94, 60.17),)
RECORDS = [
    Record(
        *("cafe", "place", "Café Aalto"),
        categories=("amenity/cafe",),
        tags={"opening_hours": "Mo-Fr 08:00-20:00; PH off"},
        address=Address("Mannerheimintie", "5", "00100", "Helsinki", country_code="FI"),
        locations=_SPOT,
        time_zone="Europe/Helsinki",
    ),
    Record("station", "place", "Central Station", categories=("railway/station",), locations=_SPOT),
    Record("pole", "place", "Café Amundsen", categories=("amenity/cafe",), locations=(Location(180.0, -90.0),)),
    Record("concert", "event", "Concert at the café", locations=_SPOT, starts=_NOW, ends=_NOW + timedelta(days=1)),
    Record("news", "page", "Café opens", text="A café opens in Helsinki.", url="http://127.0.0.1/news", published=_NOW),
]


class Publisher(HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.files: dict[str, bytes] = {}


class _Handler(BaseHTTPRequestHandler):
    server: Publisher

    def do_GET(self) -> None:
        body = self.server.files.get(self.path[1:])
        self.send_response(404 if body is None else 200)
        self.end_headers()
        self.wfile.write(body or b"")

    do_POST = do_GET

    def log_message(self, format: str, *arguments: Any) -> None:
        pass


@contextmanager
def publishing() -> Iterator[Publisher]:
    with Publisher() as publisher:
        threading.Thread(target=publisher.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield publisher
        finally:
            publisher.shutdown()


class World:
    def __init__(self, folder: Path, publisher: Publisher) -> None:
        self.folder, self.publisher, self._decider = folder, publisher, Decider()
        self._client = Client(headers={"host": "localhost"})
        store("fuzzing", RECORDS)
        Source.objects.filter(name="fuzzing").update(visibility="shared")
        user = users.create("fuzzer", admin=True)
        self.token = tokens.issue(user.pk, TokenKind.API, "fuzzing")[1]
        self.forwarder = tokens.issue(user.pk, TokenKind.FORWARDER, "fuzzing")[1]
        device = self.ask("POST", "devices", {"name": "Van"})
        self.device, self.device_token = device["id"], device["token"]
        self.cafe = self.ask("GET", "search?q=aalto")["features"][0]["id"]
        for on in ("enter", "leave"):
            self.ask("POST", "subscriptions", {"on": on, "device": self.device, **AROUND_HERE})
        self.ask("POST", "subscriptions", {"on": "match", "device": self.device, "radius": 1_000, "q": "cafe"})
        self.ask("POST", "subscriptions", {"on": "match", "kind": "event", **AROUND_HERE, "radius": 1_000_000})

    def ask(self, method: str, path: str, body: Any = b"", token: str = "", **options: Any) -> Any:
        """Gives the JSON of a reply that is no refusal. What the server raises is raised here."""
        path = path if path.startswith("/") else f"/api/v1/{path}"
        content = body if isinstance(body, bytes) else odd.as_json(body)
        options = {"content_type": "application/json", "HTTP_AUTHORIZATION": f"Bearer {token or self.token}", **options}
        reply: Any = self._client.generic(method, path, content, **options)
        assert reply.status_code < 500, reply.status_code
        content = reply.getvalue()
        is_json = reply.status_code < 300 and "json" in reply.get("content-type", "") and content[:1] in (b"{", b"[")
        return msgspec.json.decode(content) if is_json else None

    def work_through_the_queues(self) -> None:
        indexer.catch_up()
        self._decider.catch_up()

    def look_at(self, source: str) -> None:
        """Whatever was stored must be fit to index, to alert of and to show."""
        self.work_through_the_queues()
        self.ask("GET", f"search.atom?source={source}&lat=60&lon=25&limit=5")
        for id in Source.objects.filter(name=source).values_list("resources", flat=True)[:3]:
            self.ask("GET", f"resources/{id}")
