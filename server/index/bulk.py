"""Indexes a large load in a process of its own, while the load is still being saved."""

from collections.abc import Callable
from contextlib import suppress

from server.common.locks import fair_lock
from server.index.current import IndexUnavailable, current_index
from server.index.indexer import handle_changes
from server.index.sqlite import SqliteIndex

# Each commit rewrites most of the vocabulary's pages, so batches this large cost half as much a resource.
BATCH_SIZE = 20_000
CACHE_KILOBYTES = 64_000


def index_until(has_ended: Callable[[], bool], wait: Callable[[], object], advance: Callable[[int], None]) -> None:
    """Takes over the queue until the load `has_ended` and all of it is searchable. The load itself reports a fault."""
    with fair_lock("index"), suppress(IndexUnavailable):
        if isinstance(index := current_index(), SqliteIndex):
            index.use_cache(CACHE_KILOBYTES)
        while True:
            is_last, handled = has_ended(), handle_changes(BATCH_SIZE)
            advance(handled)
            if handled < BATCH_SIZE:
                if is_last:
                    return
                wait()
