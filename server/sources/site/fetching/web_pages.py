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
from server.sources.markup import Element, one_line, parse_html, text_of, text_shown, tidied, web_url
from server.sources.site.fetching import forms
from server.sources.site.messages import LONGEST_APOLOGY, LONGEST_TEXT, Link, Outcome

MOST_CHARACTERS = 10_000_000
LONGEST_PONDERED = 300_000  # trafilatura takes seconds over more markup than this
MOST_LINKS = 20_000
LONGEST_LINK_TEXT = 100
SOON_SECONDS = 10  # a page that leads on sooner is a redirect
LEAST_MAIN_SHARE = 0.3
_FOLLOWED_RELATIONS = frozenset({"canonical", "next", "prev"})
_AROUND_THE_TEXT = (
    "//nav | //aside | //noscript | //button | //select"
    " | //*[@role='navigation' or @role='banner' or @role='contentinfo' or @role='search' or @role='dialog']"
    " | (//header | //footer)[not(ancestor::*[self::main or self::article or self::section or @role='main'])]"
)
_ORNAMENTS = re.compile(r"[¶\ue000-\uf8ff]")  # the marks of links to headings, and icon fonts
_TITLES_PARTS = re.compile(r" [-–—|·•] ")
_NOT_FOUND = re.compile(
    r"(error |fehler )?(404\W*)?((page|file|document) (not|cannot be|could not be) found|not found|seite nicht gefunden"
    r"|page (introuvable|non trouvée)|p[aá]gina (no encontrada|non trovata|não encontrada|niet gevonden)"
    r"|sivua ei löy\w+|sidan (kunde inte hittas|hittades inte)|nie znaleziono strony|страница не найдена)[.!]?"
    r"|(error|fehler|erreur) 404|404 error",
    re.I,
)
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
    canonical = web_url(str(root.xpath("string(//link[@rel='canonical']/@href)")), base)
    item = _item(root, url)
    if len(item.text) < LONGEST_APOLOGY and any(map(_NOT_FOUND.fullmatch, _TITLES_PARTS.split(item.title))):
        return Outcome(page, "gone", "It says that it was not found.")
    read = Outcome(page, "read", links=tuple(links), feeds=tuple(feeds))
    return (
        read._replace(item=item, markup=markup, canonical=canonical) if wishes.isdisjoint(pages.NOT_TO_INDEX) else read
    )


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
    for element in root.xpath(_AROUND_THE_TEXT):
        element.clear(keep_tail=True)
    etree.strip_elements(root, "title", with_tail=False)
    headings = [heading for each in root.iter("h1") if (heading := one_line(_ORNAMENTS.sub("", text_of(each))))]
    is_of_the_text = bool(root.xpath("(//main | //article | //*[@role='main'])//h1"))
    title = _title(named or one_line(meta.get("og:title", "")), headings, is_of_the_text=is_of_the_text)
    description = one_line(meta.get("description") or meta.get("og:description", ""))
    text = _ORNAMENTS.sub("", _main_text(root))
    first, _, rest = text.partition("\n")
    text = rest if rest and first.strip() == title else text
    return Item(
        id=url,
        title=title,
        text=text or description,
        url=url,
        published=instant(meta.get("article:published_time")),
        language=root.get("lang", ""),
        locations=pages.position_in(meta),
    )


def _title(named: str, headings: list[str], *, is_of_the_text: bool) -> str:
    """The title usually adds the site's name to the heading. But either may be just the site's name."""
    if len(headings) != 1 or not named:
        return named or next(iter(headings), "")
    heading = headings[0]
    if heading.lower() in named.lower():
        return heading if is_of_the_text and named.startswith(heading) else named
    return heading if named.lower() in heading.lower() else f"{heading} | {named}"


def _main_text(root: Element) -> str:
    """What the page itself marks as such. Failing that, trafilatura tells it from the menus."""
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
