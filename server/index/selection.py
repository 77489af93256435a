"""The texts that satisfy some clauses, with what is known of them unread. Each array has one value for each text."""

import hashlib
import math
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, reduce
from operator import or_
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from server.catalog.records import Entry, Record, Severity
from server.geo.box import Box
from server.index.bodies import Numbers
from server.index.postings import Postings, bit_of
from server.index.prose import is_timeless, moment_of, prose_of, site_of, vagueness
from server.index.terms import Clause

Floats = NDArray[np.float64]
Flags = NDArray[np.bool]
# One that a text lacks is NaN. The box is around all its locations, and what follows is of the main one.
Fact = Literal[
    "id", "site", "moment", "ends", "is_timeless", "severity", "prominence", "title_length", "link_length", "length",
    "locations", "west", "south", "east", "north", "lon", "lat", "extent", "vagueness",
]  # fmt: skip
FACTS: tuple[Fact, ...] = get_args(Fact)
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
UNDATED_AGE = 1e12


class Bounds(NamedTuple):
    """Where and when texts are sought. Times are seconds since 1970."""

    at: float  # from which ages are counted
    ending_after: float
    box: Box | None = None
    since: float = -math.inf  # this leaves out nothing that has a time span
    until: float = math.inf


class Listed(NamedTuple):
    """One term's postings, and the row of each one's text."""

    rows: Numbers
    postings: Postings


class Selection:
    def __init__(
        self, facts: Floats, is_left: Flags, listed: Mapping[str, Listed], clauses: Sequence[Clause], bounds: Bounds
    ) -> None:
        """`facts` and `is_left` are of every text that the index has rows for."""
        self._facts, self._is_left, self._listed, self._at = facts, is_left, listed, bounds.at
        self._having: dict[frozenset[str], Flags] = {}
        self._gathered: dict[Fact, Floats] = {}
        self._uses: dict[str, Listed] = {}
        satisfying = [reduce(np.logical_and, map(self._rows_having, clause), is_left) for clause in clauses]
        self._rows = reduce(np.logical_or, satisfying, np.zeros_like(is_left)).nonzero()[0]
        self._rows = self._rows[self._within(bounds)]
        self._gathered.clear()
        self.satisfying = [each[self._rows] for each in satisfying]  # for each clause

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, fact: Fact) -> Floats:
        if fact not in self._gathered:
            self._gathered[fact] = self._facts[FACTS.index(fact)].take(self._rows)
        return self._gathered[fact]

    @cached_property
    def ids(self) -> Numbers:
        return self["id"].astype(int)

    @cached_property
    def ages(self) -> Floats:
        """Seconds from its start or its publication, in either direction."""
        return np.fmin(np.abs(self["moment"] - self._at), UNDATED_AGE)

    @property
    def is_on(self) -> Flags:
        return (self["moment"] <= self._at) & (self["ends"] > self._at) & (self["ends"] < math.inf)

    def frequency(self, term: str) -> int:
        """How many have it among all texts. Like the next, this knows only the terms that were asked about."""
        return int(np.count_nonzero(self._is_left[self._listed[term].rows])) if term in self._listed else 0

    def uses(self, term: str) -> Listed | None:
        """The rows are places in this selection's arrays."""
        if term in self._listed and term not in self._uses:
            rows, postings = self._listed[term]
            places = self._places.take(rows)
            kept = (places >= 0).nonzero()[0]
            self._uses[term] = Listed(places.take(kept), postings.take(kept))
        return self._uses.get(term)

    def having(self, terms: frozenset[str]) -> Flags:
        """Any of them."""
        return self._rows_having(terms)[self._rows]

    def may_follow(self, first: Collection[str], second: Collection[str]) -> Flags:
        """True wherever one of the second terms comes right after one of the first, and for a few other texts."""
        return self._may_have(first, "after", second) & self._may_have(second, "before", first)

    def least(self, keys: Floats, limit: int, among: Flags | None = None) -> Numbers:
        """The places of the texts with the least keys, in the order of key and id."""
        places = np.arange(len(self)) if among is None else among.nonzero()[0]
        if len(places) > limit:
            own = keys.take(places)
            last = np.partition(own, limit - 1)[limit - 1]
            tied = places[own == last]
            if len(tied) > limit:
                tied = tied[self.ids[tied].argpartition(limit)[:limit]]
            places = np.concatenate([places[own < last], tied])
        return places[np.lexsort((self.ids[places], keys[places]))[:limit]]

    @cached_property
    def _places(self) -> Numbers:
        places = np.full(len(self._is_left), -1)
        places[self._rows] = np.arange(len(self))
        return places

    def _rows_having(self, terms: frozenset[str]) -> Flags:
        if terms not in self._having:
            self._having[terms] = found = np.zeros_like(self._is_left)
            for term in terms & self._listed.keys():
                found[self._listed[term].rows] = True
        return self._having[terms]

    def _may_have(self, terms: Collection[str], side: str, neighbours: Collection[str]) -> Flags:
        found = np.zeros(len(self), bool)
        bits = reduce(or_, (bit_of(term) for term in neighbours if term in self._listed), 0)
        for rows, postings in filter(None, map(self.uses, terms)):
            found[rows[postings[side] & bits > 0]] = True
        return found

    def _within(self, bounds: Bounds) -> Flags:
        fits = ~(self["ends"] <= bounds.ending_after)
        if bounds.since > -math.inf:
            fits &= ~np.isnan(self["ends"]) | (self["moment"] >= bounds.since)
        if bounds.until < math.inf:
            fits &= ~(self["moment"] > bounds.until)
        if box := bounds.box:
            either = np.logical_and if box.west <= box.east else np.logical_or
            fits &= (self["south"] <= box.north) & (self["north"] >= box.south)
            fits &= either(self["east"] >= box.west, self["west"] <= box.east)
        return fits


def facts_of(entry: Entry) -> tuple[float, ...]:
    """In the order of FACTS. A text of no site is a site of its own."""
    record, prose = entry.record, prose_of(entry.record)
    moment, site = moment_of(record), site_of(record)
    # An event without an end goes on.
    ends = record.ends.timestamp() if record.ends else math.inf if record.starts else math.nan
    return (
        *(entry.id, number_of_site(site) if site else -entry.id, math.nan if moment is None else moment, ends),
        *(is_timeless(record), SEVERITIES.index(record.severity), record.prominence),
        *(len(prose.title), len(prose.links), prose.body.length, len(record.locations), *_place(record)),
    )


def number_of_site(site: str) -> int:
    """Small enough to be exact as a float."""
    return int.from_bytes(hashlib.blake2b(site.encode(errors="replace"), digest_size=6).digest())


def _place(record: Record) -> tuple[float, ...]:
    if not record.locations:
        return (math.nan,) * 8
    box, main = Box.enclosing(location.box for location in record.locations), record.locations[0]
    whole = box if box.west <= box.east else box._replace(west=-180, east=180)
    return (*whole, main.lon, main.lat, main.box.radius, vagueness(record, main))
