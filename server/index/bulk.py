"""Indexes a large load in a process of its own, while the load is still being saved."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from server.catalog import changes, reading
from server.catalog.models import Consumer
from server.common.batches import batches
from server.common.locks import fair_lock
from server.index.copy_linking import links_to_copies
from server.index.current import current_index
from server.index.sqlite import SqliteIndex

# Each commit rewrites most of the vocabulary's pages, so batches this large cost half as much a resource.
BATCH_SIZE = 20_000
ACKNOWLEDGED_AT_ONCE = 2_000  # which keeps the catalogue's other writers waiting for a moment only
CACHE_KILOBYTES = 64_000


class _BulkIndex(SqliteIndex):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._database.execute(f"PRAGMA cache_size=-{CACHE_KILOBYTES}")


def index_until(has_ended: Callable[[], bool], wait: Callable[[], object], advance: Callable[[int], None]) -> None:
    """Takes over the queue until the load `has_ended` and all of it is searchable."""
    with fair_lock("index"):
        opened = current_index()
        assert isinstance(opened, SqliteIndex)
        with closing(_BulkIndex(opened.path)) as index:
            while True:
                is_last, pending = has_ended(), changes.pending(Consumer.INDEX, BATCH_SIZE)
                ids = {change.resource for change in pending}
                with fair_lock("index-file"):
                    entries = reading.entries(sorted(ids))
                    index.update(entries, ids.difference(entry.id for entry in entries))
                    index.link(links_to_copies(entries, index.texts))
                for handled in batches(pending, ACKNOWLEDGED_AT_ONCE):
                    changes.acknowledge(change.change for change in handled)
                advance(len(pending))
                if len(pending) < BATCH_SIZE:
                    if is_last:
                        return
                    wait()
