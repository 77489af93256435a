"""Microformats and Open Graph, put into schema.org's terms."""

import copy
import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from server.sources.markup import Element

Thing = dict[str, Any]

MOST_ELEMENTS, COST_OF_A_ROOT = 5_000, 5  # on one page
_ROOTS = frozenset({"vcard", "vevent", "adr", "h-card", "h-event", "h-adr"})
_OF_AN_ADDRESS = {
    "street-address": "streetAddress",
    "locality": "addressLocality",
    "region": "addressRegion",
    "postal-code": "postalCode",
    "country-name": "addressCountry",
}
_OF_A_THING = {
    "name": "name",
    "tel": "telephone",
    "url": "url",
    "start": "startDate",
    "end": "endDate",
    "duration": "duration",
    "description": "description",
    "note": "description",
    "category": "category",
    "latitude": "latitude",
    "longitude": "longitude",
    "location": "location",
    "adr": "address",
    "label": "address",
    "geo": "geo",
}
_SAYS_WHERE = re.compile(r"\b(?:adr|geo|street-address|latitude|dtstart|dt-start)\b")
_GRAPH_PROPERTY = re.compile(r"(?:og|place:location|(?:business|restaurant):contact_(?:data|info)|event):([\w-]+)")
_NOT_PLACES = ("article", "website", "blog", "product", "video", "music", "book", "profile")


def microformats_in(root: Element, url: str) -> Iterator[Thing]:
    """The parser is slow, so it is given only the cards and events that say where or when."""
    if not _has_microformats(root):
        return
    from extruct import MicroformatExtractor

    left = MOST_ELEMENTS
    for element in _outermost(root):
        if not _SAYS_WHERE.search(" ".join(element.xpath("descendant-or-self::*/@class", smart_strings=False))):
            continue
        if (left := left - int(element.xpath("count(.//*)")) - COST_OF_A_ROOT) < 0:
            return
        alone = copy.deepcopy(element)
        for each in alone.iterfind(".//*[@class]"):
            # The parser looks for the first version's parts in no address that is part of a card.
            if "adr" in each.get("class").split():
                _upgrade(each)
        # A cell or a row would be dropped outside its table.
        alone.tag = "div" if alone.tag in ("td", "tr", "tbody", "body", "html") else alone.tag
        markup = etree.tostring(alone, method="html", encoding="unicode", with_tail=False)
        yield from map(_thing, MicroformatExtractor().extract_items(markup, base_url=url))


def open_graph_in(root: Element) -> Iterator[Thing]:
    """Read directly, as extruct leaves out the prefixes for places unless the page declares them."""
    stated: dict[str, str] = {}
    for meta in root.iterfind("head/meta"):
        if found := _GRAPH_PROPERTY.fullmatch(meta.get("property") or meta.get("name") or ""):
            stated.setdefault(found[1].replace("_", "-"), meta.get("content", ""))
    address = {ours: stated[theirs] for theirs, ours in _OF_AN_ADDRESS.items() if stated.get(theirs)}
    kind = stated.get("type", "")
    is_general = not kind or kind.startswith(_NOT_PLACES)
    place = {
        "@type": "Place",
        "name": stated.get("site-name" if is_general else "title") or stated.get("title"),
        "description": None if is_general else stated.get("description"),
        "category": None if is_general else re.split("[.:]", kind)[-1],
        "address": address,
        "telephone": stated.get("phone-number"),
        "latitude": stated.get("latitude"),
        "longitude": stated.get("longitude"),
    }
    if "start-time" in stated:
        times = {"startDate": stated["start-time"], "endDate": stated.get("end-time")}
        yield {**times, "@type": "Event", "name": stated.get("title"), "location": {**place, "name": None}}
    elif "streetAddress" in address or ("latitude" in stated and not is_general):
        yield place


def _has_microformats(root: Element) -> bool:
    classes = " ".join(root.xpath("//@class", smart_strings=False))
    return "adr" in classes or "vevent" in classes or "h-event" in classes or "h-card" in classes or "vcard" in classes


def _outermost(root: Element) -> list[Element]:
    marked = [each for each in root.xpath("//*[@class]") if not _ROOTS.isdisjoint(each.get("class").split())]
    every = set(marked)
    return [each for each in marked if every.isdisjoint(each.iterancestors())]


def _upgrade(address: Element) -> None:
    for part in address.iterfind(".//*[@class]"):
        part.set(
            "class", " ".join(f"p-{name}" if name in _OF_AN_ADDRESS else name for name in part.get("class").split())
        )
    address.set("class", f"{address.get('class')} h-adr")


def _thing(item: Any) -> Any:
    if not isinstance(item, dict) or "properties" not in item:
        return item.get("value") if isinstance(item, dict) else item
    stated = {name: _thing(values[0]) for name, values in item["properties"].items() if values}
    address = {ours: stated[theirs] for theirs, ours in _OF_AN_ADDRESS.items() if theirs in stated}
    thing = {ours: stated[theirs] for theirs, ours in _OF_A_THING.items() if theirs in stated}
    if "h-event" in item["type"]:
        return {"description": stated.get("content") or stated.get("summary"), **thing, "@type": "Event"}
    if "h-adr" in item["type"]:
        return {**thing, "@type": "Place", "name": None, "address": address or stated.get("name") or item.get("value")}
    if "h-geo" in item["type"]:
        return thing
    is_a_person = "org" not in stated and not {"given-name", "family-name", "job-title"}.isdisjoint(stated)
    name = stated.get("org") or stated.get("name")
    return {
        **thing,
        "@type": "Person" if is_a_person else "Place",
        "name": name,
        "address": address or thing.get("address"),
    }
