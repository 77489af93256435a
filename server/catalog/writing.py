"""The one write path. Each call is one short transaction, which also queues the changes it makes."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from server.catalog.models import Change, Consumer, Source
from server.catalog.records import Record, decode, encode
from server.common.locks import writing
from server.common.progress import SILENT, Progress
from server.common.sql import Row, execute_for_each, indexable, insert, pages_of, rows, rows_among
from server.common.wakeups import wake

BATCH_SIZE = 1_000


class Encoded(NamedTuple):
    own_id: str
    kind: str
    record: str

    @classmethod
    def of(cls, record: Record) -> "Encoded":
        return cls(indexable(record.source_id), record.kind, encode(record))


def put(source: Source, records: Sequence[Encoded], *, is_news: bool = True) -> Counter[str]:
    """Counts the "added", "changed" and "unchanged"."""
    with writing():
        stored = _find(source, [each.own_id for each in records], "id, record")
        added = [each for each in records if each.own_id not in stored]
        changed = [each for each in records if each.own_id in stored and stored[each.own_id][1] != each.record]
        insert(
            "catalog_resource (source, own_id, record, severe_until, changed_at)",
            [(source.pk, each.own_id, each.record, *_times_of(each)) for each in added],
        )
        execute_for_each(
            "UPDATE catalog_resource SET record = %s, severe_until = %s, changed_at = %s WHERE id = %s",
            [(each.record, *_times_of(each), stored[each.own_id][0]) for each in changed],
        )
        stored |= _find(source, [each.own_id for each in added], "id, ''")
        _note_changes(source, [stored[each.own_id][0] for each in added + changed])
        if is_news:
            _queue_for_alerts(source, [(each, stored[each.own_id]) for each in added + changed])
    return Counter(added=len(added), changed=len(changed), unchanged=len(records) - len(added) - len(changed))


def remove(source: Source, own_ids: Sequence[str]) -> list[int]:
    """Returns the ids of those that there were."""
    with writing():
        query = "DELETE FROM catalog_resource WHERE source = %s AND own_id IN ({}) RETURNING id"
        removed = [resource for (resource,) in rows_among(query, map(indexable, own_ids), source.pk)]
        _note_changes(source, removed)
    return removed


def remove_source(source: Source, progress: Progress = SILENT) -> None:
    progress.start("Removing", source.resources.count())
    for own_ids in own_ids_of(source):
        progress.advance(len(remove(source, own_ids)))
    with writing():
        Change.objects.filter(source=source.pk).delete()
        source.delete()


def own_ids_of(source: Source) -> Iterator[list[str]]:
    """In batches, between which the source may be written to."""
    query = "SELECT own_id FROM catalog_resource WHERE source = %s AND own_id > %s ORDER BY own_id"
    return ([own_id for (own_id,) in page] for page in pages_of(query, source.pk, after="", size=BATCH_SIZE))


def _find(source: Source, own_ids: Sequence[str], columns: str) -> dict[str, Row]:
    query = f"SELECT own_id, {columns} FROM catalog_resource WHERE source = %s AND own_id IN ({{}})"
    return {row[0]: row[1:] for row in rows_among(query, own_ids, source.pk)}


def _times_of(encoded: Encoded) -> tuple[float | None, float | None]:
    """`severe_until` and `changed_at`."""
    if encoded.kind != "event":
        return None, None
    record = decode(encoded.record)
    ends = record.ends.timestamp() if record.ends else float("inf")
    return ends if record.is_severe else None, time.time()


def _note_changes(source: Source, resources: Sequence[int]) -> None:
    if resources:
        rows("UPDATE catalog_source SET edits = edits + 1 WHERE id = %s", source.pk)
    consumer, now = Consumer.INDEX.value, time.time()
    insert("catalog_change (consumer, resource, at, before, after)", [(consumer, id, now, "", "") for id in resources])


def _queue_for_alerts(source: Source, edits: Sequence[tuple[Encoded, Row]]) -> None:
    """What a source holds at its first load is not news, unless it is an event."""
    now, consumers = time.time(), {True: Consumer.EVENT_ALERTS.value, False: Consumer.ALERTS.value}
    queued = [
        (consumers[after.kind == "event"], resource, source.pk, now, before, after.record)
        for after, (resource, before) in edits
        if source.loaded_at or after.kind == "event"
    ]
    insert("catalog_change (consumer, resource, source, at, before, after)", queued)
    if queued:
        wake("decider")
