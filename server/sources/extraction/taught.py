"""The wrappers that an operator has taught for a site, and whether they still match."""

from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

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
    is_free_form: bool = False
    matched: list[str] = []  # digests of the pages' addresses
    lost: list[str] = []  # the pages that it matched once and no longer does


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
            found = finding.by_wrapper(page, wrapping, dict(stored.fields), is_free_form=stored.is_free_form)
            self._read[wrapper][url] = bool(found)
            every += found
        return every

    def review(self) -> list[str]:
        notes = []
        for wrapper, before in self.wrappers.items():
            after = _after(before, wrapper.url, self._read[wrapper])
            problem, same = _problem(after, wrapper.url), Wrapper.objects.filter(pk=wrapper.pk)
            with writing():
                was_well = same.filter(problem="").exists()
                if not same.update(rules=msgspec.to_builtins(after), problem=problem):
                    continue  # it was removed meanwhile
                if problem and was_well:
                    staleness.report_wrapper(self._source, wrapper.pk, problem)
            if problem:
                notes.append(f"Wrapper {wrapper.pk} has stopped matching. {problem}")
            elif not was_well:
                notes.append(f"Wrapper {wrapper.pk} matches again.")
        return notes


def _after(stored: Stored, own_url: str, read: Mapping[str, bool]) -> Stored:
    """A page that it lost in an earlier crawl may be gone by now, so that is forgotten once it matches any other."""
    matched, is_working = set(stored.matched), any(read.values())
    lost = {url for url in stored.lost if not read.get(url, is_working and url != own_url)}
    lost |= {url for url, has_matched in read.items() if not has_matched and (url == own_url or digest(url) in matched)}
    matched = (matched | {digest(url) for url in read if read[url]}) - set(map(digest, lost))
    return replace(stored, matched=sorted(matched)[:MOST_PAGES_REMEMBERED], lost=sorted(lost)[:MOST_PAGES_REMEMBERED])


def _problem(stored: Stored, own_url: str) -> str:
    if not stored.lost:
        return ""
    first = own_url if own_url in stored.lost else stored.lost[0]
    others = len(stored.lost) - 1
    return f"It finds nothing on {first}" + (f" and {others:,} more of the pages that it matched." if others else ".")
