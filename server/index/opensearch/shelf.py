"""The places or the texts, by their terms and their whereabouts."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from server.geo.box import Box, Point
from server.geo.cells import Cell
from server.index import keys
from server.index.interface import BEFORE_ALL, Candidate, Scope, Spot
from server.index.opensearch.client import Json
from server.index.opensearch.documents import RADII, ShelfName
from server.index.opensearch.nearest import Layer, Outwards, circles_in, touches
from server.index.opensearch.reader import LARGEST_PAGE, Hit, Reader, Search, all_of, among, any_of, between, having
from server.index.shelf import ANYTHING
from server.index.terms import Clause

MOST_GROUPS = 500  # in one query, well within Lucene's 1,024 clauses
LONGEST_START = 999  # bytes, which is all that Lucene takes
_UNLOCATED_PAGE_SIZE = 200


class OpenSearchShelf:
    def __init__(self, reader: Reader, name: ShelfName) -> None:
        self._reader, self._name = reader, name

    def spots_in(self, clauses: Sequence[Clause], box: Box, limit: int) -> list[Spot]:
        """Along the z-curve, as in the embedded index, so that a sample of them is the same in both."""
        if limit <= 0 or not (layers := self._layers()):
            return []
        around, near = any_of(*(layer.touching(box) for layer in layers)), box.widened(0.01)
        hits = self._hits(clauses, Search(around, fields=["circles"], size=min(limit + 20, LARGEST_PAGE)))
        spots = (
            Spot(hit.sort[0], *each) for hit in hits for each in circles_in(hit["circles"]) if touches(near, *each)
        )
        return sorted(islice(spots, limit), key=lambda spot: Cell.at(Point(spot.lon, spot.lat)).key)

    def terms_starting(self, start: str, limit: int) -> list[str]:
        search = self._starting("word", start)._replace(size=min(limit, LARGEST_PAGE))
        return [hit.sort[0] for hit in islice(self._reader.hits(search), limit)]

    def terms_sharing_an_end(self, mark: str, start: str, end: str, shortest: int, longest: int) -> list[str]:
        length = between("length", gte=shortest, lte=longest)
        searches = [self._starting("word", mark + start, length), self._starting("backwards", mark + end[::-1], length)]
        forwards, backwards = ([hit.sort[0][len(mark) :] for hit in hits] for hits in self._reader.each(searches))
        return sorted({*forwards, *(each[::-1] for each in backwards)})

    def has_any(self, clauses: Sequence[Clause]) -> bool:
        return any(self._reader.have_any(self._queries(clauses)))

    def nearest(
        self, clauses: Sequence[Clause], scope: Scope, wanted: int, after: Candidate = BEFORE_ALL
    ) -> Iterator[Candidate]:
        yield from Outwards(self._reader, scope, after).candidates(self._queries(clauses), self._layers(), wanted)

    def most_prominent(self, clauses: Sequence[Clause], limit: int) -> list[int]:
        hits = self._hits(clauses, Search(having("prominent"), ["prominent"], size=min(limit, LARGEST_PAGE)))
        return [keys.resource_of(hit.sort[0]) for hit in islice(hits, limit)]

    def unlocated(self, clauses: Sequence[Clause], after: int = 0) -> Iterator[int]:
        if "unlocated" in self._fields_in_use():
            search = Search(between("unlocated", gt=after), size=_UNLOCATED_PAGE_SIZE)
            yield from (hit.sort[0] for hit in self._hits(clauses, search))

    def _fields_in_use(self) -> set[str]:
        fields = ["unlocated", *(f"{self._name}_within_{radius}" for radius in RADII)]
        return {field for field, used in zip(fields, self._reader.have_any(map(having, fields)), strict=True) if used}

    def _layers(self) -> list[Layer]:
        layers = (Layer(f"{self._name}_within_{radius}", radius) for radius in RADII)
        in_use = self._fields_in_use()
        return [layer for layer in layers if layer.field in in_use]

    def _starting(self, field: str, start: str, *filters: Json) -> Search:
        field = f"{self._name}_{field}"
        query = {"prefix": {field: start}} if len(start.encode()) <= LONGEST_START else among(field, [start])
        return Search(all_of(query, *filters), [field])

    def _hits(self, clauses: Sequence[Clause], search: Search) -> Iterator[Hit]:
        """Those of the search that satisfy any of the clauses."""
        searches = [search._replace(query=all_of(query, search.query)) for query in self._queries(clauses)]
        merged = heapq.merge(*self._reader.each(searches), key=lambda hit: hit.sort)
        return (next(same) for _, same in groupby(merged, lambda hit: hit.sort))

    def _queries(self, clauses: Sequence[Clause]) -> list[Json]:
        """One, unless there are too many clauses for that, or none that anything can satisfy."""
        portions, groups = list[list[Json]](), MOST_GROUPS
        for clause in dict.fromkeys(clause or ANYTHING for clause in clauses if all(clause)):
            if (groups := groups + len(clause)) > MOST_GROUPS:
                portions.append([])
                groups = len(clause)
            portions[-1].append(all_of(*(among(f"{self._name}_terms", group) for group in clause)))
        return [any_of(*portion) for portion in portions]
