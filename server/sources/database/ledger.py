"""How each row was at the last run. Without it a run takes longer and asks for more pages, but gives the same rows."""

import random
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from server.common.scratch import scratch_database
from server.sources.workspace import kept_name
from server.storage.files import files

_SCHEMA = """
    CREATE TABLE rows (own_id TEXT PRIMARY KEY, modified TEXT, digest TEXT, url TEXT, is_kept, is_touched)
        WITHOUT ROWID;
    CREATE TABLE cover (text TEXT)
"""


class Line(NamedTuple):
    own_id: str
    modified: str
    digest: str
    url: str
    is_kept: bool = True  # its record stays as it is
    is_touched: bool = False  # its page may have changed


class Cover(msgspec.Struct):
    edition: int = 0  # the source remembers it for as long as the catalogue agrees with the ledger
    picks: str = ""
    count: int = 0
    recipes: dict[str, str] = {}  # by table, a digest of all that its records depend on besides its rows
    newest: dict[str, str] = {}  # by table, the latest modified time


class Ledger:
    """Reads the last run's, and writes this run's."""

    def __init__(self, source: int | None, folder: Path) -> None:
        self._draft = folder / "ledger.sqlite"
        self._new = scratch_database(self._draft, _SCHEMA)
        self._old: sqlite3.Connection | None = None
        self.before, self.now = Cover(), Cover(random.getrandbits(48))
        if source and (path := files().path_of(_name(source))):
            old = sqlite3.connect(path)
            with suppress(sqlite3.DatabaseError):
                self.before = msgspec.json.decode(old.execute("SELECT text FROM cover").fetchone()[0], type=Cover)
                self._old = old

    def close(self) -> None:
        for database in filter(None, (self._old, self._new)):
            database.close()

    def earlier(self, own_ids: Sequence[str]) -> dict[str, Line]:
        return _among(self._old, own_ids) if self._old else {}

    def already(self, own_ids: Sequence[str]) -> set[str]:
        return set(_among(self._new, own_ids))

    def write(self, lines: Iterable[Line]) -> None:
        self.now.count += self._new.executemany("INSERT OR IGNORE INTO rows VALUES (?, ?, ?, ?, ?, ?)", lines).rowcount

    def kept(self) -> Iterator[str]:
        return (own_id for (own_id,) in self._new.execute("SELECT own_id FROM rows WHERE is_kept"))

    def pages(self, *, touched_only: bool) -> Iterator[str]:
        query = "SELECT DISTINCT url FROM rows WHERE url != '' AND is_touched >= ?"
        return (url for (url,) in self._new.execute(query, (touched_only,)))

    def is_as_before(self) -> bool:
        is_any_new = self._new.execute("SELECT 1 FROM rows WHERE is_touched OR NOT is_kept").fetchone()
        return not is_any_new and (self.now.count, self.now.recipes) == (self.before.count, self.before.recipes)

    def keep(self, source: int) -> None:
        self._new.execute("INSERT INTO cover VALUES (?)", (msgspec.json.encode(self.now),))
        self._new.commit()
        files().keep(_name(source), self._draft)


def _name(source: int) -> str:
    return kept_name(source, ".rows")


def _among(database: sqlite3.Connection, own_ids: Sequence[str]) -> dict[str, Line]:
    query = f"SELECT own_id, modified, digest, url FROM rows WHERE own_id IN ({', '.join('?' * len(own_ids))})"
    return {row[0]: Line(*row) for row in database.execute(query, own_ids)}
