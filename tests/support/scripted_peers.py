"""A node whose every word a test decides. It has a key of its own and a real address on loopback."""

import os
import time
from typing import NamedTuple

import httpx
import msgspec
from django.test import Client

from server.community import identity, messages
from server.community.directory import entries, tree
from server.community.directory.holding import FIND, STORE, Found, Store, Stored
from server.community.messages import HELLO, PATH, Nothing, Sender
from server.community.signing import Key
from tests.support.local_servers import LocalServer, QuietHandler


class Sent(NamedTuple):
    """A reply exactly as it is to be sent."""

    body: bytes = b""
    status: int = 200
    headers: dict = {}


class Heard(NamedTuple):
    kind: str
    signer: str
    request: object
    signed: bytes


class LoopbackServer(LocalServer):
    """Gives each POST to `reply_to`, which returns a Sent, or None to hang up."""

    def __init__(self):
        super().__init__(_Handler)
        self.is_closed = False

    def close(self):
        self.is_closed = True
        super().close()


class _Handler(QuietHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        sent = None if self.server.is_closed else self.server.reply_to(self.path, self.headers, body)
        if sent is None:
            self.close_connection = True
            return
        self.send_response(sent.status)
        for name, value in {"Content-Length": len(sent.body), **sent.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(sent.body)


class ScriptedPeer(LoopbackServer):
    """A `node` is one of `tests.support.nodes`, or None for the one in this process."""

    def __init__(self, name="Scripted"):
        super().__init__()
        self.key = Key(os.urandom(32))
        self.id, self.sender = self.key.id, Sender(self.url, name)
        self.heard = []
        # By kind: a function from the request to the reply, or to a Sent.
        self.answers = {HELLO: lambda _: Nothing(), FIND: lambda _: Found(), STORE: lambda _: Stored()}
        self.stalls = set()  # the kinds that it never answers
        self.tamper = lambda signed_reply: signed_reply

    def reply_to(self, path, headers, body):
        kind = next((kind for kind in self.answers if path == PATH + kind.name), None)
        if kind is None:
            return Sent(status=422)
        received = messages.open_request(self.id, kind, body)
        request = messages.decoded(received.body, kind.request)
        self.heard.append(Heard(kind.name, received.signer, request, body))
        if kind in self.stalls:
            self.released.wait(120)
            return None
        reply = self.answers[kind](request)
        if isinstance(reply, Sent):
            return reply
        return Sent(self.tamper(messages.reply(self.key, self.sender, body, reply)))

    def requests(self, kind):
        return [heard.request for heard in self.heard if heard.kind == kind.name]

    def signed(self, kind, request, node=None):
        return messages.request(self.key, self.sender, node.id if node else identity.own().id, kind, request)

    def post(self, kind, signed, node=None, ip="127.0.0.1"):
        """Gives the HTTP response."""
        if node:
            return httpx.post(node.url + PATH + kind.name, content=signed, trust_env=False, timeout=60, verify=False)
        client = Client(headers={"host": "localhost"}, REMOTE_ADDR=ip)
        return client.post(PATH + kind.name, signed, "application/octet-stream")

    def ask(self, kind, request, node=None):
        response = self.post(kind, signed := self.signed(kind, request, node), node)
        assert response.status_code == 200, response.content
        return messages.decoded(messages.open_reply(signed, response.content).body, kind.reply)

    def entry(self, topic, value, issued=None):
        encoded = b"" if value is None else msgspec.json.encode(value)
        return entries.sign(self.key, entries.key_of(topic), issued or time.time(), encoded)

    def publish(self, topic, value, node=None):
        """Returns once the node has it. A real node first verifies this peer's address."""
        deadline = time.monotonic() + 60
        while self.ask(STORE, Store(self.entry(topic, value)), node).later:
            assert node and time.monotonic() < deadline, "its address was not verified"
            time.sleep(0.2)

    def cover(self, cells=(), mirrors=None, node=None):
        """`mirrors` has cells by the id of their origin."""
        for topic, value in tree.filed({"": cells, **(mirrors or {})}).items():
            self.publish(topic, value, node)
