"""Which addresses are known, and which to fetch next."""

import re
import time
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import parse_qsl

from scrapy.linkextractors import IGNORED_EXTENSIONS

from server.sources.feeds.items import digest
from server.sources.site.focus import Focus
from server.sources.site.messages import Link
from server.sources.site.order import Queue
from server.sources.site.pages import Page, Pages
from server.sources.site.scope import Scope
from server.sources.site.traps import Traps, is_absurd
from server.sources.site.urls import address_of, is_a_token
from server.sources.site.visit_ids import VisitIds

KNOWN_PER_PAGE, LEAST_KNOWN, MOST_KNOWN = 5, 50_000, 2_000_000
MOST_SITEMAPS = 2_000
PAGES_FOR_A_DEMAND, COST_OF_A_BLIND_TRY = 40, 3
_TRAP = "that seem to lead on without end"
_READ = {"pdf", "docx", "odt", "xlsx", "pptx", "rss"}
_UNREAD = {*IGNORED_EXTENSIONS, "txt", "csv", "gz", "tgz", "dot", "woff", "woff2"} - _READ
_ACTS = re.compile(
    r"(log|sign)[-_ ]?(out|off)|abmelden|d[eé]connex|(^|[/=?&])(delete|remove|unsubscribe)(?!-\w+-)", re.I
)


@dataclass
class Hunt:
    """Serves one demand, with a queue of its own."""

    queue: Queue
    left: int = PAGES_FOR_A_DEMAND


class Frontier:
    def __init__(
        self, pages: Pages, scope: Scope, visit_ids: VisitIds, focus: Focus, limit: int, *, is_signed_in: bool
    ) -> None:
        self.pages, self.scope, self.visit_ids, self.traps = pages, scope, visit_ids, Traps(pages)
        self.hunts: dict[int, Hunt] = {}
        self.passed_over = Counter[str]()  # by reason
        self.under_way: set[str] = set()
        self._limit, self._is_signed_in = limit, is_signed_in
        self._most_known = min(max(KNOWN_PER_PAGE * limit, LEAST_KNOWN), MOST_KNOWN)
        self._sitemaps = sum(page.is_a_sitemap for page in pages.values())
        self._queue, self._first = Queue(pages, focus), deque[str]()
        self._taken: set[str] = set()
        self._refused: set[str] = set()

    def queue(self, page: Page) -> None:
        if page.is_a_sitemap:
            self.put_first(page)
        else:
            self._queue.add(page)

    def put_first(self, page: Page) -> None:
        """Even if it has been fetched in this run."""
        self._taken.discard(page.key)
        self._first.append(page.key)

    def hunt(self, demand: int, focus: Focus) -> None:
        self.hunts[demand] = Hunt(Queue(self.pages, focus))
        for page in self.pages.values():
            if not page.state and page.form is None:
                self.hunts[demand].queue.add(page)

    def key_of(self, link: Link) -> str:
        """Empty if it is not to be fetched."""
        try:
            key = address_of(link.url, self.visit_ids.names).key
        except ValueError:
            return ""
        if link.form is not None:  # a form's token changes with every look at it
            key += "#" + digest([pair for pair in parse_qsl(link.form, True) if not is_a_token(pair[1])])
        if key in self.pages:
            return key
        if link.is_a_sitemap:
            return key * (self._sitemaps < MOST_SITEMAPS)
        if key in self._refused or key.partition("?")[0].rpartition(".")[2].lower() in _UNREAD:
            return ""
        if key not in self.scope:
            is_near = key.partition("/")[0] == self.scope.host and not self.scope.excludes(key)
            return self._refuse(key, "outside its scope, which --scope can widen" * is_near)
        if self._is_signed_in and (_ACTS.search(key.partition("/")[2]) or _ACTS.fullmatch(link.text)):
            return self._refuse(key, "that would sign out or delete something")
        return key

    def follow(
        self, links: Sequence[tuple[str, Link]], parent: Page | None, text: str = "", *, leads_on: bool = True
    ) -> None:
        """`links` come with their keys, and `text` is that of the page that has them."""
        queues = [self._queue, *(hunt.queue for hunt in self.hunts.values())]
        relevances = [queue.relevance(text) for queue in queues]
        repeats = parent.repeats_before + 1 if parent and parent.is_a_repeat else 0
        for key, link in links:
            page = self.pages.get(key) or self._added(key, link, parent, repeats, leads_on)
            if page is None or key in self._taken:
                continue
            if repeats < page.repeats_before or link.form != page.form:
                page.repeats_before, page.form = min(repeats, page.repeats_before), link.form
                self.pages.put(page)
            if not page.state and not page.is_a_sitemap:
                for queue, relevance in zip(queues, relevances, strict=True):
                    queue.add(page, link.text, relevance)
            elif not page.state or page.form is not None or page.checked < link.modified <= time.time():
                self.queue(page)

    def take(self, indexed: int) -> Page | None:
        """None if there is nothing, or if what is under way must come back first. `indexed` counts the pages held."""
        page = self._next_of_the_first() or self._next_of_a_hunt() or self._next_in_turn(indexed)
        if page:
            self._taken.add(page.key)
            self.under_way.add(page.key)
        return page

    def _next_of_the_first(self) -> Page | None:
        while self._first and self._first[0] not in self.under_way:
            if (key := self._first.popleft()) in self.pages and key not in self._taken:
                return self.pages[key]
        return None

    def _next_of_a_hunt(self) -> Page | None:
        for hunt in sorted(self.hunts.values(), key=lambda hunt: -hunt.left):
            if hunt.left > 0 and (page := next(filter(self._is_worth_it, hunt.queue.take()), None)):
                hunt.left -= COST_OF_A_BLIND_TRY if hunt.queue.is_blind() else 1
                return page
        return None

    def _next_in_turn(self, indexed: int) -> Page | None:
        if self.hunts or indexed < self._limit <= indexed + len(self.under_way):
            return None
        for page in filter(self._is_worth_it, self._queue.take()):
            if page.state or indexed < self._limit:
                return page
            self.passed_over[f"beyond the limit of {self._limit:,} pages, which --pages sets"] += 1
        return None

    def _is_worth_it(self, page: Page) -> bool:
        if page.key in self._taken or page.key in self.under_way:
            return False
        if not page.state and self.traps.is_another_empty_date(page):
            self.pages.drop(page.key)
            self.passed_over[_TRAP] += 1
            return False
        return True

    def _added(self, key: str, link: Link, parent: Page | None, repeats: int, leads_on: bool) -> Page | None:
        depth = parent.depth + 1 if parent else 0
        if not leads_on or is_absurd(key, depth):
            self.passed_over[_TRAP] += 1
            return None
        if len(self.pages) >= self._most_known:
            self.passed_over[f"beyond the limit of {self._most_known:,} known addresses"] += 1
            return None
        url, parent_key = address_of(link.url, self.visit_ids.names).url, parent.key if parent else ""
        page = Page(key, url, time.time(), link.form, link.is_a_sitemap, parent_key, link.text, depth, repeats)
        self._sitemaps += page.is_a_sitemap
        self.pages.put(page)
        return page

    def _refuse(self, key: str, reason: str) -> str:
        if reason and len(self._refused) < self._most_known:
            self._refused.add(key)
            self.passed_over[reason] += 1
        return ""
