"""The one write path. Each call is one short transaction, which also queues the changes it makes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from server.catalog.locks import writing
from server.catalog.models import Consumer, Source
from server.catalog.progress import SILENT, Progress
from server.catalog.sql import execute_for_each, placeholders, rows

BATCH_SIZE = 1_000


def put(source: Source, encoded_records: Mapping[str, str]) -> Counter[str]:
    """Stores records, given by the source's own ids, and counts the "added", "changed" and "unchanged"."""
    with writing():
        stored = _find(source, list(encoded_records), "id, record")
        added = [own_id for own_id in encoded_records if own_id not in stored]
        changed = [
            (encoded_records[own_id], resource)
            for own_id, (resource, record) in stored.items()
            if record != encoded_records[own_id]
        ]
        execute_for_each(
            "INSERT INTO catalog_resource (source, own_id, record) VALUES (%s, %s, %s)",
            [(source.pk, own_id, encoded_records[own_id]) for own_id in added],
        )
        execute_for_each("UPDATE catalog_resource SET record = %s WHERE id = %s", changed)
        added_ids = sorted(resource for (resource,) in _find(source, added, "id").values())
        _queue(added_ids + [resource for _, resource in changed])
    return Counter(added=len(added), changed=len(changed), unchanged=len(stored) - len(changed))


def remove(source: Source, own_ids: Sequence[str]) -> int:
    with writing():
        found = list(_find(source, own_ids, "id").values())
        execute_for_each("DELETE FROM catalog_resource WHERE id = %s", found)
        _queue([resource for (resource,) in found])
    return len(found)


def remove_source(source: Source, progress: Progress = SILENT) -> None:
    progress.start("Removing", source.resources.count())
    for own_ids in own_ids_of(source):
        progress.advance(remove(source, own_ids))
    with writing():
        source.delete()


def own_ids_of(source: Source) -> Iterator[list[str]]:
    """In batches, between which the source may be written to."""
    last = ""
    query = "SELECT own_id FROM catalog_resource WHERE source = %s AND own_id > %s ORDER BY own_id LIMIT %s"
    while batch := [own_id for (own_id,) in rows(query, source.pk, last, BATCH_SIZE)]:
        yield batch
        last = batch[-1]


def _find(source: Source, own_ids: Sequence[str], columns: str) -> dict[str, tuple[Any, ...]]:
    if not own_ids:
        return {}
    query = f"SELECT own_id, {columns} FROM catalog_resource WHERE source = %s AND own_id IN ({placeholders(own_ids)})"
    return {row[0]: row[1:] for row in rows(query, source.pk, *own_ids)}


def _queue(resources: Sequence[int]) -> None:
    execute_for_each(
        "INSERT INTO catalog_change (consumer, resource) VALUES (%s, %s)",
        [(consumer, resource) for consumer in Consumer.values for resource in resources],
    )
