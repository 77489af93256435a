"""Input past the limits, sent to the real server and the real command under a cap on memory and time."""

import gzip
import json
import resource
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, repeat
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks.figures import Figure
from benchmarks.in_process import figures_of
from benchmarks.limits import cap, inputs
from benchmarks.running import COMMAND, environment, new_users_token, server_process

REQUEST_SECONDS, COMMAND_SECONDS = 2, 5
MEGABYTE = b" " * 1_000_000

Attempt = Callable[[], str]  # gives what the server said


def limits(folder: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(dir=folder) as scratch, _publishing() as publisher:
        data = Path(scratch, "data")
        yield from _of_requests(data, publisher)
        yield from _of_rates(data)
        yield from _of_loads(data, publisher)
        yield from figures_of("benchmarks.limits.growth", data)


def _of_requests(data: Path, publisher: str) -> Iterator[Figure]:
    with _serving(data, workers=1) as (http, process):
        http.headers["authorization"] = f"Bearer {new_users_token(data)}"
        device = http.post("devices", json={"name": "Van"}).json()["id"]

        def post(path: str, body: Any, **headers: str) -> Attempt:
            content = json.dumps(body) if isinstance(body, dict | list) else body
            return lambda: http.post(path, content=content, headers=headers).text

        def fence(**area: Any) -> Attempt:
            return post("subscriptions", {"on": "enter", "device": device, **area})

        def tried(title: str, words: str, attempt: Attempt) -> Iterator[Figure]:
            idle, began = cap.forget_peak(process), _cpu_seconds(process)
            said = attempt()
            yield from _refusal(title, words, said, _cpu_seconds(process) - began, REQUEST_SECONDS)
            yield Figure(f"{title}: more memory", cap.peak_of(process) - idle, "MB")

        raw, report = partial(_raw, http), f"positions?device={device}"
        cases: list[tuple[str, str, Attempt]] = [
            ("An endless address", "at most 64 kB", partial(raw, b"GET /", b"x" * 65_536)),
            ("Endless headers", "at most 64 kB", partial(raw, b"GET / HTTP/1.1\r\n", b"a: b\r\n" * 10_000)),
            (
                "A stated length of 1 TB",
                "10 MB",
                partial(raw, b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % 10**12),
            ),
            ("A chunked body of 50 MB", "10 MB", post("events", repeat(MEGABYTE, 50))),
            ("A chunked track of 150 MB", "100 MB", post(f"devices/{device}/import", repeat(MEGABYTE, 150))),
            (
                "A gzip bomb",
                "uncompressed",
                post("events", gzip.compress(MEGABYTE) * 1_000, **{"content-encoding": "gzip"}),
            ),
            ("2 million empty objects", "values", post("geoparse", [{}] * 2_000_000)),
            ("JSON 500,000 deep", "recursion", post("geoparse", b"[" * 500_000)),
            ("100,000 positions", "at most 10,000", post(report, inputs.positions(100_000))),
            ("A query of 50,000 characters", "300", lambda: http.get("search", params={"q": "a" * 50_000}).text),
            ("A query of 100 words", "40 words", lambda: http.get("search", params={"q": "a " * 100}).text),
            ("9 MB to geoparse", "50000", post("geoparse", {"text": "a" * 9_000_000})),
            ("9 MB of a page being read", "50000", post("related", {"text": "a" * 9_000_000})),
            ("An endless page to fetch", "5 MB", post("related", {"url": f"{publisher}/endless.html"})),
            ("50,000 areas", "5000", fence(areas=inputs.circles(50_000))),
            ("320,000 vertices", "300,000", fence(area=inputs.coast(320_000))),
            ("A scribble of 300,000 vertices", "tangled", fence(area=inputs.scribble(300_000))),
            ("A socket's message of 1 TB", "limit of 10000000 bytes", partial(_frame, http, 10**12)),
        ]
        for case in cases:
            yield from tried(*case)


def _of_rates(data: Path) -> Iterator[Figure]:
    """Each request has a new connection, and so any process, and a new address within one network."""
    with _serving(data, workers=2) as (http, _):

        def taken(method: str, path: str, network: int, **options: Any) -> int:
            for number in count():
                headers = {"x-forwarded-for": f"9.9.9.9, 2a00:1:2:{network}::{number:x}", "connection": "close"}
                if http.request(method, path, headers=headers, **options).status_code == 429 or number > 10_000:
                    break
            return number

        guess = {"name": "someone", "password": "a guess"}
        yield Figure("Guesses taken by two processes", taken("POST", "session", 1, json=guess), "", 8, 8)
        text = {"text": " " * 4_500}  # which counts as ten
        requests = 10 * taken("POST", "geoparse", 2, json=text)
        yield Figure("A stranger's requests taken by two processes", requests, "", 3_200, 3_000)


def _of_loads(data: Path, publisher: str) -> Iterator[Figure]:
    def file(name: str, content: bytes) -> Path:
        (path := data.with_name(name)).write_bytes(content)
        return path

    cases: list[tuple[str, str, list[Any]]] = [
        ("A zip bomb", "times its size", [file("a.zip", inputs.bomb("a.csv", 200))]),
        ("A gzip bomb of 10 GB", "times its size", [file("b.csv.gz", gzip.compress(MEGABYTE) * 10_000)]),
        ("A line of 100 MB", "line", [file("c.csv", b"name,lat,lon\n" + b"a" * 100_000_000)]),
        ("A download of 1 TB", "4,000 MB", [f"{publisher}/huge.csv"]),
        ("An endless feed", "32 MB", [f"{publisher}/endless.rss"]),
        ("A feed that is a gzip bomb", "32 MB", [f"{publisher}/bomb.rss", "--type", "feed"]),
        ("An endless page to crawl", "50 MB", [f"{publisher}/endless.html", "--type", "site"]),
        ("An endless PDF", "200 MB", [f"{publisher}/endless.pdf", "--type", "site"]),
        ("A document that is a zip bomb", "200 MB", [f"{publisher}/bomb.docx", "--type", "site"]),
    ]
    for title, words, arguments in cases:
        began, spent, peak = time.perf_counter(), _cpu_seconds_of_ended(), 0.0
        pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with psutil.Popen(
            [COMMAND, "load", *arguments], env=environment(data), preexec_fn=cap.cap_memory, **pipes
        ) as load:
            while load.poll() is None:
                with suppress(psutil.Error, OSError, IndexError):  # it has just ended
                    peak = max(peak, *(cap.peak_of(each.pid) for each in [load, *load.children()]))
                if time.perf_counter() - began > cap.SECONDS:
                    load.kill()
                time.sleep(0.05)
            yield from _refusal(title, words, load.stdout.read(), _cpu_seconds_of_ended() - spent, COMMAND_SECONDS)
        yield Figure(f"{title}: largest process", peak, "MB")


def _cpu_seconds(process: int) -> float:
    return sum(psutil.Process(process).cpu_times()[:2])


def _cpu_seconds_of_ended() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _refusal(title: str, words: str, said: str, seconds: float, target: float) -> Iterator[Figure]:
    if words not in said:
        sys.exit(f"{title} was not refused for its limit: {said[:500]}")
    yield Figure(f"{title}: CPU to refuse", seconds, "s", target)


@contextmanager
def _serving(data: Path, workers: int) -> Iterator[tuple[httpx.Client, int]]:
    """With the id of the process that answers, if there is one worker."""
    settings = environment(data) | {"HEREABOUTS_WORKERS": str(workers)}
    with (
        server_process(settings, prepare=cap.cap_memory) as (address, process),
        httpx.Client(base_url=f"{address}api/v1/", trust_env=False, timeout=cap.SECONDS) as http,
    ):
        yield http, process


def _connected(http: httpx.Client) -> socket.socket:
    return socket.create_connection((http.base_url.host, http.base_url.port or 80), cap.SECONDS)


def _raw(http: httpx.Client, start: bytes, again: bytes = b"") -> str:
    with _connected(http) as connection:
        with suppress(ConnectionError):
            for piece in (start, *[again] * 10_000):
                connection.sendall(piece)
        said = b""
        while not said.endswith(b"}") and (piece := connection.recv(1_000)):
            said += piece
        return said.decode()


def _frame(http: httpx.Client, size: int) -> str:
    """Only its start, which states its size."""
    handshake = (
        f"GET /ws/positions HTTP/1.1\r\nHost: localhost\r\nAuthorization: {http.headers['authorization']}\r\n"
        "Connection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
        f"Sec-WebSocket-Key: {'A' * 22}==\r\n\r\n"
    )
    with _connected(http) as connection:
        connection.sendall(handshake.encode())
        connection.recv(1_000)
        connection.sendall(b"\x82\xff" + size.to_bytes(8) + bytes(4))
        return connection.makefile("rb").read().decode("latin-1")


class _Publisher(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        headers, pieces = self._reply()
        self.send_response(200 if pieces else 404)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.writelines(pieces)

    def _reply(self) -> tuple[dict[str, str], list[bytes]]:
        endless, feed = [MEGABYTE] * 100_000, b'<rss version="2.0"><channel><title>News</title>'
        match self.path:
            case "/huge.csv":
                return {"Content-Length": str(10**12)}, endless
            case "/endless.rss":
                return {}, [feed, *endless]
            case "/bomb.rss":
                return {"Content-Encoding": "gzip"}, [gzip.compress(feed + MEGABYTE * 200)]
            case "/endless.html":
                return {"Content-Type": "text/html"}, [b"<!doctype html><html><body>", *endless]
            case "/endless.pdf":
                return {}, [b"%PDF-1.4", *endless]
            case "/bomb.docx":
                return {}, [inputs.bomb("word/document.xml", 201)]
        return {}, []

    def log_message(self, *arguments: Any, **options: Any) -> None:
        pass


@contextmanager
def _publishing() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Publisher) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
