"""Keeps the index in step with the catalogue."""

from collections.abc import Iterable
from contextlib import suppress

from server.catalog import changes, reading
from server.catalog.models import Consumer, Resource
from server.catalog.records import Entry
from server.common.locks import fair_lock
from server.common.progress import SILENT, Progress
from server.index.copy_linking import links_to_copies
from server.index.current import IndexUnavailable, current_index, is_usable, replacement
from server.index.interface import Index
from server.index.linking import links_of

BATCH_SIZE = 2_000
# Compacting rewrites the whole index, so it pays only after a change of about this share of it.
COMPACT_AFTER_SHARE = 0.1


def index_one_batch() -> int:
    """Returns how many changes it handled. Handling one twice, after a crash, does no harm."""
    with fair_lock("index"):
        pending = changes.pending(Consumer.INDEX, BATCH_SIZE)
        if pending:
            _update({change.resource for change in pending})
            changes.acknowledge(change.change for change in pending)
    return len(pending)


def index_now(resources: Iterable[int]) -> None:
    """Ahead of the queue, which has these too and so makes up for an index that is being rebuilt."""
    with suppress(IndexUnavailable):
        _update(set(resources))


def _update(ids: set[int]) -> None:
    with fair_lock("index-file"):
        entries = reading.entries(list(ids))
        _file(current_index(), entries, ids.difference(entry.id for entry in entries))


def _file(index: Index, entries: list[Entry], removed: Iterable[int] = ()) -> None:
    index.update(entries, removed)
    if links := links_of(entries, index) + links_to_copies(entries, index.texts):
        index.link(links)


def catch_up(progress: Progress = SILENT, *, changed: int = 0) -> None:
    """Returns once everything written so far is searchable. `changed` is how much the caller has just written."""
    if waiting := changes.count_pending(Consumer.INDEX):
        progress.start("Indexing", waiting)
    while handled := index_one_batch():
        progress.advance(handled)
    if changed and changed >= COMPACT_AFTER_SHARE * Resource.objects.count():
        progress.start("Compacting the index")
        with fair_lock("index-file"):
            current_index().compact()


def rebuild(progress: Progress = SILENT, *, only_if_broken: bool = False) -> None:
    """Changes made meanwhile wait in the queue, and then go to the new index."""
    if only_if_broken and is_usable():
        return
    with fair_lock("index"):
        if only_if_broken and is_usable():
            return
        with replacement() as index:
            if total := Resource.objects.count():
                progress.start("Rebuilding the index", total)
            for entries in reading.all_entries(BATCH_SIZE):
                _file(index, entries)
                progress.advance(len(entries))
            index.compact()
