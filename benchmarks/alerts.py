"""Positions and alerts, through a real server. The load comes from this process, on the same cores."""

import asyncio
import json
import math
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import aiohttp
import numpy as np
import shapely
import uvloop
from aiohttp import web

from benchmarks import population
from benchmarks.checks import require
from benchmarks.figures import Figure
from benchmarks.running import environment, serving
from server.config.processes import settle_in
from server.geo.box import Box

SINGLES = 10_000
BATCHES, BATCH_SIZE = 300, 1_000
CLIENTS = 16
TIMED_POSITIONS, TIMED_RATE = 2_000, 100
STEP_DEGREES, STEP_SECONDS = 0.0007, 5  # some 15 metres a second
PATIENCE_SECONDS = 600


class Van:
    def __init__(self, token: str, seed: int) -> None:
        self.token, self._chance = token, random.Random(seed)
        self._lon, self._lat = population.somewhere(self._chance, population.REGION)
        self._time, self._heading = time.time() - 86_400, self._chance.uniform(0, math.tau)

    def drive(self) -> dict[str, float]:
        self._heading += self._chance.gauss(0, 0.3)
        self._lon += 2 * STEP_DEGREES * math.sin(self._heading)
        self._lat += STEP_DEGREES * math.cos(self._heading)
        self._time += STEP_SECONDS
        return {"lat": self._lat, "lon": self._lon, "time": self._time, "accuracy": 10, "speed": 15}


class Run:
    def __init__(self, data: Path, http: aiohttp.ClientSession, tokens: dict[str, Any]) -> None:
        self._data, self._http, self._tokens = data, http, tokens
        self._vans = [Van(token, seed) for seed, token in enumerate(tokens["vans"])]

    async def throughput(self, requests: int, size: int) -> float:
        """Positions a second, until the last has been stored and taken through the fences."""
        messages, alerts_before = self.messages(requests, size), self._count("alerts_alert")
        started = time.perf_counter()
        await self.send(messages, size)
        await self.until_decided()
        seconds = time.perf_counter() - started
        alerts = self._count("alerts_alert") - alerts_before
        print(f"{requests * size:,} positions raised {alerts:,} alerts", file=sys.stderr)
        require(alerts > 0, "no fence was entered")
        return requests * size / seconds

    def messages(self, requests: int, size: int) -> Iterator[tuple[str, str]]:
        vans = [self._vans[number % len(self._vans)] for number in range(requests)]
        return iter([(van.token, json.dumps([van.drive() for _ in range(size)])) for van in vans])

    async def send(self, messages: Iterator[tuple[str, str]], size: int) -> None:
        async def client() -> None:
            for token, body in messages:
                require((await self._post("positions", token, body))["stored"] == size, "a position was not stored")

        await asyncio.gather(*(client() for _ in range(CLIENTS)))

    async def until_decided(self) -> None:
        while self._count("(SELECT 1 FROM tracking_report LIMIT 1) AS waiting"):
            await asyncio.sleep(0.02)

    async def latencies(self) -> list[float]:
        """Each position crosses a fence. Timed from when it was due to be sent, so a stall cannot hide."""
        probes, sent, milliseconds = self._tokens["probes"], dict[tuple[int, str], float](), []
        start = time.perf_counter() + 0.5

        async def send(number: int) -> None:
            (device, token), leaving = probes[number % len(probes)], number // len(probes) % 2
            await asyncio.sleep((due := start + number / TIMED_RATE) - time.perf_counter())
            sent[device, "leave" if leaving else "enter"] = due
            await self._post(
                "positions", token, json.dumps({"lon": population.GATE.lon + leaving, "lat": population.GATE.lat})
            )

        async with self._socket(self._tokens["gatekeeper"]) as socket:
            sending = asyncio.gather(*map(send, range(TIMED_POSITIONS)))
            for _ in range(TIMED_POSITIONS):
                alert = await socket.receive_json(timeout=30)
                milliseconds.append((time.perf_counter() - sent[alert["device"], alert["on"]]) * 1000)
            await sending
        return milliseconds

    async def to_every_socket(self) -> float:
        sockets = [await self._socket(token) for token in self._tokens["district"]]
        await asyncio.sleep(1)
        started = time.perf_counter()
        event = await self._warn("Flood in the district", population.DISTRICT)
        alerts = await asyncio.gather(*(socket.receive_json(timeout=60) for socket in sockets))
        seconds = time.perf_counter() - started
        require(all(alert["resource"]["id"] == event["id"] for alert in alerts), "a socket got another alert")
        await asyncio.gather(*(socket.close() for socket in sockets))
        return seconds

    async def to_every_phone(self) -> float:
        reached, finished = set[str](), asyncio.Event()

        async def push_service(request: web.BaseRequest) -> web.Response:
            await request.read()
            reached.add(request.path)
            if len(reached) == population.RESIDENTS:
                finished.set()
            return web.Response(status=201)

        service = await asyncio.get_running_loop().create_server(
            web.Server(push_service), "127.0.0.1", 0, backlog=1_000
        )
        populate(self._data, f"127.0.0.1:{service.sockets[0].getsockname()[1]}")
        await asyncio.sleep(3)  # the server starts its delivering process once there is a channel
        started = time.perf_counter()
        await self._warn("Flood in the region", population.REGION)
        await asyncio.wait_for(finished.wait(), PATIENCE_SECONDS)
        service.close()
        return time.perf_counter() - started

    async def _warn(self, name: str, box: Box) -> Any:
        event = {"name": name, "geometry": shapely.box(*box).__geo_interface__, "severity": "severe"}
        return await self._post("events", self._tokens["fleet"], json.dumps(event))

    async def _post(self, path: str, token: str, body: str) -> Any:
        async with self._http.post(f"/api/v1/{path}", data=body, headers={"Authorization": f"Bearer {token}"}) as reply:
            return await reply.json()

    def _socket(self, token: str) -> Any:
        return self._http.ws_connect("/ws/alerts", headers={"Authorization": f"Bearer {token}"})

    def _count(self, table: str) -> int:
        with self._connect() as database:
            return int(database.execute(f"SELECT count(*) FROM {table}").fetchone()[0])

    def _connect(self) -> Any:
        return closing(sqlite3.connect(self._data / "catalogue.sqlite"))


