"""A local stand-in for the servers that publish data. It honours conditions and ranges, and misbehaves on request."""

import hashlib
import json
from typing import NamedTuple

from tests.support.local_servers import LocalServer, QuietHandler


class Asked(NamedTuple):
    path: str
    headers: dict
    status: int


class Publisher(LocalServer):
    def __init__(self):
        super().__init__(_Handler)
        self.files = {}  # by path: bytes, or a status with its headers, or a function that is given the handler
        self.cuts = {}  # by path: after how many bytes each reply in turn breaks off
        self.with_etags = self.honours_if_range = True
        self.asked = []

    def put(self, path, content):
        content = json.dumps(content) if isinstance(content, dict | list) else content
        self.files[path] = content.encode() if isinstance(content, str) else content
        return self.url + path

    def statuses(self, path):
        return [each.status for each in self.asked if each.path == path]


class _Handler(QuietHandler):
    def do_GET(self):
        self.route = self.path.partition("?")[0]
        content = self.server.files.get(self.route, (404, {}))
        if callable(content):
            return content(self)
        if isinstance(content, tuple):
            return self.answer(*content)
        etag = f'"{hashlib.md5(content).hexdigest()}"'
        headers = {"ETag": etag} if self.server.with_etags else {}
        if headers and self.headers["If-None-Match"] == etag:
            return self.answer(304, headers)
        if self.headers["Range"] and (self.headers["If-Range"] == etag or not self.server.honours_if_range):
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
            return self.answer(206, headers, content[start:])
        return self.answer(200, headers, content)

    def answer(self, status, headers, body=b""):
        self.server.asked.append(Asked(self.route, {**self.headers, "target": self.path}, status))
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        cuts = self.server.cuts.get(self.route)
        self.wfile.write(body[: cuts.pop(0)] if cuts else body)
