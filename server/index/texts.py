"""The embedded shelf of pages, feeds and events, which can also be read by their words and their age."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

import msgspec
import numpy as np
from msgspec.structs import replace

from server.catalog.records import Entry
from server.common.batches import batches
from server.index.bodies import PROSE, REMEMBERED, body_of
from server.index.connection import Connection
from server.index.copies import fingerprint_of
from server.index.interface import Size
from server.index.postings import Inverter
from server.index.prose import moment_of, prose_of
from server.index.segments import SCHEMA as SEGMENTS
from server.index.segments import Segments
from server.index.selecting import MOST_SHARING_A_KEY, SelectingTexts, decode_fingerprint, in_segments, is_spread
from server.index.selection import Bounds, Selection, facts_of
from server.index.shelf import SqliteShelf, schema_of
from server.index.terms import Clause, labels_of
from server.language.duplicates import Fingerprint

PREFIX = "text_"
SCHEMA = f"""
{schema_of(PREFIX)}
{SEGMENTS}
CREATE TABLE bodies (resource INTEGER PRIMARY KEY, length INTEGER, body BLOB);
CREATE TABLE totals (texts INTEGER, words INTEGER);
INSERT INTO totals VALUES (0, 0);
CREATE TABLE fingerprints (resource INTEGER PRIMARY KEY, fingerprint BLOB);
CREATE TABLE fingerprint_keys (key INTEGER, moment REAL, resource INTEGER, PRIMARY KEY (key, moment, resource))
    WITHOUT ROWID;
CREATE INDEX keys_by_resource ON fingerprint_keys (resource);
"""


class SqliteTexts(SelectingTexts):
    """The segments hold every text. The shelf finds those with a shape or several locations by their place."""

    _shelf: SqliteShelf

    def __init__(self, database: Connection) -> None:
        self._database, self._shelf = database, SqliteShelf(database, PREFIX)
        self._segments = Segments(database)

    def add(self, entries: Sequence[Entry]) -> None:
        for segment in in_segments(entries):
            inverter, facts = Inverter(), []
            for batch in batches(segment, REMEMBERED // 2):  # so that each text is taken apart once
                self._shelf.add(list(map(_for_the_shelf, batch)))
                for entry in batch:
                    inverter.add(prose_of(entry.record), labels_of(entry))
                    facts.append(facts_of(entry))
                    self._describe(entry)
            postings = sorted(inverter.inverted())
            words = ((term,) for term, _ in postings if term[0] == PROSE)
            self._database.executemany(f"INSERT OR IGNORE INTO {PREFIX}vocabulary VALUES (?)", words)
            self._segments.add(np.array(facts).T, postings)
            self._segments.tidy()

    def _describe(self, entry: Entry) -> None:
        execute, (id, _, record) = self._database.execute, entry
        body = body_of(record)
        execute("INSERT INTO bodies VALUES (?, ?, ?)", (id, body.length, body.packed()))
        execute("UPDATE totals SET texts = texts + 1, words = words + ?", (body.length,))
        if fingerprint := fingerprint_of(record):
            execute("INSERT INTO fingerprints VALUES (?, ?)", (id, msgspec.msgpack.encode(fingerprint)))
            keys = [(key, moment_of(record) or 0, id) for key in fingerprint.keys]
            self._database.executemany("INSERT INTO fingerprint_keys VALUES (?, ?, ?)", keys)

    def forget(self, resources: list[int]) -> bool:
        among, execute = "IN (SELECT value FROM json_each(?))", self._database.execute
        lengths = dict(execute(f"SELECT resource, length FROM bodies WHERE resource {among}", (json.dumps(resources),)))
        if not lengths:
            return False
        self._shelf.forget(list(lengths))
        execute("UPDATE totals SET texts = texts - ?, words = words - ?", (len(lengths), sum(lengths.values())))
        for table in ("bodies", "fingerprints", "fingerprint_keys"):
            execute(f"DELETE FROM {table} WHERE resource {among}", (json.dumps(list(lengths)),))
        self._segments.remove(list(lengths))
        self._segments.tidy()
        return True

    def optimize(self) -> None:
        self._shelf.optimize()
        self._segments.compact()

    def size(self) -> Size:
        return Size._make(self._database.execute("SELECT texts, words FROM totals").fetchone())

    def select(self, clauses: Sequence[Clause], bounds: Bounds, counted: Iterable[str] = ()) -> Selection:
        with self._one_state():
            terms = {term for clause in clauses for group in clause for term in group}
            known = self._known(terms.union(counted := set(counted)))
            possible = (clause for clause in clauses if not any(map(known.isdisjoint, clause)))
            needed = counted.union(*(group for clause in possible for group in clause))
            snapshot = self._segments.snapshot()
            listed = self._segments.listed(snapshot, needed & known)
        return Selection(snapshot.facts, snapshot.is_left, listed, clauses, bounds)

    def _packed(self, resources: Collection[int]) -> Iterable[tuple[int, bytes]]:
        query = "SELECT resource, body FROM json_each(?) CROSS JOIN bodies ON resource = value"
        return self._database.execute(query, (str(list(resources)),)) if resources else ()

    def recall(self, entries: Iterable[Entry]) -> None:
        with self._database.decoding():
            super().recall(entries)

    def having_run(self, resources: Collection[int], run: Sequence[Collection[str]]) -> set[int]:
        with self._database.decoding():
            return super().having_run(resources, run)

    def fingerprints(self, resources: Collection[int]) -> dict[int, Fingerprint]:
        query = "SELECT fingerprints.* FROM json_each(?) CROSS JOIN fingerprints ON resource = value"
        with self._database.decoding():
            return {id: decode_fingerprint(blob) for id, blob in self._database.execute(query, (str(list(resources)),))}

    def sharing_keys(self, keys: Collection[int], moment: float | None) -> set[int]:
        side = "SELECT resource FROM fingerprint_keys WHERE key = ? AND moment {} ? ORDER BY moment {} LIMIT ?"
        return {
            id
            for query in (side.format("<=", "DESC"), side.format(">", "ASC"))
            for key in keys
            for (id,) in self._database.execute(query, (key, moment or 0, MOST_SHARING_A_KEY))
        }

    def _known(self, terms: Collection[str]) -> set[str]:
        query = f"SELECT term FROM json_each(?) CROSS JOIN {PREFIX}vocabulary ON term = value"
        return {term for (term,) in self._database.execute(query, (json.dumps(list(terms)),))}

    @contextmanager
    def _one_state(self) -> Iterator[None]:
        """Or segments could be merged away between two reads."""
        self._database.execute("SAVEPOINT reading")
        try:
            yield
        finally:
            self._database.execute("RELEASE reading")


def _for_the_shelf(entry: Entry) -> Entry:
    """Of most texts it needs only the title, whose words are completed and corrected."""
    record = replace(entry.record, prominence=0.0)
    return entry._replace(record=record if is_spread(record) else replace(record, text="", link_texts=(), locations=()))
