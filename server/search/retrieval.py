"""Turns the index's candidates into matches."""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from server.catalog import reading as catalog
from server.catalog.reading import Sources
from server.catalog.records import KINDS, Entry
from server.common.batches import batches
from server.geo.geodesic import HALF_MERIDIAN
from server.index.interface import BEFORE_ALL, Candidate, Index, Scope
from server.index.terms import Clause, kind_term, source_term
from server.search.matching import matches
from server.search.query import Match, Query

_ANYTHING: Clause = (frozenset(map(kind_term, KINDS)),)


class Retrieval:
    def __init__(self, index: Index, sources: Sources, query: Query, at: datetime) -> None:
        self.index, self.query, self._at = index, query, at
        self.scope = Scope(query.origin, HALF_MERIDIAN if query.radius is None else query.radius, query.box)
        self.clause = clause_for(query, sources)
        self._newer_overlapping = _newer_overlapping_extracts(sources, query.sources)

    def matching(self, entries: Iterable[Entry]) -> list[Match]:
        return [
            match
            for entry in entries
            if (match := matches(self.query, entry, self._at)) and not self._is_superseded(entry)
        ]

    def fetch(self, ids: Sequence[int]) -> list[Match]:
        return self.matching(catalog.entries(ids))

    def nearest(self, wanted: int, after: Candidate = BEFORE_ALL) -> Iterator[Candidate]:
        return self.index.nearest(self.clause, self.scope, wanted, after)

    def by_distance(self, candidates: Iterator[Candidate], wanted: int, after: Candidate) -> Iterator[Match]:
        """The matches after `after`, by distance and then id, and then all those without a location."""
        if after.at_least < math.inf:
            yield from self._located(candidates, wanted, after)
        if self.query.radius is None and self.query.box is None:
            ids = self.index.unlocated(self.clause, after.id if after.at_least == math.inf else 0)
            for batch in batches(ids, wanted):
                unlocated = (match for match in self.fetch(batch) if match.location is None)
                yield from sorted(unlocated, key=lambda match: match.entry.id)

    def _located(self, candidates: Iterator[Candidate], wanted: int, after: Candidate) -> Iterator[Match]:
        waiting: list[tuple[float, int, Match]] = []
        for batch in batches(candidates, wanted):
            for match in self.fetch([candidate.id for candidate in batch]):
                if match.location and (match.distance, match.entry.id) > after:
                    heapq.heappush(waiting, (match.distance, match.entry.id, match))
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


def clause_for(query: Query, sources: Sources) -> Clause:
    """Everything in the query that the index can test."""
    clause = query.reading.clause
    if query.kinds:
        clause += (frozenset(map(kind_term, query.kinds)),)
    if sources.some_are_hidden or not query.sources.issuperset(sources.by_id):
        clause += (frozenset(map(source_term, query.sources)),)
    return clause or _ANYTHING


def _newer_overlapping_extracts(sources: Sources, wanted: frozenset[int]) -> dict[int, list[int]]:
    """Extracts share OpenStreetMap's ids. Where two hold the same object, the one loaded later speaks for it."""
    extracts = [(id, source.box) for id, source in sources.by_id.items() if source.type == "osm" and id in wanted]
    return {
        id: [newer for newer, newer_box in extracts[:position] if newer_box and box.intersects(newer_box)]
        for position, (id, box) in enumerate(extracts)
        if box
    }
