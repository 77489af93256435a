"""Plain SQL for the paths where the ORM would cost more than the query."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from django.conf import settings
from django.db import connection

from server.common.batches import batches

Row = tuple[Any, ...]

_VALUES_PER_STATEMENT = 10_000
_LONGEST_KEY_BYTES = 2_500


def rows(query: str, *parameters: Any) -> list[Row]:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        found: list[Row] = cursor.fetchall() if cursor.description else []
    return found


def rows_among(query: str, values: Iterable[Any], *parameters: Any) -> list[Row]:
    """For a query that ends its parameters with `IN ({})`, which stands for any number of values."""
    return [row for batch in batches(values, _VALUES_PER_STATEMENT) for row in _rows_among(query, batch, parameters)]


def _rows_among(query: str, values: Sequence[Any], parameters: Sequence[Any]) -> list[Row]:
    if settings.DATABASE_URL:  # psycopg is slow to read a query with many placeholders
        return rows(query.replace("IN ({})", "= ANY(%s)"), *parameters, list(values))
    return rows(query.format(_placeholders(len(values))), *parameters, *values)


def pages_of(query: str, *parameters: Any, after: object, size: int) -> Iterator[list[Row]]:
    """For a query that selects a key first, and ends with `key > %s ORDER BY key`. Others may write between pages."""
    while page := rows(f"{query} LIMIT %s", *parameters, after, size):
        yield page
        after = page[-1][0]


def execute_for_each(statement: str, parameters: Sequence[Sequence[Any]]) -> None:
    if parameters:
        with connection.cursor() as cursor:
            cursor.executemany(statement, parameters)


def insert(target: str, values: Sequence[Sequence[Any]], on_conflict: str = "") -> None:
    """Many rows a statement. Row by row, a thread waits for the interpreter after each, holding the write lock."""
    if values:
        row = f"({_placeholders(len(values[0]))})"
        conflict = f" ON CONFLICT {on_conflict}" if on_conflict else ""
        for batch in batches(values, _VALUES_PER_STATEMENT // len(values[0])):
            rows(f"INSERT INTO {target} VALUES {', '.join([row] * len(batch))}{conflict}", *chain.from_iterable(batch))


def indexable(text: str) -> str:
    """The text itself or, if PostgreSQL could not index it, one that stands for it and starts alike."""
    if "\0" in text or (len(text) > _LONGEST_KEY_BYTES // 4 and len(text.encode()) > _LONGEST_KEY_BYTES):
        return text[:500].replace("\0", "") + hashlib.sha256(text.encode()).hexdigest()
    return text


def _placeholders(count: int) -> str:
    return ", ".join(["%s"] * count)
