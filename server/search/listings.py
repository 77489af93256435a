"""A place or a text as all the sources that a viewer may see have it, with its live status."""

import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from server.catalog import reading as catalog
from server.catalog import status_reading
from server.catalog.reading import Sources
from server.catalog.records import Entry, Record
from server.catalog.status import Status, current
from server.index.bodies import REMEMBERED
from server.index.copy_linking import links_of_unindexed
from server.index.current import IndexUnavailable, current_index
from server.index.interface import Link
from server.index.linking import links_of
from server.index.prose import PROSE_KINDS
from server.search.twins import copies_among, groups_of, linked_to

_HOURS = "opening_hours"


class Listing(NamedTuple):
    entries: tuple[Entry, ...]  # the one to show first
    status: Status = {}

    @classmethod
    def of(cls, entries: Iterable[Entry], status: Status | None = None) -> "Listing":
        """The order does not depend on the query, so a place keeps its id from one search to the next."""
        return cls(
            tuple(sorted(entries, key=lambda e: (not e.record.name, not e.record.categories, e.id))), status or {}
        )

    @property
    def ids(self) -> set[int]:
        return {entry.id for entry in self.entries}

    @property
    def categories(self) -> list[str]:
        return [category for entry in self.entries for category in entry.record.categories]

    def with_hours(self, record: Record) -> Record:
        """The record itself, or another source's if only that has opening hours."""
        if _HOURS in record.tags:
            return record
        return next((entry.record for entry in self.entries if _HOURS in entry.record.tags), record)

    def completed(self, record: Record) -> Record:
        """With what only the other sources know."""
        for other in (entry.record for entry in self.entries if entry.record is not record):
            record = replace(
                record,
                name=record.name or other.name,
                categories=record.categories or other.categories,
                address=other.address if other.address.house and not record.address.house else record.address,
            )
        return record


class Listings:
    """Reads them for one viewer. With one source of places and no status, it reads nothing."""

    def __init__(
        self, sources: Sources, now: float | None = None, as_of_change: int | None = None, *, or_unmerged: bool = False
    ) -> None:
        """`or_unmerged` is for what must not wait for the index: while that is down, twins stay apart."""
        self._sources, self._as_of_change, self._or_unmerged = sources.by_id, as_of_change, or_unmerged
        self.now = time.time() if now is None else now
        self.may_merge = len(self._sources) > 1 and sum(each.type != "events" for each in self._sources.values()) > 1

    def of(self, entries: Sequence[Entry], *, with_status: bool = True) -> list[Listing]:
        """One for each entry."""
        has_texts = any(entry.record.kind in PROSE_KINDS for entry in entries)
        listings = self._merged(entries, []) if self.may_merge or has_texts else [Listing((each,)) for each in entries]
        if has_texts and len(entries) <= REMEMBERED:
            with suppress(IndexUnavailable):
                every = (entry for listing in listings for entry in listing.entries)
                current_index().texts.recall(entry for entry in every if entry.record.kind in PROSE_KINDS)
        return self.with_status(listings) if with_status else listings

    def of_unindexed(self, entry: Entry) -> Listing:
        """For a resource that has just been written, whose links may not have been made yet."""
        links = links_of_unindexed(entry)
        with suppress(IndexUnavailable):
            links += links_of([entry], current_index()) if self.may_merge else []
        return self._merged([entry], [each for link in links for each in (link, link.reversed)])[0]

    def with_status(self, listings: list[Listing]) -> list[Listing]:
        if not (reporting := {id for id, source in self._sources.items() if source.has_status}):
            return listings
        ids = {entry.id for listing in listings for entry in listing.entries if entry.source in reporting}
        stored = status_reading.statuses(ids, self._as_of_change)
        return [
            Listing(entries, current((stored.get(entry.id, {}) for entry in entries), self.now))
            for entries, _ in listings
        ]

    @cached_property
    def keys(self) -> dict[int, list[str]]:
        """Those under which anything has been reported lately, by source."""
        return {id: status_reading.keys_in_use(id) for id, source in self._sources.items() if source.has_status}

    def with_their_twins(self, ids: set[int]) -> set[int]:
        """And perhaps a few more."""
        return ids | {link.other for link in linked_to(ids, self._links_from)} if self.may_merge else ids

    def _merged(self, entries: Sequence[Entry], fresh: list[Link]) -> list[Listing]:
        known = {entry.id: entry for entry in entries}
        fresh = [link for link in fresh if link.source in self._sources and link.other_source in self._sources]
        links = linked_to({*known, *(link.other for link in fresh)}, self._links_from) + fresh
        if not links:
            return [Listing((entry,)) for entry in entries]
        texts = {entry.id for entry in entries if entry.record.kind in PROSE_KINDS}
        of_places, of_texts = groups_of(links) if len(texts) < len(known) else {}, copies_among(links) if texts else {}
        groups = {
            entry.id: (of_texts if entry.id in texts else of_places).get(entry.id, [entry.id]) for entry in entries
        }
        twins = {id for entry in entries for id in groups[entry.id]}
        known |= {entry.id: entry for entry in catalog.entries(list(twins - known.keys()))}
        return [Listing.of(known[id] for id in groups[entry.id] if id in known) for entry in entries]

    def _links_from(self, ids: Collection[int]) -> list[Link]:
        try:
            links = current_index().links_from(ids)
        except IndexUnavailable:
            if not self._or_unmerged:
                raise
            return []
        return [link for link in links if link.source in self._sources and link.other_source in self._sources]
