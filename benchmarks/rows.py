"""Loads a million rows of CSV beside a real server, which meanwhile answers searches and takes position reports."""

import asyncio
import csv
import random
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import aiohttp
import numpy as np
import uvloop

from benchmarks import generated
from benchmarks.alerts import Van
from benchmarks.checks import require
from benchmarks.figures import Figure
from benchmarks.running import new_users_token, run, serving

ROWS = 1_000_000
REQUESTS_PER_SECOND = 10  # of each kind
WARMING_REQUESTS = 50
QUERIES = 2_000


def write_table(path: Path, count: int) -> None:
    """In no order of place, with an id that therefore has none either."""
    chance = random.Random(1)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("id", "name", "category", "latitude", "longitude", "phone"))
        for number, place in enumerate(generated.places(count, seed=1), start=1):
            lon, lat = place.position
            writer.writerow((number, place.name, place.kind, f"{lat:.6f}", f"{lon:.6f}", chance.randrange(10**9)))


async def _timed(send: Callable[[int], Any], loading: "asyncio.Future[Any]") -> list[float]:
    """At a steady rate, each timed from when it was due to be sent, so that a stall cannot hide."""

    async def one(number: int, due: float) -> float:
        async with send(number) as reply:
            await reply.read()
        return (time.perf_counter() - due) * 1000

    start, sent = time.perf_counter(), list[asyncio.Task[float]]()
    while not loading.done():
        await asyncio.sleep((due := start + len(sent) / REQUESTS_PER_SECOND) - time.perf_counter())
        sent.append(asyncio.create_task(one(len(sent), due)))
    return await asyncio.gather(*sent)


async def _measure(data: Path, address: str, table: Path, count: int) -> list[Figure]:
    token = new_users_token(data)
    queries: list[dict[str, Any]] = [
        {"q": place.kind if number % 2 else place.name.split()[0], "lat": place.position.lat, "lon": place.position.lon}
        for number, place in enumerate(generated.places(QUERIES, seed=2))
    ]
    async with aiohttp.ClientSession(address, raise_for_status=True) as http:
        created = await http.post("/api/v1/devices", json={"name": "Van"}, headers=_bearer(token))
        van = Van((await created.json())["token"], seed=1)

        def search(number: int) -> Any:
            return http.get("/api/v1/search", params=queries[number % QUERIES])

        def report(number: int) -> Any:
            return http.post("/api/v1/positions", json=van.drive(), headers=_bearer(van.token))

        for number in range(WARMING_REQUESTS):  # several at once, to reach every process of the server
            for reply in await asyncio.gather(search(-number), search(-2 * number), search(-3 * number), report(0)):
                await reply.read()
        loading = asyncio.ensure_future(asyncio.to_thread(run, data, "load", table))
        searches, reports = await asyncio.gather(_timed(search, loading), _timed(report, loading))
        found = await (await http.get("/api/v1/search", params={**queries[1], "source": table.stem})).json()
    with closing(sqlite3.connect(data / "catalogue.sqlite")) as database:
        query = "SELECT count(*) FROM catalog_resource JOIN catalog_source ON source = catalog_source.id WHERE name = ?"
        require(database.execute(query, (table.stem,)).fetchone()[0] == count, "some rows were not loaded")
    require(bool(found["features"]), "the rows are not searchable")
    cost = loading.result()
    return [
        Figure(f"{count:,} CSV rows, until searchable", count / cost.seconds, "/s", at_least=10_000),
        Figure("Peak memory of the load", cost.megabytes, "MB", 1_000),
        *(
            Figure(f"{title} meanwhile, p{percent}", float(np.percentile(times, percent)), "ms", target)
            for title, times in (("Searches", searches), ("Position reports", reports))
            for percent, target in ((50, None), (99, 100))
        ),
    ]


def _bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}


def rows(folder: Path, count: int = ROWS) -> Iterator[Figure]:
    table = folder / f"rows-{count}.csv"
    if not table.exists():
        print(f"Generating {count:,} rows…", file=sys.stderr)
        write_table(table, count)
    with tempfile.TemporaryDirectory(dir=folder) as data, serving(Path(data)) as address:
        yield from uvloop.run(_measure(Path(data), address, table, count))
