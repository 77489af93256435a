"""What an OpenStreetMap file says of itself."""

import bz2
import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import osmium
from defusedxml.ElementTree import iterparse

from server.common.errors import Refusal
from server.geo.box import Box


def deleted_in_editor(path: Path) -> set[str]:
    """JOSM keeps a deleted object in its file, with a mark that libosmium does not read."""
    opener: Any = {".osm": open, ".bz2": bz2.open, ".gz": gzip.open}.get(path.suffix)
    if opener is None or not header_of(path).get("generator").startswith("JOSM"):
        return set()
    deleted = set()
    with opener(path, "rb") as file:
        for _, element in iterparse(file):
            if element.get("action") == "delete":
                deleted.add(f"{element.tag}/{element.get('id')}")
            element.clear()
    return deleted


def header_of(path: Path) -> osmium.io.Header:
    with osmium.io.Reader(path, osmium.osm.NOTHING) as reader:
        return reader.header()


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Around libosmium's reading."""
    try:
        yield
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise Refusal(f"It is damaged, cut short or not OpenStreetMap data ({error}).") from error


def stated_box(path: Path) -> Box | None:
    with refusing_damage():
        box = header_of(path).box()
    return Box(box.bottom_left.lon, box.bottom_left.lat, box.top_right.lon, box.top_right.lat) if box.valid() else None
