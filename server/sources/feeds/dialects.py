"""Tells a feed's format from its first bytes."""

import re
from typing import Literal

from server.outbound.download import Limits

Dialect = Literal["syndication", "cap", "xmltv", "opml", "html", "ical", "json-feed", "cap-json", "incidents"]

LIMITS = Limits(most_bytes=32_000_000, silence=10, grace=15, slowest=500_000, resumes=False)

_BY_ROOT: dict[str, Dialect] = {
    "rss": "syndication",
    "feed": "syndication",
    "rdf": "syndication",
    "alert": "cap",
    "alerts": "cap",
    "edxldistribution": "cap",
    "tv": "xmltv",
    "opml": "opml",
    "html": "html",
    "head": "html",
}
_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<(?:[\w.-]{1,40}:)?([A-Za-z][\w.-]*)", re.S)
_SERVER_NOISE = frozenset({"br", "b"})  # with which PHP puts its warnings before a feed
_KEY = re.compile(r'"([^"\\]{1,64})"\s*:')
# Places have dates too, and kinds, so a list of incidents is known by having both of these.
_WHEN = re.compile(
    r"(event|origin|start|from|begin|incident|report(ed)?|firediscovery|issued?)(date|time|datetime|at)"
    r"|time|date|datetime|pubdate|published|onset|effective|start|starts|sent|created"
)
_HAPPENING = re.compile(
    r"mag|magnitude|severity|(alert|warning)(level|type)|headline|pubdate|hazard(type)?|event|event(type|name)"
    r"|incident(type|name|id|number|status|typecategory)?"
)


def dialect_of(head: bytes) -> Dialect | None:
    # Without its marks and zero bytes, the markup of any Unicode encoding reads as ASCII.
    text = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").decode("latin-1")
    if text[:15].upper().startswith(("BEGIN:VCALENDAR", "BEGIN:VEVENT")):
        return "ical"
    if text.startswith(("{", "[")):
        return _of_json(text)
    if not text.startswith("<"):
        return None
    if text[:14].lower() == "<!doctype html":
        return "html"
    root = root_of(text)
    name = root[1].lower() if root else ""
    if (name == "rdf" and not re.search(r"purl\.org/rss/1\.0|netscape\.com/rdf", text)) or (
        name == "alerts" and "emergency:cap" not in text
    ):
        return None
    return _BY_ROOT.get(name)


def root_of(text: str) -> re.Match[str] | None:
    return next((tag for tag in _TAG.finditer(text) if tag[1] and tag[1] not in _SERVER_NOISE), None)


def limits_for(head: bytes) -> Limits | None:
    """A download that turns out to be a feed is held to a feed's limits."""
    return LIMITS if dialect_of(head) else None


def json_keys_in(text: str) -> set[str]:
    """Of JSON that may be cut short."""
    return set(_KEY.findall(text))


def plain_key(key: str) -> str:
    return re.sub(r"[^a-z0-9]", "", key.lower())


def _of_json(text: str) -> Dialect | None:
    keys = set(map(plain_key, json_keys_in(text)))
    if "jsonfeed.org" in text and "version" in keys and not keys.isdisjoint({"items", "title"}):
        return "json-feed"
    is_an_empty_list = re.match(r'\{\s*"warnings"\s*:\s*\[\s*\]', text)
    if is_an_empty_list or "weather.gov/ontology" in text or ("sent" in keys and keys & {"msgtype", "messagetype"}):
        return "cap-json" if is_an_empty_list or keys & {"sent", "updated"} else None
    if "features" in keys:
        is_of_incidents = any(map(_WHEN.fullmatch, keys)) and any(map(_HAPPENING.fullmatch, keys))
        return "incidents" if is_of_incidents or {"metadata", "generated", "api"} <= keys else None
    return "json-feed" if "items" in keys and keys & {"contenthtml", "contenttext"} else None
