"""Tracks as GPX and GeoJSON files."""

import codecs
import io
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.sax.saxutils import escape

import msgspec
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from server.common.batches import batches
from server.common.errors import Refusal
from server.common.times import iso
from server.common.xml import legal
from server.tracking.fixes import Fix, Unusable
from server.tracking.protocols.messages import mapping, position_of

# GPX elements, in a point or in its extensions, and the fields they become.
GPX_FIELDS = {"time": "time", "ele": "altitude", "speed": "speed", "course": "course", "sat": "satellites"}
NEW_SEGMENT_AFTER_SECONDS = 1_800
_CHUNK = 1_000


def read(content: bytes) -> Iterator[Any]:
    """Drafts from a GPX file, or from GeoJSON points with a `time`."""
    content = content.removeprefix(codecs.BOM_UTF8).lstrip()
    return _read_geojson(content) if content.startswith(b"{") else _read_gpx(content)


def _read_gpx(content: bytes) -> Iterator[Any]:
    name = ""
    try:
        for _, element in iterparse(io.BytesIO(content)):
            name = element.tag.rpartition("}")[2]
            if name == "trkpt":
                texts = {child.tag.rpartition("}")[2]: child.text for child in element.iter()}
                fields = {field: texts[tag] for tag, field in GPX_FIELDS.items() if tag in texts}
                yield {"lat": element.get("lat"), "lon": element.get("lon"), **fields}
                element.clear()
            elif name in ("wpt", "rtept"):
                yield Unusable("a waypoint or route point, not part of a recorded track")
    except (ParseError, DefusedXmlException, LookupError, ValueError) as error:
        raise Refusal(f"Nothing was imported: the file is not readable GPX ({error}).") from error
    if name != "gpx":
        raise Refusal("Nothing was imported: the file is XML, but not GPX.")


class _Collection(msgspec.Struct):
    features: list[msgspec.Raw]  # parsed one at a time, as together they would take several times the file's size


def _read_geojson(content: bytes) -> Iterator[Any]:
    try:
        for text in msgspec.json.decode(content, type=_Collection).features:
            feature = mapping(msgspec.json.decode(text))
            yield {**mapping(feature.get("properties")), **position_of(feature)}
    except msgspec.ValidationError as error:
        raise Refusal(f"Nothing was imported: the file is not a GeoJSON FeatureCollection ({error}).") from error
    except (ValueError, RecursionError) as error:
        raise Refusal(f"Nothing was imported: the file is not readable GeoJSON ({error}).") from error


def write_gpx(name: str, fixes: Iterable[Fix]) -> Iterator[str]:
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<gpx version="1.1" creator="Hereabouts" xmlns="http://www.topografix.com/GPX/1/1">\n'
        f"<trk><name>{escape(legal(name))}</name><trkseg>\n"
    )
    yield from map("".join, batches(_gpx_points(fixes), _CHUNK))
    yield "</trkseg></trk>\n</gpx>\n"


def _gpx_points(fixes: Iterable[Fix]) -> Iterator[str]:
    last = None
    for fix in fixes:
        if last is not None and fix.time - last > NEW_SEGMENT_AFTER_SECONDS:
            yield "</trkseg><trkseg>\n"
        last, altitude = fix.time, fix.as_json().get("altitude")
        elevation = "" if altitude is None else f"<ele>{altitude:.2f}</ele>"
        position = f'lat="{_decimal(fix.lat)}" lon="{_decimal(fix.lon)}"'
        yield f"<trkpt {position}>{elevation}<time>{iso(fix.time)}</time></trkpt>\n"


def _decimal(degrees: float) -> str:
    """Every digit, so that importing an export adds nothing, but no exponent, which GPX forbids."""
    text = repr(degrees)
    return f"{degrees:.20f}" if "e" in text else text


def write_geojson(fixes: Iterable[Fix]) -> Iterator[str]:
    yield '{"type":"FeatureCollection","features":[\n'
    for number, batch in enumerate(batches(map(_feature, fixes), _CHUNK)):
        yield (",\n" if number else "") + ",\n".join(batch)
    yield "\n]}\n"


def _feature(fix: Fix) -> str:
    properties = fix.as_json()
    geometry = {"type": "Point", "coordinates": [properties.pop("lon"), properties.pop("lat")]}
    return msgspec.json.encode({"type": "Feature", "geometry": geometry, "properties": properties}).decode()
