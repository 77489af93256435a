"""The embedded index's home: a file for each generation, and a link to the current one."""

import os
import socket
import sqlite3
import threading
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings

from server.common import outages
from server.index import ledger
from server.index.connection import mark_of_damage
from server.index.sqlite import SqliteIndex
from server.index.terms import kind_term
from server.index.unavailable import IndexBroken, IndexUnavailable


class Folder:
    def __init__(self, data: Path, format: int) -> None:
        self.name = f"{socket.gethostname()}:{data}"
        self._link, self._local = data / f"index/current-{format}", threading.local()

    def for_reading(self) -> SqliteIndex:
        state = ledger.read() if settings.DATABASE_URL else None  # which another machine may share
        index = self._connection()
        if state and index.path.name not in (state.generation, state.successor):
            raise IndexUnavailable(
                "The search index on this machine does not follow the database. `hereabouts reindex` rebuilds it."
                " Several machines need HEREABOUTS_OPENSEARCH_URL."
            )
        return index

    def for_writing(self, generation: str) -> SqliteIndex:
        return self._connection()

    def last_write(self) -> tuple[str, int]:
        if mark_of_damage(path := self._link.resolve()).exists():
            raise IndexBroken
        try:
            with closing(SqliteIndex(path)) as index:
                index.has_any([(frozenset({kind_term("place")}),)])
                return index.path.name, index.last_ticket
        except sqlite3.Error as error:
            raise _why_not_opened(error) from error

    def new_name(self, installation: str) -> str:
        return f"{uuid.uuid4().hex}.sqlite"

    @contextmanager
    def created(self, generation: str) -> Iterator[SqliteIndex]:
        self._link.parent.mkdir(exist_ok=True)
        try:
            with closing(SqliteIndex(self._link.with_name(generation), create=True)) as index:
                yield index
        except BaseException:  # half an index may be what has filled the disk
            for path in self._link.parent.glob(f"{generation}*"):
                path.unlink(missing_ok=True)
            raise

    def publish(self, generation: str) -> None:
        new_link = self._link.with_name(generation).with_suffix(".link")
        new_link.symlink_to(generation)
        new_link.replace(self._link)

    def remove_leftovers(self) -> None:
        for path in self._link.parent.glob("*"):
            if path != self._link and not path.name.startswith(self._link.resolve().name):
                path.unlink(missing_ok=True)

    def _connection(self) -> SqliteIndex:
        """This thread's."""
        opened: SqliteIndex | None = getattr(self._local, "index", None)
        try:
            name = os.readlink(self._link)  # noqa: PTH115, as a Path for every search would cost more than the call
            if opened is None or opened.path.name != name:
                self._local.index = opened = SqliteIndex(self._link.with_name(name))
        except (OSError, sqlite3.Error) as error:
            raise _why_not_opened(error) from error
        return opened


def _why_not_opened(error: Exception) -> IndexUnavailable:
    """Even reading needs a little space, for the first connection."""
    return IndexUnavailable(outages.FULL_DISK) if outages.is_out_of_space(error) else IndexBroken()
