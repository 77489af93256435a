"""The `HEREABOUTS_*` variables, each declared once. docs/settings.md describes them."""

import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import platformdirs

from server.catalog.errors import Refusal

PREFIX = "HEREABOUTS_"


class Environment(NamedTuple):
    data: Path
    url: str
    map_style: str
    map_hosts: list[str]
    workers: int


def read_environment() -> Environment:
    return Environment(
        data=Path(_text("DATA") or platformdirs.user_data_dir("hereabouts")).expanduser().resolve(),
        url=_checked_url("URL", _text("URL")).rstrip("/"),
        map_style=_checked_url("MAP_STYLE", _text("MAP_STYLE")),
        map_hosts=[_checked_url("MAP_HOSTS", host) for host in _text("MAP_HOSTS").replace(",", " ").split()],
        workers=_count("WORKERS", default=min(os.cpu_count() or 1, 2)),
    )


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def _text(name: str) -> str:
    return os.environ.get(PREFIX + name, "").strip()


def _checked_url(name: str, url: str) -> str:
    if url and not (url.startswith(("http://", "https://")) and urlsplit(url).hostname):
        raise Refusal(f"{PREFIX}{name} must be a web address that starts with http:// or https://.")
    return url


def _count(name: str, default: int) -> int:
    text = _text(name) or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise Refusal(f"{PREFIX}{name} must be a whole number, 1 or more.")
    return int(text)
