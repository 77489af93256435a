import sqlite3
from contextlib import closing, suppress

from django.conf import settings

PATIENCE_SECONDS = 1  # for which writers wait too


def overwrite_deleted() -> None:
    """SQLite overwrites a deleted row, but its write-ahead log keeps the old page until that room is needed again.

    It gives way to a long read, such as a backup, and to a full disk. The next tidying makes up for it.
    """
    if not settings.DATABASE_URL:
        path = str(settings.EMBEDDED_DATABASE["NAME"])
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(path, timeout=PATIENCE_SECONDS)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
