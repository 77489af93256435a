"""How much longer a search takes than the slowest of the three nodes that it asks, each behind a slow line."""

import http.client
import os
import random
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import combinations
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import httpx

from benchmarks.checks import needs
from benchmarks.figures import Figure
from benchmarks.running import SAMPLES, run, serving

MONACO = SAMPLES / "osm/monaco-2023.osm.pbf"
LON, LAT = 7.4246, 43.7368
DELAYS = (0.05, 0.15, 0.3)
QUERIES = ("pharmacy", "restaurant open now", "hotel", "Casino de Monte-Carlo", "bank in Monaco", "parking", "pizza")
ROUNDS = 8
DENSE = 5_000
TARGET_MS = 50


class Line(ThreadingHTTPServer):
    """Stands before a node, delays its searches and notes how long each took in all."""

    def __init__(self, delay: float) -> None:
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.delay, self.node, self.seconds = delay, "", list[float]()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        pass  # its node is not up yet


class _Forwarder(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    server: Line

    def do_POST(self) -> None:
        began, is_a_search = time.perf_counter(), self.path.endswith("/search")
        body = self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(self.server.delay * is_a_search)
        with closing(http.client.HTTPConnection(self.server.node or "127.0.0.1:0")) as node:
            node.request("POST", self.path, body, dict(self.headers))
            reply = node.getresponse()
            content = reply.read()
        if is_a_search:
            self.server.seconds.append(time.perf_counter() - began)
        self.send_response(reply.status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass


def federation(folder: Path) -> Iterator[Figure]:
    needs(MONACO)
    with ExitStack() as started:
        root = Path(started.enter_context(tempfile.TemporaryDirectory(dir=folder)))
        started.enter_context(patch.dict(os.environ, HEREABOUTS_COMMUNITY="on"))
        home = started.enter_context(serving(root / "home"))
        os.environ["HEREABOUTS_WORKERS"] = "1"  # for the others, which share its two cores
        lines = [started.enter_context(Line(delay)) for delay in DELAYS]
        for number, (line, source) in enumerate(zip(lines, (MONACO, MONACO, _kiosks(root)), strict=True)):
            run(root / str(number), "load", source, "--visibility", "shared")
            with patch.dict(os.environ, HEREABOUTS_JOIN=home, HEREABOUTS_URL=f"http://127.0.0.1:{line.server_port}"):
                line.node = urlsplit(started.enter_context(serving(root / str(number), "--no-demo"))).netloc
        client = started.enter_context(httpx.Client(base_url=home, trust_env=False, timeout=60))

        def beyond_the_slowest(q: str, **parameters: str) -> float | None:
            for line in lines:
                line.seconds.clear()
            began = time.perf_counter()
            page = client.get("api/v1/search", params={"q": q, "lat": LAT, "lon": LON, **parameters}).json()
            seconds = time.perf_counter() - began
            if page["partial"] or len(page["nodes"]) < len(lines) or "node" not in page["features"][0]["properties"]:
                return None
            return 1000 * (seconds - max(each for line in lines for each in line.seconds))

        deadline = time.monotonic() + 120
        while [q for q in QUERIES if beyond_the_slowest(q) is None]:
            if time.monotonic() > deadline:
                sys.exit("The nodes did not all answer.")
            time.sleep(1)
        usual = [beyond_the_slowest(q) for _ in range(ROUNDS) for q in QUERIES]
        # A large answer is used again for a while, so each of these asks for other kinds.
        kinds = combinations(("address", "street", "locality", "page", "feed"), 2)
        dense = [beyond_the_slowest("kiosk", kind=",".join(("place", *each))) for each in kinds]
    yield Figure("Federated searches that were partial", [*usual, *dense].count(None), "", 0)
    times = [each for each in usual if each is not None]
    yield Figure("Beyond the slowest of three nodes, median", statistics.median(times), "ms", TARGET_MS)
    yield Figure("Beyond the slowest of three nodes, p95", statistics.quantiles(times, n=20)[-1], "ms", TARGET_MS)
    times = [each for each in dense if each is not None]
    yield Figure(f"The same with {DENSE:,} matches in the cell, median", statistics.median(times), "ms", TARGET_MS)


def _kiosks(folder: Path) -> Path:
    chance, path = random.Random(1), folder / "kiosks.csv"
    rows = (
        f"Stand {number},kiosk,{LAT + chance.uniform(-0.008, 0.008):.6f},{LON + chance.uniform(-0.02, 0.02):.6f}"
        for number in range(DENSE)
    )
    path.write_text("\n".join(["name,category,lat,lon", *rows]))
    return path
