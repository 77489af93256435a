"""OpenSearch behind a relay that can fail in the ways that a cluster does."""

import json
import socket
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from django.conf import settings
from django.test import override_settings

from server.catalog import changes
from server.catalog.models import Consumer
from server.common.errors import Refusal
from server.geo.box import Point
from server.index import current, indexer, ledger
from server.index.current import IndexUnavailable, current_index
from server.index.interface import Scope
from server.index.opensearch import client as talking
from server.index.shelf import ANYTHING
from tests.index.conftest import switched_to
from tests.support.worlds import names, place, store

pytestmark = pytest.mark.cluster
PASSWORD = "hush%40hush"


class Relay(ThreadingHTTPServer):
    """`spoil` may change an answer, or return a status to give in its place."""

    def __init__(self, opensearch):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://keeper:{PASSWORD}@127.0.0.1:{self.server_port}"
        self.opensearch, self.spoil, self.paths = opensearch, None, []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, address):
        """A client that gave up."""


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        self.server.paths.append(self.path)
        body, headers = self.rfile.read(int(self.headers["Content-Length"] or 0)), {"Content-Type": "application/json"}
        real = self.server.opensearch.request(self.command, self.path, content=body, headers=headers)
        answer = real.json()
        self.send_response((self.server.spoil and self.server.spoil(answer)) or real.status_code)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST = do_PUT = do_DELETE = relay

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module", autouse=True)
def opensearch(opensearch_urls):
    with switched_to(opensearch_urls), httpx.Client(base_url=opensearch_urls[0], trust_env=False, timeout=60) as http:
        yield http


@pytest.fixture
def relay(opensearch, catalogue, monkeypatch):
    store([place("Near", 10), place("Far", 900)])
    monkeypatch.setattr(talking, "REST_SECONDS", 0)
    for name in ("READING", "WRITING", "PROBING"):
        monkeypatch.setattr(talking, name, talking.Patience(60, 0))
    with Relay(opensearch) as running, override_settings(OPENSEARCH_URLS=[running.url]):
        yield running
        running.shutdown()


@pytest.fixture
def dead_url():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://keeper:{PASSWORD}@127.0.0.1:{bound.getsockname()[1]}"


def indexes_of_this_installation(opensearch):
    return list(opensearch.get(f"/{ledger.read().generation.rsplit('-', 2)[0]}-*").json())


def in_each_response(**spoilt):
    def spoil(answer):
        for response in answer.get("responses", ()):
            response.update(spoilt)

    return spoil


@pytest.mark.parametrize(
    ("spoil", "sentence"),
    [
        (in_each_response(_shards={"total": 2, "successful": 1, "failed": 0}), "shards_missing"),
        (in_each_response(timed_out=True), "shards_missing"),
        (in_each_response(status=429, error={"type": "too_busy", "reason": "near"}), "429 too_busy"),
        (lambda answer: 401, "refuses the user or the password"),
        (lambda answer: answer.clear(), "not_opensearch"),
    ],
)
def test_an_answer_that_is_not_whole_is_a_503(relay, client, caplog, spoil, sentence):
    generation, relay.spoil = ledger.read().generation, spoil
    response = client.get("/api/v1/search?q=near&lat=60.17&lon=24.94")
    assert (response.status_code, sentence in response.text) == (503, True)
    assert not current.is_usable()
    indexer.rebuild(only_if_broken=True)
    assert not any(secret in response.text + caplog.text for secret in ("hush", "near"))
    relay.spoil = None
    assert (names(), ledger.read().generation) == (["Near", "Far"], generation)


def test_a_walk_fails_where_it_has_come_to(relay):
    store([place("Spread", metres * 100) for metres in range(40)], "more")
    walk = current_index().nearest([ANYTHING], Scope(Point(24.94, 60.17)), 1)
    next(walk)
    relay.spoil = lambda answer: 503
    with pytest.raises(IndexUnavailable):
        list(walk)


