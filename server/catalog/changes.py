"""The consumers' side of the queue of changes. A row is deleted only once it has been handled."""

from collections.abc import Iterable
from typing import NamedTuple

from server.catalog.models import Change, Consumer
from server.catalog.records import Entry, decode
from server.common.locks import writing
from server.common.sql import rows, rows_among


class Pending(NamedTuple):
    change: int
    resource: int


class Edit(NamedTuple):
    """A change as alerts need it: with the resource as it was and as it became."""

    change: int
    at: float
    before: Entry | None
    after: Entry

    @property
    def escalates(self) -> bool:
        """It has become severe, or gone from severe to extreme."""
        before, after = self.before and self.before.record, self.after.record
        return bool(
            before
            and after.is_severe
            and (not before.is_severe or (before.severity, after.severity) == ("severe", "extreme"))
        )


def pending(consumer: Consumer, limit: int) -> list[Pending]:
    query = "SELECT id, resource FROM catalog_change WHERE consumer = %s ORDER BY id LIMIT %s"
    return [Pending(*row) for row in rows(query, consumer.value, limit)]


def pending_edits(limit: int) -> list[Edit]:
    """Events go ahead of whatever a long load has queued."""
    query = (
        "SELECT id, at, resource, source, before, after FROM catalog_change WHERE consumer = %s ORDER BY id LIMIT %s"
    )
    return [
        Edit(
            id, at, Entry(resource, source, decode(before)) if before else None, Entry(resource, source, decode(after))
        )
        for consumer in (Consumer.EVENT_ALERTS, Consumer.ALERTS)
        for id, at, resource, source, before, after in rows(query, consumer.value, limit)
    ]


def events_not_yet_alerted() -> set[int]:
    return {
        id for (id,) in rows("SELECT resource FROM catalog_change WHERE consumer = %s", Consumer.EVENT_ALERTS.value)
    }


def count_pending(consumer: Consumer) -> int:
    return Change.objects.filter(consumer=consumer).count()


def last_queued() -> int:
    change: int = rows("SELECT coalesce(max(id), 0) FROM catalog_change")[0][0]
    return change


def acknowledge(handled: Iterable[int]) -> None:
    with writing():
        rows_among("DELETE FROM catalog_change WHERE id IN ({})", handled)
