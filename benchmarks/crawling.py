"""Crawls the Linux kernel's manual, served on loopback, and then crawls it again."""

import os
import re
import sys
import tempfile
import threading
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from unittest.mock import patch

import httpx

from benchmarks.figures import Figure
from benchmarks.running import run, serving

MANUAL = Path("/usr/share/doc/linux-doc-6.1/html")
QUERIES = {"memory barriers": "memory-barriers", "coding style": "coding-style", "ext4 journal": "ext4"}


def crawling(folder: Path) -> Iterator[Figure]:
    if not MANUAL.is_dir():
        sys.exit("This benchmark needs Debian's linux-doc-6.1.")
    downloaded: set[Path] = set()

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
            if code == 200:
                path = Path(self.translate_path(self.path))
                downloaded.add(path / "index.html" if path.is_dir() else path)

        def log_message(self, format: str, *arguments: Any) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(MANUAL)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with server, tempfile.TemporaryDirectory(dir=folder) as name, patch.dict(os.environ, HEREABOUTS_CRAWL_DELAY="0"):
        data, linked = Path(name), _linked_pages()
        run(
            data,
            "source",
            "add",
            f"http://127.0.0.1:{server.server_port}/",
            "--type=site",
            "--name=manual",
            "--visibility=public",
        )
        first = run(data, "source", "run", "manual")
        yield Figure("Pages that links lead to", len(linked), "pages")
        yield Figure("Of these, not fetched", len(linked - downloaded), "pages", 0)
        yield Figure("First crawl, until searchable", len(linked & downloaded) / first.seconds, "pages/s", at_least=15)
        yield Figure("Peak memory of its two processes", first.megabytes, "MB")
        downloaded.clear()
        yield Figure("Second crawl", run(data, "source", "run", "manual").seconds, "s")
        yield Figure("Downloaded again", len(downloaded), "pages", 0)
        server.shutdown()
        with serving(data, "--no-demo") as address:
            yield Figure("Sample queries without their page in the first five", _unanswered(address), "", 0)


def _linked_pages() -> set[Path]:
    """Found from the files, apart from the crawler."""
    found, waiting = {MANUAL / "index.html"}, [MANUAL / "index.html"]
    while waiting:
        page = waiting.pop()
        targets = set(re.findall(r'<a [^>]*?href="([^":#?]+\.html)[#"]', page.read_text()))
        new = {
            path
            for each in targets
            if (path := Path(os.path.normpath(page.parent / each))) not in found and path.is_file()
        }
        found |= new
        waiting += new
    return found


def _unanswered(address: str) -> int:
    def first_five(q: str) -> str:
        reply = httpx.get(f"{address}api/v1/search", params={"q": q, "limit": 5}, trust_env=False)
        return " ".join(each["properties"]["url"] or "" for each in reply.json()["features"])

    return sum(part not in first_five(q) for q, part in QUERIES.items())
