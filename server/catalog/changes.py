"""The consumers' side of the queue of changes. A row is deleted only once it has been handled."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from server.catalog.models import Change, Consumer
from server.catalog.records import Entry, decode
from server.common.locks import writing
from server.common.sql import Row, rows, rows_among

_EDIT = "consumer, id, at, resource, source, before, after"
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


class StatusEdit(NamedTuple):
    change: int
    at: float
    resource: int


def pending(consumer: Consumer, limit: int) -> list[Pending]:
    return [Pending(*row) for row in _oldest(consumer, "id, resource", limit)]


def pending_edits(limit: int) -> list[Edit | StatusEdit]:
    """Up to so many of each sort. Events go ahead of whatever a long load has queued."""
    consumers = (Consumer.EVENT_ALERTS, Consumer.ALERTS, Consumer.STATUS_ALERTS)
    return [_edit(*row) for consumer in consumers for row in _oldest(consumer, _EDIT, limit)]


def postpone(change: int, subscriptions: Collection[int]) -> None:
    Change.objects.filter(pk=change).update(postponed_for=" ".join(map(str, sorted(subscriptions))))


def oldest_postponed() -> tuple[Edit | StatusEdit, set[int]] | None:
    """With the subscriptions that it waits for."""
    for ids, *fields in rows(f"SELECT postponed_for, {_EDIT} {_POSTPONED} ORDER BY id LIMIT 1"):
        return _edit(*fields), set(map(int, ids.split()))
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


def _oldest(consumer: Consumer, columns: str, limit: int) -> list[Row]:
    """Asked with `=`, PostgreSQL would go by id, and read through every other consumer's backlog."""
    return rows(
        f"SELECT {columns} FROM catalog_change WHERE consumer BETWEEN %s AND %s AND postponed_for = ''"
        " ORDER BY consumer, id LIMIT %s",
        *(consumer.value, consumer.value, limit),
    )


def _edit(
    consumer: str, change: int, at: float, resource: int, source: int, before: str, after: str
) -> Edit | StatusEdit:
    if consumer == Consumer.STATUS_ALERTS:
        return StatusEdit(change, at, resource)
    earlier = Entry(resource, source, decode(before)) if before else None
    return Edit(change, at, earlier, Entry(resource, source, decode(after)))
