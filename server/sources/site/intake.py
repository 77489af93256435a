"""Takes what was fetched into the site's pages and into the catalogue."""

import time
from collections import Counter, defaultdict
from contextlib import suppress

from server.catalog import writing
from server.catalog.reading import entry_by_own_id
from server.catalog.records import Record
from server.outbound.download import MOST_REDIRECTS, UNKNOWN
from server.sources.feeds.items import MALFORMED, Item
from server.sources.job import Job
from server.sources.site import pace
from server.sources.site.frontier import Frontier
from server.sources.site.likeness import likeness_of
from server.sources.site.messages import Link, Outcome
from server.sources.site.pages import Contents, Page, State
from server.sources.site.records import PageReader
from server.sources.site.urls import address_of

_STATES: dict[str, State] = {"feed": "feed", "gone": "gone", "forbidden": "other", "unfit": "other"}
_SKIPPED = {
    "gone": "that are gone or closed",
    "forbidden": "that robots.txt rules out",
    "unfit": "that cannot be read",
    "failed": "that failed, and will be tried again",
}


class Intake:
    def __init__(self, job: Job, frontier: Frontier, reader: PageReader) -> None:
        self._job, self._frontier, self._reader, self._pages = job, frontier, reader, frontier.pages
        self.outcome, self.verdicts = Counter[str](), Counter[str]()
        # Indexed pages that seem to have gone. They stay until it is seen that the site has not just broken.
        self.losses: dict[str, tuple[State, str, str]] = {}  # each with its new state, `same_as` and digest
        self.gains = 0
        self.next_urls: dict[str, str] = {}  # by key, where a redirect led to another address of the same page
        self._hops = Counter[str]()
        self._originals = {page.digest: page.key for page in self._pages.values() if page.state == "indexed"}
        self._copies = defaultdict[str, set[str]](set)
        for page in self._pages.values():
            if page.state == "copy":
                self._copies[page.same_as].add(page.key)
        self._records: dict[str, Record | None] = {}  # yet to be saved. None removes
        self._finds_seen: set[str] = set()

    def take(self, outcome: Outcome) -> None:
        if (page := self._pages.get(outcome.page)) is None:
            return None
        self._follow_sitemaps(outcome)
        self.verdicts[outcome.verdict] += 1
        if outcome.verdict in _SKIPPED and (page.parent or not page.is_a_sitemap):
            self._job.report.skip(_SKIPPED[outcome.verdict], page.url, outcome.reason.rstrip("."))
        before = page.digest
        if outcome.verdict == "failed":
            page.checked, page.has_failed = time.time(), True
            return self._pages.put(page)
        if outcome.verdict == "moved" and self._is_the_same_page(page, outcome.links[0]):
            return None
        if outcome.verdict == "read":
            self._read(page, outcome)
        elif outcome.verdict == "moved":
            self._move(page, outcome.links[0])
        elif outcome.verdict != "unchanged":
            self._become(page, _STATES[outcome.verdict], is_its_wish=outcome.verdict == "forbidden")
            page.version = outcome.version if page.key not in self.losses else page.version
        if page.key not in self.losses:
            pace.note_check(page, time.time(), has_changed=page.digest != before)
            self._pages.put(page)
        if outcome.item and self._frontier.visit_ids.learn_from(page, self._pages):
            self._drop_visit_ids()
        return None

    def save(self) -> None:
        """Call it in a transaction."""
        source, records = self._job.source, self._records
        self._pages.save()
        self.outcome.update(writing.put(source, [writing.Encoded.of(each) for each in records.values() if each]))
        self.outcome["removed"] += len(writing.remove(source, [key for key in records if records[key] is None]))
        self._records = {}

    def accept_losses(self) -> None:
        for key, (state, same_as, digest) in list(self.losses.items()):
            if page := self._pages.get(key):
                # In a list of several pages, one may have had what the next then lost.
                is_still_so = state != "copy" or self._originals.get(digest) == same_as
                if is_still_so:
                    self._become(page, state, same_as, digest, is_its_wish=True)
                    pace.note_check(page, time.time(), has_changed=True)
                page.version = UNKNOWN
                self._pages.put(page)
        self.losses = {}

    def forget(self, page: Page) -> None:
        self._become(page, "", is_its_wish=True)
        self._frontier.traps.forget(page)
        self._pages.drop(page.key)

    def _follow_sitemaps(self, outcome: Outcome) -> None:
        if outcome.sitemaps:
            self._frontier.follow(self._keyed([Link(url, is_a_sitemap=True) for url in outcome.sitemaps]), None)

    def _keyed(self, links: list[Link] | tuple[Link, ...]) -> list[tuple[str, Link]]:
        return [(key, link) for link in links if (key := self._frontier.key_of(link))]

    def _read(self, page: Page, outcome: Outcome) -> None:
        frontier, item, links = self._frontier, outcome.item, self._keyed(outcome.links)
        contents = Contents(list(dict.fromkeys((key, link.text) for key, link in links)), feeds=outcome.feeds)
        if page.is_a_sitemap:
            page.state, page.version = "other", outcome.version
            frontier.follow(links, page)
            return self._pages.put(page, contents)
        likeness = likeness_of(page.url, item, outcome.links)
        original = self._pages.get(self._originals.get(likeness.digest, page.key), page)
        if item is None:
            self._become(page, "other", digest=likeness.digest, is_its_wish=True)
        elif (len(original.key), original.key) < (len(page.key), page.key):  # the plainest address stands for all
            self._become(page, "copy", original.key, likeness.digest)
        else:
            if original is not page:
                self._become(original, "copy", page.key, likeness.digest, is_its_wish=True)
            contents.finds = self._index(page, item, outcome.markup, likeness.digest)
        if page.key in self.losses:
            return None
        frontier.traps.note(page, likeness)
        is_a_copy = original is not page
        leads_on = frontier.traps.lets_lead_on(
            page, likeness, {key for key, _ in links if key not in self._pages}, is_a_copy=is_a_copy
        )
        frontier.follow(links, page, f"{item.title} {item.text}" if item else "", leads_on=leads_on)
        # A form's hidden values may be good for one visit, so they are read afresh each time.
        page.version = (
            UNKNOWN if page.form is not None or any(link.form is not None for _, link in links) else outcome.version
        )
        return self._pages.put(page, contents)

    def _index(self, page: Page, item: Item, markup: str, digest: str) -> list[Record]:
        """What a form gave has no address of its own, and so leads to the form."""
        shown = self._pages.get(page.parent, page) if page.form is not None else page
        try:
            record, finds = self._reader.records(page.key, item._replace(url=shown.url), markup)
        except MALFORMED:
            self._job.report.skip(_SKIPPED["unfit"], page.url)
            self._become(page, "other")
            return []
        self._become(page, "indexed", digest=digest)
        self._records[page.key] = record
        for find in finds:
            if find.source_id not in self._finds_seen and not entry_by_own_id(self._job.source.pk, find.source_id):
                self._records[find.source_id] = find
            self._finds_seen.add(find.source_id)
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
        if not key:
            self._job.report.skip("that redirect out of its scope, or without end", page.url, link.url)
        self._become(page, "moved", key)
        if key and key != page.key:
            self._frontier.follow([(key, link._replace(text=page.link_text))], page)
        if (target := self._pages.get(key)) and not target.state and key not in self._frontier.under_way:
            self._hops[key], target.depth, target.repeats_before = self._hops[page.key], page.depth, page.repeats_before
            self.next_urls[key] = link.url
            self._frontier.put_first(target)

    def _become(
        self, page: Page, state: State, same_as: str = "", digest: str = "", *, is_its_wish: bool = False
    ) -> None:
        was_indexed, is_indexed = page.state == "indexed", state == "indexed"
        if self._originals.get(page.digest) == page.key and (not is_indexed or digest != page.digest):
            del self._originals[page.digest]
            self._release_copies(page, same_as if digest == page.digest else "")
        if was_indexed and not is_indexed:
            if not is_its_wish:
                self.losses[page.key] = state, same_as, digest
                return
            self._records[page.key] = None
        self.losses.pop(page.key, None)
        page.state, page.same_as, page.digest = state, same_as, digest
        self._frontier.indexed += is_indexed - was_indexed
        self.gains += is_indexed and not was_indexed
        if is_indexed:
            self._originals[digest] = page.key
        elif state == "copy":
            self._copies[same_as].add(page.key)
        self._pages.put(page, None if state in ("indexed", "copy") else Contents())

    def _release_copies(self, page: Page, heir: str) -> None:
        """Without an heir they may now be pages of their own, and are read again."""
        for copy in filter(None, map(self._pages.get, self._copies.pop(page.key, ()))):
            if copy.state == "copy" and copy.same_as == page.key:
                copy.same_as = heir
                self._copies[heir].add(copy.key)
                if not heir:
                    copy.version, copy.checked = UNKNOWN, 0
                    self._frontier.put_first(copy)
                self._pages.put(copy)

    def _drop_visit_ids(self) -> None:
        """Every address with the newly known id makes way for the one without."""
        names = self._frontier.visit_ids.names
        for page in [page for page in self._pages.values() if page.form is None]:
            with suppress(ValueError):
                if address_of(page.url, names).key != page.key:
                    self.forget(page)
                    link = Link(page.url, page.link_text)
                    self._frontier.follow(self._keyed([link]), self._pages.get(page.parent))
