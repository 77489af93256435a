"""Users and devices, acting through the real API in this process."""

import json
import time

from django.test import Client

from server.accounts import tokens, users
from server.accounts.models import TokenKind
from server.alerts.decider import Decider
from tests.support.worlds import HERE, away

LONG_AGO = 1_700_000_000
decider = Decider()


def circle(radius=100, centre=HERE):
    return {"area": {"type": "Point", "coordinates": list(centre)}, "radius": radius}


def fix(metres, seconds=None, bearing=90, **fields):
    """`seconds` counts from a moment long ago. Without it, the fix is of now."""
    lon, lat = away(metres, bearing)
    return {"lat": lat, "lon": lon, "time": time.time() if seconds is None else LONG_AGO + seconds, **fields}


class Caller:
    def __init__(self, token=None):
        self.token = token
        self.client = Client(headers={"host": "localhost", **({"authorization": f"Bearer {token}"} if token else {})})

    def request(self, method, path, body=None, **options):
        content = body if isinstance(body, bytes | str) else "" if body is None else json.dumps(body)
        path = path if path.startswith(("/", "http")) else f"/api/v1/{path}"
        return self.client.generic(method, path, content, **{"content_type": "application/json", **options})

    def call(self, method, path, body=None):
        reply = self.request(method, path, body)
        assert reply.status_code < 300, reply.content
        return reply.json() if reply.content else None

    def get(self, path):
        return self.call("GET", path)

    def post(self, path, body=None, **fields):
        return self.call("POST", path, fields if body is None else body)

    def refusal(self, method, path, body=None):
        reply = self.request(method, path, body)
        return reply.status_code, reply.json().get("detail")


class Device(Caller):
    def __init__(self, owner, **fields):
        created = owner.post("devices", **fields)
        super().__init__(created["token"])
        self.id, self.owner = created["id"], owner

    def report(self, *fixes):
        return self.post("positions", list(fixes))

    def history(self, viewer=None):
        return (viewer or self.owner).get(f"devices/{self.id}/positions")["results"]

    def state(self):
        return self.owner.get(f"devices/{self.id}")


class Person(Caller):
    def __init__(self, name, **roles):
        self.user = users.create(name, **roles)
        self.name, self._seen = name, 0
        super().__init__(tokens.issue(self.user.pk, TokenKind.API, "test")[1])

    def device(self, name="Van", **fields):
        return Device(self, name=name, **fields)

    def subscribe(self, on, **fields):
        return self.post("subscriptions", on=on, **fields)["id"]

    def watch_fence(self, device, **area):
        return [self.subscribe(on, device=device.id, **(area or circle())) for on in ("enter", "leave")]

    def publish(self, name, metres=0, **fields):
        where = {} if "geometry" in fields else dict(zip(("lon", "lat"), away(metres), strict=True))
        return self.post("events", name=name, **where, **fields)

    def new_alerts(self):
        """Those since the last call, once all that is queued has been decided."""
        decider.catch_up()
        found = self.get(f"alerts?after={self._seen}&limit=10000")["results"]
        self._seen = found[-1]["id"] if found else self._seen
        return found

    def new(self, field="on"):
        return [alert[field] for alert in self.new_alerts()]
