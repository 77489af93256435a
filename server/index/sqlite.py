"""The embedded index: one SQLite file, with a shelf for places and one for texts."""

from collections.abc import Collection, Iterable, Sequence
from itertools import permutations
from pathlib import Path

from server.catalog.records import Entry
from server.common import page_cache
from server.index import texts
from server.index.connection import Connection
from server.index.interface import Link
from server.index.prose import PROSE_KINDS
from server.index.shelf import SqliteShelf, schema_of

LOG_BYTES_KEPT = 8_000_000  # or the write-ahead log would stay as large as the largest write has made it
SCHEMA = f"""
PRAGMA journal_mode=WAL;
{schema_of("")}
{texts.SCHEMA}
-- Each is here twice, once from either end.
CREATE TABLE links (
    likeness REAL, resource INTEGER, source INTEGER, other INTEGER, other_source INTEGER, PRIMARY KEY (resource, other)
) WITHOUT ROWID;
"""


class SqliteIndex(SqliteShelf):
    """One connection, for one thread. Only one process may update at a time."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        database = Connection(path, create=create)
        if create:
            database.executescript(SCHEMA)
        super().__init__(database, "")
        self.path, self.texts = path, texts.SqliteTexts(database)
        self.use_cache(page_cache.kilobytes())
        database.execute(f"PRAGMA journal_size_limit={LOG_BYTES_KEPT}")

    @property
    def version(self) -> tuple[str, int]:
        return self.path.name, self._database.execute("PRAGMA user_version").fetchone()[0]

    @property
    def last_ticket(self) -> int:
        ticket: int = self._database.execute("PRAGMA application_id").fetchone()[0]  # a spare number in the header
        return ticket

    def use_cache(self, kilobytes: int) -> None:
        self._database.execute(f"PRAGMA cache_size=-{kilobytes}")

    def close(self) -> None:
        self._database.close()

    def update(self, entries: Sequence[Entry], removed: Iterable[int] = (), ticket: int = 0) -> bool:
        with self._database as database:
            if not self._begin(ticket):
                return False
            ids = [*removed, *(entry.id for entry in entries)]
            ends = [pair for link in self.links_from(ids) for pair in permutations((link.resource, link.other))]
            database.executemany("DELETE FROM links WHERE resource = ? AND other = ?", ends)
            places = [entry for entry in entries if entry.record.kind not in PROSE_KINDS]
            if of_places := self.forget(ids) or bool(places):
                self.add(places)
                database.execute(f"PRAGMA user_version = {(self.version[1] + 1) % 2**31}")
            self.texts.forget(ids)
            self.texts.add([entry for entry in entries if entry.record.kind in PROSE_KINDS])
        return of_places

    def link(self, links: Sequence[Link], ticket: int = 0) -> None:
        with self._database as database:
            if self._begin(ticket):
                both_ways = [each for link in links for each in (link, link.reversed)]
                database.executemany("INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?, ?)", both_ways)

    def _begin(self, ticket: int) -> bool:
        """Returns whether the write may go ahead. One that was overtaken stays in the queue."""
        self._database.execute("BEGIN IMMEDIATE")
        if is_latest := ticket >= self.last_ticket:
            self._database.execute(f"PRAGMA application_id = {ticket}")
        return is_latest

    def links_from(self, resources: Collection[int]) -> list[Link]:
        query = "SELECT links.* FROM json_each(?) CROSS JOIN links ON resource = value"
        return list(map(Link._make, self._database.execute(query, (str(list(resources)),))))

    def compact(self) -> None:
        with self._database as database:
            self.optimize()
            self.texts.optimize()
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
