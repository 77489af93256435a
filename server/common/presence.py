"""Whether anybody is deciding alerts. Each such process holds a shared lock, which goes when it does."""

import fcntl
from collections.abc import Callable
from functools import cache
from typing import IO

from django.conf import settings
from django.db import connection

from server.common.locks import folder_lock, key_of, writing
from server.common.sql import rows

_NAME = "workers"
_HOLDERS = (
    "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    " AND (classid::bigint << 32 | objid::bigint) = %s"
)
_HERE = " AND pid IN (SELECT pid FROM pg_stat_activity WHERE client_addr IS NOT DISTINCT FROM inet_client_addr())"
_joined_on: object = None


def workers(*, here: bool = False) -> int:
    """`here` counts only those at this machine's address. With SQLite, 1 stands for any number."""
    if settings.DATABASE_URL:
        return int(rows(_HOLDERS + _HERE * here, key_of(_NAME))[0][0])
    with folder_lock(f"{_NAME}-counting"):
        try:
            with folder_lock(_NAME, wait=False):
                return 0
        except BlockingIOError:
            return 1


def stay(if_first: Callable[[], object]) -> None:
    """Call it again and again from one thread: PostgreSQL's lock lasts only as long as that thread's connection."""
    global _joined_on
    connection.cursor().close()  # which replaces a connection that is lost
    if _joined_on is connection.connection:
        return
    with writing():
        if not workers():
            if_first()
        if settings.DATABASE_URL:
            rows("SELECT pg_advisory_lock_shared(%s)", key_of(_NAME))
        else:
            fcntl.flock(_mark(), fcntl.LOCK_SH)
    _joined_on = connection.connection


@cache
def _mark() -> IO[str]:
    file: IO[str] = (settings.DATA_FOLDER / "locks" / _NAME).open("a")
    return file
