"""Turns the index's candidates into matches."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime

from server.catalog import reading as catalog
from server.catalog.reading import Sources
from server.catalog.records import KINDS, Entry, Record
from server.common.batches import batches
from server.geo.geodesic import HALF_MERIDIAN
from server.index.interface import BEFORE_ALL, Candidate, Index, Scope
from server.index.terms import Clause, kind_term, source_term
from server.search.matching import matches
from server.search.query import Match, Query
from server.search.weights import UNKNOWN_HOURS_METRES

_ANYTHING: Clause = (frozenset(map(kind_term, KINDS)),)


class Retrieval:
    def __init__(self, index: Index, sources: Sources, query: Query, at: datetime) -> None:
        self.index, self.query, self.at = index, query, at
        box = query.box or next((area.box for area in query.areas), None)
        self.scope = Scope(query.origin, HALF_MERIDIAN if query.radius is None else query.radius, box)
        self.clauses = clauses_for(query, sources)
        self._newer_overlapping = _newer_overlapping_extracts(sources, query.sources)
        self._known: dict[int, Match | None] = {}

    def _matching(self, entries: Iterable[Entry]) -> list[Match]:
        return [
            match
            for entry in entries
            if (match := matches(self.query, entry, self.at)) and not self._is_superseded(entry)
        ]

    def fetch(self, ids: Sequence[int]) -> list[Match]:
        """Several lists of candidates may hold the same resource, and it is read once."""
        if unread := [id for id in ids if id not in self._known]:
            self._known |= dict.fromkeys(unread) | {
                match.entry.id: match for match in self._matching(catalog.entries(unread))
            }
        return [match for id in ids if (match := self._known[id])]

    def fetch_if(self, ids: Sequence[int], is_worth_testing: Callable[[Record], bool]) -> list[Match]:
        return self._matching(entry for entry in catalog.entries(ids) if is_worth_testing(entry.record))

    def by_distance(self, wanted: int, after: Candidate = BEFORE_ALL) -> Iterator[Match]:
        """Every match after `after`, in the order of `place_in_line`. Those without a location come last."""
        if after.at_least < math.inf:
            yield from self._located(wanted, after)
        if self.query.radius is None and self.scope.box is None:
            ids = self.index.unlocated(self.clauses, after.id if after.at_least == math.inf else 0)
            for batch in batches(ids, wanted):
                yield from (match for match in self.fetch(batch) if match.location is None)

    def _located(self, wanted: int, after: Candidate) -> Iterator[Match]:
        waiting: list[tuple[float, int, Match]] = []
        start = Candidate(after.at_least - UNKNOWN_HOURS_METRES - 1, 0) if self.query.asked.when else after
        for batch in batches(self.index.nearest(self.clauses, self.scope, wanted, start), wanted):
            for match in self.fetch([candidate.id for candidate in batch]):
                if match.location and place_in_line(match) > after:
                    heapq.heappush(waiting, (*place_in_line(match), match))
            # A shape may be farther than its candidate said, so a match waits until nothing can come before it.
            while waiting and waiting[0][:2] <= batch[-1]:
                yield heapq.heappop(waiting)[2]
        yield from (match for _, _, match in sorted(waiting))

    def _is_superseded(self, entry: Entry) -> bool:
        return any(
            (newer := catalog.entry_by_own_id(source, entry.record.source_id)) is not None
            and (newer.record.kind, newer.record.name) == (entry.record.kind, entry.record.name)
            for source in self._newer_overlapping.get(entry.source, ())
        )


def place_in_line(match: Match) -> Candidate:
    return Candidate(match.distance + UNKNOWN_HOURS_METRES * match.hours_unknown, match.entry.id)


def clauses_for(query: Query, sources: Sources) -> tuple[Clause, ...]:
    """For each way, everything in the query that the index can test."""
    filters: Clause = ()
    if query.kinds:
        filters += (frozenset(map(kind_term, query.kinds)),)
    if sources.some_are_hidden or not query.sources.issuperset(sources.by_id):
        filters += (frozenset(map(source_term, query.sources)),)
    return tuple(way.clause + filters or _ANYTHING for way in query.ways)


def _newer_overlapping_extracts(sources: Sources, wanted: frozenset[int]) -> dict[int, list[int]]:
    """Extracts share OpenStreetMap's ids. Where two hold the same object, the one loaded later speaks for it."""
    extracts = [(id, source.box) for id, source in sources.by_id.items() if source.type == "osm" and id in wanted]
    return {
        id: [newer for newer, newer_box in extracts[:position] if newer_box and box.intersects(newer_box)]
        for position, (id, box) in enumerate(extracts)
        if box
    }
