"""Real nodes on loopback, each behind a proxy that records what passes, and can cut it off or stall it."""

import http.client
import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import NamedTuple

import msgspec
import psycopg
import pytest

from server.community.directory import entries, tree
from server.community.messages import PATH
from server.community.signing import KEY_BYTES, Key, id_of
from server.geo.box import Point
from server.geo.cells import ROOT
from tests.support.installation import Installation, wait_until
from tests.support.scripted_peers import LoopbackServer, Sent

TOWNS = {
    "helsinki": Point(24.9412, 60.1713),
    "monaco": Point(7.4231, 43.7352),
    "vaduz": Point(9.5214, 47.1391),
    "lisbon": Point(-9.1392, 38.7223),
    "hobart": Point(147.3272, -42.8821),
}
# What must never pass between nodes. Scenarios search from here, name their users so, and put this in unshared things.
TRAVELLER = Point(7.424617, 43.736849)  # in Monaco
USER = "wilhelmina"
UNSHARED = "Zugzwang"


class Exchange(NamedTuple):
    sender: str  # the ids of nodes
    recipient: str
    kind: str
    head: bytes
    request: bytes
    status: int  # 0 if it was cut off or stalled
    reply: bytes


class Found(NamedTuple):
    names: list
    is_partial: bool


class Proxy(LoopbackServer):
    def __init__(self, node, traffic):
        super().__init__()
        self.node, self.traffic = node, traffic
        self.cut_from = set()  # the ids of senders
        self.is_stalled = False

    def reply_to(self, path, headers, body):
        sender, sent = id_of(body[:KEY_BYTES]), None
        head = path.encode() + b"\n" + headers.as_bytes()
        exchange = Exchange(sender, self.node.id, path.removeprefix(PATH), head, body, 0, b"")
        if not (self.is_stalled or sender in self.cut_from):
            with suppress(OSError, http.client.HTTPException):
                sent = self._forward(path, headers, body)
                exchange = exchange._replace(status=sent.status, reply=sent.body)
        self.traffic.append(exchange)
        if self.is_stalled:
            self.released.wait(120)
        return sent

    def _forward(self, path, headers, body):
        if not self.node.server:
            raise ConnectionRefusedError
        with closing(http.client.HTTPConnection(self.node.server.url.removeprefix("http://"), timeout=60)) as upstream:
            upstream.request("POST", path, body, dict(headers))
            response = upstream.getresponse()
            return Sent(response.read(), response.status)


class Node:
    """`server` is what its users talk to, and None while it is stopped. `url` is what other nodes talk to."""

    def __init__(self, name, folder, traffic, **settings):
        """Without a list for the `traffic`, it has no proxy and is not told its address."""
        folder.mkdir()
        self.name, self.folder, self.place, self.id, self.server = name, folder, TOWNS.get(name), "", None
        self.proxy = None if traffic is None else Proxy(self, traffic)
        self.url = self.proxy.url if self.proxy else ""
        self.installation = Installation(folder / "data")
        settings = {"COMMUNITY": "on", "WORKERS": "1", "URL": self.url, **settings}
        self.installation.environment |= {f"HEREABOUTS_{name}": value for name, value in settings.items()}
        self.run = self.installation.run
        self._running = ExitStack()

    def start(self):
        server = self._running.enter_context(self.installation.serve("--no-demo"))
        self.id = Key(self.rows("SELECT secret FROM community_identity")[0][0]).id
        self.server, self.url = server, self.url or server.url

    def stop(self):
        self.server = None
        self._running.close()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *failure):
        self.stop()

    def reply(self, q, near):
        parameters = {"q": q, "lat": near.lat, "lon": near.lon}
        return self.server.http.get("/api/v1/search", params=parameters).raise_for_status().json()

    def search(self, q, near):
        reply = self.reply(q, near)
        return Found([feature["properties"]["name"] for feature in reply["features"]], reply["partial"])

    def finds(self, name, near):
        """On a busy machine, a search may miss its deadline."""
        wait_until(lambda: name in self.search("cafe", near).names, 120)

    def rows(self, query, *parameters):
        """Far cheaper than a command, for waiting until something is so."""
        if url := self.installation.environment.get("HEREABOUTS_DATABASE_URL"):
            with psycopg.connect(url) as database:
                return database.execute(query.replace("?", "%s"), parameters).fetchall()
        with closing(sqlite3.connect(self.installation.data / "catalogue.sqlite", timeout=30)) as database:
            return database.execute(query, parameters).fetchall()

    def status(self):
        return json.loads(self.run("community", "--json").stdout)

    def peers_up(self):
        return {id for (id,) in self.rows("SELECT id FROM community_peer WHERE address != '' AND failures = 0")}

    def knows_covers(self):
        """Pairs of a node's id and that of the node which it mirrors, or ""."""
        query = "SELECT peer_id, value FROM community_entry WHERE key = ? AND length(value) > 0"
        found = self.rows(query, entries.key_of(tree.under(ROOT)))
        return {(id, part.of) for id, value in found for part in msgspec.json.decode(value, type=tree.Coverage).parts}

    def load_places(self, source, names, visibility, at=None):
        at = at or self.place
        rows = [f"{name},cafe,{at.lat + i / 1000:.4f},{at.lon}" for i, name in enumerate(names)]
        (path := self.folder / f"{source}.csv").write_text("\n".join(["name,category,lat,lon", *rows]))
        self.run("load", path, "--name", source, "--visibility", visibility)


