"""RSS, Atom and RDF. feedparser reads their text, and the element tree gives what it drops: shapes and warnings."""

import io
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

import feedparser
from lxml import etree

from server.common.errors import Refusal
from server.sources.feeds.items import MALFORMED, Document, Item, Link, Unfit, check_count, digest
from server.sources.feeds.readers import cap, georss
from server.sources.feeds.readers.dates import EARLIEST_YEAR, LATEST_YEAR, instant, written_date
from server.sources.markup import (
    Element,
    Xml,
    child_text,
    children,
    descendants,
    name_of,
    one_line,
    parse_xml,
    plain_text,
    tidied,
    web_url,
)

# feedparser raises over some shapes, which would lose the whole feed. It passes over these under another name.
_GEO_PREFIX = re.compile(r"(</?|xmlns:)(?=(?:georss|gml)\b)")
_GEO_NAMESPACE = re.compile(r"""(?<=["'])(?=http://www\.(?:georss\.org/georss|opengis\.net/gml))""", re.I)
_SAYS_IT_IS_AN_INDEX = re.compile(r"\bCAP\b|Common Alerting Protocol")
_LEADS_TO_A_WARNING = re.compile(r"\.cap$|(^|[/_.-])(cap|alerts?|warnings?)[/_.-].*xml$", re.I)
_HAS_MARKUP = re.compile(r"</\w+>|<br ?/?>|&(#\d+|\w+);")


def read(text: str, url: str) -> Document:
    xml = parse_xml(text)
    elements = list(descendants(xml.root, "entry" if name_of(xml.root) == "feed" else "item"))
    check_count(len(elements))
    parsed = _parsed(xml)
    feed, channel = parsed.feed, next(iter(children(xml.root, "channel")), xml.root)
    document = Document(
        title=one_line(_text(feed.get("title_detail"))),
        description=_text(feed.get("subtitle_detail")),
        site=web_url(feed.get("link", ""), url),
        language=feed.get("language") or "",
        generator=feed.get("generator", ""),
        locations=georss.locations_in(channel)[0],
        is_whole=xml.is_whole,
        rest_seconds=60 * int(minutes) if re.fullmatch("[0-9]{1,6}", minutes := feed.get("ttl", "")) else 0,
    )
    is_an_index = any("emergency:cap" in name for name in xml.root.nsmap.values()) or bool(
        _SAYS_IT_IS_AN_INDEX.search(f"{document.title} {document.description}")
    )
    for number, (entry, element) in enumerate(_paired(parsed.entries, elements), start=1):
        with document.reading(entry.get("id") or f"item {number}"):
            _add(document, _item(entry, element, url or document.site), entry, element, is_an_index)
    if document.messages or (is_an_index and (document.links or not parsed.entries)):
        document.type, document.is_live = "warnings", True
    return document


def _parsed(xml: Xml) -> Any:
    """A stray end tag can make feedparser raise. It is then given the tree that the other parser has recovered."""
    with suppress(*MALFORMED):
        return _by_feedparser(xml.text)
    try:
        return _by_feedparser(etree.tostring(xml.root, encoding="unicode"))
    except MALFORMED as error:
        raise Refusal("Its markup is too broken to be read.") from error


def _by_feedparser(text: str) -> Any:
    return feedparser.parse(
        io.BytesIO(_GEO_NAMESPACE.sub("unread:", _GEO_PREFIX.sub(r"\1unread", text)).encode()),
        response_headers={"content-type": "application/xml; charset=utf-8"},
        sanitize_html=False,
        resolve_relative_uris=False,
    )


def _paired(entries: list[Any], elements: list[Element]) -> list[tuple[Any, Element | None]]:
    """In a broken document the two parsers may not find the same number of items."""
    if len(entries) == len(elements):
        return list(zip(entries, elements, strict=True))
    by_key = {child_text(each, name): each for name in ("title", "link", "guid", "id") for each in elements}
    keys = (next((entry[name] for name in ("id", "link", "title") if entry.get(name)), None) for entry in entries)
    return [(entry, by_key.get(key or "\0")) for entry, key in zip(entries, keys, strict=True)]


def _add(document: Document, item: Item, entry: Any, element: Element | None, is_an_index: bool) -> None:
    if element is not None:
        if alerts := cap.alerts_in(element):
            document.messages += [cap.message_in(alert, item.url) for alert in alerts]
            return
        locations, is_faulty = georss.locations_in(element)
        item = item._replace(locations=locations)
        if is_faulty:
            document.notes.append(f"Coordinates that make no sense were left out of “{item.title[:60]}”.")
    summary = None if element is None else cap.summary_in(element, item)
    if summary:
        document.messages.append(summary)
    elif item.title or item.text or item.url or item.locations:
        document.items.append(item)
    else:
        raise Unfit("that are empty")
    stated = [link.get("href", "") for link in entry.get("links", ()) if "cap+xml" in link.get("type", "")]
    url = web_url(stated[0], item.url) if stated else item.url
    is_complete = summary is not None and summary.id != item.id and bool(summary.blocks[0].areas[0].codes)
    if url and not is_complete and (stated or is_an_index or _LEADS_TO_A_WARNING.search(urlsplit(url).path)):
        document.links.append(Link(url, summary.id if summary else item.id, digest(item, _date(entry, "updated"))))


def _item(entry: Any, element: Element | None, base: str) -> Item:
    title = one_line(_text(entry.get("title_detail")))
    text = max(map(_text, [*entry.get("content", ()), entry.get("summary_detail")]), key=len)
    media = [*entry.get("enclosures", ()), *entry.get("media_content", ())]
    recordings = [each for each in media if each.get("type", "").startswith(("audio/", "video/"))]
    recording = next((web_url(each.get("href") or each.get("url", ""), base) for each in recordings), "")
    # feedparser takes any guid for a link, unless it is marked as none.
    link = web_url(entry.get("link", ""), "" if entry.get("guidislink") else base) or recording
    starts, ends = (
        None if element is None else written_date(child_text(element, *names))
        for names in (("startdate", "dtstart", "start_date"), ("enddate", "dtend", "end_date"))
    )
    return Item(
        id=entry.get("id", "").strip() or link or digest(title or text),
        title=title,
        text=text or plain_text(entry.get("summary", "")),
        url=link,
        published=_date(entry, "published") or _date(entry, "updated"),
        language=(entry.get("title_detail") or {}).get("language") or entry.get("language") or "",
        labels=tuple(one_line(tag.get("term") or tag.get("label") or "") for tag in entry.get("tags", ())),
        tags={"author": one_line(entry.get("author", "")), "recording": recording},
        has_recording=any(each["type"].startswith("audio/") or "itunes_duration" in entry for each in recordings),
        is_event=starts is not None,
        starts=starts,
        ends=ends if starts else None,
        venue="" if element is None else one_line(child_text(element, "featurename", *["location"] * bool(starts))),
    )


def _text(detail: Any) -> str:
    """Publishers label HTML as text, but text that merely has a < in it stays as it is."""
    value = detail.get("value", "") if detail else ""
    return plain_text(value) if value and ("html" in detail["type"] or _HAS_MARKUP.search(value)) else tidied(value)


def _date(entry: Any, name: str) -> datetime | None:
    """feedparser knows dates in more languages, and dateutil more ways to write a time."""
    found = instant(dict.get(entry, name))
    if found is None and (parts := dict.get(entry, f"{name}_parsed")) and EARLIEST_YEAR < parts[0] < LATEST_YEAR:
        with suppress(ValueError):
            return datetime(parts[0], parts[1], parts[2], parts[3], parts[4], parts[5], tzinfo=UTC)
    return found