def test_a_change_stays_queued_until_all_its_items_are_written(relay):
    def refuse_the_last(answer):
        for item in answer.get("items", ())[-1:]:
            item["index"] = {"status": 403, "error": {"type": "cluster_block_exception"}}

    relay.spoil = refuse_the_last
    store([place("Late", 100)], "other")
    with pytest.raises(IndexUnavailable, match=r"cluster_block_exception.*The changes are saved"):
        indexer.catch_up(insist=True)
    assert changes.count_pending(Consumer.INDEX) == 1
    assert "Near" in names()
    relay.spoil = None
    indexer.catch_up()
    assert (names(), changes.count_pending(Consumer.INDEX)) == (["Near", "Late", "Far"], 0)


def test_a_password_that_breaks_the_address_is_not_shown():
    with override_settings(OPENSEARCH_URLS=["http://localhost:hush/hush@127.0.0.1"]), pytest.raises(Refusal) as refusal:
        current_index()
    assert ("%2F" in str(refusal.value), "hush" in str(refusal.value)) == (True, False)


def test_one_dead_node_fails_no_search(relay, dead_url):
    with override_settings(OPENSEARCH_URLS=[dead_url, relay.url]):
        assert Counter(tuple(names()) for _ in range(12)) == {("Near", "Far"): 12}


def test_after_a_node_hangs_calls_fail_without_asking_it(relay, monkeypatch):
    released, index = threading.Event(), current_index()
    relay.spoil = lambda answer: released.wait(60) and None
    monkeypatch.setattr(talking, "REST_SECONDS", 600)
    monkeypatch.setattr(talking, "READING", talking.Patience(0.05, 0))
    with pytest.raises(IndexUnavailable, match="does not answer"):
        index.terms_starting("n", 1)
    released.set()
    for call in (current_index, lambda: index.terms_starting("f", 1)):
        with pytest.raises(IndexUnavailable, match="does not answer"):
            call()
    assert len(relay.paths) <= 1


def test_the_server_starts_while_it_is_down_and_nothing_is_lost(installation, dead_url, opensearch_urls, tmp_path):
    (places := tmp_path / "places.csv").write_text("name,lat,lon\nZorp,60.17,24.94\n")
    installation.environment["HEREABOUTS_OPENSEARCH_URL"] = dead_url
    refusal = installation.run("load", places, succeeds=False).stderr
    assert ("OpenSearch does not answer" in refusal, "changes are saved" in refusal) == (True, True)
    with installation.serve() as server:
        assert server.http.get("/api/v1/search?q=zorp").status_code == 503
    assert "hush" not in refusal + server.log.read_text()
    installation.environment["HEREABOUTS_OPENSEARCH_URL"] = ",".join(opensearch_urls)
    assert "Zorp" in installation.run("search", "zorp").stdout
    assert not (installation.data / "index").exists()
    assert not current.is_broken()  # the other installation left this one's alone


def test_a_deleted_index_is_not_written_to_but_rebuilt(opensearch, catalogue):
    store([place("Near")])
    generation, index = current.for_writing()
    opensearch.delete(f"/{generation}").raise_for_status()
    for call in (names, lambda: index.update([], (), 1_000)):
        with pytest.raises(IndexUnavailable, match="missing"):
            call()
    assert indexes_of_this_installation(opensearch) == []
    indexer.rebuild(only_if_broken=True)
    assert names() == ["Near"]


@override_settings(OPENSEARCH_SHARDS=3, OPENSEARCH_REPLICAS=0)
def test_a_rebuild_takes_the_settings_and_removes_what_a_killed_one_left(opensearch):
    with pytest.raises(KeyboardInterrupt), current.replacement(of_a_broken_one=False):
        raise KeyboardInterrupt
    assert len(indexes_of_this_installation(opensearch)) == 2
    indexer.rebuild()
    (name,) = indexes_of_this_installation(opensearch)
    layout = opensearch.get(f"/{name}").json()[name]["settings"]["index"]
    assert (layout["number_of_shards"], layout["number_of_replicas"]) == ("3", "0")


def test_switching_off_and_on_again_loses_no_change(catalogue):
    store([place("First")])
    with switched_to([]):
        store([place("Second", 10)], "other")
        assert names() == ["First", "Second"]
    assert names() == ["First", "Second"]
    assert not (settings.DATA_FOLDER / "index").exists()
