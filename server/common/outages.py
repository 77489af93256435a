"""Failures that are no bug and no caller's fault, in words for whoever can end them."""

import errno
import logging
import os
import shutil
import sqlite3
from collections.abc import Iterator
from types import TracebackType

from django.conf import settings
from django.db import DatabaseError

from server.common.errors import Refusal

FULL_DISK = "The disk is full. Nothing can be saved until some space is freed."
DAMAGED_CATALOGUE = (
    "The catalogue is damaged. Stop the server, and put back the latest backup with `hereabouts restore FILE --force`."
)
LEAST_FREE_BYTES = 1_000_000
_POSTGRESQL_DISK_FULL = "53100"

logger = logging.getLogger(__name__)


class Outage(Refusal):
    """Asking again later may help."""


def explained(error: BaseException | None) -> str | None:
    """What has gone wrong, if it is an outage. The sentence quotes no input and names no path."""
    for each in _with_causes(error):
        if isinstance(each, Outage):
            return str(each)
        if is_out_of_space(each):
            return FULL_DISK
        if isinstance(each, DatabaseError) and is_damage(each.__cause__):
            return DAMAGED_CATALOGUE
    return None


def is_out_of_space(error: BaseException) -> bool:
    return (
        (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT))
        or (isinstance(error, RuntimeError) and os.strerror(errno.ENOSPC) in str(error))  # all that C++ passes on
        or getattr(error, "sqlstate", "") == _POSTGRESQL_DISK_FULL
        or sqlite_code(error) == sqlite3.SQLITE_FULL
        or (sqlite_code(error) in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN) and is_disk_full())
    )


def is_damage(error: BaseException | None) -> bool:
    return sqlite_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_disk_full() -> bool:
    return shutil.disk_usage(settings.DATA_FOLDER).free < LEAST_FREE_BYTES


def sqlite_code(error: BaseException | None) -> int:
    """Without its extension. 0 for any error that is not SQLite's."""
    code: int = getattr(error, "sqlite_errorcode", 0)
    return code & 0xFF


class Attempts:
    """Around each attempt at work that is tried again and again. It logs when that begins to fail, and when it ends."""

    def __init__(self, work: str) -> None:
        self._work = work
        self.failure: type[Exception] | None = None

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> bool:
        if isinstance(error, Exception):
            if type(error) is not self.failure:
                logger.error("%s failed, and is tried again", self._work, exc_info=error)
            self.failure = type(error)
            return True
        if error is None and self.failure:
            logger.info("%s works again", self._work)
            self.failure = None
        return False


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    """A rollback that fails hides what called for it."""
    while error:
        yield error
        error = error.__cause__ or error.__context__
