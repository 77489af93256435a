"""A web page: the feeds that it offers, the sites that it links to, and its own text."""

import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urldefrag, urlsplit

from lxml import etree

from server.common.errors import Refusal
from server.geo.location import Location
from server.sources.feeds.items import MALFORMED, Item
from server.sources.feeds.readers import shapes
from server.sources.feeds.readers.dates import instant
from server.sources.markup import Element, one_line, parse_html, text_of, text_shown, web_url

NOT_TO_FOLLOW, NOT_TO_INDEX = frozenset({"nofollow", "none"}), frozenset({"noindex", "none"})
_FEED_TYPE = re.compile(r"(application|text)/((rss|atom|rdf|cap)\+xml|feed\+json|calendar|xml)", re.I)
_FEED_PATH = re.compile(r"\.(rss|atom|ics)$|(^|/)(feeds?|rss2?|atom)(/|\.xml|\.php|\.json)?$|(rss|feed).*\.xml$", re.I)
_FEED_WORDS = re.compile(r"\b(rss|atom|ical)\b", re.I)
_OF_COMMENTS = re.compile(r"comments?(/| feed|\.xml|-rss)|kommentar|/oembed", re.I)


class Page(NamedTuple):
    item: Item
    announced: list[str]  # the feeds that its head names
    linked: list[str]  # links that look like feeds
    outgoing: list[str]
    links: list[str]  # those that a robot may follow
    may_be_indexed: bool


def read(text: str, url: str) -> Page:
    root = parse_html(text)
    if root is None:
        raise Refusal("The page is empty.")
    base, meta = base_of(root, url), meta_of(root)
    for_robots = wishes_for_robots(root)
    anchors = [(each, feed_url(each.get("href", ""), base)) for each in root.iter("a")]
    anchors = [(each, link) for each, link in anchors if link]
    announced = announced_feeds(root, base)
    linked = [link for each, link in anchors if _looks_like_a_feed(each, link)]
    followed = [link for each, link in anchors if "nofollow" not in each.get("rel", "").lower()]
    return Page(
        _item(root, meta, url),
        announced,
        list(dict.fromkeys(linked)),
        [link for _, link in anchors],
        followed if for_robots.isdisjoint(NOT_TO_FOLLOW) else [],
        for_robots.isdisjoint(NOT_TO_INDEX),
    )


def base_of(root: Element, url: str) -> str:
    return next((web_url(each.get("href", ""), url) for each in root.iter("base")), "") or url


def meta_of(root: Element) -> dict[str, str]:
    return {
        (each.get("name") or each.get("property") or "").lower(): each.get("content", "") for each in root.iter("meta")
    }


def wishes_for_robots(root: Element) -> set[str]:
    """Of every tag that is meant for all robots or for this one."""
    stated = (each for each in root.iter("meta") if each.get("name", "").strip().lower() in ("robots", "hereabouts"))
    return {word for each in stated for word in re.findall(r"[\w:-]+", each.get("content", "").lower())}


def announced_feeds(root: Element, base: str) -> list[str]:
    found = (feed_url(each.get("href", ""), base) for each in root.iter("link") if _announces_a_feed(each))
    return list(dict.fromkeys(filter(None, found)))


def feed_url(link: str, base: str) -> str:
    """`feed:` and `webcal:` only tell a browser which program to open."""
    link = re.sub(r"^feed:(?=http)", "", link.strip(), flags=re.I)
    return urldefrag(web_url(re.sub(r"^(feed|webcals?)://", "https://", link, flags=re.I), base)).url


def _announces_a_feed(link: Element) -> bool:
    about, media_type = f"{link.get('title', '')} {link.get('href', '')}", link.get("type", "").strip()
    is_json_feed = media_type == "application/json" and "feed" in about.lower()
    is_an_alternative = not {"alternate", "feed"}.isdisjoint(link.get("rel", "").lower().split())
    return is_an_alternative and bool(_FEED_TYPE.match(media_type) or is_json_feed) and not _OF_COMMENTS.search(about)


def _looks_like_a_feed(anchor: Element, link: str) -> bool:
    is_calendar = anchor.get("href").lower().startswith("webcal")
    looks_so = is_calendar or _FEED_PATH.search(urlsplit(link).path[-200:]) or _FEED_WORDS.search(text_of(anchor))
    return bool(looks_so) and not _OF_COMMENTS.search(link)


def _item(root: Element, meta: dict[str, str], url: str) -> Item:
    title = meta.get("og:title") or next((text_of(each) for each in root.iter("title", "h1")), "")
    etree.strip_elements(root, "head", "nav", "aside", "footer", "noscript", "button", "select", with_tail=False)
    parts = list(root.iter("main")) or list(root.iter("article")) or [root]
    return Item(
        id=url,
        title=one_line(title),
        text=max(map(text_shown, parts), key=len) or one_line(meta.get("description", "")),
        url=url,
        published=instant(meta.get("article:published_time")),
        language=root.get("lang", ""),
        locations=position_in(meta),
    )


def position_in(meta: dict[str, str]) -> tuple[Location, ...]:
    pairs = [f"{meta.get(f'{each}:latitude')} {meta.get(f'{each}:longitude')}" for each in ("place:location", "og")]
    for stated in (meta.get("geo.position", ""), meta.get("icbm", ""), *pairs):
        with suppress(*MALFORMED):
            return shapes.located(shapes.point_in(stated))
    return ()
