"""The shelf of pages, feeds and events, which can also be read by their words and their age."""

import heapq
import json
import math
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

import msgspec
import numpy as np
from msgspec.structs import replace

from server.catalog.records import Entry
from server.common.batches import batches
from server.geo.box import Box
from server.geo.geodesic import HALF_MERIDIAN, WGS84
from server.index.bodies import PROSE, REMEMBERED, body_of, has_run
from server.index.copies import fingerprint_of
from server.index.interface import BEFORE_ALL, Candidate, Scope, Sighting, Size, Spot
from server.index.postings import Inverter
from server.index.prose import TITLE_WEIGHT, moment_of, prose_of
from server.index.segments import SCHEMA as SEGMENTS
from server.index.segments import Segments
from server.index.selection import Bounds, Flags, Selection, facts_of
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
SEGMENT_CHARACTERS = 8_000_000  # of a new one, which takes some 100 MB to sort
SEGMENT_TEXTS = 4_000
MOST_SHARING_A_KEY = 12  # on either side in time. More than that share only boilerplate, or are linked through these
_ANYWHERE = Bounds(0, -math.inf)
_decode_fingerprint = msgspec.msgpack.Decoder(Fingerprint).decode


class SqliteTexts(SqliteShelf):
    """The segments hold every text. The shelf finds those with a shape or several locations by their place."""

    def __init__(self, database: sqlite3.Connection) -> None:
        super().__init__(database, PREFIX)
        self._segments = Segments(database)

    def add(self, entries: Sequence[Entry]) -> None:
        for segment in _cut(entries):
            inverter, facts = Inverter(), []
            for batch in batches(segment, REMEMBERED // 2):  # so that each text is taken apart once
                super().add(list(map(_for_the_shelf, batch)))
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
        super().forget(list(lengths))
        execute("UPDATE totals SET texts = texts - ?, words = words - ?", (len(lengths), sum(lengths.values())))
        for table in ("bodies", "fingerprints", "fingerprint_keys"):
            execute(f"DELETE FROM {table} WHERE resource {among}", (json.dumps(list(lengths)),))
        self._segments.remove(list(lengths))
        self._segments.tidy()
        return True

    def optimize(self) -> None:
        super().optimize()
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

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        counted = self.select([], _ANYWHERE, terms := list(terms))
        return {term: counted.frequency(term) for term in terms}

    def best_by_words(self, clauses: Sequence[Clause], bounds: Bounds, limit: int) -> list[int]:
        found, (texts, words) = self.select(clauses, bounds), self.size()
        points = np.zeros(len(found))
        for term in {term for clause in clauses for group in clause for term in group}:
            if (listed := found.uses(term)) and len(rows := listed.rows):
                in_text = listed.postings["in_text"] / (found["length"][rows] * texts / (words + 1)).clip(1)
                uses = TITLE_WEIGHT * listed.postings["in_title"] + in_text + (term[0] != PROSE)
                points[rows] += math.log1p(texts / found.frequency(term)) * uses / (uses + 1)
        return list(map(int, found.ids[found.least(-points, limit)]))

    def by_age(self, clauses: Sequence[Clause], bounds: Bounds, limit: int) -> list[Sighting]:
        found = self.select(clauses, bounds)
        newest = found.least(found.ages, limit)
        return list(map(Sighting, found.ages[newest].tolist(), found.ids[newest].tolist()))

    def spots_in(self, clauses: Sequence[Clause], box: Box, limit: int) -> list[Spot]:
        found = self.select(clauses, _ANYWHERE._replace(box=box))
        points = _are_points(found).nonzero()[0][:limit]
        spots = [Spot(int(found.ids[at]), float(found["lon"][at]), float(found["lat"][at]), 0.0) for at in points]
        return spots + super().spots_in(clauses, box, limit - len(spots))

    def nearest(
        self, clauses: Sequence[Clause], scope: Scope, wanted: int, after: Candidate = BEFORE_ALL
    ) -> Iterator[Candidate]:
        box = scope.box or (Box.around(scope.origin, scope.radius) if scope.radius < HALF_MERIDIAN else None)
        found = self.select(clauses, _ANYWHERE._replace(box=box))
        has_others = (~_are_points(found) & (found["locations"] > 0)).any()
        others = super().nearest(clauses, scope, wanted, after) if has_others else ()
        yield from heapq.merge(_nearest_points(found, scope), others)

    def has_any(self, clauses: Sequence[Clause]) -> bool:
        return len(self.select(clauses, _ANYWHERE)) > 0

    def most_prominent(self, clauses: Sequence[Clause], limit: int) -> list[int]:
        found = self.select(clauses, _ANYWHERE)
        return [int(id) for id in found.ids[found.least(-found["prominence"], limit, found["prominence"] > 0)]]

    def unlocated(self, clauses: Sequence[Clause], after: int = 0) -> Iterator[int]:
        found = self.select(clauses, _ANYWHERE)
        yield from map(int, np.sort(found.ids[(found["locations"] == 0) & (found.ids > after)]))

    def recall(self, entries: Iterable[Entry]) -> None:
        bodies = {entry.id: body for entry in entries if not (body := body_of(entry.record)).is_taken_apart}
        for id, packed in self._packed(bodies):
            bodies[id].unpack(packed)

    def having_run(self, resources: Collection[int], run: Sequence[Collection[str]]) -> set[int]:
        return {id for id, packed in self._packed(resources) if has_run(packed, run)}

    def _packed(self, resources: Collection[int]) -> Iterable[tuple[int, bytes]]:
        query = "SELECT resource, body FROM json_each(?) CROSS JOIN bodies ON resource = value"
        return self._database.execute(query, (str(list(resources)),)) if resources else ()

    def fingerprints(self, resources: Collection[int]) -> dict[int, Fingerprint]:
        query = "SELECT fingerprints.* FROM json_each(?) CROSS JOIN fingerprints ON resource = value"
        return {id: _decode_fingerprint(blob) for id, blob in self._database.execute(query, (str(list(resources)),))}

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
    is_spread = len(record.locations) > 1 or any(location.box.radius for location in record.locations)
    return entry._replace(record=record if is_spread else replace(record, text="", link_texts=(), locations=()))


def _are_points(found: Selection) -> Flags:
    return np.equal(found["locations"], 1) & np.equal(found["extent"], 0)


def _nearest_points(found: Selection, scope: Scope) -> Iterator[Candidate]:
    """Their vagueness counts, or all the pages that a site has at its one spot would be read to place the first."""
    points = _are_points(found)
    spots, which = np.unique((found["lon"] + 1j * found["lat"])[points], return_inverse=True)
    lons, lats = ([each] * len(spots) for each in scope.origin)
    metres = np.full(len(found), math.inf)
    metres[points] = np.array(WGS84.inv(lons, lats, spots.real.tolist(), spots.imag.tolist())[2])[which]
    keys = metres + found["vagueness"]
    in_order = found.least(keys, len(found), metres <= scope.radius)
    return (Candidate(float(keys[at]), int(found.ids[at])) for at in in_order)


def _cut(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    segment, characters = list[Entry](), 0
    for entry in entries:
        segment.append(entry)
        characters += len(entry.record.text)
        if characters >= SEGMENT_CHARACTERS or len(segment) == SEGMENT_TEXTS:
            yield segment
            segment, characters = [], 0
    if segment:
        yield segment
