"""A site on loopback whose pages change. It has a feed, and takes webhooks."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random
from typing import Any

SUBJECTS = ("museum", "hiking", "wine", "castle", "concert", "market", "school", "bridge", "library", "football")
CHANGING_SHARE = 0.25
_FEED = '<rss version="2.0"><channel><title>News</title><item><title>No news</title></item></channel></rss>'
_SENTENCES = (
    "The {} in Vaduz drew {} visitors this week.",
    "People from Schaan say that the {} has cost {} francs.",
    "A report on the {} in Balzers runs to {} pages.",
    "Triesen plans to open its {} for {} days.",
)


class Neighbour(ThreadingHTTPServer):
    def __init__(self, pages: int) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.editions = f"http://127.0.0.1:{self.server_port}/", [0] * pages
        self.visits, self.feed_visits, self.delivered = 0, 0, set[int]()
        self._chance = Random(0)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def change(self) -> None:
        for number in self._chance.sample(range(len(self.editions)), int(CHANGING_SHARE * len(self.editions))):
            self.editions[number] += 1

    def page(self, number: int) -> str:
        chance = Random(f"{number} {self.editions[number]}")
        title = f"The {SUBJECTS[number % len(SUBJECTS)]}, part {number}"
        text = " ".join(chance.choice(_SENTENCES).format(chance.choice(SUBJECTS), chance.random()) for _ in range(60))
        children = range(5 * number + 1, min(5 * number + 6, len(self.editions)))
        links = "".join(f'<a href="/{child}.html">Part {child}</a>' for child in children)
        return f"<!DOCTYPE html><title>{title}</title><main><h1>{title}</h1><p>{text}</p></main><nav>{links}</nav>"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that was killed."""


class _Handler(BaseHTTPRequestHandler):
    server: Neighbour

    def do_GET(self) -> None:
        if self.path == "/feed.xml":
            self.server.feed_visits += 1
            return self._reply(200, _FEED, "application/rss+xml")
        self.server.visits += 1
        name = self.path.strip("/").removesuffix(".html") or "0"
        return self._reply(200, self.server.page(int(name))) if name.isdecimal() else self._reply(404)

    def do_POST(self) -> None:
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.delivered.update(alert["id"] for alert in message["alerts"])
        self._reply(200)

    def _reply(self, status: int, text: str = "", media_type: str = "text/html") -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body := text.encode())))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass
