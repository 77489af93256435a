"""What stands before Django, behind real sockets. The application echoes the length of the body that it is given."""

import json
import select
import socket
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress

import httpx
import pytest

from server.config import client_gate, connections
from tests.support.installation import wait_until
from tests.support.threaded_server import served

THREADS = 2
released = threading.Event()
held = []


def application(environ, start_response):
    if environ["PATH_INFO"] == "/held":
        held.append(environ)
        assert released.wait(120)
    start_response("200 OK", [])
    if environ["PATH_INFO"] == "/endless":
        yield from [b"x" * 1_000_000] * 200
    yield b"%d" % len(environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH", 0))))


@pytest.fixture(scope="module")
def port():
    with served(application, THREADS) as port:
        yield port


@pytest.fixture(scope="module")
def http(port):
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60, verify=False) as client:
        yield client


def opened(port, start):
    connection = socket.create_connection(("127.0.0.1", port), timeout=60)
    connection.sendall(start)
    return connection


def first_line(port, start):
    with opened(port, start) as connection:
        return connection.recv(1_000).partition(b"\r\n")[0].decode()


def test_a_body_arrives_whole_up_to_its_limit_with_or_without_a_length(http):
    megabyte = b" " * 1_000_000
    assert (
        http.post("/", content=megabyte * 10).text == http.post("/", content=iter([megabyte] * 10)).text == "10000000"
    )
    for path in ("/", "/api/v1/events/import"):
        refused = http.post(path, content=iter([*[megabyte] * 10, b" "]))
        assert (refused.status_code, refused.json()["detail"]) == (413, "The body can be at most 10 MB.")
    for path in ("/api/v1/devices/1/import", "/admin/catalog/source/add/"):
        assert http.post(path, content=megabyte * 11).text == "11000000"


def test_a_stated_length_past_the_limit_is_refused_unread_whatever_other_headers_say(port):
    assert " 413 " in first_line(port, b"POST / HTTP/1.1\r\nContent-Length: 10000001\r\nContent_Length: 1\r\n\r\n")
    both = b"POST / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n"
    assert " 400 " in first_line(port, both)


def test_a_body_that_would_grow_in_memory_is_refused(http):
    assert "1,250,000 values" in http.post("/", content=json.dumps([{}] * 625_001)).json()["detail"]
    assert http.post("/", content=b"\x1f\x8b", headers={"content-encoding": "gzip"}).status_code == 415


def test_a_long_head_is_refused_whether_or_not_it_ends(http, port):
    assert http.post("/", content=b"x" * 200_000, headers={"cookie": "x" * 60_000}).text == "200000"
    assert "64 kB" in http.get("/", headers={"cookie": "x" * 64_000}).json()["detail"]
    assert " 431 " in first_line(port, b"GET /" + b"x" * 64_000)


def test_slow_bodies_hold_no_thread_and_are_given_up_on(http, port, monkeypatch):
    start = b"POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\n{"
    slow = [opened(port, start) for _ in range(2 * THREADS)]
    assert http.get("/").text == "0"
    for connection in slow:
        with connection:
            connection.sendall(b"}")
            assert b" 200 " in connection.recv(1_000)
    monkeypatch.setattr(client_gate, "BODY_SECONDS", 0.01)
    assert " 408 " in first_line(port, start)


def is_dropped(connection):
    """Without reading from it."""
    watching = select.poll()
    watching.register(connection, select.POLLRDHUP)
    return bool(watching.poll(60_000))


def test_a_client_that_stalls_is_dropped(port, monkeypatch):
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.05)
    for start in (b"", b"GET / HTTP/1.1\r\nHost: "):
        with opened(port, start) as connection:
            assert is_dropped(connection)


def test_clients_that_take_no_reply_do_not_keep_the_threads(http, port, monkeypatch):
    def deaf():
        """None if a busy machine let it be dropped before its request was read."""
        connection = opened(port, b"GET /endless HTTP/1.1\r\n\r\n")
        with suppress(ConnectionError):
            if connection.recv(1):
                return connection
        return connection.close()

    with monkeypatch.context() as patch:
        patch.setattr(connections, "STALL_SECONDS", 0.2)
        waiting = [wait_until(deaf) for _ in range(THREADS + 1)]
    for connection in waiting:
        connection.close()
    assert http.get("/").text == "0"


def test_one_stranger_leaves_threads_for_the_others(http, monkeypatch):
    monkeypatch.setattr(client_gate, "THREADS_PER_STRANGER", 1)
    monkeypatch.setattr(client_gate, "MOST_WAITING", THREADS + 1)

    def status(path, address):
        return http.get(path, headers={"x-forwarded-for": address}).status_code

    with ThreadPoolExecutor(THREADS + 2) as pool:
        try:
            flood = [pool.submit(status, "/held", f"2a00:1:2:3::{number}") for number in range(THREADS + 2)]
            assert next(as_completed(flood, 60)).result() == 429
            wait_until(lambda: held)
            assert status("/", "2a00:1:2:4::1") == 200
            assert len(held) == 1
        finally:
            released.set()
    assert sorted(each.result() for each in flood) == [200] * (THREADS + 1) + [429]


def test_a_refusal_is_logged_without_its_path(http, caplog):
    assert http.post("/secret", content=b"x", headers={"content-encoding": "gzip"}).status_code == 415
    assert ("415 Send the body" in caplog.text, "secret" in caplog.text) == (True, False)
