"""One FTS5 table with a z-curve key as the row id, and the tables that go with it."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from functools import lru_cache

from server.catalog.records import KINDS, Entry
from server.geo.box import Box
from server.geo.cells import Cell, cover
from server.geo.location import Location
from server.index import keys
from server.index.interface import BEFORE_ALL, Candidate, Scope, Spot, circle_around
from server.index.terms import MARKS, WHOLE_NAME, Clause, kind_term, terms_of
from server.index.walk import COVER_SIDE, Row, Walk, ancestors_of

ANYTHING: Clause = (frozenset(map(kind_term, KINDS)),)
_UNLOCATED_PAGE_SIZE = 200
_LAST_CHARACTER = "\U0010ffff"


def schema_of(prefix: str) -> str:
    return f"""
CREATE VIRTUAL TABLE {prefix}postings USING fts5 (
    terms, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '{MARKS}'"
);
-- Skipping to a cell walks a list of pages and then one page. This size keeps both short.
INSERT INTO {prefix}postings ({prefix}postings, rank) VALUES ('pgsz', 1000);
-- Every term that was ever filed.
CREATE TABLE {prefix}vocabulary (term TEXT PRIMARY KEY) WITHOUT ROWID;
-- Its words and whole names backwards, to find those that end alike.
CREATE TABLE {prefix}endings (term TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE {prefix}circles (key INTEGER PRIMARY KEY, resource INTEGER, lon REAL, lat REAL, radius REAL);
-- FTS5 keeps no content here, so it can forget a row only when told what the row held.
CREATE TABLE {prefix}filed (resource INTEGER PRIMARY KEY, terms TEXT, keys TEXT);
"""


class SqliteShelf:
    """Its tables' names start with `prefix`. The caller holds the transaction."""

    def __init__(self, database: sqlite3.Connection, prefix: str) -> None:
        self._database, self._prefix = database, prefix
        self._expression_of = lru_cache(maxsize=256)(self._look_up_clause)
        self._is_filed = lru_cache(maxsize=256)(self._look_for_any)

    def add(self, entries: Sequence[Entry]) -> None:
        database, prefix = self._database, self._prefix
        postings, filed, vocabulary = [], [], set[str]()
        for entry in entries:
            vocabulary |= (own_terms := terms_of(entry))
            terms = " ".join(own_terms)
            row_ids = self._file(entry)
            postings += [(key, terms) for key in row_ids]
            filed.append((entry.id, terms, " ".join(map(str, row_ids))))
        # FTS5 writes a new segment whenever a row id is lower than the one before.
        database.executemany(f"INSERT INTO {prefix}postings (rowid, terms) VALUES (?, ?)", sorted(postings))
        database.executemany(f"INSERT INTO {prefix}filed VALUES (?, ?, ?)", filed)
        database.executemany(f"INSERT OR IGNORE INTO {prefix}vocabulary VALUES (?)", zip(sorted(vocabulary)))
        endings = (_backwards(term) for term in vocabulary if term[0] not in MARKS or term[0] == WHOLE_NAME)
        database.executemany(f"INSERT OR IGNORE INTO {prefix}endings VALUES (?)", zip(sorted(endings)))

    def forget(self, resources: list[int]) -> bool:
        """Returns whether it had any of them."""
        database, prefix = self._database, self._prefix
        among, ids = f"FROM {prefix}filed WHERE resource IN (SELECT value FROM json_each(?))", (json.dumps(resources),)
        found = database.execute(f"SELECT keys, terms {among}", ids)
        postings = sorted((int(key), terms) for row_ids, terms in found for key in row_ids.split())
        table = f"{prefix}postings"
        database.executemany(f"INSERT INTO {table} ({table}, rowid, terms) VALUES ('delete', ?, ?)", postings)
        database.executemany(f"DELETE FROM {prefix}circles WHERE key = ?", [(key,) for key, _ in postings])
        database.execute(f"DELETE {among}", ids)
        return bool(postings)

    def optimize(self) -> None:
        self._database.execute(f"INSERT INTO {self._prefix}postings ({self._prefix}postings) VALUES ('optimize')")

    def spots_in(self, clauses: Sequence[Clause], box: Box, limit: int) -> list[Spot]:
        if not (expression := self._expression(clauses)):
            return []
        postings, cells, found = (
            _Postings(self._database, self._prefix, expression),
            cover(box, COVER_SIDE),
            list[Row](),
        )
        ranges = [(start << keys.SLOT_BITS, end << keys.SLOT_BITS) for start, end in (each.key_range for each in cells)]
        ranges += [(start, start + keys.SLOTS) for start in postings.occupied(ancestors_of(cells))]
        for start, end in ranges:
            found += postings.read(start, end, limit - len(found))
        return [Spot._make(row[1:]) for row in found]

    def terms_starting(self, start: str, limit: int) -> list[str]:
        query = f"SELECT term FROM {self._prefix}vocabulary WHERE term >= ? AND term < ? ORDER BY term LIMIT ?"
        return [term for (term,) in self._database.execute(query, (start, start + _LAST_CHARACTER, limit))]

    def terms_sharing_an_end(self, mark: str, start: str, end: str, shortest: int, longest: int) -> list[str]:
        def starting(table: str, start: str) -> str:
            query = (
                f"SELECT group_concat(substr(term, ?1 + 1), ' ') FROM {self._prefix}{table}"
                " WHERE term >= ?2 AND term < ?3 AND length(term) - ?1 BETWEEN ?4 AND ?5"
            )
            bounds = (len(mark), mark + start, mark + start + _LAST_CHARACTER, shortest, longest)
            return self._database.execute(query, bounds).fetchone()[0] or ""

        return sorted({*starting("vocabulary", start).split(), *starting("endings", end[::-1])[::-1].split()})

    def has_any(self, clauses: Sequence[Clause]) -> bool:
        return self._is_filed(tuple(clauses), 0, self._state())

    def nearest(
        self, clauses: Sequence[Clause], scope: Scope, wanted: int, after: Candidate = BEFORE_ALL
    ) -> Iterator[Candidate]:
        if expression := self._expression(clauses):
            yield from Walk(_Postings(self._database, self._prefix, expression), scope, after).candidates(wanted)

    def most_prominent(self, clauses: Sequence[Clause], limit: int) -> list[int]:
        return [keys.resource_of(key) for key in self._keys(clauses, keys.LOCATED_END, keys.UNLOCATED_START, limit)]

    def unlocated(self, clauses: Sequence[Clause], after: int = 0) -> Iterator[int]:
        if not self._is_filed((ANYTHING,), keys.UNLOCATED_START, self._state()):
            return
        last = keys.UNLOCATED_START + after
        while page := self._keys(clauses, last + 1, keys.UNLOCATED_END, _UNLOCATED_PAGE_SIZE):
            yield from map(keys.resource_of, page)
            last = page[-1]

    def _look_for_any(self, clauses: Sequence[Clause], start: int, state: tuple[int, int]) -> bool:
        return bool(self._keys(clauses, start, keys.UNLOCATED_END, 1))

    def _keys(self, clauses: Sequence[Clause], start: int, end: int, limit: int) -> list[int]:
        table = f"{self._prefix}postings"
        query = f"SELECT rowid FROM {table} WHERE {table} MATCH ? AND rowid >= ? AND rowid < ? ORDER BY rowid LIMIT ?"
        expression = self._expression(clauses)
        return [key for (key,) in self._database.execute(query, (expression, start, end, limit))] if expression else []

    def _expression(self, clauses: Sequence[Clause]) -> str:
        """For MATCH, or empty if nothing can match. FTS5 pays for each term at each step, so idle ones are left out."""
        state = self._state()
        return " OR ".join(filter(None, (self._expression_of(clause, state) for clause in clauses)))

    def _state(self) -> tuple[int, int]:
        """It changes with every write, and so outdates what is cached."""
        (version,) = self._database.execute("PRAGMA data_version").fetchone()
        return version, self._database.total_changes

    def _look_up_clause(self, clause: Clause, state: tuple[int, int]) -> str:
        query = f"SELECT term FROM json_each(?) CROSS JOIN {self._prefix}vocabulary ON term = value"
        terms = json.dumps([term for group in clause for term in group])
        known = {term for (term,) in self._database.execute(query, (terms,))}
        return _all_of({group & known for group in clause})

    def _file(self, entry: Entry) -> list[int]:
        record = entry.record
        row_ids = [key for location in record.locations for key in self._file_location(entry.id, location)]
        if not record.locations:
            row_ids.append(keys.UNLOCATED_START + entry.id)
        if record.prominence > 0:
            row_ids.append(keys.prominent_key(entry.id, record.prominence))
        return row_ids

    def _file_location(self, resource: int, location: Location) -> Iterator[int]:
        circle = circle_around(location)
        for cell in [Cell.at(location.point)] if location.wkb is None else cover(location.box):
            key = self._free_slot(cell)
            self._database.execute(
                f"INSERT INTO {self._prefix}circles VALUES (?, ?, ?, ?, ?)", (key, resource, *circle)
            )
            yield key

    def _free_slot(self, cell: Cell) -> int:
        """In the cell or, once that is full, in an ancestor, which every search of the cell reads too."""
        while True:
            first = cell.key << keys.SLOT_BITS
            query = f"SELECT coalesce(max(key) + 1, ?1) FROM {self._prefix}circles WHERE key >= ?1 AND key < ?2"
            key: int = self._database.execute(query, (first, first + keys.SLOTS)).fetchone()[0]
            if key < first + keys.SLOTS:
                return key
            cell = cell.ancestor(cell.level - 1)


class _Postings:
    def __init__(self, database: sqlite3.Connection, prefix: str, expression: str) -> None:
        self._database, self._prefix = database, prefix
        self._expression = expression

    def read(self, start: int, end: int, limit: int = -1) -> list[Row]:
        return self._database.execute(
            f"SELECT circles.* FROM {self._prefix}postings AS postings"
            f" CROSS JOIN {self._prefix}circles AS circles ON key = postings.rowid"
            f" WHERE {self._prefix}postings MATCH ? AND postings.rowid >= ? AND postings.rowid < ?"
            " ORDER BY postings.rowid LIMIT ?",
            (self._expression, start, end, limit),
        ).fetchall()

    def occupied(self, starts: list[int]) -> list[int]:
        if not starts:
            return []
        query = (
            f"SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM {self._prefix}circles AS circles"
            " WHERE circles.key >= value AND circles.key < value + ?)"
        )
        return [start for (start,) in self._database.execute(query, (str(starts), keys.SLOTS))]


def _all_of(groups: set[frozenset[str]]) -> str:
    if not all(groups):
        return ""
    needed = [group for group in groups if not any(other < group for other in groups)]
    # Quoted, so that nothing a user types is read as syntax. No known term has a quote in it.
    return "(" + " AND ".join('("' + '" OR "'.join(group) + '")' for group in needed) + ")"


def _backwards(term: str) -> str:
    return WHOLE_NAME + term[:0:-1] if term[0] == WHOLE_NAME else term[::-1]
