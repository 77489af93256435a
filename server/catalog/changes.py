"""The consumers' side of the queue of changes. A row is deleted only once it has been handled."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from server.catalog.models import Change, Consumer
from server.catalog.records import Entry, decode
from server.catalog.status_reading import StatusEdit
from server.common.locks import writing
from server.common.sql import rows, rows_among

_EDIT = "id, at, resource, source, before, after"
_POSTPONED = "FROM catalog_change WHERE postponed_for > ''"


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
    query = f"SELECT {_EDIT} FROM catalog_change WHERE consumer = %s AND postponed_for = '' ORDER BY id LIMIT %s"
    return [
        _edit(*row)
        for consumer in (Consumer.EVENT_ALERTS, Consumer.ALERTS)
        for row in rows(query, consumer.value, limit)
    ]


def postpone(change: int, subscriptions: Collection[int]) -> None:
    Change.objects.filter(pk=change).update(postponed_for=" ".join(map(str, sorted(subscriptions))))


def oldest_postponed() -> tuple[Edit | StatusEdit, set[int]] | None:
    """With the subscriptions that it waits for."""
    for consumer, ids, *fields in rows(f"SELECT consumer, postponed_for, {_EDIT} {_POSTPONED} ORDER BY id LIMIT 1"):
        edit = StatusEdit(*fields[:3]) if consumer == Consumer.STATUS_ALERTS else _edit(*fields)
        return edit, set(map(int, ids.split()))
    return None


def waited_for() -> set[int]:
    """The subscriptions for which any change is postponed."""
    return {int(id) for (ids,) in rows(f"SELECT DISTINCT postponed_for {_POSTPONED}") for id in ids.split()}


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
    with writing(alongside=True):
        rows_among("DELETE FROM catalog_change WHERE id IN ({})", handled)


def _edit(change: int, at: float, resource: int, source: int, before: str, after: str) -> Edit:
    earlier = Entry(resource, source, decode(before)) if before else None
    return Edit(change, at, earlier, Entry(resource, source, decode(after)))
