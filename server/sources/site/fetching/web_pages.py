"""A web page's title, main text and links."""

import re
from collections.abc import Iterator
from functools import lru_cache

import trafilatura
from lxml import etree
from w3lib.html import get_meta_refresh

from server.common.errors import Refusal
from server.sources.feeds.items import Item
from server.sources.feeds.readers import pages
from server.sources.feeds.readers.dates import instant
from server.sources.feeds.readers.markup import Element, one_line, parse_html, text_of, text_shown, tidied, web_url
from server.sources.site.fetching import forms
from server.sources.site.messages import LONGEST_TEXT, Link, Outcome

MOST_CHARACTERS = 10_000_000
LONGEST_PONDERED = 300_000  # trafilatura takes seconds over more markup than this
MOST_LINKS = 20_000
LONGEST_LINK_TEXT = 100
SOON_SECONDS = 10  # a page that leads on sooner is a redirect
LEAST_MAIN_SHARE = 0.3
_FOLLOWED_RELATIONS = frozenset({"canonical", "next", "prev"})
_AROUND_THE_TEXT = (
    "//nav | //aside | //noscript | //button | //select | //*[@hidden]"
    " | //*[@role='navigation' or @role='banner' or @role='contentinfo' or @role='search' or @role='dialog']"
    " | (//header | //footer)[not(ancestor::*[self::main or self::article or self::section or @role='main'])]"
)
_ORNAMENTS = re.compile(r"[¶\ue000-\uf8ff]")  # the marks of links to headings, and icon fonts
_FOLDER = re.compile(r"[^?#]*/")


def read(page: str, markup: str, url: str, wishes: set[str]) -> Outcome:
    """`wishes` are those for robots in the reply's headers."""
    if len(markup) > MOST_CHARACTERS:
        raise Refusal(f"It is longer than a page's limit of {MOST_CHARACTERS:,} characters.")
    if (root := parse_html(markup)) is None:
        raise Refusal("It is empty.")
    base, wishes = pages.base_of(root, url), wishes | pages.wishes_for_robots(root)
    if onward := _refresh(root, markup, base):
        return Outcome(page, "moved", links=(Link(onward),))
    links, feeds = [], []
    if wishes.isdisjoint(pages.NOT_TO_FOLLOW):
        links, feeds = list(dict.fromkeys(_links(root, base)))[:MOST_LINKS], pages.announced_feeds(root, base)
        links += forms.untouched(markup, base) if forms.OPTS_IN in wishes else ()
    item = _item(root, url) if wishes.isdisjoint(pages.NOT_TO_INDEX) else None
    return Outcome(page, "read", item=item, markup=markup if item else "", links=tuple(links), feeds=tuple(feeds))


def _refresh(root: Element, markup: str, base: str) -> str:
    if not any(each.get("http-equiv", "").lower() == "refresh" for each in root.iter("meta")):
        return ""
    seconds, url = get_meta_refresh(markup[:LONGEST_PONDERED], base)
    return web_url(url) if url and (seconds or 0) <= SOON_SECONDS and url != base else ""


def _links(root: Element, base: str) -> Iterator[Link]:
    folder = found[0] if (found := _FOLDER.match(base)) and found[0].count("/") > 2 else base
    for element in root.iter("a", "area", "frame", "iframe", "link"):
        relations = element.get("rel", "").lower().split()
        if element.tag == "link" and _FOLLOWED_RELATIONS.isdisjoint(relations) and not element.get("hreflang"):
            continue
        target = (element.get("href") or element.get("src") or "").partition("#")[0].strip()
        # Frameworks make links that delete things this way.
        if not target or "nofollow" in relations or element.get("data-method"):
            continue
        if url := _absolute(target, base if target[0] in "?;" else folder):
            is_named = element.tag in ("a", "area") and _FOLLOWED_RELATIONS.isdisjoint(relations)
            yield Link(url, _text_of_link(element) if is_named else "")


_absolute = lru_cache(maxsize=20_000)(web_url)  # a menu repeats on every page of a folder


def _text_of_link(element: Element) -> str:
    text = text_of(element) or next((each.get("alt", "") for each in element.iter("img", "area")), "")
    return " ".join((text or element.get("title", ""))[: 10 * LONGEST_LINK_TEXT].split())[:LONGEST_LINK_TEXT]


def _item(root: Element, url: str) -> Item:
    meta, named = pages.meta_of(root), one_line(root.findtext(".//title") or "")
    headings = [_ORNAMENTS.sub("", one_line(text_of(each))).strip() for each in root.iter("h1")][:3]
    # The title usually adds the site's name to the heading. But the heading may be the site's name.
    own = [each for each in headings if each and named.startswith(each) and not named[len(each) :][:1].isalnum()]
    is_its_own = own and (len(headings) == 1 and bool(root.xpath("(//main | //article | //*[@role='main'])//h1")))
    description = one_line(meta.get("description") or meta.get("og:description", ""))
    title = own[0] if is_its_own else named or one_line(meta.get("og:title", "")) or next(iter(headings), "")
    text = _ORNAMENTS.sub("", _main_text(root))
    return Item(
        id=url,
        title=title,
        text=text or description,
        url=url,
        published=instant(meta.get("article:published_time")),
        language=root.get("lang", ""),
        locations=pages.position_in(meta),
    )


def _main_text(root: Element) -> str:
    """What the page itself marks as such. Failing that, trafilatura tells it from the menus."""
    for element in root.xpath(_AROUND_THE_TEXT):
        element.clear(keep_tail=True)
    etree.strip_elements(root, "head", with_tail=False)
    if marked := max(
        (text_shown(each, LONGEST_TEXT) for each in root.xpath("//main | //*[@role='main']")), key=len, default=""
    ):
        return marked
    whole, markup = text_shown(root, LONGEST_TEXT), etree.tostring(root, encoding="unicode", method="html")
    if len(markup) > LONGEST_PONDERED:
        return whole
    main = tidied(trafilatura.extract(markup, fast=True, favor_recall=True, include_comments=False) or "", LONGEST_TEXT)
    # It is made for articles, and makes little of a list of offices or opening hours.
    linked = sum(len(text_of(each)) for each in root.iter("a"))
    return main if main and len(main) >= LEAST_MAIN_SHARE * (len(whole) - linked) else whole
