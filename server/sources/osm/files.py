"""Which files are OpenStreetMap files."""

import bz2
import gzip
import re
from pathlib import Path
from typing import Any

import osmium
from defusedxml.ElementTree import iterparse

from server.common.errors import Refusal

# Endings as people name their files, and the format that libosmium reads each as.
FORMATS = {
    ".pbf": "osm.pbf",
    ".osm": "osm",
    ".xml": "osm",
    ".bz2": "osm.bz2",
    ".gz": "osm.gz",
    ".o5m": "o5m",
    ".opl": "opl",
}
_ENDINGS = re.compile(r"(\.(osm|xml|pbf|bz2|gz|o5m|opl))+$", re.IGNORECASE)
_COPY_NUMBER = re.compile(r" ?\(\d+\)")  # what a browser adds to a second download


def format_of(path: Path) -> str:
    if not path.is_file():
        raise Refusal(f"{path} is a folder, not a file." if path.is_dir() else f"There is no file {path}.")
    if path.suffix.lower() not in FORMATS:
        raise Refusal(f"{path.name} is not named like an OpenStreetMap file: .osm.pbf, .osm, .osm.bz2 or .osm.gz.")
    if path.stat().st_size == 0:
        raise Refusal(f"{path.name} is empty.")
    return FORMATS[path.suffix.lower()]


def name_of(path: Path) -> str:
    return _ENDINGS.sub("", _COPY_NUMBER.sub("", path.name))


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
