"""From a feed's bytes to a `Document`."""

import gzip
import io
from typing import Any

from feedparser.encodings import convert_to_utf8

from server.common import lenient_json
from server.common.errors import Refusal
from server.sources.feeds.dialects import LIMITS, Dialect, dialect_of
from server.sources.feeds.items import Document
from server.sources.feeds.readers import calendars, cap, cap_json, incidents, json_feed, opml, programmes, syndication
from server.sources.formats import HEAD_BYTES, refusing_damage

_OF_TEXT = {
    "syndication": syndication.read,
    "cap": cap.read,
    "xmltv": programmes.read,
    "opml": opml.read,
    "ical": calendars.read,
}
_OF_JSON = {"json-feed": json_feed.read, "cap-json": cap_json.read, "incidents": incidents.read}


def read(body: bytes, url: str = "", encoding: str = "") -> Document:
    """`url` is where it came from, against which its links are resolved."""
    body = _unpacked(body)
    dialect, text = dialect_of(body[:HEAD_BYTES]), decoded(body, encoding)
    if dialect in _OF_TEXT:
        return _OF_TEXT[dialect](text, url)
    if not text.startswith(("{", "[")):
        raise Refusal(f"It is {'a web page' if dialect else 'something else' if text else 'empty'}, not a feed.")
    content = _json(text)
    return _OF_JSON[dialect or _by_its_list(content)](content, url)


def is_a_page(body: bytes) -> bool:
    return dialect_of(body[:HEAD_BYTES]) == "html"


def decoded(body: bytes, encoding: str = "") -> str:
    headers = {"content-type": f"application/xml; charset={encoding}"} if encoding else {}
    try:
        with_declaration: bytes = convert_to_utf8(headers, body, {})
    except ValueError as error:
        raise Refusal("The encoding that it declares is not one that can be read.") from error
    return with_declaration.decode(errors="replace").partition("?>")[2].lstrip("\ufeff \t\r\n")


def _unpacked(body: bytes) -> bytes:
    if body.startswith(b"\x1f\x8b"):
        with refusing_damage():
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(LIMITS.most_bytes + 1)
    if len(body) > LIMITS.most_bytes:
        raise Refusal(f"It is larger than a feed's limit of {LIMITS.most_bytes // 1_000_000} MB.")
    return body


def _json(text: str) -> Any:
    try:
        return lenient_json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refusal("Its JSON is damaged or cut short.") from error


def _by_its_list(content: Any) -> Dialect:
    """For a source that is known to be a feed, when its first bytes do not say so. It may just be empty."""
    keys = content if isinstance(content, dict) else ()
    if "features" in keys:
        return "incidents"
    if "items" in keys:
        return "json-feed"
    if "warnings" in keys:
        return "cap-json"
    raise Refusal("It is JSON, but not a feed.")
