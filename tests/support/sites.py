"""A local web site whose pages a test writes, and a source that crawls it."""

import hashlib
import time
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from server.sources import defining, running
from tests.support.feeds import held_by
from tests.support.local_servers import LocalServer, QuietHandler


class Visit(NamedTuple):
    method: str
    target: str
    headers: dict
    values: dict  # of the query, or of what was posted
    time: float

    @property
    def path(self):
        return urlsplit(self.target).path


def page(title, *links, text="", head=""):
    """A link is an address, or an address with its text."""
    pairs = [each if isinstance(each, tuple) else (each, "link") for each in links]
    anchors = "".join(f'<a href="{url}">{label}</a> ' for url, label in pairs)
    main = f"<main><h1>{title}</h1><p>{text}</p></main>"
    return (
        f"<!DOCTYPE html><html><head><title>{title}</title>{head}</head><body>{main}<nav>{anchors}</nav></body></html>"
    )


class Site(LocalServer):
    """`pages` holds, by path, a body, or a status with headers and a body, or a function from a visit to either."""

    def __init__(self, pages=()):
        super().__init__(_Handler)
        self.pages, self.otherwise = dict(pages), (404, {}, "")
        self.answered = []  # each visit with its status

    def visits(self, *statuses):
        return [visit for visit, status in self.answered if not statuses or status in statuses]

    def paths(self, *statuses):
        """Without those that every run asks for."""
        return [each.path for each in self.visits(*statuses) if each.path not in ("/robots.txt", "/sitemap.xml")]


class _Handler(QuietHandler):
    def do_GET(self):
        posted = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        values = dict(parse_qsl(posted or urlsplit(self.path).query, keep_blank_values=True))
        visit = Visit(self.command, self.path, dict(self.headers), values, time.monotonic())
        reply = self.server.pages.get(visit.path, self.server.otherwise)
        reply = reply(visit) if callable(reply) else reply
        status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
        usual = {"Content-Type": "text/html; charset=utf-8" if isinstance(body, str) else "application/octet-stream"}
        body = body.encode() if isinstance(body, str) else body
        if status == 200:
            usual["ETag"] = f'"{hashlib.md5(body).hexdigest()}"'
            status, body = (304, b"") if self.headers["If-None-Match"] == usual["ETag"] else (200, body)
        self.server.answered.append((visit, status))
        self.send_response(status)
        for name, value in {**usual, "Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET


class Crawled:
    def __init__(self, site, path="/", name="site", **options):
        self.site, self.name = site, name
        self.source = defining.add(site.url + path, name, defining.Wishes("site", "public", options=options))

    def run(self, **how):
        self.site.answered.clear()
        try:
            return running.run(self.name, **how)
        finally:
            self.source.refresh_from_db()

    def run_if_due(self):
        self.site.answered.clear()
        while running.run_next_due():
            pass
        self.source.refresh_from_db()

    @property
    def pages(self):
        return {record.name: record for record in held_by(self.name, "page")}

    @property
    def titles(self):
        return sorted(record.name for record in held_by(self.name, "page"))
