"""Counts that every process shares and that need not outlast a power cut, so that no message waits for the disk."""

import sqlite3
import threading
import time
from typing import Any

from django.conf import settings
from django.db import connection, transaction

from server.common.errors import TooOften
from server.common.locks import folder_lock
from server.common.sql import Row, rows

_ADD = (
    "INSERT INTO community_tally (key, used, expires) VALUES (%s, 1, %s)"
    " ON CONFLICT (key) DO UPDATE SET used = community_tally.used + 1 RETURNING used"
)
_of_thread = threading.local()


def is_first(key: str, seconds: float) -> bool:
    return _add(key, seconds) == 1


def spend(what: str, who: str, per_minute: int) -> None:
    minute, second = divmod(int(time.time()), 60)
    if settings.RATE_LIMITS and _add(f"{what} {who} {minute}", 60) > per_minute:
        raise TooOften(what, 60 - second)


def forget_expired() -> None:
    _run("DELETE FROM community_tally WHERE expires < %s", time.time())


def _add(key: str, seconds: float) -> int:
    return int(_run(_ADD, key, time.time() + seconds)[0][0])


def _run(statement: str, *parameters: Any) -> list[Row]:
    if connection.vendor == "sqlite":
        return _own_file().execute(statement.replace("%s", "?"), parameters).fetchall()
    with transaction.atomic():
        rows("SET LOCAL synchronous_commit TO off")
        return rows(statement, *parameters)


def _own_file() -> sqlite3.Connection:
    """In the catalogue, each count would wait behind a load, and empty every reader's cache."""
    if not hasattr(_of_thread, "file"):
        file = sqlite3.connect(settings.DATA_FOLDER / "locks/tallies.sqlite", timeout=30, isolation_level=None)
        with folder_lock("tallies"):
            file.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
                " CREATE TABLE IF NOT EXISTS community_tally (key TEXT PRIMARY KEY, used, expires) WITHOUT ROWID"
            )
        _of_thread.file = file
    opened: sqlite3.Connection = _of_thread.file
    return opened
