"""The shelf of pages, feeds and events, which can also be read by their words and their age."""

import json
import math
import sqlite3
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any

import msgspec

from server.catalog.records import Entry, Record
from server.common.batches import batches
from server.geo.box import Box
from server.index.copies import fingerprint_of
from server.index.interface import UNDATED_AGE, Bounds, Sighting, Size
from server.index.prose import LINK_WEIGHT, PROSE, REMEMBERED, TITLE_WEIGHT, moment_of, prose_of, site_of, vagueness
from server.index.shelf import SqliteShelf, schema_of
from server.index.terms import MARKS, Clause, terms_of
from server.language.duplicates import Fingerprint

PREFIX = "text_"
SCHEMA = f"""
{schema_of(PREFIX)}
-- By resource, and with counts. `labels` holds every term that is no word of the text.
CREATE VIRTUAL TABLE prose USING fts5 (title, text, links, labels, tokenize="ascii tokenchars '{MARKS}'");
CREATE VIRTUAL TABLE prose_terms USING fts5vocab (prose, row);
CREATE TABLE texts (
    resource INTEGER PRIMARY KEY, site TEXT, moment REAL, ends REAL, length INTEGER, prominence REAL,
    west REAL, south REAL, east REAL, north REAL, lon REAL, lat REAL, extent REAL, vagueness REAL
);
CREATE TABLE totals (texts INTEGER, words INTEGER);
INSERT INTO totals VALUES (0, 0);
CREATE TABLE fingerprints (resource INTEGER PRIMARY KEY, fingerprint BLOB);
CREATE TABLE fingerprint_keys (key INTEGER, moment REAL, resource INTEGER, PRIMARY KEY (key, moment, resource))
    WITHOUT ROWID;
CREATE INDEX keys_by_resource ON fingerprint_keys (resource);
"""
MOST_SHARING_A_KEY = 12  # on either side in time. More than that share only boilerplate, or are linked through these
_AGE = f"coalesce(abs(moment - :at), {UNDATED_AGE})"
_IS_ON = f"moment <= :at AND ends > :at AND ends < {UNDATED_AGE}"
_decode_fingerprint = msgspec.msgpack.Decoder(Fingerprint).decode


