"""Reads JSON that is not GeoJSON: a list of objects, bare or under some key, or one object a line."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from server.common.errors import Refusal
from server.common.lenient_json import loads
from server.sources.files.tables import Row, Table, cells_of
from server.sources.formats import HEAD_BYTES
from server.sources.options import Options

MOST_BYTES = 100_000_000  # it is read whole
_GEOGRAPHIC = re.compile(
    rb'"type"\s*:\s*"(FeatureCollection|Topology)"|"features"\s*:|^[\s\x1e]*\{\s*"type"\s*:\s*"Feature"'
    rb'|^[\s\x1e]*\{[^\[]*"geometry"\s*:'
)


def is_geographic(path: Path) -> bool:
    """GeoJSON, or its kin from Esri and TopoJSON."""
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES).removeprefix(b"\xef\xbb\xbf")
    # GDAL cannot say what is wrong with a comment or a fence before it.
    return bool(_GEOGRAPHIC.search(head)) and not head.lstrip().startswith((b"/", b"`"))


def read(path: Path, name: str, options: Options) -> Iterator[Table]:
    if path.stat().st_size > MOST_BYTES:
        raise Refusal(f"JSON other than GeoJSON can be at most {MOST_BYTES // 10**6} MB.")
    objects = _longest_list(_document(path.read_bytes()))
    if objects is None:
        raise Refusal("It is JSON, but neither GeoJSON nor a list of objects.")
    rows = (Row(number, cells_of(_flat(each))) for number, each in enumerate(objects, 1) if isinstance(each, dict))
    yield Table(name, rows, unit="object")


def _document(data: bytes) -> Any:
    try:
        is_one_a_line = re.match(rb"(\xef\xbb\xbf)?\s*\{[^\r\n]*\}\s*[\r\n]\s*\{", data)
        return [loads(line) for line in data.splitlines() if line.strip()] if is_one_a_line else loads(data)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"It is not valid JSON ({error}).") from error


def _longest_list(value: Any) -> list[Any] | None:
    """A list that is empty counts only at the top: under a key, it is as likely a list of errors."""
    if isinstance(value, list):
        return value if not value or isinstance(value[0], dict) else None
    inner = filter(None, map(_longest_list, value.values())) if isinstance(value, dict) else ()
    return max(inner, key=len, default=None)


def _flat(item: dict[str, Any]) -> dict[str, Any]:
    """A GeoJSON feature in a bare list."""
    properties = item.get("properties")
    return {**item, "type": None, "properties": None, **properties} if isinstance(properties, dict) else item
