"""The shelf of pages, feeds and events."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain

import numpy as np

from server.index.interface import Bounds, Size
from server.index.opensearch.reader import Reader, Search, all_of, among, between, having
from server.index.opensearch.recollection import Recollection
from server.index.opensearch.shelf import OpenSearchShelf
from server.index.selecting import MOST_SHARING_A_KEY, SelectingTexts, decode_fingerprint
from server.index.selection import Selection
from server.index.terms import Clause
from server.language.duplicates import Fingerprint


class OpenSearchTexts(SelectingTexts):
    """As they are after the write with this ticket, or later."""

    def __init__(self, reader: Reader, recollection: Recollection, ticket: int) -> None:
        self._reader, self._recollection, self._ticket = reader, recollection, ticket
        self._shelf = OpenSearchShelf(reader, "text")

    def size(self) -> Size:
        totals = {"words": {"stats": {"field": "words"}}}
        (response,) = self._reader.responses([{"query": having("words"), "size": 0, "aggs": totals}], remembered=True)
        return Size(response.aggregations["words"]["count"], round(response.aggregations["words"]["sum"]))

    def select(self, clauses: Sequence[Clause], bounds: Bounds, counted: Iterable[str] = ()) -> Selection:
        table = self._recollection.table(self._ticket)
        listed = self._recollection.listed(table, set(counted).union(*chain.from_iterable(clauses)))
        return Selection(table.facts, np.ones(len(table.ids), bool), listed, clauses, bounds)

    def has_any(self, clauses: Sequence[Clause]) -> bool:
        return self._shelf.has_any(clauses)

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        counts = {term: {"query": among("text_terms", [term]), "size": 0, "track_total_hits": True} for term in terms}
        responses = self._reader.responses(counts.values())
        return {term: response.hits.total.value for term, response in zip(counts, responses, strict=True)}

    def fingerprints(self, resources: Collection[int]) -> dict[int, Fingerprint]:
        return {id: decode_fingerprint(blob) for id, blob in self._field_of(resources, "fingerprint")}

    def sharing_keys(self, keys: Collection[int], moment: float | None) -> set[int]:
        """Mostly one request. A site's boilerplate takes more, but is the same for page after page."""
        if not keys:
            return set()
        counts = {"keys": {"terms": {"field": "keys", "include": sorted(keys), "size": len(keys)}}}
        (first,) = self._reader.responses(
            [Search(among("keys", keys), size=MOST_SHARING_A_KEY + 1).body() | {"aggs": counts}]
        )
        if len(first.hits.hits) <= MOST_SHARING_A_KEY:
            return {hit.sort[0] for hit in first.hits.hits}
        crowded = {
            each["key"] for each in first.aggregations["keys"]["buckets"] if each["doc_count"] > MOST_SHARING_A_KEY
        }
        sides = {"desc": between("moment", lte=moment or 0), "asc": between("moment", gt=moment or 0)}
        closest = (
            Search(all_of(among("keys", [key]), side), [{"moment": order}, {"id": order}], size=MOST_SHARING_A_KEY)
            for order, side in sides.items()
            for key in sorted(crowded)
        )
        responses = self._reader.responses(map(Search.body, closest), remembered=True)
        hits = self._reader.hits(Search(among("keys", rest))) if (rest := set(keys) - crowded) else ()
        return {hit.sort[-1] for hit in chain(hits, *(response.hits.hits for response in responses))}

    def _packed(self, resources: Collection[int]) -> Iterable[tuple[int, bytes]]:
        return self._field_of(resources, "body")

    def _field_of(self, resources: Collection[int], field: str) -> list[tuple[int, bytes]]:
        return [(hit.sort[0], hit[field]) for hit in self._reader.by_id(resources, fields=[field]) if hit.fields]
