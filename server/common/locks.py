"""Locks that hold between threads and processes, and that a killed process lets go of.

They are files beside SQLite, and advisory locks in PostgreSQL, where they hold between machines too.
"""

import fcntl
import hashlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from typing import Any, cast

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import QuerySet

from server.common.sql import rows, rows_among

# A writer that has frozen, or lost its network, holds up all others until its transaction is ended for it.
LONGEST_PAUSE_OF_A_WRITER = "60s"


def lock(name: str, *, wait: bool = True) -> AbstractContextManager[None]:
    """Without `wait`, raises BlockingIOError when the lock is taken."""
    return _advisory_lock(name, wait) if settings.DATABASE_URL else folder_lock(name, wait=wait)


def fair_lock(name: str) -> AbstractContextManager[None]:
    """Whoever lets go cannot take it again before someone who was already waiting."""
    return _advisory_lock(name, wait=True) if settings.DATABASE_URL else _fair_folder_lock(name)


@contextmanager
def folder_lock(name: str, *, wait: bool = True) -> Iterator[None]:
    """For what is in this data folder alone."""
    with (settings.DATA_FOLDER / "locks" / name).open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield


@contextmanager
def writing(*, alongside: bool = False) -> Iterator[None]:
    """A write transaction, during which nobody else writes.

    In PostgreSQL, those that are `alongside` run side by side with each other, and must lock the rows they depend on.
    """
    if connection.in_atomic_block:
        yield
    elif settings.DATABASE_URL:
        with transaction.atomic():
            rows(
                f"SELECT pg_advisory_xact_lock{'_shared' * alongside}(%s),"
                " set_config('idle_in_transaction_session_timeout', %s, true)",
                *(key_of("catalogue"), LONGEST_PAUSE_OF_A_WRITER),
            )
            yield
    else:  # SQLite's own waiting is unfair, so a bulk load would starve every other writer
        with _fair_folder_lock("catalogue"), transaction.atomic():
            yield


def delete_any(found: "QuerySet[Any]") -> None:
    """For a chore that seldom finds anything, and should not then wait for the write lock."""
    if found.exists():
        with writing():
            found.delete()


def lock_rows(table: str, ids: Iterable[int]) -> None:
    """Until the transaction ends. To rule out deadlocks, users come before channels, and each table is locked once."""
    if settings.DATABASE_URL:
        rows_among(f"SELECT 1 FROM {table} WHERE id IN ({{}}) ORDER BY id {row_lock()}", sorted(ids))


def row_lock() -> str:
    """The same, as the end of a SELECT."""
    return "FOR NO KEY UPDATE" if settings.DATABASE_URL else ""


@lru_cache(maxsize=64)
def key_of(name: str) -> int:
    """Positive, and too large to be a row's id, so that those can be keys as they are."""
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=7).digest()) | 1 << 60


@contextmanager
def _fair_folder_lock(name: str) -> Iterator[None]:
    with (settings.DATA_FOLDER / "locks" / name).open("a") as file:
        with folder_lock(f"{name}-queue"):
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def _advisory_lock(name: str, wait: bool) -> Iterator[None]:
    """On the connection that does the work, which so cannot go on once the lock is lost."""
    if rows(f"SELECT pg_{'' if wait else 'try_'}advisory_lock(%s)", key_of(name)) == [(False,)]:
        raise BlockingIOError
    holder = cast(Any, connection)
    holder.locks_held += 1
    try:
        yield
    finally:
        try:
            rows("SELECT pg_advisory_unlock(%s)", key_of(name))
        except Error:
            connection.close()
        finally:
            holder.locks_held -= 1
