"""Plain SQL for the paths where the ORM would cost more than the query."""

from collections.abc import Sequence
from typing import Any

from django.db import connection


def rows(query: str, *parameters: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        found: list[tuple[Any, ...]] = cursor.fetchall()
    return found


def execute_for_each(statement: str, parameters: Sequence[Sequence[Any]]) -> None:
    if parameters:
        with connection.cursor() as cursor:
            cursor.executemany(statement, parameters)


def placeholders(values: Sequence[object]) -> str:
    return ", ".join(["%s"] * len(values))
