"""A row's values as text."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from server.sources.database.picking import Picked
from server.sources.database.secrets import is_secret_column, is_secret_value
from server.sources.files.tables import Cells, clean, text_of
from server.sources.markup import plain_text

# "a < b" and "<unknown>" are not HTML.
_MARKUP = re.compile(r"</[a-z]\w*>|<(?:br|hr|p|img)\b[^<>]*>|&(?:[a-z]{2,8}|#\d{2,6}|#x[0-9a-f]{2,5});", re.IGNORECASE)
_DEEPEST = 10


def cells_of(values: Mapping[str, Any], picked: Picked) -> Cells:
    """A field of a JSON column gets a column of its own, such as "details.colour"."""
    cells: Cells = {}
    for column in picked.columns:
        for name, text in _texts(column, _parsed(values[column]), 0):
            is_named = name == column and column in picked.named
            if text and (is_named or not is_secret_value(text)):
                cells[name] = f"{cells[name]}; {text}" if name in cells else text
    return cells


def _parsed(value: Any) -> Any:
    """SQLite keeps JSON as text."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _texts(name: str, value: Any, depth: int) -> Iterator[tuple[str, str]]:
    if depth > _DEEPEST:
        return
    if isinstance(value, str):
        yield name, clean(plain_text(value) if _MARKUP.search(value) else value)
    elif isinstance(value, dict) and value.keys() >= {"type", "coordinates"}:
        yield name, text_of({"type": value["type"], "coordinates": value["coordinates"]})
    elif isinstance(value, dict):
        for key, inner in value.items():
            if not is_secret_column(key):
                yield from _texts(f"{name}.{clean(key)}", inner, depth + 1)
    elif isinstance(value, list):
        for inner in value:
            yield from _texts(name, inner, depth + 1)
    else:
        yield name, text_of(value)