def populate(data: Path, *arguments: str) -> bytes:
    return subprocess.check_output([sys.executable, "-m", "benchmarks.population", *arguments], env=environment(data))


async def measure(data: Path, address: str, tokens: dict[str, Any]) -> list[Figure]:
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(address, connector=connector, raise_for_status=True) as http:
        run = Run(data, http, tokens)
        await run.throughput(population.DEVICES, 1)  # waits for the subscriptions to be loaded
        singles, batched = await run.throughput(SINGLES, 1), await run.throughput(BATCHES, BATCH_SIZE)
        median, slowest = np.percentile(await run.latencies(), [50, 99]).tolist()
        return [
            Figure("Single positions", singles, "/s", at_least=500),
            Figure(f"Positions in batches of {BATCH_SIZE:,}", batched, "/s", at_least=10_000),
            Figure("Position to websocket, p50", median, "ms"),
            Figure("Position to websocket, p99", slowest, "ms", 100),
            Figure(f"One event to {population.IN_DISTRICT:,} sockets", await run.to_every_socket(), "s", 3),
            Figure(f"One warning to {population.RESIDENTS:,} push endpoints", await run.to_every_phone(), "s"),
        ]


def alerts(folder: Path) -> Iterator[Figure]:
    settle_in()
    with tempfile.TemporaryDirectory(dir=folder) as data:
        print("Making 100,000 subscriptions…", file=sys.stderr)
        tokens = json.loads(populate(Path(data)))
        with serving(Path(data), "--no-demo") as address:
            yield from uvloop.run(measure(Path(data), address, tokens))
