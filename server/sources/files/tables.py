"""What every reader gives: tables whose rows are text by column name, with a geometry where the format has one."""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import shapely

CHUNK_ROWS = 5_000
_CONTROL = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\ufeff\ud800-\udfff]")
_SPACES = re.compile(r"[^\S\u3000]+")

Cells = dict[str, str]  # without the empty ones


class Row(NamedTuple):
    number: int
    cells: Cells
    geometry: shapely.Geometry | None = None
    fault: str = ""  # why it cannot be read


class Table(NamedTuple):
    name: str  # of the layer, the sheet or the file in an archive; empty if there can be only one
    rows: Iterator[Row]
    columns: tuple[str, ...] = ()  # where a header lists them
    unit: str = "feature"  # what a row's number counts
    has_geometry: bool = False
    crs: Any = None  # as the file states it
    must_state_crs: bool = False  # the format has a place for it, so degrees cannot be taken for WGS 84
    roles: Mapping[str, str] | None = None  # the columns' meanings, where the format fixes them
    length: int | None = None  # in rows, where the format tells it beforehand
    note: str = ""
    credit: tuple[str, str] | None = None  # a text and a link, where the format tells the publisher


def clean(text: str) -> str:
    """On one line, with accents composed, and without what cannot be seen."""
    if text.isascii() and text.isprintable():
        return text.strip()
    return _SPACES.sub(" ", _CONTROL.sub("", unicodedata.normalize("NFC", text))).strip()


def text_of(value: Any) -> str:
    """A typed value, as a CSV file of the same table would have it."""
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return "" if not math.isfinite(value) else str(int(value)) if value.is_integer() else repr(value)
    if isinstance(value, list | tuple):
        return ";".join(filter(None, map(text_of, value)))
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None or isinstance(value, bytes) else str(value)


def cells_of(fields: Mapping[str, Any], prefix: str = "") -> Cells:
    """A nested field gets a column such as "address.street"."""
    cells: Cells = {}
    for key, value in fields.items():
        if isinstance(value, dict) and "coordinates" not in value:
            cells |= cells_of(value, f"{prefix}{key}.")
        elif value is not None and (text := text_of(value)):
            cells[prefix + clean(key)] = text
    return cells


def distinct(names: Iterable[str]) -> tuple[str, ...]:
    """A header's names, with those that are missing or repeated made up."""
    seen, found = Counter[str](), []
    for position, name in enumerate(names, 1):
        seen[name] += 1
        found.append(f"column {position}" if not name else name if seen[name] == 1 else f"{name} ({seen[name]})")
    return tuple(found)
