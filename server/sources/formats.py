"""Tells a file's format from its first bytes. An address often has no ending, and an ending is often wrong."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from server.common.errors import Refusal

HEAD_BYTES = 65_536
OSM = frozenset({"osm.pbf", "osm", "osm.bz2", "osm.gz", "o5m", "opl"})
DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, gzip.BadGzipFile)

_MAGIC = {
    b"PK\x03\x04": "zip",
    b"PK\x05\x06": "zip",
    b"\x1f\x8b": "gz",
    **{b"BZh%d" % level: "bz2" for level in range(1, 10)},
    b"PAR1": "parquet",
    b"SQLite format 3": "gpkg",
    b"\x00\x00\x27\x0a": "shp",
    b"fgb\x03": "fgb",
    b"\xd0\xcf\x11\xe0": "sheet",
    b"\xff\xe0\x04o5m2": "o5m",
    b"%PDF": "pdf",
}
_SHEET_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_BY_ROOT = {"osmchange": "osm", "featurecollection": "gml"}
_XML_ROOT = re.compile(
    rb"(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>)*+<(?:[\w.-]+:)?([\w.-]+)", re.S | re.I
)
# With a comment or a Markdown fence before it, it is faulty JSON rather than a table.
_JSON = re.compile(rb'(?:[\s\x1e]+|(?://|```)[^\r\n]*|/\*.*?\*/)*+(\{\s*["}]|\[\s*[{\]])', re.S)
_OPL = re.compile(rb"[nwr]-?\d+ [vdcTxN]")


def format_of(path: Path) -> str:
    """A word such as "gpkg", "sheet", "json" or "text". For XML it is the root element, as in "kml" and "rss"."""
    with path.open("rb") as file:
        found = format_of_head(file.read(HEAD_BYTES))
    with refusing_damage():
        if found == "zip":
            with zipfile.ZipFile(path) as archive:
                return "zip" if _SHEET_MEMBERS.isdisjoint(archive.namelist()) else "sheet"
        if found in ("gz", "bz2"):
            with decompressed(path, found) as inner:
                return f"osm.{found}" if format_of_head(inner.read(HEAD_BYTES)) == "osm" else found
    return found


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Around the reading of an archive."""
    try:
        yield
    except (*DAMAGE, OSError) as error:
        if isinstance(error, OSError) and error.errno:  # the disk's own. bz2 reports damage as one without a number
            raise
        raise Refusal("It is an archive that is damaged or cut short.") from error


def decompressed(file: Path | IO[bytes], compression: str) -> IO[bytes]:
    return gzip.open(file) if compression == "gz" else bz2.open(file)  # type: ignore[return-value]


def format_of_head(head: bytes) -> str:
    if found := next((name for magic, name in _MAGIC.items() if head.startswith(magic)), None):
        return found
    if b"OSMHeader" in head[:32]:
        return "osm.pbf"
    # Without its marks and zero bytes, the markup of any Unicode encoding reads as ASCII.
    text = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    if root := _XML_ROOT.match(text):
        name = root[1].decode().lower()
        return _BY_ROOT.get(name, name if name in ("osm", "kml", "gpx", "html", "rss", "feed", "rdf") else "xml")
    if _JSON.match(text):
        return "json"
    return "opl" if _OPL.match(text) else "text" if text.strip() else "empty"
