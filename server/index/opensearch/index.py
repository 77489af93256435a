"""One generation in OpenSearch. A document's version is the ticket of its write, so a stale write loses."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from operator import attrgetter

import msgspec

from server.catalog.records import Entry
from server.common.batches import batches
from server.index.interface import Link
from server.index.ledger import State
from server.index.opensearch import documents
from server.index.opensearch.client import Client, Json
from server.index.opensearch.documents import SHELVES, ShelfName
from server.index.opensearch.reader import LARGEST_PAGE, Reader, Search, among, any_of, having
from server.index.opensearch.recollection import Recollection
from server.index.opensearch.shelf import OpenSearchShelf
from server.index.opensearch.texts import OpenSearchTexts
from server.index.prose import PROSE_KINDS

_decode_link = msgspec.msgpack.Decoder(Link).decode


class OpenSearchIndex(OpenSearchShelf):
    def __init__(self, client: Client, alias: str, state: State, recollection: Recollection | None = None) -> None:
        super().__init__(reader := Reader(client, alias), "place")
        self._client, self._alias, self.version = client, alias, (state.generation, state.done_to_places)
        self.texts = OpenSearchTexts(reader, recollection or Recollection(reader), state.done)

    def update(self, entries: Sequence[Entry], removed: Iterable[int] = (), ticket: int = 0) -> bool:
        """What is removed leaves an empty document, which keeps its version and tells readers that it is gone."""
        texts = [entry for entry in entries if entry.record.kind in PROSE_KINDS]
        places = [entry for entry in entries if entry.record.kind not in PROSE_KINDS]
        ids = {*(removed := list(removed)), *(entry.id for entry in entries)}
        on_shelf = {"place": self._ever_on("place", ids, places), "text": self._ever_on("text", ids, texts)}
        words = {shelf: set[str]() for shelf in SHELVES}

        def written() -> Iterator[tuple[int | str, Json]]:
            yield "last", {"last_ticket": ticket}
            of_places = ((entry.id, documents.of_place(entry)) for entry in places)
            for id, document in chain(((id, Json()) for id in removed), of_places, documents.of_texts(texts)):
                for shelf in SHELVES:
                    words[shelf].update(filter(documents.is_a_word, document.get(f"{shelf}_terms", ())))
                shelves = [shelf for shelf in SHELVES if id in on_shelf[shelf]]
                yield id, document | {"id": id, "ticket": ticket, "shelves": shelves}
            for shelf in SHELVES:
                yield from (documents.of_word(word, shelf) for word in self._new_among(words[shelf], shelf))

        self._write(written(), ticket)
        return bool(on_shelf["place"])

    def link(self, links: Sequence[Link], ticket: int = 0) -> None:
        written = [
            (f"{low}-{high}", {"low": low, "high": high, "link": msgspec.msgpack.encode(link), "ticket": ticket})
            for link in links
            for low, high in [sorted((link.resource, link.other))]
        ]
        self._write(written, ticket)

    def links_from(self, resources: Collection[int]) -> list[Link]:
        """A link is never deleted. It lapses when either end is written again."""
        if not resources or not self._reader.have_any([having("low")])[0]:
            return []
        wanted = set(resources)
        searches = [
            Search(any_of(among("low", ids), among("high", ids)), ["low", "high", "ticket"], ["link"], size=200)
            for ids in batches(wanted, LARGEST_PAGE)
        ]
        found = {_decode_link(hit["link"]): hit.sort[2] for hits in self._reader.each(searches) for hit in hits}
        ends = {end for link in found for end in (link.resource, link.other)}
        tickets = dict(hit.sort for hit in self._reader.by_id(ends, sort=["id", "ticket"]))
        standing = [
            each
            for link, ticket in found.items()
            if ticket >= max(tickets.get(link.resource, 0), tickets.get(link.other, 0))
            for each in (link, link.reversed)
        ]
        return sorted((link for link in standing if link.resource in wanted), key=attrgetter("resource", "other"))

    def compact(self) -> None:
        """OpenSearch merges its segments by itself."""

    def _ever_on(self, shelf: ShelfName, ids: set[int], arriving: list[Entry]) -> set[int]:
        new = {entry.id for entry in arriving}
        return new.union(hit.sort[0] for hit in self._reader.by_id(ids - new, among("shelves", [shelf])))

    def _new_among(self, words: set[str], shelf: ShelfName) -> set[str]:
        field = f"{shelf}_word"
        pages = (self._reader.pages([Search(among(field, each), [field])])[0] for each in batches(words, LARGEST_PAGE))
        return words.difference(hit.sort[0] for hits in pages for hit in hits)

    def _write(self, written: Iterable[tuple[int | str, Json]], ticket: int) -> None:
        version = {"version": ticket, "version_type": "external_gte"}
        self._client.bulk(self._alias, (({"index": {"_id": id, **version}}, document) for id, document in written))
        self._reader.forget()
