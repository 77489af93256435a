"""A local stand-in for push services, webhooks and ntfy. It takes real requests."""

import base64
import json
import os
from typing import NamedTuple

import http_ece
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.local_servers import LocalServer, QuietHandler


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes

    def json(self):
        return json.loads(self.body)


class Receiver(LocalServer):
    """/stalled answers once `released` is set."""

    def __init__(self):
        super().__init__(_Handler)
        self.received = []
        self.answers = {}  # by path: statuses to give in turn, before 200s

    def at(self, path):
        return [request for request in self.received if request.path == path]


class _Handler(QuietHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append(Received(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        if self.path == "/stalled":
            self.server.released.wait(60)
        statuses = self.server.answers.get(self.path)
        self.send_response(statuses.pop(0) if statuses else 200)
        self.send_header("Location", "/redirected")
        self.end_headers()


def unpadded(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class BrowserKeys:
    """What a browser holds for one push subscription."""

    def __init__(self):
        self._key, self._auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        point = self._key.public_key().public_bytes(
            serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
        )
        self.public = {"p256dh": unpadded(point), "auth": unpadded(self._auth)}

    def decrypt(self, body):
        return json.loads(http_ece.decrypt(body, private_key=self._key, auth_secret=self._auth, version="aes128gcm"))
