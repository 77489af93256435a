"""schemathesis against a real server's own description, as each kind of caller, and odd input for its sockets."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from random import Random
from typing import Any
from unittest import SkipTest

import httpx
import schemathesis
from hypothesis import given
from hypothesis.errors import Unsatisfiable
from schemathesis import Case, GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from benchmarks.fuzzing import odd
from benchmarks.fuzzing.queries import query_string
from benchmarks.fuzzing.tally import Tally, repeatably
from benchmarks.fuzzing.world import HERE

CHECKS: list[Any] = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
CASES = {"nobody": 5, "a device": 2, "a user": 20, "an administrator": 5}  # for each operation, valid and invalid alike
SOCKET_CASES = 200


class Session:
    """A user with one of everything, so that calls get past "not found"."""

    def __init__(self, address: str, token: str, receiver: str) -> None:
        self.token, self.receiver = token, receiver
        with httpx.Client(base_url=f"{address}api/v1/", headers=_bearing(token), trust_env=False, timeout=60) as http:

            def made(path: str, **fields: Any) -> Any:
                return http.post(path, json=fields).raise_for_status().json()

            device = made("devices", name="Van")
            self.device_token = device["token"]
            made(f"positions?device={device['id']}", **HERE)
            self.ids = {
                "devices": device["id"],
                "tokens": made("tokens", name="Spare")["id"],
                "resources": made("events", name="Concert", key="concert", **HERE)["id"],
                "submissions": made("submissions", name="Kiosk", **HERE)["id"],
                "channels": made("channels", type="webhook", url=receiver)["id"],
                "subscriptions": made("subscriptions", on="silent", device=device["id"], seconds=600)["id"],
            }

    def adapt(self, case: Case[Any], *, is_real: bool) -> None:
        """Whatever address a call takes is the receiver's. `is_real` names things that exist."""
        if isinstance(case.body, dict) and isinstance(case.body.get("url"), str):
            case.body["url"] = self.receiver
        things = case.path.split("/")[3]
        ending = "gpx" if things == "devices" else "csv"
        real = {"id": self.ids.get(things), "name": "spare", "key": "concert", "ending": ending, "file": "firefox.xpi"}
        if is_real:
            case.path_parameters = {name: real[name] or value for name, value in case.path_parameters.items()}


def _bearing(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}


def try_the_description(address: str, user: Session, administrator: Session) -> Iterator[Tally]:
    schema = schemathesis.openapi.from_url(f"{address}api/v1/schema", wait_for_schema=60)
    schema.config.generation.update(with_security_parameters=False)
    operations = [each.ok() for each in schema.get_all_operations()]  # type: ignore[union-attr]
    # What the other calls need goes last: a device's token, then things, and then the account itself.
    operations.sort(key=lambda each: (each.label == "DELETE /api/v1/account", each.method == "delete", -len(each.path)))
    callers = [("", user), (user.device_token, user), (user.token, user), (administrator.token, administrator)]
    for (caller, cases), (token, session) in zip(CASES.items(), callers, strict=True):
        tally = Tally(f"schemathesis as {caller}")
        for operation in operations:
            for mode in GenerationMode:
                with suppress(Unsatisfiable, SkipTest):  # nothing about it can be invalid
                    repeatably(cases)(given(case=operation.as_strategy(mode))(_call))(tally, session, token)
        yield tally


def _call(tally: Tally, session: Session, token: str, case: Case[Any]) -> None:
    session.adapt(case, is_real=tally.cases % 4 > 0)
    with tally.trying((case.operation.label, case.path_parameters, case.query, case.body), time.perf_counter):
        try:
            case.call_and_validate(headers=_bearing(token), checks=CHECKS, timeout=60)
        except FailureGroup as failures:
            first = failures.exceptions[0]
            raise AssertionError(f"{case.operation.label}: {first.title}: {first.message}") from None


def try_the_sockets(address: str, session: Session) -> Tally:
    tally = Tally("websockets")
    for seed in range(SOCKET_CASES):
        random = Random(seed)
        path = random.choice(("alerts", "positions", "positions", f"crawls/{random.choice((1, 10**30))}"))
        sent = {"q": "cafe", "after": 0, "device": session.ids["devices"]}
        sent[random.choice(list(sent))] = odd.text(random)[:1_000]
        url = f"{address.replace('http', 'ws')}ws/{path}?{query_string(sent)}"
        message = odd.as_json(odd.spoilt(random, [{**HERE, "time": 1_700_000_000, "note": "a"}]))
        with tally.trying((url, message), time.perf_counter):
            _converse(url, random.choice((session.token, session.device_token)), message)
    return tally


def _converse(url: str, token: str, message: bytes) -> None:
    try:
        with connect(url, additional_headers=_bearing(token), proxy=None, open_timeout=60) as socket:
            socket.send(message)
            while "/positions" in url and "position" in json.loads(socket.recv(60)):
                pass
    except InvalidStatus as refusal:
        assert refusal.response.status_code == 403, refusal
