"""The JSON forms of the Common Alerting Protocol. Each warning is put back into XML, so that one reader serves."""

import re
from contextlib import suppress
from typing import Any

from server.common.errors import Refusal
from server.common.xml import node
from server.geo.tidying import from_wkt
from server.sources.feeds.items import MALFORMED, Area, Document, Message
from server.sources.feeds.readers import shapes
from server.sources.feeds.readers.cap import message_in
from server.sources.markup import Element, one_line


def read(content: Any, url: str) -> Document:
    whole = content if isinstance(content, dict) else {"warnings": content}
    listed = next((whole[key] for key in ("warnings", "features", "@graph", "alerts") if key in whole), None)
    if not isinstance(listed, list) and whole.keys().isdisjoint({"sent", "alert", "properties"}):
        raise Refusal("It has no list of warnings.")
    document = Document(one_line(str(whole.get("title") or "")), type="warnings", is_live=isinstance(listed, list))
    for number, each in enumerate(listed if isinstance(listed, list) else [whole], start=1):
        with document.reading(f"warning {number}"):
            alert = each.get("alert") or each.get("properties") or each
            is_flat = "info" not in alert and "identifier" not in alert
            document.messages.append(
                _flat(alert, each.get("geometry")) if is_flat else message_in(_xml("alert", alert))
            )
    return document


def _flat(alert: dict[str, Any], geometry: Any) -> Message:
    """The US weather service has one block and one area, and merges their fields with the message's."""
    references = " ".join(each["identifier"] for each in alert.get("references") or ())
    info = {**alert, "responseType": alert.get("response")}
    fields = {**alert, "identifier": alert.get("id"), "references": references, "info": info}
    message = message_in(_xml("alert", fields), alert.get("@id") or "")
    codes = [(scheme, str(code)) for scheme, listed in (alert.get("geocode") or {}).items() for code in listed]
    area = Area(one_line(alert.get("areaDesc") or ""), codes=tuple(sorted(codes)))
    with suppress(*MALFORMED):
        stated = shapes.located(from_wkt(geometry)) if isinstance(geometry, str) else None
        area = area._replace(shapes=stated or shapes.from_geojson(geometry))
    (block,) = message.blocks
    return message._replace(blocks=(block._replace(areas=(area,), tags={**block.tags, "area": area.name}),))


def _xml(name: str, value: Any) -> Element:
    if not isinstance(value, dict):
        return node(name, "" if value is None else str(value))
    fields = [(key, each) for key, held in value.items() for each in (held if isinstance(held, list) else [held])]
    return node(name, *(_xml(key, each) for key, each in fields if re.fullmatch(r"\w+", key)))
