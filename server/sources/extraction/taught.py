"""The wrappers that an operator has taught for a site, and whether they still match."""

from collections.abc import Mapping

import msgspec

from server.catalog.models import Source, Wrapper
from server.common.locks import writing
from server.sources import staleness
from server.sources.extraction import finding
from server.sources.extraction.finding import Find
from server.sources.extraction.page import Page
from server.sources.extraction.wrappers import Slot, Wrapping
from server.sources.feeds.items import digest

MOST_PAGES_REMEMBERED = 5_000


class Stored(msgspec.Struct):
    """What `Wrapper.rules` holds."""

    fields: list[tuple[str, Slot]]
    matched: list[str] = []  # digests of the pages' addresses
    lost: dict[str, str] = {}  # the pages that it matched once and no longer does, by digest


class Taught:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.wrappers = {
            each: msgspec.convert(each.rules, Stored) for each in Wrapper.objects.filter(source=source).order_by("pk")
        }
        self.version = digest([(wrapper.pk, stored.fields) for wrapper, stored in self.wrappers.items()])
        self._read: dict[Wrapper, dict[str, bool]] = {wrapper: {} for wrapper in self.wrappers}

    def finds(self, page: Page, url: str) -> list[Find]:
        if not self.wrappers:
            return []
        wrapping, every = Wrapping(page), []
        for wrapper, stored in self.wrappers.items():
            found = finding.by_wrapper(page, wrapping, dict(stored.fields))
            self._read[wrapper][url] = bool(found)
            every += found
        return every

    def review(self) -> list[str]:
        notes = []
        for wrapper, stored in self.wrappers.items():
            stored = _after(stored, wrapper.url, self._read[wrapper])
            problem = _problem(stored, wrapper.url)
            with writing():
                same = Wrapper.objects.filter(pk=wrapper.pk)
                was_well = same.filter(problem="").exists()
                if not same.update(rules=msgspec.to_builtins(stored), problem=problem):
                    continue  # it was removed meanwhile
                if problem and was_well:
                    staleness.report_wrapper(self._source, wrapper.pk, problem)
            if problem or not was_well:
                notes.append(
                    f"Wrapper {wrapper.pk} has stopped matching. {problem}"
                    if problem
                    else f"Wrapper {wrapper.pk} matches again."
                )
        return notes


def _after(stored: Stored, own_url: str, read: Mapping[str, bool]) -> Stored:
    matched, lost = set(stored.matched), dict(stored.lost)
    for url, has_matched in read.items():
        key = digest(url)
        if has_matched:
            matched.add(key)
            lost.pop(key, None)
        elif key in matched or url == own_url:
            matched.discard(key)
            lost[key] = url
    return Stored(
        stored.fields, sorted(matched)[:MOST_PAGES_REMEMBERED], dict(sorted(lost.items())[:MOST_PAGES_REMEMBERED])
    )


def _problem(stored: Stored, own_url: str) -> str:
    if not stored.lost:
        return ""
    first = own_url if own_url in stored.lost.values() else min(stored.lost.values())
    others = len(stored.lost) - 1
    return f"It finds nothing on {first}" + (f" and {others:,} more of the pages that it matched." if others else ".")
