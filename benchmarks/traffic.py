"""Devices, events, sockets and a webhook, with a ledger of what the server has acknowledged."""

import json
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import httpx
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from benchmarks.figures import Figure
from benchmarks.neighbour import Neighbour
from benchmarks.supervised import Server, seconds_until
from server.common.times import iso

DAY = 86_400
DEPOT = {"lon": 9.52, "lat": 47.14}
FIXES_ON_EACH_SIDE = 5  # of the fence
FIX_SECONDS = 0.5  # by the devices' own times, which so stay behind the present
EVENT_SECONDS, VISIT_SECONDS = 2, 0.5
KEEP_DAYS = 30


class Traffic:
    """Like a good app, each client sends again whatever was not acknowledged."""

    def __init__(self, server: Server, neighbour: Neighbour, *, vans: int, sockets: int) -> None:
        self._server, self._neighbour = server, neighbour
        self._owner = json.loads(server.run("user", "add", "owner", "--admin", "--json").splitlines()[-1])["token"]
        self._vans = [self._call("POST", "devices", name=f"Van {number}") for number in range(vans)]
        area = {"area": {"type": "Point", "coordinates": list(DEPOT.values())}, "radius": 200}
        devices = [van["id"] for van in self._vans]
        for on in ("enter", "leave"):
            self._call("POST", "subscriptions", on=on, devices=devices, **area)
        self._call("POST", "subscriptions", on="match", source="events", **area)
        self._call("POST", "subscriptions", on="silent", devices=devices, seconds=DAY)  # which must never fire
        self._call("POST", "channels", type="webhook", url=neighbour.url)
        self._call("PATCH", "account", keep_days=KEEP_DAYS)
        self._first_fix = int(time.time()) - DAY
        self._fixes, self._events = Counter[int](), list[str]()
        self._heard: list[list[int]] = [[] for _ in range(sockets)]
        self._quiet, self._ended = threading.Event(), threading.Event()
        self._writers: list[threading.Thread] = []
        self.failures = Counter[int | str]()  # by status or, without one, by error
        self.last_refusal = ""

    def start(self) -> None:
        self._writers = [self._repeat(partial(self._report, van), 1, self._quiet) for van in self._vans]
        self._writers.append(self._repeat(self._announce, EVENT_SECONDS, self._quiet))
        self._repeat(self._visit, VISIT_SECONDS, self._quiet)
        for heard in self._heard:
            self._repeat(partial(self._stay, heard), 1, self._ended)

    def seconds_until_it_flows(self) -> float:
        """Until all vans report, an event is taken, the sockets have every alert, and the webhook has one more."""
        fixes, events, delivered = self._fixes.copy(), len(self._events), len(self._neighbour.delivered)
        vans = [van["id"] for van in self._vans]
        taking = seconds_until(lambda: len(self._events) > events and all(self._fixes[id] > fixes[id] for id in vans))
        due = self._expected_alerts().total()
        telling = seconds_until(lambda: min(map(len, self._heard)) >= due)
        return taking + telling + seconds_until(lambda: len(self._neighbour.delivered) > delivered)

    def audit(self) -> Iterator[Figure]:
        """Ends the traffic, and holds the server against the ledger."""
        self._quiet.set()
        for writer in self._writers:
            writer.join()
        stored = {van["id"]: self._all(f"devices/{van['id']}/positions") for van in self._vans}
        kept = {(id, position["time"]) for id, positions in stored.items() for position in positions}
        acknowledged = {(id, self._time_of(number)) for id, count in self._fixes.items() for number in range(count)}
        expected = self._expected_alerts()
        seconds_until(lambda: self._least_told() >= expected.total())
        alerts = self._all("alerts")
        self._ended.set()
        raised = Counter(_subject_of(alert) for alert in alerts)
        ids = [alert["id"] for alert in alerts]
        events_gone = sum(self._request("GET", f"resources/{id}").is_error for id in self._events)
        yield Figure("Positions acknowledged", len(acknowledged), "", at_least=1)
        yield Figure("Of these, missing", len(acknowledged - kept), "", 0)
        yield Figure("Events acknowledged", len(self._events), "", at_least=1)
        yield Figure("Of these, missing", events_gone, "", 0)
        yield Figure("Alerts due", expected.total(), "", at_least=1)
        yield Figure("Of these, missing", (expected - raised).total(), "", 0)
        yield Figure("Alerts doubled, or without cause", (raised - expected).total(), "", 0)
        yield Figure("Alerts that never reached the webhook", len(set(ids) - self._neighbour.delivered), "", 0)
        yield Figure("Sockets that missed or repeated an alert", sum(each != ids for each in self._heard), "", 0)

    def _expected_alerts(self) -> Counter[tuple[object, ...]]:
        crossings = (
            ("enter" if _is_inside(number) else "leave", id, self._time_of(number))
            for id, count in self._fixes.copy().items()
            for number in range(FIXES_ON_EACH_SIDE, count, FIXES_ON_EACH_SIDE)
        )
        return Counter([*crossings, *(("match", id) for id in self._events)])

    def _least_told(self) -> int:
        return min(len(self._neighbour.delivered), *map(len, self._heard))

    def _time_of(self, fix: int) -> str:
        return iso(self._first_fix + FIX_SECONDS * fix)

    def _report(self, van: dict[str, Any]) -> None:
        number = self._fixes[van["id"]]
        fix = {"lon": DEPOT["lon"] + (0 if _is_inside(number) else 0.01), "lat": DEPOT["lat"]}
        self._call("POST", "positions", van["token"], **fix, time=self._time_of(number))
        self._fixes[van["id"]] += 1

    def _announce(self) -> None:
        number = len(self._events)
        self._events.append(self._call("POST", "events", name=f"Road works {number}", key=str(number), **DEPOT)["id"])

    def _stay(self, heard: list[int]) -> None:
        with self._socket(f"alerts?after={heard[-1] if heard else 0}") as socket:
            while not self._ended.is_set():
                with suppress(TimeoutError):
                    heard.append(json.loads(socket.recv(1))["id"])

    def _visit(self) -> None:
        with self._socket("positions") as socket, suppress(TimeoutError):
            socket.recv(VISIT_SECONDS)

    def _socket(self, path: str) -> ClientConnection:
        url = f"{self._server.address.replace('http', 'ws')}ws/{path}"
        return connect(url, additional_headers={"Authorization": f"Bearer {self._owner}"}, proxy=None, open_timeout=60)

    def _repeat(self, work: Callable[[], None], seconds: float, until: threading.Event) -> threading.Thread:
        def loop() -> None:
            due = time.monotonic() + random.uniform(0, seconds)  # so that they do not all come at once
            while not until.wait(max(due - time.monotonic(), 0)):
                due = time.monotonic() + seconds
                try:
                    work()
                except httpx.HTTPStatusError as error:
                    self.failures[error.response.status_code] += 1
                    self.last_refusal = error.response.text
                except (httpx.TransportError, WebSocketException, OSError) as error:
                    self.failures[type(error).__name__] += 1

        (thread := threading.Thread(target=loop, daemon=True)).start()
        return thread

    def _all(self, path: str) -> list[Any]:
        pages = [self._call("GET", path)]
        while following := pages[-1]["next"]:
            pages.append(self._call("GET", following.partition("/api/v1/")[2]))
        return [each for page in pages for each in page["results"]]

    def _call(self, method: str, path: str, token: str = "", /, **body: Any) -> Any:
        return self._request(method, path, token, body or None).raise_for_status().json()

    def _request(self, method: str, path: str, token: str = "", body: Any = None) -> httpx.Response:
        headers = {"Authorization": f"Bearer {token or self._owner}"}
        return self._server.http.request(method, f"api/v1/{path}", json=body, headers=headers)


def _is_inside(fix: int) -> bool:
    return fix // FIXES_ON_EACH_SIDE % 2 == 1


def _subject_of(alert: dict[str, Any]) -> tuple[object, ...]:
    on = alert["on"]
    return (on, alert["resource"]["id"]) if on == "match" else (on, alert["device"], alert["time"])
