"""The consumers' side of the queue of changes. A row is deleted only once it has been handled."""

from typing import NamedTuple

from server.catalog.locks import writing
from server.catalog.models import Change, Consumer
from server.catalog.sql import execute_for_each, rows


class Pending(NamedTuple):
    change: int
    resource: int


def pending(consumer: Consumer, limit: int) -> list[Pending]:
    query = "SELECT id, resource FROM catalog_change WHERE consumer = %s ORDER BY id LIMIT %s"
    return [Pending(*row) for row in rows(query, consumer.value, limit)]


def count_pending(consumer: Consumer) -> int:
    return Change.objects.filter(consumer=consumer).count()


def acknowledge(handled: list[Pending]) -> None:
    with writing():
        execute_for_each("DELETE FROM catalog_change WHERE id = %s", [(item.change,) for item in handled])
