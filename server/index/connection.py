"""A connection to the embedded index that notices damage, wherever in the file a query meets it."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from server.common import outages
from server.index.unavailable import IndexBroken, IndexUnavailable


def mark_of_damage(index: Path) -> Path:
    """By which one process tells the one that rebuilds."""
    return index.with_name(f"{index.name}-damaged")


def _guarded(method: Callable[..., Any]) -> Any:
    def guarded(cursor: sqlite3.Cursor, *arguments: Any) -> Any:
        try:
            return method(cursor, *arguments)
        except sqlite3.DatabaseError as error:
            raise cast(Connection, cursor.connection).understood(error) from error.__cause__

    return guarded


class _Cursor(sqlite3.Cursor):
    execute = _guarded(sqlite3.Cursor.execute)
    executemany = _guarded(sqlite3.Cursor.executemany)
    fetchone = _guarded(sqlite3.Cursor.fetchone)
    fetchall = _guarded(sqlite3.Cursor.fetchall)

    def __iter__(self) -> Any:
        """A guard around each row would cost more than the row."""
        try:
            yield from iter(super().__next__, None)
        except sqlite3.DatabaseError as error:
            raise cast(Connection, self.connection).understood(error) from error.__cause__


class Connection(sqlite3.Connection):
    def __init__(self, path: Path, *, create: bool) -> None:
        super().__init__(f"{path.as_uri()}?mode={'rwc' if create else 'rw'}", uri=True, timeout=60)
        self._path = path

    def execute(self, statement: str, parameters: Any = (), /) -> sqlite3.Cursor:
        # Only `cursor` makes the connection forget its dead cursors.
        return cast(sqlite3.Cursor, self.cursor(_Cursor).execute(statement, parameters))

    def executemany(self, statement: str, parameters: Any, /) -> sqlite3.Cursor:
        return cast(sqlite3.Cursor, self.cursor(_Cursor).executemany(statement, parameters))

    def __exit__(self, *failure: Any) -> Any:
        try:
            return super().__exit__(*failure)
        except sqlite3.DatabaseError as error:
            raise self.understood(error) from error.__cause__

    def understood(self, error: sqlite3.DatabaseError) -> Exception:
        """Any other error stays as it is, since it is a bug."""
        if outages.is_out_of_space(error):
            return IndexUnavailable(outages.FULL_DISK)
        is_no_text = isinstance(error, sqlite3.OperationalError) and not outages.sqlite_code(error)
        return self.damaged() if outages.is_damage(error) or is_no_text or self._is_emptied() else error

    def damaged(self) -> IndexBroken:
        with suppress(OSError):
            mark_of_damage(self._path).touch()
        return IndexBroken()

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """SQLite cannot tell noise within a blob."""
        try:
            yield
        except ValueError as error:
            raise self.damaged() from error

    def _is_emptied(self) -> bool:
        with suppress(OSError):
            return self._path.stat().st_size == 0
        return False