class Network:
    """Each node shares "Cafe TOWN" and "Bakery TOWN" as the source "places". The others join through the first."""

    def __init__(self, folder, settings):
        """`settings` has a node's further settings by its town."""
        self.traffic = []
        self.nodes = [Node(town, folder / town, self.traffic, **settings.get(town, {})) for town in TOWNS]
        self.helsinki, self.monaco, self.vaduz, self.lisbon, self.hobart = self.nodes
        for node in self.nodes[1:]:
            node.installation.environment["HEREABOUTS_JOIN"] = self.helsinki.url

    def start(self):
        def start(node):
            node.load_places("places", [f"Cafe {node.name.title()}", f"Bakery {node.name.title()}"], "shared")
            if node is self.monaco:
                node.load_places("unshared", [f"Cafe {UNSHARED}"], "public")
            node.start()

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(start, self.nodes))
        self.settle()

    def settle(self):
        """Until each running node has every other up, and knows that it covers something."""
        running = [node for node in self.nodes if node.server]
        for node in running:
            others = {other.id for other in running} - {node.id}
            wait_until(lambda: others <= node.peers_up() and {(id, "") for id in others} <= node.knows_covers(), 180)  # noqa: B023

    @contextmanager
    def without(self, node):
        """Its process is stopped."""
        node.stop()
        try:
            yield
        finally:
            node.start()
            self.settle()

    @contextmanager
    def partition(self, *side):
        """Nothing passes between these nodes and the rest."""
        for node in self.nodes:
            node.proxy.cut_from = {other.id for other in self.nodes if (other in side) != (node in side)}
        try:
            yield
        finally:
            for node in self.nodes:
                node.proxy.cut_from = set()
            self.settle()

    @contextmanager
    def stalling(self, node):
        """It takes other nodes' requests, and never answers."""
        node.proxy.is_stalled = True
        try:
            yield
        finally:
            node.proxy.is_stalled = False
            node.proxy.released, released = threading.Event(), node.proxy.released
            released.set()
            self.settle()

    def close(self):
        with ThreadPoolExecutor(len(self.nodes)) as pool:
            list(pool.map(Node.stop, self.nodes))
        for node in self.nodes:
            node.proxy.close()


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """By file, except that the scenarios of the five nodes stay in one process."""
    from xdist.scheduler import LoadFileScheduling

    class Scheduling(LoadFileScheduling):
        def _split_scope(self, nodeid):
            return "five nodes" if "/five_nodes/" in nodeid else super()._split_scope(nodeid)

    return Scheduling(config, log)
