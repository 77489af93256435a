"""JSON Feed, with the `_geo` extension of GeoJSON's kind."""

from contextlib import suppress
from typing import Any

from server.common.errors import Refusal
from server.geo.location import Location
from server.sources.feeds.items import MALFORMED, Document, Item, digest
from server.sources.feeds.readers import shapes
from server.sources.feeds.readers.dates import instant
from server.sources.markup import one_line, plain_text, tidied, web_url


def read(content: Any, url: str) -> Document:
    if not isinstance(content, dict) or not isinstance(content.get("items"), list):
        raise Refusal("It has no list of items.")
    document = Document(
        title=one_line(_text(content, "title")),
        description=tidied(_text(content, "description")),
        site=web_url(_text(content, "home_page_url"), url),
        language=_text(content, "language"),
    )
    for number, entry in enumerate(content["items"], start=1):
        with document.reading(f"item {number}"):
            document.items.append(_item(entry, url or document.site))
    return document


def _item(entry: dict[str, Any], base: str) -> Item:
    title, link = one_line(_text(entry, "title")), web_url(_text(entry, "url") or _text(entry, "external_url"), base)
    text = plain_text(_text(entry, "content_html")) or tidied(_text(entry, "content_text") or _text(entry, "summary"))
    authors = [_text(each, "name") for each in _listed(entry, "authors") or _listed(entry, "author")]
    audio = [each for each in _listed(entry, "attachments") if _text(each, "mime_type").startswith("audio/")]
    return Item(
        id=_text(entry, "id") or link or digest(title or text),
        title=title,
        text=text,
        url=link,
        published=instant(entry.get("date_published")) or instant(entry.get("date_modified")),
        language=_text(entry, "language"),
        labels=tuple(one_line(str(tag)) for tag in _listed(entry, "tags")),
        tags={"author": one_line(", ".join(authors)), "recording": web_url(_text(audio[0], "url")) if audio else ""},
        locations=_locations(entry.get("_geo") or entry.get("_geojson")),
        has_recording=bool(audio),
    )


def _locations(stated: Any) -> tuple[Location, ...]:
    with suppress(*MALFORMED):
        return shapes.from_geojson(stated.get("geometry", stated))
    return ()


def _text(fields: Any, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    return str(value) if isinstance(value, str | int | float) else ""


def _listed(fields: dict[str, Any], key: str) -> list[Any]:
    value = fields.get(key)
    return value if isinstance(value, list) else [value] if value else []