class SqliteTexts(SqliteShelf):
    def __init__(self, database: sqlite3.Connection) -> None:
        super().__init__(database, PREFIX)
        self._frequency = lru_cache(maxsize=1_024)(self._count)

    def add(self, entries: Sequence[Entry]) -> None:
        for batch in batches(entries, REMEMBERED):  # so that each text is taken apart once
            super().add(batch)
            self._describe(batch)

    def _describe(self, entries: Sequence[Entry]) -> None:
        execute = self._database.execute
        for entry in entries:
            id, _, record = entry
            prose, moment = prose_of(record), moment_of(record)
            labels = " ".join(term for term in terms_of(entry) if term[0] != PROSE)
            columns = (id, *prose[:2], " ".join(prose.in_links.elements()), labels)
            execute("INSERT INTO prose (rowid, title, text, links, labels) VALUES (?, ?, ?, ?, ?)", columns)
            row = (id, site_of(record), moment, _end_of(record), prose.length, record.prominence, *_place(record))
            execute(f"INSERT INTO texts VALUES ({', '.join('?' * len(row))})", row)
            execute("UPDATE totals SET texts = texts + 1, words = words + ?", (prose.length,))
            if fingerprint := fingerprint_of(record):
                execute("INSERT INTO fingerprints VALUES (?, ?)", (id, msgspec.msgpack.encode(fingerprint)))
                keys = [(key, moment or 0, id) for key in fingerprint.keys]
                self._database.executemany("INSERT INTO fingerprint_keys VALUES (?, ?, ?)", keys)

    def forget(self, resources: list[int]) -> None:
        among, execute = "IN (SELECT value FROM json_each(?))", self._database.execute
        lengths = dict(execute(f"SELECT resource, length FROM texts WHERE resource {among}", (json.dumps(resources),)))
        if not lengths:
            return
        super().forget(list(lengths))
        execute("UPDATE totals SET texts = texts - ?, words = words - ?", (len(lengths), sum(lengths.values())))
        self._database.executemany("DELETE FROM prose WHERE rowid = ?", zip(lengths))
        for table in ("texts", "fingerprints", "fingerprint_keys"):
            execute(f"DELETE FROM {table} WHERE resource {among}", (json.dumps(list(lengths)),))

    def optimize(self) -> None:
        super().optimize()
        self._database.execute("INSERT INTO prose (prose) VALUES ('optimize')")

    def size(self) -> Size:
        return Size._make(self._database.execute("SELECT texts, words FROM totals").fetchone())

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        state = self._state()
        return {term: self._frequency(term, state) for term in terms}

    def _count(self, term: str, state: tuple[int, int]) -> int:
        found = self._database.execute("SELECT doc FROM prose_terms WHERE term = ?", (term,)).fetchone()
        return found[0] if found else 0

    def best_by_words(self, clauses: Sequence[Clause], bounds: Bounds, limit: int) -> list[int]:
        points = f"bm25(prose, {TITLE_WEIGHT}, 1, {LINK_WEIGHT}, 0) * (1 + prominence / 4)"
        query = f"SELECT resource {_among(bounds)} ORDER BY {points}, prominence DESC, resource LIMIT :limit"
        return [id for (id,) in self._read(query, clauses, bounds, limit)]

    def by_age(
        self, clauses: Sequence[Clause], bounds: Bounds, limit: int, after: tuple[float, int] = (-1, 0)
    ) -> list[Sighting]:
        query = (
            f"SELECT {_AGE} AS age, resource, site, {_IS_ON}, lon, lat, extent, vagueness"
            f" {_among(bounds)} AND (age, resource) > (:age, :id) ORDER BY age, resource LIMIT :limit"
        )
        return list(map(Sighting._make, self._read(query, clauses, bounds, limit, age=after[0], id=after[1])))

    def _read(self, query: str, clauses: Sequence[Clause], bounds: Bounds, limit: int, **more: float) -> list[Any]:
        values = {**bounds._asdict(), **(bounds.box._asdict() if bounds.box else {}), **more, "limit": limit}
        expression = self._expression(clauses)
        return self._database.execute(query, {**values, "expression": expression}).fetchall() if expression else []

    def sharing_keys(self, keys: Collection[int], moment: float | None) -> dict[int, Fingerprint]:
        side = "SELECT resource FROM fingerprint_keys WHERE key = ? AND moment {} ? ORDER BY moment {} LIMIT ?"
        ids = {
            id
            for key in keys
            for query in (side.format("<=", "DESC"), side.format(">", "ASC"))
            for (id,) in self._database.execute(query, (key, moment or 0, MOST_SHARING_A_KEY))
        }
        query = "SELECT fingerprints.* FROM json_each(?) CROSS JOIN fingerprints ON resource = value"
        return {id: _decode_fingerprint(blob) for id, blob in self._database.execute(query, (str(list(ids)),))}


def _among(bounds: Bounds) -> str:
    tests = ["prose MATCH :expression", "(ends IS NULL OR ends > :ending_after)"]
    if bounds.since > -math.inf:
        tests.append("(ends IS NOT NULL OR moment >= :since)")
    if bounds.until < math.inf:
        tests.append("coalesce(moment, :until) <= :until")
    if box := bounds.box:
        either = "AND" if box.west <= box.east else "OR"
        tests.append(f"south <= :north AND north >= :south AND (east >= :west {either} west <= :east)")
    return f"FROM prose CROSS JOIN texts ON resource = prose.rowid WHERE {' AND '.join(tests)}"


def _end_of(record: Record) -> float | None:
    """An event without an end goes on."""
    return record.ends.timestamp() if record.ends else math.inf if record.starts else None


def _place(record: Record) -> tuple[float | None, ...]:
    """The box around all its locations, and the main one."""
    if not record.locations:
        return (None,) * 8
    box, main = Box.enclosing(location.box for location in record.locations), record.locations[0]
    whole = box if box.west <= box.east else box._replace(west=-180, east=180)
    return (*whole, main.lon, main.lat, main.box.radius, vagueness(record, main))
