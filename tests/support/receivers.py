"""A local stand-in for push services, webhooks and ntfy. It takes real requests."""

import base64
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import http_ece
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes

    def json(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    request_queue_size = 200

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received = []
        self.answers = {}  # by path: statuses to give in turn, before 200s
        self.released = threading.Event()  # /stalled answers once this is set
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def at(self, path):
        return [request for request in self.received if request.path == path]

    def __exit__(self, *failure):
        self.released.set()
        self.shutdown()
        super().__exit__(*failure)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append(Received(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        if self.path == "/stalled":
            self.server.released.wait(60)
        statuses = self.server.answers.get(self.path)
        self.send_response(statuses.pop(0) if statuses else 200)
        self.send_header("Location", "/redirected")
        self.end_headers()

    def log_message(self, *arguments):
        pass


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
