"""Sitemaps: XML, an index of others, or a list of addresses, each perhaps gzipped."""

from collections.abc import Iterator
from itertools import islice

from scrapy.utils.gz import gunzip

from server.common.errors import Refusal
from server.sources.feeds.readers.dates import instant
from server.sources.formats import DAMAGE
from server.sources.markup import child_text, children, name_of, parse_xml, web_url
from server.sources.site.messages import Link

MOST_BYTES, MOST_ADDRESSES = 52_428_800, 50_000  # the protocol's own limits


def read(body: bytes, url: str) -> tuple[Link, ...]:
    try:
        body = gunzip(body, max_size=MOST_BYTES) if body.startswith(b"\x1f\x8b") else body
    except (*DAMAGE, ValueError) as error:
        raise Refusal("It is a sitemap that is damaged or too large.") from error
    text = body.decode("utf-8-sig", errors="replace").lstrip()
    links = _of_xml(text, url) if text.startswith("<") else (Link(web_url(line)) for line in text.splitlines())
    return tuple(link for link in islice(links, MOST_ADDRESSES) if link.url)


def _of_xml(text: str, url: str) -> Iterator[Link]:
    for entry in parse_xml(text).root:
        if (name := name_of(entry)) in ("url", "sitemap"):
            modified = instant(child_text(entry, "lastmod"))
            translations = [each.get("href", "") for each in children(entry, "link")]
            for each in (child_text(entry, "loc") or entry.text or "", *translations):
                yield Link(web_url(each, url), "", None, name == "sitemap", modified.timestamp() if modified else 0)
