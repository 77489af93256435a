"""Keeps the index in step with the catalogue."""

import logging
from collections.abc import Iterable
from contextlib import suppress

from server.catalog import changes, reading
from server.catalog.models import Consumer, Resource
from server.catalog.records import Entry
from server.common.batches import batches
from server.common.locks import fair_lock, writing
from server.common.progress import SILENT, Progress
from server.index import current, ledger
from server.index.copy_linking import links_to_copies
from server.index.current import IndexUnavailable
from server.index.interface import Index
from server.index.linking import links_of

BATCH_SIZE = 2_000
ACKNOWLEDGED_AT_ONCE = 2_000  # which keeps the catalogue's other writers waiting for a moment only
# Compacting rewrites the whole index, so it pays only after a change of about this share of it.
COMPACT_AFTER_SHARE = 0.1

logger = logging.getLogger(__name__)


def index_one_batch() -> int:
    """Returns how many changes it handled. Handling one twice, after a crash, does no harm."""
    with fair_lock("index"):
        return handle_changes(BATCH_SIZE)


def handle_changes(most: int) -> int:
    """The caller holds the lock "index"."""
    if pending := changes.pending(Consumer.INDEX, most):
        generation = _update({change.resource for change in pending})
        for handled in batches(pending, ACKNOWLEDGED_AT_ONCE):
            with writing(alongside=True):
                changes.acknowledge(change.change for change in handled)
                ledger.record_acknowledging(generation)
    return len(pending)


def index_now(resources: Iterable[int]) -> None:
    """Ahead of the queue, which has these too and so makes up for an index that is down or being rebuilt."""
    if ids := set(resources):
        with suppress(IndexUnavailable):
            _update(ids)


def _update(ids: set[int]) -> str:
    """The ticket is drawn before the entries are read, so a write with a later one has at least these changes."""
    generation, index = current.for_writing()
    with fair_lock("index-file"):
        ticket = ledger.issue_ticket(generation)
        entries = reading.entries(sorted(ids))
        of_places = _file(index, entries, ids.difference(entry.id for entry in entries), ticket)
        ledger.record_write(generation, ticket, of_places=of_places)
    return generation


def _file(index: Index, entries: list[Entry], removed: Iterable[int] = (), ticket: int = 0) -> bool:
    of_places = index.update(entries, removed, ticket)
    if links := links_of(entries, index) + links_to_copies(entries, index.texts):
        index.link(links, ticket)
    return of_places


def catch_up(progress: Progress = SILENT, *, changed: int = 0, insist: bool = False) -> None:
    """Returns once everything written so far is searchable. `changed` is how much the caller has just written.

    While the index is down the changes stay queued and the caller's other work goes on, unless it will `insist`.
    """
    if waiting := changes.count_pending(Consumer.INDEX):
        progress.start("Indexing", waiting)
    try:
        while handled := index_one_batch():
            progress.advance(handled)
    except IndexUnavailable as error:
        if insist:
            raise IndexUnavailable(f"{error} The changes are saved, and wait to be indexed.") from error
    if changed and changed >= COMPACT_AFTER_SHARE * Resource.objects.count():
        progress.start("Compacting the index")
        with fair_lock("index-file"), suppress(IndexUnavailable):
            current.current_index().compact()


def rebuild(progress: Progress = SILENT, *, only_if_broken: bool = False) -> None:
    """Changes made meanwhile wait in the queue. With `only_if_broken`, an index that is out of reach is left alone."""
    with suppress(*[IndexUnavailable] * only_if_broken):
        if only_if_broken and not current.is_broken():
            return
        with fair_lock("index"):
            if only_if_broken and not current.is_broken():
                return
            if only_if_broken and progress is SILENT and ledger.read().generation:
                logger.warning("The search index is missing, damaged or out of step, and is being rebuilt")
            with current.replacement(of_a_broken_one=only_if_broken) as index:
                if total := Resource.objects.count():
                    progress.start("Rebuilding the index", total)
                for entries in reading.all_entries(BATCH_SIZE):
                    _file(index, entries)
                    progress.advance(len(entries))
                index.compact()
