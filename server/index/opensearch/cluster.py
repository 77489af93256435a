"""The index's home in OpenSearch: an index for each generation, and an alias for the current one."""

import hashlib
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache

from django.conf import settings

from server.index import ledger
from server.index.interface import OPENSEARCH
from server.index.opensearch.client import WRITING, Client
from server.index.opensearch.documents import MAPPING
from server.index.opensearch.index import OpenSearchIndex
from server.index.opensearch.reader import Reader, Search, having
from server.index.opensearch.recollection import Recollection
from server.index.unavailable import IndexBroken, IndexUnavailable

MOST_TERMS = 1_000_000  # in a group, such as that of all the sources that a viewer may see


class Cluster:
    name = OPENSEARCH

    def __init__(self, urls: Sequence[str], format: int) -> None:
        self._client, self._format = Client(urls), format
        self._index_at = lru_cache(maxsize=1)(self._open)
        self._recollection_of = lru_cache(maxsize=1)(
            lambda alias, generation: Recollection(Reader(self._client, alias))
        )

    def for_reading(self) -> OpenSearchIndex:
        """The ledger tells whether anything was written since, so what the last one learnt can be kept."""
        self._client.check_trouble()
        state = ledger.read()
        if not state.generation.startswith(f"{(alias := self._alias(state.installation))}-"):
            raise IndexBroken("The search index is not built yet. `hereabouts reindex` builds it.")
        return self._index_at(alias, state._replace(issued=0))

    def for_writing(self, generation: str) -> OpenSearchIndex:
        return OpenSearchIndex(self._client, _own_alias(generation), ledger.State(generation=generation))

    def last_write(self) -> tuple[str, int]:
        reader = Reader(self._client, self._alias(ledger.read().installation))
        for hit in reader.pages([Search(having("last_ticket"), ["last_ticket"], size=1)])[0]:
            return hit.index, hit.sort[0]
        raise IndexBroken

    def new_name(self, installation: str) -> str:
        return f"{self._alias(installation)}-{secrets.token_hex(4)}"

    @contextmanager
    def created(self, generation: str) -> Iterator[OpenSearchIndex]:
        layout = {
            "number_of_shards": settings.OPENSEARCH_SHARDS,
            "number_of_replicas": settings.OPENSEARCH_REPLICAS,
            "refresh_interval": "30s",  # each write refreshes anyway
            "max_terms_count": MOST_TERMS,
        }
        body = {"settings": layout, "mappings": MAPPING, "aliases": {_own_alias(generation): {}}}
        self._client.manage("PUT", f"/{generation}", body)
        index = self.for_writing(generation)
        index.update([])
        yield index
        with suppress(IndexUnavailable):  # a replica that is still being filled only leaves less to spare
            waiting = f"wait_for_no_initializing_shards=true&timeout={WRITING.retrying}s"
            self._client.manage("GET", f"/_cluster/health/{generation}?{waiting}")

    def publish(self, generation: str) -> None:
        alias = generation.rpartition("-")[0]
        actions = [{"remove": {"index": f"{alias}-*", "alias": alias}}, {"add": {"index": generation, "alias": alias}}]
        self._client.manage("POST", "/_aliases", {"actions": actions})

    def remove_leftovers(self) -> None:
        """Also those of other formats."""
        alias = self._alias(ledger.read().installation)
        for name, its in self._client.get(f"/{alias.rpartition('-')[0]}-*/_alias").items():
            if alias not in its["aliases"]:
                self._client.manage("DELETE", f"/{name}?ignore_unavailable=true")

    def _open(self, alias: str, state: ledger.State) -> OpenSearchIndex:
        return OpenSearchIndex(self._client, alias, state, self._recollection_of(alias, state.generation))

    def _alias(self, installation: str) -> str:
        """A copy of the database under another name or in another folder gets an index of its own."""
        whose = f"{installation} {settings.DATABASES['default']['NAME']}"
        return f"hereabouts-{hashlib.sha256(whose.encode(errors='replace')).hexdigest()[:12]}-{self._format}"


def _own_alias(generation: str) -> str:
    """For writing to it, whether it is published or not."""
    return f"{generation}-writes"
