"""The order in which pages are fetched: those that promise most for a focus, and else those nearest the start."""

import heapq
from collections.abc import Iterator
from itertools import count

from server.sources.site.focus import TOWN_ALONE, Focus
from server.sources.site.pages import Page, Pages

INHERITED = 0.4  # of what the linking page has to do with the focus


class Queue:
    def __init__(self, pages: Pages, focus: Focus) -> None:
        self._pages, self._focus, self._order = pages, focus, count()
        self._heap: list[tuple[bool, float, int, int, str]] = []
        self._promises: dict[str, float] = {}  # of those that are waiting
        self._last_promise = 0.0

    def relevance(self, text: str) -> float:
        return self._focus.of(text)

    def add(self, page: Page, link_text: str = "", of_parent: float = 0) -> None:
        """Again, if a better link to it is found. What has failed, or may be a trap, comes last."""
        parent = self._pages.get(page.parent)
        of_parent = max(of_parent, self._of_link(parent, parent.link_text) if parent else 0)
        promise = self._of_link(page, link_text or page.link_text) + INHERITED * of_parent
        if promise > self._promises.get(page.key, -1):
            self._promises[page.key] = promise
            heapq.heappush(
                self._heap,
                (page.has_failed or bool(page.repeats_before), -promise, page.depth, next(self._order), page.key),
            )

    def is_blind(self) -> bool:
        """Whether the page last taken had nothing to do with the focus."""
        return self._last_promise <= TOWN_ALONE * (1 + INHERITED)

    def take(self) -> Iterator[Page]:
        while self._heap:
            key = heapq.heappop(self._heap)[-1]
            if (promise := self._promises.pop(key, None)) is not None and key in self._pages:
                self._last_promise = promise
                yield self._pages[key]

    def _of_link(self, page: Page, text: str) -> float:
        return self._focus.of(f"{text} {page.key.partition('/')[2]}")
