"""Turns the index's candidates into matches."""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import cached_property

from server.catalog import reading as catalog
from server.catalog import status_reading
from server.catalog.reading import Sources
from server.catalog.records import Entry, Record
from server.common.batches import batches
from server.geo.geodesic import HALF_MERIDIAN
from server.index.interface import BEFORE_ALL, Candidate, Index, Scope, Shelf
from server.index.prose import PROSE_KINDS
from server.index.shelf import ANYTHING
from server.index.terms import Clause, kind_term, source_term
from server.search.listings import Listing, Listings
from server.search.matching import matches, place_in_line
from server.search.query import Match, Query
from server.search.remote import Remote
from server.search.remote_twins import is_spoken_for
from server.search.status_conditions import fit_of
from server.search.weights import UNKNOWN_HOURS_METRES

PASSED_FOR_ONE_READ = 4  # passing over this many candidates costs about as much as reading one resource


class Retrieval:
    """Of the places or, with `of_texts`, of the texts."""

    def __init__(
        self,
        index: Index,
        sources: Sources,
        query: Query,
        at: datetime,
        listings: Listings,
        remote: Remote | None = None,
        *,
        of_texts: bool = False,
    ) -> None:
        self.index, self.query, self.at, self._of_texts = index, query, at, of_texts
        self._shelf: Shelf = index.texts if of_texts else index
        self._sources, self._listings, self.remote = sources, listings, remote
        box = query.box or next((area.box for area in query.areas), None)
        radius = query.text_radius if of_texts and query.radius is None else query.radius
        self.scope = Scope(query.origin, HALF_MERIDIAN if radius is None else radius, box)
        self.clauses = clauses_for(query, sources, of_texts=of_texts)
        self._newer_overlapping = _newer_overlapping_extracts(sources, query.sources)
        self._known: dict[int, Match | None] = {}
        self._speaking: dict[int, bool] = {}

    def of(self, query: Query) -> "Retrieval":
        return Retrieval(self.index, self._sources, query, self.at, self._listings, self.remote)

    def among(self, remote: Remote, query: Query) -> "Retrieval":
        return Retrieval(self.index, self._sources, query, self.at, self._listings, remote)

    def texts(self, having: Clause = ()) -> "Retrieval":
        query = self.query._replace(text_filter=self.query.text_filter + having)
        return Retrieval(self.index, self._sources, query, self.at, self._listings, self.remote, of_texts=True)

    def _matching(self, entries: list[Entry]) -> dict[int, Match]:
        """By the entry's id, which for a twin is not that of the match."""
        listings = self._listings.of(entries, with_status=bool(self.query.asked.status))
        if any(self._newer_overlapping.values()):
            listings = list(map(self._without_superseded, listings))
        return {
            entry.id: match
            for entry, listing in zip(entries, listings, strict=True)
            if (match := matches(self.query, listing, self.at))
        }

    def fetch(self, ids: Sequence[int]) -> list[Match]:
        """Several lists of candidates may hold the same resource, and it is read once."""
        if unread := [id for id in ids if id not in self._known]:
            self._known |= dict.fromkeys(unread) | self._matching(catalog.entries(unread))
        return [match for id in ids if (match := self._known[id])]

    def fetch_if(self, ids: Sequence[int], is_worth_testing: Callable[[Record], bool]) -> list[Match]:
        return list(self._matching([each for each in catalog.entries(ids) if is_worth_testing(each.record)]).values())

    def nearest(self, clauses: Sequence[Clause], wanted: int, after: Candidate = BEFORE_ALL) -> Iterator[Candidate]:
        candidates = self._shelf.nearest(clauses, self.scope, wanted, after)
        holders = self._holders if self.query.asked.status else None
        return candidates if holders is None else self._among(holders, candidates)

    @cached_property
    def _holders(self) -> set[int] | None:
        """The only resources that can meet the conditions on status, if those narrow them down."""
        found = [
            self._listings.with_their_twins(self._holders_of(condition.about))
            for condition in self.query.asked.status
            if condition.relation != "any"
        ]
        return set.intersection(*found) if found else None

    def _holders_of(self, about: str) -> set[int]:
        return {
            resource
            for source, keys in self._listings.keys.items()
            for resource in status_reading.holders(source, [key for key in keys if fit_of(key, about)])
        }

    def _among(self, holders: set[int], candidates: Iterator[Candidate]) -> Iterator[Candidate]:
        """Walks outwards while that is cheaper than reading all that are left, which may be far and few."""
        left, most_passed = set(holders), PASSED_FOR_ONE_READ * len(holders)
        for passed, candidate in enumerate(candidates if left else ()):
            if candidate.id in left:
                left.remove(candidate.id)
                yield candidate
            if not left or passed > most_passed:
                rest = (match for match in self.own(list(left)) if match.location and self._is_on_the_shelf(match))
                yield from sorted(Candidate(match.distance, match.entry.id) for match in rest)
                return

    def _is_on_the_shelf(self, match: Match) -> bool:
        return (match.entry.record.kind in PROSE_KINDS) == self._of_texts

    def own(self, ids: list[int]) -> list[Match]:
        """Without twins: the entry that speaks for a place comes in its own turn, on whichever page that is."""
        found = self.fetch(ids)
        if not (self._listings.may_merge or self._of_texts):
            return found
        return [match for id in ids if (match := self._known[id]) and match.entry.id == id]

    def by_distance(self, wanted: int, after: Candidate = BEFORE_ALL) -> Iterator[Match]:
        """Every match after `after`, in the order of `place_in_line`. Those without a location come last."""
        own = self._with_remote(wanted, after)
        if self.query.in_line is None or not self.query.text_ways:
            return own
        return heapq.merge(own, self.texts(self.query.in_line)._with_remote(wanted, after), key=place_in_line)

    def _with_remote(self, wanted: int, after: Candidate) -> Iterator[Match]:
        own = self._by_distance(wanted, after)
        if self.remote is None:
            return own
        # Twins are looked for last. Where two nodes hold the same map, finding one without any would read it all.
        theirs = self.remote.by_distance(self.query, self.at, after, of_texts=self._of_texts)
        return filter(self.speaks, heapq.merge(own, theirs, key=place_in_line))

    def speaks(self, match: Match) -> bool:
        """Whether it is shown itself. Another node's resource may have a twin that is shown instead."""
        if (remote := self.remote) is None or match.entry.id not in remote.met:
            return True

        def fits(twin: Entry) -> bool:
            delivered = remote.met.get(twin.id)
            return bool(remote.match(self.query, delivered, self.at) if delivered else self.fetch([twin.id]))

        if match.entry.id not in self._speaking:
            self._speaking[match.entry.id] = not is_spoken_for(match.entry, remote, self.index, self._sources, fits)
        return self._speaking[match.entry.id]

    def _by_distance(self, wanted: int, after: Candidate) -> Iterator[Match]:
        if after.at_least < math.inf:
            yield from self._located(wanted, after)
        if self.scope.radius == HALF_MERIDIAN and self.scope.box is None:
            ids = self._shelf.unlocated(self.clauses, after.id if after.at_least == math.inf else 0)
            for batch in batches(ids, wanted):
                yield from (match for match in self.own(batch) if match.location is None)

    def _located(self, wanted: int, after: Candidate) -> Iterator[Match]:
        waiting: list[tuple[float, int, Match]] = []
        start = Candidate(after.at_least - UNKNOWN_HOURS_METRES - 1, 0) if self.query.asked.when else after
        if self._of_texts:  # a vague one may lie anywhere before its place in line
            start = BEFORE_ALL
        for batch in batches(self.nearest(self.clauses, wanted, start), wanted):
            for match in self.own([candidate.id for candidate in batch]):
                if match.location and place_in_line(match) > after:
                    heapq.heappush(waiting, (*place_in_line(match), match))
            # A shape may be farther than its candidate said, so a match waits until nothing can come before it.
            while waiting and waiting[0][:2] <= batch[-1]:
                yield heapq.heappop(waiting)[2]
        yield from (match for _, _, match in sorted(waiting))

    def _without_superseded(self, listing: Listing) -> Listing:
        return listing._replace(entries=tuple(entry for entry in listing.entries if not self._is_superseded(entry)))

    def _is_superseded(self, entry: Entry) -> bool:
        return any(
            (newer := catalog.entry_by_own_id(source, entry.record.source_id)) is not None
            and (newer.record.kind, newer.record.name) == (entry.record.kind, entry.record.name)
            for source in self._newer_overlapping.get(entry.source, ())
        )


def clauses_for(query: Query, sources: Sources, *, of_texts: bool = False) -> tuple[Clause, ...]:
    """For each way, everything in the query that the index can test."""
    filters: Clause = query.text_filter if of_texts else ()
    if query.kinds:
        filters += (frozenset(map(kind_term, query.kinds)),)
    if sources.some_are_hidden or not query.sources.issuperset(sources.by_id):
        filters += (frozenset(map(source_term, query.sources)),)
    return tuple(way.clause + filters or ANYTHING for way in (query.text_ways if of_texts else query.ways))


def _newer_overlapping_extracts(sources: Sources, wanted: frozenset[int]) -> dict[int, list[int]]:
    """Extracts share OpenStreetMap's ids. Where two hold the same object, the one loaded later speaks for it."""
    extracts = [(id, source.box) for id, source in sources.by_id.items() if source.type == "osm" and id in wanted]
    return {
        id: [newer for newer, newer_box in extracts[:position] if newer_box and box.intersects(newer_box)]
        for position, (id, box) in enumerate(extracts)
        if box
    }
