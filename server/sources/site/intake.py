"""Works out what each outcome means for the site's pages."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from server.catalog.records import Record
from server.outbound.download import MOST_REDIRECTS, UNKNOWN
from server.sources.feeds.items import MALFORMED, Item
from server.sources.report import Report
from server.sources.site import pace
from server.sources.site.frontier import Frontier
from server.sources.site.holdings import Holdings
from server.sources.site.likeness import likeness_of
from server.sources.site.messages import LONGEST_APOLOGY, Link, Outcome
from server.sources.site.pages import Contents, Page, State
from server.sources.site.records import PageReader
from server.sources.site.urls import address_of

LEAVING = "that redirect out of its scope, or without end"
_STATES: dict[str, State] = {"feed": "feed", "gone": "gone", "forbidden": "other", "unfit": "other"}
_SKIPPED = {
    "gone": "that are gone or closed",
    "forbidden": "that robots.txt rules out",
    "unfit": "that cannot be read",
    "failed": "that failed, and will be tried again",
}
_TROUBLE = re.compile(
    r"error|erreur|fehler|maint[ei]nance|wartung|manutenzione|mantenimiento|unavailable|offline", re.I
)
_ABOUT_THE_FILE = re.compile(r"[(\[][^()\[\]]*(pdf|docx|odt|xlsx|pptx|[km]b)\b[^()\[\]]*[)\]]", re.I)
_NO_TITLE = re.compile(r"\b(download\w*|here|hier|ici|more|mehr|herunterladen|télécharger|pdf)\b|://", re.I)


class Intake:
    def __init__(self, report: Report, frontier: Frontier, holdings: Holdings, reader: PageReader) -> None:
        self._report, self._frontier, self._holdings, self._reader = report, frontier, holdings, reader
        self._pages, self._hops, self.verdicts = frontier.pages, Counter[str](), Counter[str]()
        self.next_urls: dict[str, str] = {}  # by key, exactly as a redirect gave them

    def unmasked(self, outcome: Outcome) -> Outcome:
        """Many a broken site answers with status 200. But a page on the maintenance of roads was always called so."""
        item = outcome.item
        if item and len(item.text) < LONGEST_APOLOGY and _TROUBLE.search(item.title):
            earlier = self._holdings.record_of(outcome.page)
            if earlier and not _TROUBLE.search(earlier.name):
                return Outcome(outcome.page, "failed", f'It says "{item.title[:50]}".', sitemaps=outcome.sitemaps)
        return outcome

    def take(self, outcome: Outcome) -> None:
        if outcome.sitemaps:
            self._frontier.follow(self._keyed([Link(url, is_a_sitemap=True) for url in outcome.sitemaps]), None)
        page, verdict = self._pages.get(outcome.page), outcome.verdict
        if page is None or (verdict == "moved" and self._is_the_same_page(page, outcome.links[0])):
            return
        self.verdicts[verdict] += 1
        if verdict in _SKIPPED and (page.parent or not page.is_a_sitemap):
            self._report.skip(_SKIPPED[verdict], page.url, outcome.reason.rstrip("."))
        before = page.digest
        if verdict == "read":
            self._read(page, outcome)
        elif verdict == "moved":
            self._move(page, outcome.links[0])
        elif verdict in _STATES:
            self._holdings.become(page, _STATES[verdict], is_sure=verdict == "forbidden")
        if page.key in self._holdings.losses:
            return
        if verdict == "failed":
            page.checked, page.has_failed = time.time(), True
        else:
            pace.note_check(page, time.time(), has_changed=page.digest != before)
        if verdict not in ("failed", "unchanged"):
            # A form's hidden values may be good for one visit, so they are read afresh each time.
            has_forms = page.form is not None or any(link.form is not None for link in outcome.links)
            page.version = UNKNOWN if has_forms else outcome.version
        self._pages.put(page)
        if outcome.item and self._frontier.visit_ids.learn_from(page, self._pages):
            self._drop_visit_ids()

    def _keyed(self, links: Sequence[Link]) -> list[tuple[str, Link]]:
        return [(key, link) for link in links if (key := self._frontier.key_of(link))]

    def _read(self, page: Page, outcome: Outcome) -> None:
        frontier, holdings, item, links = self._frontier, self._holdings, outcome.item, self._keyed(outcome.links)
        contents = Contents(list(dict.fromkeys((key, link.text) for key, link in links)), feeds=outcome.feeds)
        leads_on = True
        if page.is_a_sitemap:
            page.state = "other"
        else:
            likeness = likeness_of(page.url, item, outcome.links)
            frontier.traps.note(page, likeness)
            is_a_copy = holdings.has_the_like_of(page, likeness.digest)
            canonical = frontier.key_of(Link(outcome.canonical)) if outcome.canonical else ""
            page.canonical = "" if canonical == page.key else canonical
            if item is None or frontier.traps.is_noise(page):
                holdings.become(page, "other", digest=likeness.digest, is_sure=True)
            elif not holdings.takes_as_a_copy(page, likeness.digest, item.text):
                contents.finds = self._index(
                    page, _titled(item, page) if outcome.is_untitled else item, outcome.markup, likeness.digest
                )
            if page.key in holdings.losses:
                return
            new_keys = {key for key, _ in links if key not in self._pages}
            leads_on = frontier.traps.lets_lead_on(page, new_keys, is_a_copy=is_a_copy)
        frontier.follow(links, page, f"{item.title} {item.text}" if item else "", leads_on=leads_on)
        self._pages.put(page, contents)

    def _index(self, page: Page, item: Item, markup: str, digest: str) -> list[Record]:
        """What a form gave has no address of its own, and so leads to the form."""
        shown = self._pages.get(page.parent, page) if page.form is not None else page
        try:
            record, finds = self._reader.records(page.key, item._replace(url=shown.url), markup)
        except MALFORMED:
            self._report.skip(_SKIPPED["unfit"], page.url)
            self._holdings.become(page, "other")
            return []
        self._holdings.index(page, digest, record, finds)
        return finds

    def _is_the_same_page(self, page: Page, link: Link) -> bool:
        """As after a redirect to https, or one that adds a visit's id. It is then fetched again."""
        self._hops[page.key] += 1
        if self._hops[page.key] > MOST_REDIRECTS or self._frontier.key_of(link) != page.key:
            return False
        page.url, self.next_urls[page.key] = address_of(link.url, self._frontier.visit_ids.names).url, link.url
        self._frontier.put_first(page)
        return True

    def _move(self, page: Page, link: Link) -> None:
        key = self._frontier.key_of(link) if self._hops[page.key] <= MOST_REDIRECTS else ""
        self._holdings.become(page, "moved", key)
        if not key:
            return self._report.skip(LEAVING, f"{page.url} to {link.url}")
        self._frontier.follow([(key, link._replace(text=page.link_text))], page)
        if (target := self._pages.get(key)) and not target.state and key not in self._frontier.under_way:
            self._hops[key], target.depth, target.repeats_before = self._hops[page.key], page.depth, page.repeats_before
            self.next_urls[key] = link.url
            self._frontier.put_first(target)
        return None

    def _drop_visit_ids(self) -> None:
        """Every address with the newly known id makes way for the one without."""
        names = self._frontier.visit_ids.names
        for page in [page for page in self._pages.values() if page.form is None]:
            with suppress(ValueError):
                if address_of(page.url, names).key != page.key:
                    self._holdings.forget(page)
                    self._frontier.follow(self._keyed([Link(page.url, page.link_text)]), self._pages.get(page.parent))


def _titled(document: Item, page: Page) -> Item:
    """The link to a document says more than its first line, which is often a letterhead."""
    name = " ".join(_ABOUT_THE_FILE.sub("", page.link_text).split())
    return document._replace(title=name) if " " in name and not _NO_TITLE.search(name) else document
