"""What an OpenStreetMap file says of itself."""

import bz2
import gzip
from pathlib import Path
from typing import Any

import osmium
from defusedxml.ElementTree import iterparse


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
