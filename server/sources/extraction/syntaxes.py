"""A page's JSON-LD, microdata, RDFa, microformats and Open Graph, all as things in schema.org's terms."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from lxml import etree

from server.sources.extraction import microformats
from server.sources.extraction.microformats import Thing
from server.sources.feeds.items import MALFORMED
from server.sources.markup import Element

MOST_MARKED_ELEMENTS, MOST_ELEMENTS_READ = 5_000, 60_000  # beyond which microdata and RDFa would take minutes
_WORTH_PARSING = re.compile(r"(?i)address|latitude|startDate")
_RDFA_TYPES = "//@property[contains(., 'ddress') or contains(., 'startDate') or contains(., 'latitude')]"


def things_on(root: Element, url: str) -> Iterator[tuple[str, list[Thing]]]:
    """By the name of each syntax that the page uses. Nothing is parsed until its turn comes."""
    for syntax, unread in (
        ("JSON-LD", _json_ld(root)),
        ("microdata", _microdata(root, url)),
        ("RDFa", _rdfa(root, url)),
        ("microformats", microformats.microformats_in(root, url)),
        ("Open Graph", microformats.open_graph_in(root)),
    ):
        with suppress(*MALFORMED):
            if things := list(unread):
                yield syntax, things


def _json_ld(root: Element) -> Iterator[Thing]:
    scripts = [each for each in root.iter("script") if "ld+json" in each.get("type", "").lower()]
    if any(_WORTH_PARSING.search(each.text or "") for each in scripts):
        from extruct import JsonLdExtractor

        for script in scripts:
            alone = etree.Element("script", type="application/ld+json")
            with suppress(*MALFORMED):  # one broken block harms no other
                alone.text = re.sub(r"(/\*\s*)?(<!\[CDATA\[|\]\]>)(\s*\*/)?", "", script.text or "").strip().rstrip(";")
                yield from JsonLdExtractor().extract_items(alone)


def _microdata(root: Element, url: str) -> Iterator[Thing]:
    names = root.xpath("//@itemprop", smart_strings=False)
    if _WORTH_PARSING.search(" ".join(names)) and _is_affordable(root.xpath("//*[@itemprop or @itemscope]")):
        from extruct import MicrodataExtractor
        from extruct.utils import parse_html

        document = parse_html(etree.tostring(root, method="html", encoding="utf-8"), "utf-8")
        yield from map(_from_microdata, MicrodataExtractor().extract_items(document, url))


def _from_microdata(item: Any) -> Any:
    if isinstance(item, list):
        return list(map(_from_microdata, item))
    if not isinstance(item, dict):
        return item
    own = {"@type": item.get("type"), "@value": item.get("value")}
    return own | {name: _from_microdata(value) for name, value in item.get("properties", {}).items()}


def _rdfa(root: Element, url: str) -> Iterator[Thing]:
    if (
        root.xpath("boolean(//@typeof)")
        and root.xpath(_RDFA_TYPES)
        and _is_affordable([root, *root.xpath("//*[@property]")])
    ):
        from extruct import RDFaExtractor

        yield from RDFaExtractor().extract(etree.tostring(root, method="html", encoding="utf-8"), base_url=url)


def _is_affordable(marked: list[Element]) -> bool:
    """The parsers go through all that is within each marked element, however they are nested."""
    within = (element for each in marked for element in each.iter())
    return len(marked) <= MOST_MARKED_ELEMENTS and next(islice(within, MOST_ELEMENTS_READ, None), None) is None
