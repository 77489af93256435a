"""GeoJSON whose features are things that happen: earthquakes, fires, closures."""

import re
from contextlib import suppress
from typing import Any

from server.catalog.records import Severity
from server.common.errors import Refusal
from server.geo.box import Box
from server.geo.location import Location
from server.sources.feeds.dialects import plain_key
from server.sources.feeds.items import MALFORMED, Document, Item, digest
from server.sources.feeds.readers import shapes
from server.sources.feeds.readers.cap import severity_called
from server.sources.feeds.readers.dates import instant
from server.sources.markup import one_line, plain_text, web_url

LONGEST_TAG = 200
_KEYS = {
    "id": "guid id publicid eventid incidentid incidentnumber irwinid identifier uuid unid globalid",
    "title": "title headline name incidentname eventname sourcetitle",
    "kind": "event eventtype incidenttype hazard hazardtype type category category1",
    "place": "place locality location locationname flynnregion region area",
    "text": "description summary details text message body",
    "url": "url link web weblink website",
    "starts": "time origintime eventtime onset start starts starttime startdate startdatetime fromdate begindate"
    " effective firediscoverydatetime incidentdate eventdate datetime date reported reporteddate created",
    "ends": "ends end endtime enddate enddatetime expires expiry validto",
    "published": "pubdate published sent issued issuedate",
    "level": "severity alertlevel warninglevel alert level category",
    "magnitude": "mag magnitude",
}
# The colours of the USGS, GDACS and MeteoAlarm, and the levels of the Australian Warning System.
_LEVELS: dict[str, Severity] = {
    "green": "minor",
    "yellow": "moderate",
    "orange": "severe",
    "amber": "severe",
    "red": "extreme",
    "advice": "minor",
    "watch and act": "severe",
    "emergency warning": "extreme",
    "major": "severe",
}
_MONTH_FIRST = Box(-180, 18, -60, 72)  # North America
_STATED_TYPE = re.compile(r"^TYPE: *(.+)$", re.M | re.I)


def read(content: Any, url: str) -> Document:
    if not isinstance(content, dict) or not isinstance(content.get("features"), list):
        raise Refusal("It has no list of features.")
    about = content["metadata"] if isinstance(content.get("metadata"), dict) else content
    document = Document(one_line(str(about.get("title") or about.get("name") or "")), type="warnings", is_live=True)
    for number, feature in enumerate(content["features"], start=1):
        with document.reading(f"feature {number}"):
            document.items.append(_item(feature, document))
    return document


def _item(feature: dict[str, Any], document: Document) -> Item:
    stated = {key: str(value) for key, value in feature["properties"].items() if isinstance(value, str | int | float)}
    by_key = {plain_key(key): value for key, value in stated.items() if value.strip()}
    every = {role: [by_key[key] for key in keys.split() if key in by_key] for role, keys in _KEYS.items()}
    field = {role: next(iter(values), "") for role, values in every.items()}
    text, magnitude = plain_text(field["text"]), field["magnitude"] and f"M {field['magnitude'][:4]}"
    kind = next(iter(_STATED_TYPE.findall(text)), field["kind"]) or ("earthquake" if magnitude else "")
    title = one_line(field["title"] or " - ".join(filter(None, (magnitude or kind, field["place"]))))
    locations: tuple[Location, ...] = ()
    with suppress(*MALFORMED):
        locations = shapes.from_geojson(feature.get("geometry"))
    if feature.get("geometry") and not locations:
        document.notes.append(f"Coordinates that make no sense were left out of “{title[:60]}”.")
    day_first = not (locations and _MONTH_FIRST.contains(locations[0].point))
    starts, ends, published = (
        next(filter(None, (instant(each, day_first=day_first) for each in every[role])), None)
        for role in ("starts", "ends", "published")
    )
    levels = (severity_called(each) or _LEVELS.get(each.lower(), "") for each in every["level"])
    return Item(
        # A feature's own id is often only its row number.
        id=field["id"] or str(feature.get("id") or "") or digest(title, starts),
        title=title,
        text=text or one_line(kind).capitalize(),
        url=web_url(field["url"]),
        published=published or starts,
        labels=(one_line(kind),),
        tags={one_line(key): one_line(value) for key, value in stated.items() if len(value) <= LONGEST_TAG},
        locations=locations,
        is_event=True,
        starts=starts,
        ends=ends,
        venue=one_line(field["place"]),
        severity=next(filter(None, levels), ""),
    )
