"""Reads live status. What has expired is still here, and `status.current` leaves it out."""

from collections import defaultdict
from collections.abc import Collection

from server.catalog.status import Report, Status, decode_status, decode_value
from server.common.sql import rows, rows_among

# The partial index is used only if the consumer is spelled out.
_QUEUED = "FROM catalog_change WHERE consumer = 'status'"


def statuses(resources: Collection[int], as_of_change: int | None = None) -> dict[int, Status]:
    """With `as_of_change`, as they were before any later change that alerts have yet to decide."""
    stored = defaultdict[int, dict[str, Report]](dict)
    query = "SELECT resource, key, value, reporter, time, expires FROM catalog_livevalue WHERE resource IN ({})"
    for resource, key, value, *fields in rows_among(query, resources):
        stored[resource][key] = Report(decode_value(value), *fields)
    found: dict[int, Status] = dict(stored)
    if as_of_change is not None:  # read second, so that a write in between is undone too
        queued = rows_among(f"SELECT id, resource, before {_QUEUED} AND resource IN ({{}})", resources)
        earliest = {resource: before for id, resource, before in sorted(queued, reverse=True) if id > as_of_change}
        found |= {resource: decode_status(before) for resource, before in earliest.items()}
    return found


def keys_in_use(source: int) -> list[str]:
    """Skips from key to key in the index, where DISTINCT would read every value."""
    query = (
        "WITH RECURSIVE found (key) AS (SELECT min(key) FROM catalog_livevalue WHERE source = %s UNION ALL"
        " SELECT (SELECT min(key) FROM catalog_livevalue WHERE source = %s AND key > found.key)"
        " FROM found WHERE found.key IS NOT NULL) SELECT key FROM found WHERE key IS NOT NULL"
    )
    return [key for (key,) in rows(query, source, source)]


def holders(source: int, keys: Collection[str]) -> set[int]:
    """The resources that have, or lately had, a value under one of the keys."""
    query = "SELECT resource FROM catalog_livevalue WHERE source = %s AND key IN ({})"
    return {resource for (resource,) in rows_among(query, keys, source)}


def some_holders(source: int, keys: Collection[str], people_since: float | None, most: int) -> list[int]:
    """By a sensor's value, or by a person's that still held at `people_since`."""
    query = (
        "SELECT resource FROM catalog_livevalue WHERE source = %s AND (reporter = 'sensor' OR expires > %s)"
        f" AND key IN ({{}}) LIMIT {most:d}"
    )
    return [resource for (resource,) in rows_among(query, keys, source, people_since)]
