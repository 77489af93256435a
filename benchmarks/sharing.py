"""Two real nodes: one mirrors the other's Liechtenstein, and a subscriber there hears of its events."""

import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from sqlite3 import connect
from unittest.mock import patch

import httpx

from benchmarks.checks import needs
from benchmarks.figures import Figure
from benchmarks.running import LIECHTENSTEIN, new_users_token, run, serving

VADUZ = {"lat": 47.1391, "lon": 9.5214}
EVENTS, PATIENCE_SECONDS = 20, 600


def sharing(folder: Path) -> Iterator[Figure]:
    needs(LIECHTENSTEIN)
    with tempfile.TemporaryDirectory(dir=folder) as temporary, ExitStack() as running:
        origin, mirror = Path(temporary, "origin"), Path(temporary, "mirror")
        run(origin, "load", LIECHTENSTEIN)
        run(origin, "source", "set", "events", "--visibility", "shared")
        tokens = [new_users_token(origin), new_users_token(mirror)]
        empty, total = _megabytes(mirror), _count(origin, "count(*) FROM catalog_resource")
        with patch.dict(os.environ, HEREABOUTS_COMMUNITY="on", HEREABOUTS_WORKERS="1"):
            addresses = [running.enter_context(serving(origin, "--no-demo"))]
            with patch.dict(os.environ, HEREABOUTS_JOIN=addresses[0], HEREABOUTS_MIRROR_QUOTA="100000"):
                addresses.append(running.enter_context(serving(mirror, "--no-demo")))
        searchable = "(SELECT count(*) FROM catalog_resource) - (SELECT count(*) FROM catalog_change)"
        yield Figure("Liechtenstein: resources", total, "")
        yield Figure("Mirrored and searchable after", _seconds_until(lambda: _count(mirror, searchable) == total), "s")
        yield Figure("Its parcels", _count(mirror, "sum(length(body)) FROM community_parcel") / 1e6, "MB")
        yield Figure("Of the quota it takes", _count(mirror, "sum(weight) FROM community_parcel"), "")
        yield Figure("The mirror's catalogue grew by", _megabytes(mirror) - empty, "MB")
        publisher, subscriber = (
            running.enter_context(
                httpx.Client(base_url=f"{address}api/v1", headers={"Authorization": f"Bearer {token}"}, trust_env=False)
            )
            for address, token in zip(addresses, tokens, strict=True)
        )
        delays = list(_delays(publisher, subscriber))
        yield Figure("From publishing to the other node's alert, median", statistics.median(delays), "s")
        yield Figure("From publishing to the other node's alert, slowest", max(delays), "s")


def _delays(publisher: httpx.Client, subscriber: httpx.Client) -> Iterator[float]:
    area = {"type": "Point", "coordinates": [VADUZ["lon"], VADUZ["lat"]]}
    subscriber.post("subscriptions", json={"on": "match", "area": area, "radius": 1_000}).raise_for_status()
    for number in range(EVENTS):
        time.sleep(random.uniform(0, 2))  # or each would come just after the subscriber's node has asked
        publisher.post("events", json={"name": f"Concert {number}", **VADUZ}).raise_for_status()
        yield _seconds_until(lambda: subscriber.get("alerts", params={"after": number}).json()["results"])  # noqa: B023


def _seconds_until(condition: Callable[[], object]) -> float:
    started = time.perf_counter()
    while not condition():
        if time.perf_counter() - started > PATIENCE_SECONDS:
            sys.exit("The other node was waited for in vain.")
        time.sleep(0.1)
    return time.perf_counter() - started


def _count(data: Path, what: str) -> int:
    with closing(connect(data / "catalogue.sqlite", timeout=30)) as database:
        return int(database.execute(f"SELECT {what}").fetchone()[0])


def _megabytes(data: Path) -> float:
    return _count(data, "page_count * page_size FROM pragma_page_count, pragma_page_size") / 1e6
