"""What a shelf of texts answers from a `Selection`, wherever the postings are kept."""

import heapq
import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence

import msgspec
import numpy as np

from server.catalog.records import Entry, Record
from server.geo.box import Box
from server.geo.geodesic import HALF_MERIDIAN, WGS84
from server.index.bodies import PROSE, body_of, has_run
from server.index.interface import BEFORE_ALL, Candidate, Scope, Shelf, Sighting, Size, Spot
from server.index.prose import TITLE_WEIGHT
from server.index.selection import Bounds, Flags, Selection
from server.index.terms import Clause
from server.language.duplicates import Fingerprint

SEGMENT_CHARACTERS = 8_000_000  # of a new one, which takes some 100 MB to sort
SEGMENT_TEXTS = 4_000
MOST_SHARING_A_KEY = 12  # on either side in time. More than that share only boilerplate, or are linked through these
_ANYWHERE = Bounds(0, -math.inf)
decode_fingerprint = msgspec.msgpack.Decoder(Fingerprint).decode


class SelectingTexts(ABC):
    _shelf: Shelf  # has the words of all titles, and by their place the texts that are spread

    @abstractmethod
    def size(self) -> Size: ...

    @abstractmethod
    def select(self, clauses: Sequence[Clause], bounds: Bounds, counted: Iterable[str] = ()) -> Selection: ...

    @abstractmethod
    def _packed(self, resources: Collection[int]) -> Iterable[tuple[int, bytes]]:
        """Their bodies."""

    def terms_starting(self, start: str, limit: int) -> list[str]:
        return self._shelf.terms_starting(start, limit)

    def terms_sharing_an_end(self, mark: str, start: str, end: str, shortest: int, longest: int) -> list[str]:
        return self._shelf.terms_sharing_an_end(mark, start, end, shortest, longest)

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        counted = self.select([], _ANYWHERE, terms := list(terms))
        return {term: counted.frequency(term) for term in terms}

    def best_by_words(self, clauses: Sequence[Clause], bounds: Bounds, limit: int) -> list[int]:
        found, (texts, words) = self.select(clauses, bounds), self.size()
        points = np.zeros(len(found))
        for term in {term for clause in clauses for group in clause for term in group}:
            if (listed := found.uses(term)) and len(rows := listed.rows):
                in_text = listed.postings["in_text"] / (found["length"][rows] * texts / (words + 1)).clip(1)
                uses = TITLE_WEIGHT * listed.postings["in_title"] + in_text + (term[0] != PROSE)
                points[rows] += math.log1p(texts / found.frequency(term)) * uses / (uses + 1)
        return list(map(int, found.ids[found.least(-points, limit)]))

    def by_age(self, clauses: Sequence[Clause], bounds: Bounds, limit: int) -> list[Sighting]:
        found = self.select(clauses, bounds)
        newest = found.least(found.ages, limit)
        return list(map(Sighting, found.ages[newest].tolist(), found.ids[newest].tolist()))

    def spots_in(self, clauses: Sequence[Clause], box: Box, limit: int) -> list[Spot]:
        found = self.select(clauses, _ANYWHERE._replace(box=box))
        points = _are_points(found).nonzero()[0][:limit]
        spots = [Spot(int(found.ids[at]), float(found["lon"][at]), float(found["lat"][at]), 0.0) for at in points]
        return spots + self._shelf.spots_in(clauses, box, limit - len(spots))

    def nearest(
        self, clauses: Sequence[Clause], scope: Scope, wanted: int, after: Candidate = BEFORE_ALL
    ) -> Iterator[Candidate]:
        box = scope.box or (Box.around(scope.origin, scope.radius) if scope.radius < HALF_MERIDIAN else None)
        found = self.select(clauses, _ANYWHERE._replace(box=box))
        has_others = (~_are_points(found) & (found["locations"] > 0)).any()
        others = self._shelf.nearest(clauses, scope, wanted, after) if has_others else ()
        yield from heapq.merge(_nearest_points(found, scope), others)

    def has_any(self, clauses: Sequence[Clause]) -> bool:
        return len(self.select(clauses, _ANYWHERE)) > 0

    def most_prominent(self, clauses: Sequence[Clause], limit: int) -> list[int]:
        found = self.select(clauses, _ANYWHERE)
        return [int(id) for id in found.ids[found.least(-found["prominence"], limit, found["prominence"] > 0)]]

    def unlocated(self, clauses: Sequence[Clause], after: int = 0) -> Iterator[int]:
        found = self.select(clauses, _ANYWHERE)
        yield from map(int, np.sort(found.ids[(found["locations"] == 0) & (found.ids > after)]))

    def recall(self, entries: Iterable[Entry]) -> None:
        bodies = {entry.id: body for entry in entries if not (body := body_of(entry.record)).is_taken_apart}
        for id, packed in self._packed(bodies):
            bodies[id].unpack(packed)

    def having_run(self, resources: Collection[int], run: Sequence[Collection[str]]) -> set[int]:
        return {id for id, packed in self._packed(resources) if has_run(packed, run)}


def is_spread(record: Record) -> bool:
    return len(record.locations) > 1 or any(location.box.radius for location in record.locations)


def _are_points(found: Selection) -> Flags:
    return np.equal(found["locations"], 1) & np.equal(found["extent"], 0)


def _nearest_points(found: Selection, scope: Scope) -> Iterator[Candidate]:
    """Their vagueness counts, or all the pages that a site has at its one spot would be read to place the first."""
    points = _are_points(found)
    spots, which = np.unique((found["lon"] + 1j * found["lat"])[points], return_inverse=True)
    lons, lats = ([each] * len(spots) for each in scope.origin)
    metres = np.full(len(found), math.inf)
    metres[points] = np.array(WGS84.inv(lons, lats, spots.real.tolist(), spots.imag.tolist())[2])[which]
    keys = metres + found["vagueness"]
    in_order = found.least(keys, len(found), metres <= scope.radius)
    return (Candidate(float(keys[at]), int(found.ids[at])) for at in in_order)


def in_segments(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    segment, characters = list[Entry](), 0
    for entry in entries:
        segment.append(entry)
        characters += len(entry.record.text)
        if characters >= SEGMENT_CHARACTERS or len(segment) == SEGMENT_TEXTS:
            yield segment
            segment, characters = [], 0
    if segment:
        yield segment
