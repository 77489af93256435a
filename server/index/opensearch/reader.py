"""Searches of one index, several at a time and page after page."""

import binascii
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import msgspec

from server.common.batches import batches
from server.index.opensearch.client import Client, Fault, Json, Problem

LARGEST_PAGE = 5_000
MOST_SEARCHES = 100  # in one request
REMEMBERED = 512
# A node's own copies need no other node, which may be the one that hangs.
_HEADER = {"preference": "_local", "allow_partial_search_results": False}
_encode_lines = msgspec.json.Encoder().encode_lines


class Search(NamedTuple):
    query: Json
    sort: Sequence[str | Json] = ("id",)  # for paging, no two hits may tie
    fields: Sequence[str] = ()  # binary ones
    size: int = LARGEST_PAGE
    after: Sequence[Any] = ()

    def body(self) -> Json:
        body = {"query": self.query, "sort": self.sort, "docvalue_fields": self.fields, "size": self.size}
        after = {"search_after": self.after} if self.after else {}
        return {**body, **after, "stored_fields": "_none_", "track_total_hits": False}

    def following(self, hits: Sequence["Hit"]) -> "Search | None":
        """Whoever reads on probably reads far."""
        if len(hits) < self.size:
            return None
        return self._replace(after=hits[-1].sort, size=min(4 * self.size, LARGEST_PAGE))


class Hit(msgspec.Struct, gc=False):
    sort: list[Any]
    index: str = msgspec.field(name="_index")
    fields: dict[str, list[str]] = {}

    def __getitem__(self, field: str) -> bytes:
        return binascii.a2b_base64(self.fields[field][0] + "==")


class _Total(msgspec.Struct):
    value: int = 0


class _Hits(msgspec.Struct):
    hits: list[Hit] = []
    total: _Total = msgspec.field(default_factory=_Total)


class _Shards(msgspec.Struct):
    total: int = 0
    successful: int = 0
    failed: int = 0


class Response(msgspec.Struct):
    status: int
    error: Problem | None = None
    timed_out: bool = False
    shards: _Shards = msgspec.field(name="_shards", default_factory=_Shards)
    hits: _Hits = msgspec.field(default_factory=_Hits)
    aggregations: dict[str, Json] = {}


class _Responses(msgspec.Struct):
    responses: list[Response]


class Reader:
    """It remembers some answers, so it serves one state of the index."""

    def __init__(self, client: Client, name: str) -> None:
        # Asking each shard beforehand whether it can match would only cost another exchange.
        self._client, self._path = client, f"/{name}/_msearch?pre_filter_shard_size=1024"
        self._ask_once = lru_cache(maxsize=REMEMBERED)(self._ask)

    def responses(self, bodies: Iterable[Json], *, remembered: bool = False) -> list[Response]:
        ask = self._ask_once if remembered else self._ask
        portions = batches(bodies, MOST_SEARCHES)
        requests = (_encode_lines(line for body in portion for line in (_HEADER, body)) for portion in portions)
        return [response for request in requests for response in ask(request)]

    def forget(self) -> None:
        self._ask_once.cache_clear()

    def pages(self, searches: Iterable[Search]) -> list[list[Hit]]:
        return [response.hits.hits for response in self.responses([search.body() for search in searches])]

    def each(self, searches: Sequence[Search]) -> list[Iterator[Hit]]:
        """Every hit of each. The first pages are read together, and the others when they are reached."""
        return list(map(self._read_on, searches, self.pages(searches)))

    def hits(self, search: Search) -> Iterator[Hit]:
        return self.each([search])[0]

    def by_id(
        self, ids: Iterable[int], *filters: Json, sort: Sequence[str] = ("id",), fields: Sequence[str] = ()
    ) -> Iterator[Hit]:
        portions = batches(ids, LARGEST_PAGE)
        pages = self.pages(Search(all_of(among("id", each), *filters), sort, fields, len(each)) for each in portions)
        return chain.from_iterable(pages)

    def have_any(self, queries: Iterable[Json]) -> list[bool]:
        bodies = (Search(query, ["_doc"], size=1).body() for query in queries)
        return [bool(response.hits.hits) for response in self.responses(bodies, remembered=True)]

    def _ask(self, request: bytes) -> list[Response]:
        return self._client.search(self._path, request, _whole)

    def _read_on(self, search: Search, hits: list[Hit]) -> Iterator[Hit]:
        yield from hits
        while following := search.following(hits):
            search, (hits,) = following, self.pages([following])
            yield from hits


def all_of(*queries: Json) -> Json:
    return queries[0] if len(queries) == 1 else {"bool": {"filter": queries}}


def any_of(*queries: Json) -> Json:
    return queries[0] if len(queries) == 1 else {"bool": {"should": queries}}


def among(field: str, values: Iterable[str | int]) -> Json:
    listed = sorted(values)
    return {"term": {field: listed[0]}} if len(listed) == 1 else {"terms": {field: listed}}


def having(field: str) -> Json:
    return {"exists": {"field": field}}


def between(field: str, **bounds: float | str) -> Json:
    return {"range": {field: bounds}}


_decode = msgspec.json.Decoder(_Responses).decode


def _whole(answer: str) -> list[Response]:
    responses = _decode(answer).responses
    for response in responses:
        if response.error:
            raise Fault(response.status, response.error.type)
        if response.timed_out or response.shards.failed or not 0 < response.shards.successful == response.shards.total:
            raise Fault(503, "shards_missing")
    return responses
