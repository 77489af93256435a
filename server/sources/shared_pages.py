"""The text of a page of which someone has only the address. Nothing of it is kept."""

import logging
import time
from typing import NamedTuple
from urllib.parse import urldefrag

from server.accounts.viewers import Viewer
from server.catalog import reading as catalog
from server.catalog.models import Resource
from server.catalog.records import Record
from server.common.errors import Refusal
from server.index.current import current_index
from server.index.interface import Bounds
from server.index.prose import PROSE_KINDS, host_of
from server.index.terms import facet_term, source_term
from server.language.tokens import words_of_prose
from server.outbound.download import HEAD_BYTES, Limits, fetch
from server.sources.site.urls import address_of

NEWEST_OF_A_SITE = 500
LIMITS = Limits(most_bytes=5_000_000, silence=8, grace=10, slowest=1_000_000, resumes=False)
OPENING_WORDS = 25


class Page(NamedTuple):
    url: str = ""
    title: str = ""
    text: str = ""

    def is_same_as(self, record: Record) -> bool:
        """By its address or, since the side panel sends no query string and pages have mirrors, by what it says."""
        mine, theirs = _key(self.url), _key(record.url)
        if self.url and mine == theirs:
            return True
        name = _said(record.name)
        if not name.strip() or name not in _said(self.title):
            return False
        opening = " ".join(words_of_prose(record.text[:1_000])[:OPENING_WORDS])
        return (bool(self.url) and mine.partition("?")[0] == theirs.partition("?")[0]) or (
            bool(opening) and opening in _said(self.text)
        )


def _said(text: str) -> str:
    return f" {' '.join(words_of_prose(text))} "


def _key(url: str) -> str:
    """The same for all the ways to write one address."""
    try:
        path, mark, query = address_of(url).key.partition("?")
    except ValueError:
        return url
    return path.rstrip("/") + mark + query


def known_copy(url: str, viewer: Viewer) -> Page | None:
    """A crawled page's id is its address's key. A feed's item is looked for among its site's newest."""
    sources = catalog.sources_for(viewer).by_id
    wanted = _key(url)
    own_ids = {wanted, f"{wanted}/", wanted.replace("?", "/?", 1), urldefrag(url).url}
    ids = list(Resource.objects.filter(source__in=list(sources), own_id__in=own_ids).values_list("pk", flat=True))
    clause = (frozenset({facet_term("site", host_of(url).removeprefix("www."))}), frozenset(map(source_term, sources)))
    if sources:
        ids += [each.id for each in current_index().texts.by_age([clause], Bounds(time.time(), 0), NEWEST_OF_A_SITE)]
    copies = [
        record
        for _, source, record in catalog.entries(ids)
        if source in sources and record.kind in PROSE_KINDS and _key(record.url) == wanted
    ]
    best = max(copies, key=lambda record: (record.kind == "page", len(record.text)), default=None)
    return Page(url, best.name, best.text) if best else None


def fetched(url: str) -> Page:
    import trafilatura  # slow to import

    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)  # it would quote the page
    body = fetch(urldefrag(url).url, limits=LIMITS)
    tree = trafilatura.load_html(body) if b"<" in body[:HEAD_BYTES] and not body.startswith(b"%PDF") else None
    if tree is None:
        raise Refusal("That address is not a web page. Paste some of its text instead.")
    title = " ".join((tree.findtext(".//title") or "").split())
    text = trafilatura.extract(tree, fast=True, include_comments=False) or ""
    if not (title or text):
        raise Refusal("That page has no text. Paste some instead.")
    return Page(url, title, text)
